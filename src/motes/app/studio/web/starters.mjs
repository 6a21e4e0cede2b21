// What new things start as, so that each one works and shows at once.

import { field } from "./data.mjs";
import { kindsFor, pickFile } from "./files.mjs";
import { dimensions, kindOf, membersOf, meter } from "./schema.mjs";
import { store } from "./store.mjs";

/** Presets whose particles fall from a sheet, which belongs above the picture. */
const FALLING = ["rain", "snow"];

/** @param {number[]} numbers */
const inMeters = (numbers) => numbers.map((number) => number * meter());

/**
 * A point in the effect's space, given to the right and upward.
 * @param {number} x
 * @param {number} y
 * @returns {Vector}
 */
const point = (x, y) => (dimensions() === 2 ? inMeters([x, -y]) : [x, y, 0]);

/** The origin of a canvas is its corner, so new things are put in its middle. */
function placed(meters = 0) {
  const canvas = field(store.document.data, "canvas");
  if (Array.isArray(canvas)) return { position: canvas.map((side) => side / 2) };
  return meters ? { position: point(0, meters) } : {};
}

/** The corners of a box of air in which an effect of the usual size fits. */
export function roomyBounds() {
  const canvas = field(store.document.data, "canvas");
  return Array.isArray(canvas)
    ? [[0, 0], canvas]
    : [
        [-1, 0, -1],
        [1, 3, 1],
      ];
}

/** @type {Record<string, (type: string) => Data>} */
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
    ].map((xy) => (type === "line" ? point(xy[0], xy[1]) : inMeters(xy))),
  distance: () => "length(position) - 0.5 * meter",
  bounds: () => [-1, 1].map((end) => Array(dimensions()).fill(end * meter())),
  position: () => placed(2).position,
};

/**
 * A table with the fields that must be given. Nothing, if the user gives no file when asked.
 * @param {Schema} definition
 */
export async function starter(definition, type = "") {
  /** @type {Data} */
  const table = type ? { type } : {};
  if (type === "tiles") table.size = 0.25 * meter();
  if (type === "mesh") table.size = meter();
  // At the origin they would lie inside the emitter, or on a canvas in its corner.
  if (["attract", "vortex"].includes(type)) Object.assign(table, placed(1));
  const needed = definition.required.filter((/** @type {string} */ name) => name !== "type");
  for (const name of type === "mesh" ? ["file"] : needed) {
    const isVector = kindOf(definition.properties[name]) === "vector";
    if (name === "file") table.file = await pickFile(kindsFor(definition.title));
    else table[name] = BY_NAME[name]?.(type) ?? (isVector ? point(1, 0) : meter());
    if (table[name] === undefined) return;
  }
  return table;
}

/** @param {Schema} family @param {string} type */
export const typedStarter = (family, type) => starter(membersOf(family)[type], type);

export function newEmitter(preset = "") {
  if (FALLING.includes(preset)) {
    const { position = [] } = placed(3);
    return { preset, position: dimensions() === 2 ? position.with(1, 0) : position };
  }
  if (preset) return { preset, ...placed() };
  const look = { type: "sprite", opacity: { curve: [1, 1, 0] } };
  return { rate: 100, ...placed(), spread: 25, speed: 2 * meter(), look };
}

/**
 * An object that stands on the ground, or is the ground.
 * @param {Data} shape
 */
export function objectOf(shape) {
  const isGround = ["plane", "rect", "circle"].includes(shape.type);
  // The usual grey, filling the picture, would outshine the particles.
  return { shape, ...placed(isGround ? 0 : 0.5), ...(isGround && { color: "#34373f" }) };
}

/**
 * The shape that a kind of file gives, if it gives one.
 * @param {string} kind
 * @param {string} file
 * @returns {Data}
 */
export function fileShape(kind, file) {
  const height = dimensions() === 2 ? 2 * meter() : 1;
  if (kind === "mesh") return { type: "mesh", file, size: height };
  if (kind === "font") return { type: "text", text: "motes", font: file, height: height / 2 };
  return ["image", "svg"].includes(kind) && { type: kind, file, height };
}

/**
 * An emitter that draws a shape in its own colours.
 * @param {Data} shape
 */
export function emitterFrom(shape) {
  const look = { type: "sprite", size: 0.025 * meter(), color: "tint" };
  return {
    rate: 12000,
    shape,
    ...placed(0.8),
    velocity: point(0, 0.08),
    attributes: { tint: "shape_color" },
    look: { ...look, opacity: { curve: [1, 1, 0] } },
  };
}
