// The control that suits each kind of field.

import { hexOf } from "./colors.mjs";
import { asList, isTable } from "./data.mjs";
import { h } from "./dom.mjs";
import { fileInput } from "./files.mjs";
import { addButton, iconButton } from "./icons.mjs";
import {
  colorInput,
  flagInput,
  formulaInput,
  numberInput,
  parsed,
  textInput,
  wordInput,
} from "./inputs.mjs";
import { atPlayhead, hasPlainKeys, isNumbers } from "./keyframes.mjs";
import { openMenu } from "./overlays.mjs";
import { duration } from "./playhead.mjs";
import { dimensions, isValue, itemOf, kindOf, meter, namesOf } from "./schema.mjs";
import { itemSlots, part } from "./slots.mjs";
import { roomyBounds } from "./starters.mjs";
import { valueEditor, vectorInput } from "./values.mjs";

/**
 * The `control` that goes beside a field's label, and what goes `below` it at full width.
 * @param {Slot} slot
 * @returns {{ control: View, below?: unknown }}
 */
export function editorOf(slot) {
  const kind = kindOf(slot.schema);
  if (hasPlainKeys(slot)) return editorOf(atPlayhead(slot));
  if (kind !== "list" && isValue(slot.schema)) return valueEditor(slot);
  return { control: (CONTROLS[kind] ?? literal)(slot) };
}

/** @param {Slot} slot */
const literal = (slot) => textInput(slot, { read: parsed, placeholder: "–" });
/** @param {Slot} slot */
const nameInput = (slot) => wordInput(slot, namesOf(kindOf(slot.schema)), "–");

/**
 * Any number of objects. None means all.
 * @param {Slot} slot
 */
function objectsInput(slot) {
  const chosen = asList(slot.value);
  const item = (/** @type {string} */ name) => {
    const others = chosen.filter((other) => other !== name);
    const toggled = chosen.includes(name) ? others : [...others, name];
    const run = () => slot.set(toggled.length > 1 ? toggled : (toggled[0] ?? null));
    return { label: name, isChosen: chosen.includes(name), run };
  };
  const all = { label: "All objects", isChosen: !chosen.length, run: () => slot.set(null) };
  const names = [...namesOf("object"), ...(dimensions() === 2 ? ["edges"] : [])];
  const onclick = (/** @type {On<PointerEvent>} */ event) =>
    openMenu(event, [all, ...names.map(item)]);
  return h("button.names", { "aria-label": slot.label, onclick }, chosen.join(", ") || "all");
}

/**
 * The times of a burst.
 * @param {Slot} slot
 */
function timesInput(slot) {
  const times = asList(slot.value);
  const line = (/** @type {Slot} */ item) =>
    h(
      "div.parts",
      {},
      valueEditor(item).control,
      times.length > 1 && iconButton("close", `Remove ${item.label}`, () => item.set(null)),
    );
  const later = Math.max(0, ...times.filter(Number.isFinite)) + Math.min(0.5, duration() / 4);
  const add = addButton(`Add to ${slot.label}`, "Add a time", () => slot.set([...times, later]));
  return h("div.stack", {}, itemSlots(slot).map(line), add);
}

/** @param {Slot} slot */
function boundsInput(slot) {
  if (slot.value == null)
    return addButton(`Set ${slot.label}`, "Set", () => slot.set(roomyBounds()));
  const corner = (/** @type {number} */ n) => vectorInput(part(slot, n, { schema: {} }));
  return asList(slot.value).length === 2 ? h("div.stack", {}, corner(0), corner(1)) : literal(slot);
}

/** @type {Record<string, (slot: Slot) => View>} */
const CONTROLS = {
  flag: flagInput,
  constant: numberInput,
  object: nameInput,
  emitter: nameInput,
  word: (slot) =>
    wordInput(slot, slot.schema.enum, slot.fallback == null && !slot.isRequired && "–"),
  text: (slot) => textInput(slot, { tag: "textarea.words", rows: 1 }),
  file: (slot) => fileInput(slot),
  array(slot) {
    if (slot.name === "palette") return fileInput(slot, literal(slot));
    if (slot.name !== "size" || !isNumbers(slot.value ?? 1)) return literal(slot);
    const sides = { ...slot, value: slot.value ?? meter(), schema: { minimum: 0 } };
    return vectorInput(sides, slot.owner === "Box" ? dimensions() : 2);
  },
  setting(slot) {
    if (Array.isArray(slot.value)) return vectorInput(slot);
    if (isTable(slot.value)) return literal(slot);
    if (typeof slot.value !== "string") return numberInput(slot);
    return hexOf(slot.value) ? colorInput(slot) : formulaInput(slot);
  },
  list(slot) {
    const item = itemOf(slot.schema);
    if (kindOf(item) === "object") return objectsInput(slot);
    if (slot.owner === "Burst") return timesInput(slot);
    if (slot.name === "bounds") return boundsInput(slot);
    const isPair =
      kindOf(item) === "constant" && slot.schema.minItems === 2 && slot.schema.maxItems === 2;
    return isPair && Array.isArray(slot.value)
      ? vectorInput({ ...slot, schema: item })
      : literal(slot);
  },
};
