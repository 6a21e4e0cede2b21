// What new things start as, so that each one works and shows at once.

import { field } from "./data.js";
import { prompt } from "./overlays.js";
import { dimensions, membersOf, meter } from "./schema.js";
import { store } from "./store.js";

const inMeters = (numbers) => numbers.map((number) => number * meter());

/** A point in the effect's space, given to the right and upward. */
const point = (x, y) => (dimensions() === 2 ? inMeters([x, -y]) : [x, y, 0]);

const BY_NAME = {
  text: () => "motes",
  grid: () => [
    [1, 0, 0, 1],
    [1, 1, 1, 1],
  ],
  points: (type) =>
    [
      [-0.5, -0.4],
      [0, 0.5],
      [0.5, -0.4],
    ].map((xy) => (type === "line" ? point(...xy) : inMeters(xy))),
  distance: () => "length(position) - 0.5 * meter",
  bounds: () => [-1, 1].map((end) => Array(dimensions()).fill(end * meter())),
  position: () => placed().position ?? point(0, 2),
};

/** A table with the fields that must be given. Nothing, if the user gives no file when asked. */
export async function starter(definition, type) {
  const table = type ? { type } : {};
  if (type === "tiles") table.size = 0.25 * meter();
  const needed = definition.required.filter((name) => name !== "type");
  for (const name of type === "mesh" ? ["file"] : needed) {
    const schema = definition.properties[name];
    if (name === "file")
      table.file = await prompt(`File for the ${type}`, "", "Add", `In ${store.catalog.folder}`);
    else
      table[name] =
        BY_NAME[name]?.(type) ?? (schema["x-kind"] === "vector" ? point(1, 0) : meter());
    if (table[name] === undefined) return;
  }
  return table;
}

export const typedStarter = (family, type) => starter(membersOf(family)[type], type);

/** The origin of a canvas is its corner, so new things are put in its middle. */
function placed() {
  const canvas = field(store.document.data, "canvas");
  return Array.isArray(canvas) ? { position: canvas.map((side) => side / 2) } : {};
}

export function newEmitter(preset) {
  if (preset) return { preset, ...placed() };
  const look = { type: "sprite", opacity: { curve: [1, 1, 0] } };
  return { rate: 100, ...placed(), spread: 25, speed: 2 * meter(), look };
}

export async function newObject(family, type) {
  const shape = await typedStarter(family, type);
  return shape && { shape, ...placed() };
}
