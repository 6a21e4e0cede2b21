// What the effect is made of, and the sliders of its params.

import { edit } from "./actions.js";
import { asTable, field, freeName, isWithin, keyIn, titled } from "./data.js";
import { h } from "./dom.js";
import { editorOf, expanded } from "./fields.js";
import { icon, iconButton } from "./icons.js";
import { slider } from "./inputs.js";
import { selected, slotAt } from "./inspector.js";
import { openMenu, prompt } from "./overlays.js";
import { dimensions, effectDefinition, firstSentence, membersOf, namesOf } from "./schema.js";
import { newEmitter, newObject } from "./starters.js";
import { change, store } from "./store.js";
import { reveal } from "./text.js";
import { part } from "./values.js";

const sectionKey = (section) => keyIn(store.document.data, section);

/** A slider's ends, for a param that states none. They stay put while it is dragged. */
const guessedEnds = new Map();

function select(address) {
  change({ selection: address });
  reveal(address);
}

function entry(symbol, name, address, note) {
  const props = {
    key: JSON.stringify(address),
    "aria-label": name,
    "aria-current": JSON.stringify(address) === JSON.stringify(selected()),
    class: address.length > 0 && isWithin(store.document.problem?.path, address) && "bad",
    onclick: () => select(address),
  };
  return h("button.entry", props, icon(symbol), h("span", {}, name), note && h("small", {}, note));
}

async function add(section, suggestion, table) {
  if (table == null) return;
  const address = [
    sectionKey(section),
    freeName(suggestion, ["emitter", "object", "param"].flatMap(namesOf)),
  ];
  change({ selection: address });
  if (await edit(address, table)) reveal(address);
}

const emitterChoices = () => [
  {
    label: "Plain emitter",
    symbol: "emitters",
    run: () => add("emitters", "emitter", newEmitter()),
  },
  null,
  ...store.catalog.presets.map((name) => ({
    label: titled(name),
    run: () => add("emitters", name, newEmitter(name)),
  })),
];

function objectChoices() {
  const { shape } = store.catalog.schema.$defs.Object.properties;
  return Object.entries(membersOf(shape)).map(([type, { description }]) => ({
    label: titled(type),
    hint: firstSentence(description),
    run: async () => add("objects", type, await newObject(shape, type)),
  }));
}

function paramChoices() {
  const choice = (label, value) => {
    const run = async () => {
      const name = await prompt(
        "New param",
        "amount",
        "Add",
        "Any formula can use it by this name.",
      );
      if (name) add("params", name, value);
    };
    return { label, run };
  };
  return [
    choice("Number", { value: 1, min: 0, max: 2 }),
    choice("Vector", Array(dimensions()).fill(0)),
    choice("Colour", "orange"),
  ];
}

function endsOf(name, table) {
  const value = field(table, "value");
  const [low, high] = guessedEnds.get(name) ?? [];
  if (!(low <= value && value <= high))
    guessedEnds.set(name, [Math.min(0, 2 * value), value < 0 ? 0 : 2 * value || 1]);
  return ["min", "max"].map((end, n) =>
    Number.isFinite(field(table, end)) ? field(table, end) : guessedEnds.get(name)[n],
  );
}

function param(name) {
  const address = [sectionKey("params"), name];
  const { slot, definition } = expanded(
    slotAt(address, effectDefinition().properties.params.additionalProperties),
  );
  const inner = part(slot, "value", { label: name, schema: definition.properties.value });
  const value = { ...inner, set: (to, gesture) => to !== null && inner.set(to, gesture) };
  return h(
    "div.param",
    { key: name },
    h(
      "button.label",
      { title: "Its range, name and removal", onclick: () => select(address) },
      name,
    ),
    editorOf(value).control,
    Number.isFinite(value.value) && slider(value, ...endsOf(name, slot.value)),
  );
}

function section(title, noun, choices, rows) {
  const adder = iconButton("plus", `Add ${noun}`, (event) => openMenu(event, choices()), {
    disabled: !store.document.isToml,
  });
  return h("section", {}, h("header", {}, h("h2", {}, title), adder), rows);
}

export function outline() {
  const counts = asTable(store.frame?.counts);
  const emitter = (name) =>
    entry("emitters", name, [sectionKey("emitters"), name], counts[name]?.toLocaleString("en"));
  const object = (name) => entry("objects", name, [sectionKey("objects"), name]);
  const parts = dimensions() === 3 ? ["camera", "lights", "film"] : ["lights", "film"];
  return h(
    "nav.outline",
    { "aria-label": "Outline" },
    entry("effect", "Effect", []),
    parts.map((name) => entry(name, titled(name), [sectionKey(name)])),
    section("Params", "param", paramChoices, namesOf("param").map(param)),
    section("Emitters", "emitter", emitterChoices, namesOf("emitter").map(emitter)),
    section("Objects", "object", objectChoices, namesOf("object").map(object)),
  );
}
