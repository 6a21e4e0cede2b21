// The forms of a value, and turning one into another that starts from what it comes to now.

import { channelsOf, hexOf } from "./colors.mjs";
import { asList, field, isTable, pathOf, rounded, stepFor, titled } from "./data.mjs";
import { isNumbers, keysOf, present } from "./keyframes.mjs";
import { fetched } from "./link.mjs";
import { playhead } from "./playhead.mjs";
import { dimensions, kindOf, paramValue, resolved } from "./schema.mjs";

/** @typedef {{ life: Data[], low: Data, high: Data }} Samples As `field_values.py` gives them. */

/** @param {Slot} slot @returns {string[]} */
export const wordsOf = (slot) => slot.schema["x-words"] ?? [];

/** @param {Slot} slot */
export function isColor(slot) {
  const sample = firstConstant(slot.value);
  const kind = kindOf(slot.schema);
  return kind === "color" || (kind === "any" && typeof sample === "string" && !!hexOf(sample));
}

/** @param {Slot} slot */
export const isVector = (slot) =>
  kindOf(slot.schema) === "vector" || (kindOf(slot.schema) === "angles" && dimensions() === 3);

/** @param {Slot} slot */
export function formOf(slot) {
  const { value } = slot;
  if (isTable(value)) {
    return ["curve", "choice"].find((key) => field(value, key) !== undefined) ?? "range";
  }
  if (typeof value === "boolean" || kindOf(slot.schema) === "condition") return "formula";
  if (typeof value !== "string") return value == null && wordsOf(slot).length ? "word" : "constant";
  if (wordsOf(slot).includes(value)) return "word";
  const isNamedColor = isColor(slot) && hexOf(value) && paramValue(value) === undefined;
  return value === "inf" || isNamedColor ? "constant" : "formula";
}

/** @param {Data} value @returns {Data} */
function firstConstant(value) {
  if (!isTable(value)) return paramValue(value) ?? resolved(value);
  const listed = field(value, "curve") ?? field(value, "choice") ?? field(value, "gradient");
  return firstConstant(field(value, "max") ?? asList(listed)[0]);
}

/**
 * The nearest constant that the page can tell by itself.
 * @param {Slot} slot
 */
function guess(slot) {
  const value = keysOf(slot) ? present(slot) : firstConstant(slot.value);
  if (isColor(slot)) return hexOf(value) ? value : "white";
  if (Array.isArray(value)) return value;
  const up = wordsOf(slot).length ? (dimensions() === 2 ? -1 : 1) : 0;
  if (isVector(slot)) return Array.from({ length: dimensions() }, (_, n) => (n === 1 ? up : 0));
  return Number.isFinite(value) ? value : 1;
}

/**
 * The server works out formulas and curves, unless the effect has a mistake.
 * @param {Slot} slot
 */
export async function samplesOf(slot) {
  const value = guess(slot);
  /** @type {Samples} */
  const own = { life: [value], low: value, high: value };
  const isKnown =
    ["constant", "word"].includes(formOf(slot)) && !asList(slot.value).some(isFormula);
  if (isKnown || keysOf(slot) || paramValue(slot.value) === value) return own;
  /** @type {Samples} */
  const found = (await fetched("samples", { path: pathOf(slot.address), t: playhead() })) ?? own;
  const [low, high] = ["min", "max"].map((end) => field(slot.value, end));
  return [low, high].every((x) => isNumbers(x) || hexOf(x)) ? { ...found, low, high } : found;
}

/** @param {Data} value */
const isFormula = (value) => typeof value === "string" && !hexOf(value);
/** @param {Data[]} values */
const differ = (values) => new Set(values.map(String)).size > 1;
/** @param {Samples} samples */
export const typical = ({ life }) => life[Math.floor(life.length / 2)];

/** @param {Data} value @returns {Data} */
function halved(value) {
  if (Array.isArray(value)) return value.map(halved);
  return Number.isFinite(value) ? rounded(value / 2, stepFor(value) / 10) : value;
}

/**
 * Two ends: among particles, or else along life, or else the value and its half.
 * @param {Samples} samples
 */
function endsOf(samples) {
  const { life, low, high } = samples;
  if (differ([low, high])) return [low, high];
  const value = typical(samples);
  if (differ(life) && Number.isFinite(value)) return [Math.min(...life), Math.max(...life)];
  if (differ(life)) return [life[0], life.at(-1)];
  return value < 0 ? [value, halved(value)] : [halved(value), value];
}

/** @param {Slot} slot @param {Data} value */
function spelledFor(slot, value) {
  if (!isColor(slot) && typeof value !== "string") {
    return Array.isArray(value) ? `vec(${value.join(", ")})` : String(value);
  }
  return `rgb(${channelsOf(value)
    .map((part) => rounded(part, 0.001))
    .join(", ")})`;
}

/** @param {Samples} samples @param {Slot} slot */
function asFormula(samples, slot) {
  const { life, low, high } = samples;
  /** @param {Data[]} ends @param {string} share */
  const mix = (ends, share) =>
    `mix(${ends.map((end) => spelledFor(slot, end)).join(", ")}, ${share})`;
  if (differ([life[0], life.at(-1)])) return mix([life[0], life.at(-1)], "progress");
  if (differ([low, high])) {
    return Number.isFinite(low) ? `random(${low}, ${high})` : mix([low, high], "random()");
  }
  // Bare digits would be read as a constant again.
  const value = typical(samples);
  return Number.isFinite(value) ? `(${value})` : spelledFor(slot, value);
}

/** @param {Samples} samples */
function asCurve(samples) {
  const value = typical(samples);
  return { curve: differ(samples.life) ? samples.life : [value, value, halved(value)] };
}

/** @type {Record<string, { hint: string, from(samples: Samples, slot: Slot): Data }>} */
const FORMS = {
  constant: { hint: "The same for every particle", from: typical },
  range: {
    hint: "Drawn once for each particle",
    from: (samples) => ({ min: endsOf(samples)[0], max: endsOf(samples)[1] }),
  },
  choice: {
    hint: "One of a few, for each particle",
    from: (samples) => ({ choice: endsOf(samples).toReversed() }),
  },
  curve: { hint: "Changes over life, or over time", from: asCurve },
  formula: { hint: "Worked out from t, age, position, params…", from: asFormula },
};

/**
 * The menu items that turn the value into its other forms.
 * @param {Slot} slot
 * @returns {MenuItem[]}
 */
export function formItems(slot) {
  if (kindOf(slot.schema) === "condition") return [];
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
    run: async () => name !== form && slot.set(from(await samplesOf(slot), slot)),
  }));
  return [...words, ...forms];
}
