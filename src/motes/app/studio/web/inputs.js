// The plain controls. Each takes a slot: { schema, label, address, value, set(value, gesture) }.

import { rounded, stepFor } from "./data.js";
import { clamp, drag, h, newGesture, onKeys } from "./dom.js";
import { change } from "./store.js";

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/** What was typed: a number, a vector, a flag, or else a formula. Nothing means the default. */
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

export const spelled = (value) =>
  value == null
    ? ""
    : typeof value === "object"
      ? JSON.stringify(value).replaceAll(",", ", ")
      : String(value);

/** Text that takes effect on Enter or on leaving. Escape takes the typing back. */
export function textInput(
  slot,
  { tag = "input", read = (text) => text || null, keys, ...props } = {},
) {
  const commit = ({ target }) => {
    if (target.isDraft) slot.set(read(target.value));
    discard({ target });
  };
  const discard = ({ target }) => {
    target.isDraft = false;
    change();
  };
  const andLeave = (action) => (event) => {
    action(event);
    if (event.target.wasClicked) event.target.blur();
  };
  return h(tag, {
    "aria-label": slot.label,
    spellcheck: "false",
    autocomplete: "off",
    value: spelled(slot.value),
    oninput: ({ target }) => (target.isDraft = true),
    onblur: (event) => {
      event.target.wasClicked = false;
      commit(event);
    },
    onkeydown: onKeys({ Enter: andLeave(commit), Escape: andLeave(discard), ...keys }),
    ...props,
  });
}

export const formulaInput = (slot) =>
  textInput(slot, { tag: "textarea.formula", rows: 1, read: parsed, placeholder: "formula" });

/** A number that can be dragged sideways, stepped with the arrow keys, or typed over. */
export function numberInput(slot) {
  const { schema, value } = slot;
  const isWhole = (schema.anyOf?.[0] ?? schema).type === "integer";
  const step = Math.max(stepFor(value), isWhole ? 1 : 0);
  const least = schema.minimum ?? (schema.exclusiveMinimum ?? -Infinity) + step;
  const nudge = (steps, gesture) =>
    slot.set(
      clamp(rounded(value + steps * step, step), least, schema.maximum ?? Infinity),
      gesture,
    );
  const byKey = (sign) => (event) => {
    event.target.isDraft = false;
    nudge(sign * (event.shiftKey ? 10 : 1), slot.label);
  };
  const onpointerdown = (start) => {
    if (document.activeElement === start.target) return;
    start.preventDefault();
    document.activeElement.blur();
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
  return textInput(slot, { tag: "input.number.drags", read: parsed, keys, onpointerdown });
}

let slide = null;

/** The props of a native control whose run of inputs, up to its `change`, is undone at once. */
const sliding = (set) => ({
  oninput: ({ target }) => set(target, (slide ??= newGesture())),
  onchange: () => (slide = null),
});

export function slider(slot, least, most) {
  const step = stepFor(most - least);
  return h("input.slider", {
    type: "range",
    "aria-label": `${slot.label} slider`,
    min: least,
    max: most,
    step,
    value: slot.value,
    style: `--share: ${clamp((slot.value - least) / (most - least) || 0, 0, 1)}`,
    ...sliding((input, gesture) => slot.set(input.valueAsNumber, gesture)),
  });
}

export const flagInput = (slot) =>
  h("input.switch", {
    type: "checkbox",
    "aria-label": slot.label,
    checked: slot.value === true,
    onchange: ({ target }) => slot.set(target.checked),
  });

/** One of `words`. With `blank`, the wording of choosing none, that is possible too. */
export function wordInput(slot, words, blank) {
  const value = spelled(slot.value);
  const options = words.includes(value) || !value ? words : [value, ...words];
  return h(
    "select",
    { "aria-label": slot.label, value, onchange: ({ target }) => slot.set(target.value || null) },
    blank && h("option", { value: "" }, blank),
    options.map((word) => h("option", {}, word)),
  );
}

const probe = new OffscreenCanvas(1, 1).getContext("2d");

/** A constant colour as "#rrggbb", or nothing for a formula. */
export function hexOf(color) {
  if (Array.isArray(color) && color.length === 3 && color.every(Number.isFinite)) {
    const parts = color.map((part) => Math.round(255 * clamp(part, 0, 1)));
    return `#${parts.map((part) => part.toString(16).padStart(2, "0")).join("")}`;
  }
  if (typeof color !== "string" || !/^#?\w+$/.test(color) || !CSS.supports("color", color)) return;
  probe.fillStyle = /^#\w{8}$/.test(color) ? color.slice(0, 7) : color;
  return probe.fillStyle.startsWith("#") ? probe.fillStyle : "#000000";
}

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
