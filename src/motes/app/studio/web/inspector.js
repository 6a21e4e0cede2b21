// The fields of whatever is selected in the outline.

import { edit, perform } from "./actions.js";
import { asTable, at, freeName, keyIn, titled } from "./data.js";
import { h } from "./dom.js";
import { expanded, fieldSlots, fieldView, folding, hasProblem } from "./fields.js";
import { icon, iconButton } from "./icons.js";
import { textInput } from "./inputs.js";
import { openMenu } from "./overlays.js";
import { definitionOf, effectDefinition, namesOf } from "./schema.js";
import { change, store } from "./store.js";

/** The effect's fields that have a place of their own in the outline. */
const OUTLINED = ["emitters", "objects", "params", "camera", "lights", "film", "format"];
const HINT =
  "Drag a number to change it, or type a formula over it. The dots beside a field turn it into a range or a curve.";

/** The slot of what is at an address. Only the fields that change are sent. */
export function slotAt(address, schema) {
  const value = at(store.document.data, address);
  const set = (changed, gesture) => {
    const keys = Object.keys({ ...asTable(value), ...asTable(changed) });
    const differing = keys.filter((key) => value?.[key] !== changed?.[key]);
    const isOneField =
      asTable(value) === value && asTable(changed) === changed && differing.length === 1;
    if (isOneField) edit([...address, differing[0]], changed[differing[0]] ?? null, gesture);
    else edit(address, changed, gesture);
  };
  return { address, schema, value, set, label: "" };
}

const TABS = ["birth", "life", "look"];
const OPEN_AT_FIRST = ["rate", "speed", "lifetime", "forces", "collide", "rules"];

function tabOf({ name, schema }) {
  if (name === "look") return name;
  return schema["x-group"] === "life" ? "life" : "birth";
}

/** An emitter's fields under their headings. A list of cards has a heading to itself. */
function grouped(slots) {
  const headingOf = ({ name, schema }) => (schema["x-group"] === "life" ? name : schema["x-group"]);
  return [...Map.groupBy(slots, headingOf)].map(([heading, members]) => {
    const opens = members.some(({ isUnset, name }) => !isUnset || OPEN_AT_FIRST.includes(name));
    const id = JSON.stringify([...store.selection, "group", heading]);
    return folding("details.group", id, opens, heading, () => members.map(fieldView));
  });
}

function tabs(slots) {
  const tab = (name) =>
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

function namedHeading([collection, name]) {
  const rename = async (to) => {
    if (to && (await perform({ type: "rename", address: [collection, name], name: to })))
      change({ selection: [collection, to] });
  };
  const duplicate = () => {
    const copy = freeName(name, [...namesOf("emitter"), ...namesOf("object"), ...namesOf("param")]);
    edit([collection, copy], at(store.document.data, [collection, name]));
    change({ selection: [collection, copy] });
  };
  const items = [
    { label: "Duplicate", symbol: "plus", run: duplicate },
    { label: "Remove", symbol: "close", run: () => edit([collection, name], null) },
  ];
  return [
    textInput({ label: "Name", value: name, set: rename }, { key: name }),
    iconButton("more", `${name} options`, (event) => openMenu(event, items)),
  ];
}

function slotsOf(address) {
  const effect = effectDefinition();
  const [section, name] = address;
  const kind = section?.toLowerCase();
  if (!section || kind === "lights") {
    const isShown = (slot) => (section ? slot.name === kind : !OUTLINED.includes(slot.name));
    return fieldSlots(slotAt([]), effect).filter(isShown);
  }
  const schema =
    name === undefined ? effect.properties[kind] : effect.properties[kind].additionalProperties;
  const { slot } = expanded(slotAt(address, schema));
  return fieldSlots(
    slot,
    definitionOf(schema),
    kind === "emitters" ? store.document.inherited[name] : {},
  );
}

/** What is selected, or the whole effect if that has gone. */
export function selected() {
  const { selection, document } = store;
  return selection.length === 2 && at(document.data, selection) === undefined ? [] : selection;
}

export function selectFirstEmitter() {
  const [first] = namesOf("emitter");
  change({
    selection: first === undefined ? [] : [keyIn(store.document.data, "emitters"), first],
    folds: {},
    keys: {},
  });
}

function help() {
  const isCurrent = store.help?.text && store.help.selection === store.selection;
  const { title, text } = isCurrent ? store.help : { text: HINT };
  const words = text.split("`").map((piece, n) => (n % 2 ? h("code", {}, piece) : piece));
  return h("p.help", { key: "help" }, title && h("b", {}, titled(title)), words);
}

export function inspector() {
  const address = selected();
  const kind = address[0]?.toLowerCase() ?? "effect";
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
      { key: JSON.stringify([address, store.tab]), inert: !store.document.isToml },
      fields,
    ),
    help(),
  );
}
