// A value in any of its forms: constant, range, choice, curve or formula.

import { asList, field, isTable, replaced, rounded, stepFor, titled, withField } from "./data.js";
import { h } from "./dom.js";
import { iconButton } from "./icons.js";
import { colorInput, formulaInput, hexOf, numberInput, slider, wordInput } from "./inputs.js";
import { keysEditor } from "./keys.js";
import { dimensions } from "./schema.js";

const kindOf = (slot) => slot.schema["x-kind"];
const wordsOf = (slot) => slot.schema["x-words"] ?? [];

function isColor(slot) {
  const sample = firstConstant(slot.value);
  return (
    kindOf(slot) === "color" ||
    (kindOf(slot) === "any" && typeof sample === "string" && Boolean(hexOf(sample)))
  );
}

const isVector = (slot) =>
  kindOf(slot) === "vector" || (kindOf(slot) === "angles" && dimensions() === 3);

function formOf(slot) {
  const { value } = slot;
  if (isTable(value))
    return ["curve", "choice"].find((key) => field(value, key) !== undefined) ?? "range";
  if (typeof value === "boolean" || kindOf(slot) === "condition") return "formula";
  if (typeof value !== "string") return value == null && wordsOf(slot).length ? "word" : "constant";
  if (wordsOf(slot).includes(value)) return "word";
  return value === "inf" || (isColor(slot) && hexOf(value)) ? "constant" : "formula";
}

function firstConstant(value) {
  if (!isTable(value)) return value;
  return firstConstant(
    field(value, "max") ?? asList(field(value, "curve") ?? field(value, "choice"))[0],
  );
}

/** A constant to start another form from, as near to the present value as can be told. */
function constantFor(slot) {
  const value = firstConstant(slot.value);
  if (isColor(slot)) return hexOf(value) ? value : "white";
  if (Array.isArray(value)) return value;
  if (isVector(slot))
    return Array.from({ length: dimensions() }, (_, n) =>
      Number(n === 1 && wordsOf(slot).length > 0),
    );
  return Number.isFinite(value) ? value : Number.parseFloat(value) || 1;
}

function halved(value) {
  if (Array.isArray(value)) return value.map(halved);
  return Number.isFinite(value) ? rounded(value / 2, stepFor(value) / 10) : value;
}

function asFormula(slot, value) {
  if (!isColor(slot)) return Array.isArray(value) ? `vec(${value.join(", ")})` : String(value);
  const parts = [1, 3, 5].map((n) =>
    rounded(parseInt(hexOf(value).slice(n, n + 2), 16) / 255, 0.01),
  );
  return `rgb(${parts.join(", ")})`;
}

const FORMS = {
  constant: { hint: "The same for every particle", from: (slot, value) => value },
  range: {
    hint: "Drawn once for each particle",
    from: (slot, value) =>
      value < 0 ? { min: value, max: halved(value) } : { min: halved(value), max: value },
  },
  choice: {
    hint: "One of a few, for each particle",
    from: (slot, value) => ({ choice: [value, halved(value)] }),
  },
  curve: {
    hint: "Changes over life, or over time",
    from: (slot, value) => ({ curve: [value, value, halved(value)] }),
  },
  formula: { hint: "Worked out from t, age, position, params…", from: asFormula },
};

/** The menu items that turn the value into its other forms. */
export function formItems(slot) {
  if (kindOf(slot) === "condition") return [];
  const form = formOf(slot);
  const words = wordsOf(slot).map((word) => ({
    label: word,
    isChosen: word === slot.value,
    run: () => slot.set(word),
  }));
  const forms = Object.entries(FORMS).map(([name, { hint, from }]) => ({
    label: name === "curve" && isColor(slot) ? "Gradient" : titled(name),
    hint,
    symbol: name,
    isChosen: name === form,
    run: () => name !== form && slot.set(from(slot, constantFor(slot))),
  }));
  return [...words, ...forms];
}

/** The slot of one key of a table, or of one item of a list. */
export function part(slot, key, fields = {}) {
  const isItem = typeof key === "number";
  const whole = isItem ? asList(slot.value) : slot.value;
  return {
    schema: slot.schema,
    label: `${slot.label} ${isItem ? key + 1 : key}`,
    address: [...slot.address, key],
    value: isItem ? whole[key] : field(whole, key),
    set: (value, gesture) =>
      slot.set(isItem ? replaced(whole, [key], value) : withField(whole, key, value), gesture),
    ...fields,
  };
}

export function vectorInput(slot, length = dimensions()) {
  const parts = Array.isArray(slot.value) ? slot.value : Array(length).fill(slot.value);
  const component = (value, n) =>
    numberInput({
      ...slot,
      label: `${slot.label} ${"xyzw"[n]}`,
      value,
      set: (part, gesture) =>
        slot.set(
          parts.with(n, part).map((each) => each ?? 0),
          gesture,
        ),
    });
  return h("div.parts", {}, parts.map(component));
}

/** The one-line control for a constant or a formula. Any deeper form is edited as text. */
function line(slot) {
  if (formOf(slot) !== "constant") return formulaInput(slot);
  if (isColor(slot)) return colorInput(slot);
  return Array.isArray(slot.value) || isVector(slot) ? vectorInput(slot) : numberInput(slot);
}

/** A key or an end of a range, which may be a range itself. */
function inner(slot) {
  return formOf(slot) === "range" ? h("div.parts", {}, ends(slot)) : line(slot);
}

const ends = (slot) => [line(part(slot, "min")), h("span.to", {}, "to"), line(part(slot, "max"))];

function range(slot) {
  const isShort = ["min", "max"].every((end) => Number.isFinite(field(slot.value, end)));
  if (isShort) return { control: inner(slot) };
  return { control: h("div.stack", {}, line(part(slot, "min")), line(part(slot, "max"))) };
}

function choice(slot) {
  const options = asList(field(slot.value, "choice"));
  const weights = field(slot.value, "weights");
  const resize = (change) =>
    slot.set(
      withField(
        withField(slot.value, "choice", change(options)),
        "weights",
        weights ? change(weights) : null,
      ),
    );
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

const EASES = ["linear", "smooth", "step", "in", "out", "in-out", "back", "elastic", "bounce"];

function curve(slot) {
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

/** The `control` that goes beside the label, and what goes `below` it at full width. */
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
  return { range, choice, curve }[form](slot);
}
