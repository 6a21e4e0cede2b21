// What the effect is made of, and the sliders of its params.

import { perform } from "./actions.mjs";
import { editorOf } from "./controls.mjs";
import { field, isWithin, titled } from "./data.mjs";
import { h } from "./dom.mjs";
import { offerEmitters } from "./gallery.mjs";
import { icon, iconButton } from "./icons.mjs";
import { slider } from "./inputs.mjs";
import { keyButton } from "./key_button.mjs";
import { atPlayhead, hasPlainKeys } from "./keyframes.mjs";
import { openMenu, prompt } from "./overlays.mjs";
import { dimensions, firstSentence, membersOf, namesOf } from "./schema.mjs";
import { add, isSelected, sectionKey, select, thingMenu } from "./selection.mjs";
import { fieldsIn, slotOfThing } from "./slots.mjs";
import { objectOf, typedStarter } from "./starters.mjs";
import { store } from "./store.mjs";

/** A slider's ends, for a param that states none. They stay put while it is dragged. */
const guessedEnds = new Map();

/** @param {string} symbol @param {string} name @param {Address} address @param {string} [note] */
function entry(symbol, name, address, note) {
  const props = {
    key: JSON.stringify(address),
    "aria-label": name,
    "aria-current": isSelected(address),
    class: address.length > 0 && isWithin(store.document.problem?.path, address) && "bad",
    onclick: () => select(address),
  };
  return h("button.entry", props, icon(symbol), h("span", {}, name), note && h("small", {}, note));
}

/** @param {"muted" | "soloed"} list @param {string} label @param {string} name */
function visibilityToggle(list, label, name) {
  const { muted, soloed } = store.document;
  const names = store.document[list];
  const isOn = names.includes(name);
  const toggled = isOn ? names.filter((other) => other !== name) : [...names, name];
  const onclick = () => perform({ type: "hide", muted, soloed, [list]: toggled });
  return iconButton(list, `${label} ${name}`, onclick, { "aria-pressed": isOn });
}

/**
 * An emitter's or object's entry, with its tools.
 * @param {string} kind
 * @param {string} name
 */
function thing(kind, name) {
  const address = [sectionKey(kind), name];
  const isEmitter = kind === "emitters";
  const soloed = store.document.soloed.filter((each) => namesOf("emitter").includes(each));
  const isHidden = soloed.length ? !soloed.includes(name) : store.document.muted.includes(name);
  const count = isEmitter ? store.frame?.counts[name]?.toLocaleString("en") : undefined;
  return h(
    "div.thing",
    { key: name, class: isEmitter && isHidden && "muted" },
    entry(kind, name, address, count),
    h(
      "div.tools",
      {},
      isEmitter && [
        visibilityToggle("muted", "Mute", name),
        visibilityToggle("soloed", "Solo", name),
      ],
      iconButton("more", `More for ${name}`, (event) => openMenu(event, thingMenu(address))),
    ),
  );
}

function objectChoices() {
  const { shape } = store.catalog.schema.$defs.Object.properties;
  return Object.entries(membersOf(shape)).map(([type, { description }]) => ({
    label: titled(type),
    hint: firstSentence(description),
    async run() {
      const table = await typedStarter(shape, type);
      if (table) add("objects", type, objectOf(table));
    },
  }));
}

function paramChoices() {
  /** @param {string} label @param {Data} value */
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

/** @param {string} name @param {Data} table @param {Data} value */
function endsOf(name, table, value) {
  const [low, high] = guessedEnds.get(name) ?? [];
  if (!(low <= value && value <= high))
    guessedEnds.set(name, [Math.min(0, 2 * value), value < 0 ? 0 : 2 * value || 1]);
  return ["min", "max"].map((end, n) =>
    Number.isFinite(field(table, end)) ? field(table, end) : guessedEnds.get(name)[n],
  );
}

/** @param {string} name */
function param(name) {
  const address = [sectionKey("params"), name];
  const outer = slotOfThing(address);
  const own = fieldsIn(outer).value;
  /** @type {Slot} */
  const whole = { ...own, label: name, set: (to, gesture) => to !== null && own.set(to, gesture) };
  const value = hasPlainKeys(whole) ? atPlayhead(whole) : whole;
  const [min, max] = endsOf(name, outer.value, Number(value.value) || 0);
  return h(
    "div.param",
    { key: name },
    h(
      "button.label",
      { title: "Its range, name and removal", onclick: () => select(address) },
      name,
    ),
    keyButton(whole),
    editorOf(whole).control,
    Number.isFinite(value.value) && slider(value, min, max),
  );
}

/** @param {string} noun @param {(event: On<MouseEvent>) => unknown} offer @param {View[]} rows */
function section(noun, offer, rows) {
  const plus = iconButton("plus", `Add ${noun}`, offer, { disabled: !store.document.isToml });
  return h("section", {}, h("header", {}, h("h2", {}, `${titled(noun)}s`), plus), rows);
}

export function outline() {
  const things = (/** @type {string} */ kind) =>
    namesOf(kind).map((name) => thing(`${kind}s`, name));
  const parts = dimensions() === 3 ? ["camera", "lights", "film"] : ["lights", "film"];
  return h(
    "nav.outline",
    { "aria-label": "Outline", inert: !store.isConnected },
    entry("effect", "Effect", []),
    parts.map((name) => entry(name, titled(name), [sectionKey(name)])),
    h(
      "div",
      { key: "things" },
      section("param", (event) => openMenu(event, paramChoices()), namesOf("param").map(param)),
      section("emitter", offerEmitters, things("emitter")),
      section("object", (event) => openMenu(event, objectChoices()), things("object")),
    ),
  );
}
