// The plain controls. Each shows and sets a slot.

import { hexOf } from "./colors.mjs";
import { rounded, stepFor } from "./data.mjs";
import { clamp, drag, h, newGesture, onKeys } from "./dom.mjs";
import { meter } from "./schema.mjs";
import { change, store } from "./store.mjs";

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/**
 * What was typed: a number, a vector, a flag, or else a formula. Nothing means the default.
 * @param {string} typed
 */
export function parsed(typed) {
  const text = typed.trim();
  if (NUMBER.test(text) && Number.isFinite(Number(text))) return Number(text);
  if (/^(\[|true$|false$)/.test(text)) {
    try {
      return JSON.parse(text);
    } catch {
      return text;
    }
  }
  return text || null;
}

/** @param {Data} value */
export const spelled = (value) =>
  value == null
    ? ""
    : typeof value === "object"
      ? JSON.stringify(value).replaceAll(",", ", ")
      : String(value);

/**
 * Text that takes effect on Enter or on leaving. Escape takes the typing back.
 * @param {TextSlot} slot
 * @param {{ tag?: string, read?(text: string): Data, keys?: Parameters<typeof onKeys>[0] } & Props} options
 */
export function textInput(slot, options = {}) {
  const { tag = "input", read = (text) => text || null, keys, ...props } = options;
  const { opened } = store.document;
  const discard = (/** @type {Patched} */ node) => {
    node.isDraft = false;
    change();
  };
  const commit = (/** @type {Patched} */ node) => {
    const isChanged = node.isDraft && node.value !== spelled(slot.value);
    discard(node);
    if (isChanged && opened === store.document.opened) slot.set(read(node.value));
  };
  /** @type {(action: (node: Patched) => void) => (event: On<Event>) => void} */
  const andLeave =
    (action) =>
    ({ target }) => {
      action(target);
      if (target.wasClicked) target.blur();
    };
  return h(tag, {
    // A control is never handed on to another place, so typing cannot land there.
    key: JSON.stringify([opened, slot.label, slot.address?.slice(2)]),
    "aria-label": slot.label,
    spellcheck: "false",
    autocomplete: "off",
    value: spelled(slot.value),
    oninput: ({ target }) => (target.isDraft = true),
    onblur: ({ target }) => {
      target.wasClicked = false;
      commit(target);
    },
    onkeydown: onKeys({ Enter: andLeave(commit), Escape: andLeave(discard), ...keys }),
    ...props,
  });
}

/** @param {Slot} slot */
export const formulaInput = (slot) =>
  textInput(slot, { tag: "textarea.formula", rows: 1, read: parsed, placeholder: "formula" });

/**
 * The number that a drag of an empty field starts from.
 * @param {Slot} slot
 */
function startFor({ name }) {
  if (["rate", "count", "capacity"].includes(name)) return 100;
  if (["radius", "height", "size"].includes(name)) return meter() / (name === "radius" ? 2 : 1);
  return ["spacing", "thickness", "sight"].includes(name) ? meter() / 10 : 1;
}

/**
 * A number that can be dragged sideways, stepped with the arrow keys, or typed over.
 * @param {Slot} slot
 */
export function numberInput(slot) {
  const { schema } = slot;
  const value = slot.value ?? startFor(slot);
  const isWhole = (schema.anyOf?.[0] ?? schema).type === "integer";
  const step = Math.max(stepFor(value), isWhole ? 1 : 0);
  const min = schema.minimum ?? (schema.exclusiveMinimum ?? -Infinity) + step;
  /** @param {number} steps @param {Gesture} gesture */
  const nudge = (steps, gesture) =>
    slot.set(clamp(rounded(value + steps * step, step), min, schema.maximum ?? Infinity), gesture);
  const byKey = (/** @type {number} */ sign) => (/** @type {On<KeyboardEvent>} */ event) => {
    event.target.isDraft = false;
    nudge(sign * (event.shiftKey ? 10 : 1), slot.label);
  };
  const onpointerdown = (/** @type {On<PointerEvent>} */ start) => {
    if (document.activeElement === start.target) return;
    start.preventDefault();
    /** @type {Patched} */ (document.activeElement).blur();
    drag(start, {
      move: ({ event, dx, gesture }) => nudge(dx * (event.shiftKey ? 10 : 1), gesture),
      click() {
        start.target.wasClicked = true;
        start.target.focus();
        start.target.select();
      },
    });
  };
  if (typeof value !== "number")
    return textInput(slot, { tag: "input.number", read: parsed, placeholder: "–" });
  const keys = { ArrowUp: byKey(1), ArrowDown: byKey(-1) };
  return textInput(slot, {
    tag: "input.number.drags",
    read: parsed,
    placeholder: "–",
    keys,
    onpointerdown,
  });
}

/** @type {string | null} */
let slide = null;

/**
 * The props of a native control whose run of inputs, up to its `change`, is undone at once.
 * @param {(input: Patched, gesture: Gesture) => unknown} set
 * @returns {Props}
 */
const sliding = (set) => ({
  oninput({ target }) {
    slide ??= newGesture();
    set(target, slide);
  },
  onchange: () => (slide = null),
});

/** @param {Slot} slot @param {number} min @param {number} max */
export function slider(slot, min, max) {
  const step = stepFor(max - min);
  return h("input.slider", {
    type: "range",
    "aria-label": `${slot.label} slider`,
    min,
    max,
    step,
    value: slot.value,
    style: `--share: ${clamp((slot.value - min) / (max - min) || 0, 0, 1)}`,
    ...sliding((input, gesture) => slot.set(input.valueAsNumber, gesture)),
  });
}

/** @param {Slot} slot */
export const flagInput = (slot) =>
  h("input.switch", {
    type: "checkbox",
    "aria-label": slot.label,
    checked: slot.value === true,
    onchange: ({ target }) => slot.set(target.checked),
  });

/**
 * One of `words`. With `blank`, the wording of choosing none, that is possible too.
 * @param {Slot} slot
 * @param {string[]} words
 * @param {string | false} blank
 */
export function wordInput(slot, words, blank = false) {
  const value = spelled(slot.value);
  const options = words.includes(value) || !value ? words : [value, ...words];
  return h(
    "select",
    { "aria-label": slot.label, value, onchange: ({ target }) => slot.set(target.value || null) },
    blank && h("option", { value: "" }, blank),
    options.map((word) => h("option", {}, word)),
  );
}

/** @param {Slot} slot */
export function colorInput(slot) {
  const hex = hexOf(slot.value);
  const alpha = /^#\w{6}(\w\w)$/.exec(slot.value)?.[1] ?? "";
  const picker = h("input.swatch", {
    type: "color",
    "aria-label": `${slot.label} picker`,
    class: !hex && "unknown",
    value: hex ?? "#808080",
    ...sliding((input, gesture) => slot.set(input.value + alpha, gesture)),
  });
  return h("div.parts", {}, picker, textInput(slot, { read: parsed }));
}
