// The fields of whatever is selected in the outline.

import { perform, rename } from "./actions.mjs";
import { asTable, titled } from "./data.mjs";
import { h } from "./dom.mjs";
import { fieldView, folding, hasProblem } from "./fields.mjs";
import { icon, iconButton } from "./icons.mjs";
import { textInput } from "./inputs.mjs";
import { openMenu } from "./overlays.mjs";
import { dimensions, effectDefinition } from "./schema.mjs";
import { selected, thingMenu } from "./selection.mjs";
import { effectField, fieldSlots, fieldsOfThing, slotAt } from "./slots.mjs";
import { change, store } from "./store.mjs";

/** The effect's fields that have a place of their own in the outline. */
const OUTLINED = ["emitters", "objects", "params", "camera", "lights", "film", "format"];
const HINT =
  "Drag a number to change it, or type a formula over it. The dots beside a field turn it into a range or a curve.";

const TABS = ["birth", "life", "look"];
const OPEN_AT_FIRST = ["rate", "position", "speed", "lifetime", "forces", "collide", "rules"];

/** @param {Slot} slot */
function tabOf({ name, schema }) {
  if (name === "look") return name;
  return schema["x-group"] === "life" ? "life" : "birth";
}

/**
 * An emitter's fields under their headings. A list of cards has a heading to itself.
 * @param {Slot[]} slots
 */
function grouped(slots) {
  const headingOf = (/** @type {Slot} */ { name, schema }) =>
    schema["x-group"] === "life" ? name : schema["x-group"];
  return [...Map.groupBy(slots, headingOf)].map(([heading, members]) => {
    const opens = members.some(({ isUnset, name }) => !isUnset || OPEN_AT_FIRST.includes(name));
    const id = JSON.stringify([...store.selection, "group", heading]);
    return folding("details.group", id, opens, heading, () => members.map(fieldView));
  });
}

/** @param {Slot[]} slots */
function tabs(slots) {
  const tab = (/** @type {string} */ name) =>
    h(
      "button",
      {
        role: "tab",
        "aria-selected": name === store.tab,
        class: slots.some((slot) => tabOf(slot) === name && hasProblem(slot)) && "bad",
        onclick: () => change({ tab: name }),
      },
      titled(name),
    );
  return h("div.tabs", { key: "tabs", role: "tablist" }, TABS.map(tab));
}

/** @param {Address} address */
function namedHeading(address) {
  const name = String(address[1]);
  const set = (/** @type {string | null} */ to) => rename(address, to?.trim() ?? "");
  return [
    textInput({ label: "Name", value: name, set }, { key: placeOf(address) }),
    iconButton("more", `${name} options`, (event) => openMenu(event, thingMenu(address))),
  ];
}

/**
 * Tells things apart by their order, so that their controls outlast a change of name.
 * @param {Address} address
 */
function placeOf(address) {
  const { opened, data } = store.document;
  const index = Object.keys(asTable(data[address[0]])).indexOf(String(address[1]));
  return JSON.stringify([opened, address[0], index]);
}

/** @param {Address} address */
function slotsOf(address) {
  const kind = String(address[0]).toLowerCase();
  if (kind === "lights") return [effectField(kind)];
  if (address.length) return Object.values(fieldsOfThing(address));
  const all = fieldSlots(slotAt([], {}), effectDefinition());
  return all.filter(
    ({ name, isUnset }) => !OUTLINED.includes(name) && !(name === "canvas" && isUnset),
  );
}

function dimensionsRow() {
  const choice = (/** @type {number} */ count) => {
    const isChosen = count === dimensions();
    const onclick = () => isChosen || perform({ type: "switch_dimensions" });
    return h("button", { role: "radio", "aria-checked": isChosen, onclick }, `${count}D`);
  };
  const choices = h(
    "div.tabs",
    { role: "radiogroup", "aria-label": "Dimensions" },
    [2, 3].map(choice),
  );
  return h("div.row", { key: "dimensions" }, h("span.label", {}, "Space"), choices);
}

function help() {
  const isCurrent = store.help?.text && store.help.selection === store.selection;
  const { title, text } = (isCurrent && store.help) || { title: "", text: HINT };
  const words = text.split("`").map((piece, n) => (n % 2 ? h("code", {}, piece) : piece));
  return h("p.help", { key: "help" }, title && h("b", {}, titled(title)), words);
}

export function inspector() {
  const address = selected();
  const kind = String(address[0] ?? "effect").toLowerCase();
  const slots = slotsOf(address);
  const hasTabs = kind === "emitters";
  const shown = hasTabs ? slots.filter((slot) => tabOf(slot) === store.tab) : slots;
  const fields = hasTabs && shown.length > 1 ? grouped(shown) : shown.map(fieldView);
  return h(
    "aside.inspector",
    { "aria-label": "Inspector" },
    h(
      "header",
      {},
      icon(kind),
      address.length === 2 ? namedHeading(address) : h("h2", {}, titled(kind)),
    ),
    hasTabs && tabs(slots),
    h(
      "div.fields",
      { key: placeOf(address) + store.tab, inert: !store.document.isToml || !store.isConnected },
      !address.length && dimensionsRow(),
      fields,
    ),
    help(),
  );
}
