// The controls of a value in any of its forms: constant, range, choice, curve or formula.

import { keysEditor } from "./curves.mjs";
import { asList, field, withField } from "./data.mjs";
import { h } from "./dom.mjs";
import { EASES } from "./easing.mjs";
import { formOf, isColor, isVector, wordsOf } from "./forms.mjs";
import { iconButton } from "./icons.mjs";
import { colorInput, formulaInput, numberInput, slider, wordInput } from "./inputs.mjs";
import { dimensions } from "./schema.mjs";
import { part } from "./slots.mjs";

/** @param {Slot} slot */
export function vectorInput(slot, length = dimensions()) {
  const parts = Array.isArray(slot.value) ? slot.value : Array(length).fill(slot.value);
  /** @param {Data} value @param {number} n */
  const component = (value, n) =>
    numberInput({
      ...slot,
      label: `${slot.label} ${"xyzw"[n]}`,
      value,
      set: (number, gesture) =>
        slot.set(
          parts.with(n, number).map((each) => each ?? 0),
          gesture,
        ),
    });
  return h("div.parts", {}, parts.map(component));
}

/**
 * The one-line control for a constant or a formula. Any deeper form is edited as text.
 * @param {Slot} slot
 */
function line(slot) {
  if (formOf(slot) !== "constant") return formulaInput(slot);
  if (isColor(slot)) return colorInput(slot);
  return Array.isArray(slot.value) || isVector(slot) ? vectorInput(slot) : numberInput(slot);
}

/**
 * A key or an end of a range, which may be a range itself.
 * @param {Slot} slot
 */
function inner(slot) {
  return formOf(slot) === "range" ? h("div.parts", {}, ends(slot)) : line(slot);
}

/** @param {Slot} slot */
const ends = (slot) => [line(part(slot, "min")), h("span.to", {}, "to"), line(part(slot, "max"))];

/** @param {Slot} slot */
function range(slot) {
  const isShort = ["min", "max"].every((end) => Number.isFinite(field(slot.value, end)));
  if (isShort) return { control: inner(slot) };
  return { control: h("div.stack", {}, line(part(slot, "min")), line(part(slot, "max"))) };
}

/** @param {Slot} slot */
function choice(slot) {
  const options = asList(field(slot.value, "choice"));
  const weights = field(slot.value, "weights");
  const resize = (/** @type {(list: Data[]) => Data[]} */ change) =>
    slot.set(
      withField(
        withField(slot.value, "choice", change(options)),
        "weights",
        weights ? change(weights) : null,
      ),
    );
  /** @param {Data} _ @param {number} n */
  const option = (_, n) =>
    h(
      "div.parts",
      {},
      inner(part(part(slot, "choice", { label: slot.label }), n)),
      options.length > 1 &&
        iconButton("close", `Remove ${slot.label} ${n + 1}`, () =>
          resize((list) => list.toSpliced(n, 1)),
        ),
    );
  const add = h(
    "button.quiet",
    { onclick: () => resize((list) => [...list, list.at(-1)]) },
    "Add a choice",
  );
  return { control: h("div.stack", {}, options.map(option), add) };
}

/** @param {Slot} slot */
function curve(slot) {
  /** @param {string} key @param {string} fallback */
  const setting = (key, fallback) => part(slot, key, { value: field(slot.value, key) ?? fallback });
  const control = h(
    "div.parts.easing",
    {},
    Array.isArray(field(slot.value, "ease"))
      ? h("span.to", { title: "Edit these eases in the text." }, "own eases")
      : wordInput(setting("ease", "linear"), EASES),
    h("span.to", {}, "over"),
    formulaInput(setting("over", "progress")),
  );
  return { control, below: keysEditor(slot, isColor(slot), inner) };
}

/**
 * The `control` that goes beside the label, and what goes `below` it at full width.
 * @param {Slot} slot
 * @returns {{ control: View, below?: unknown }}
 */
export function valueEditor(slot) {
  const form = formOf(slot);
  if (form === "word")
    return { control: wordInput(slot, wordsOf(slot), slot.value == null && "–") };
  if (form === "constant" || form === "formula") {
    const { minimum, maximum } = slot.schema;
    const slides = form === "constant" && Number.isFinite(slot.value) && maximum - minimum <= 360;
    return {
      control: slides
        ? h("div.parts.slides", {}, slider(slot, minimum, maximum), line(slot))
        : line(slot),
    };
  }
  return (form === "range" ? range : form === "choice" ? choice : curve)(slot);
}
