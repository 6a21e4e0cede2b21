// Keyframes: a pose, a camera field or a param as a curve over time.

import { channelsOf, hexOf } from "./colors.mjs";
import { asList, field, isTable, keyIn, pathOf, rounded, withField } from "./data.mjs";
import { easesOf, evenStops, sampled } from "./easing.mjs";
import { duration, FRAME, hold, playhead } from "./playhead.mjs";
import { namesOf } from "./schema.mjs";
import { fieldsOfThing } from "./slots.mjs";
import { store } from "./store.mjs";

/** @typedef {{ time: number, value: Data, ease: Data }} Key The ease is that of the span after. */

const POSE = ["position", "rotation", "scale"];
const FIRST_EASE = "smooth";

/** @param {Data} value */
export const isNumbers = (value) =>
  asList(value).length > 0 && asList(value).every(Number.isFinite);
/** @param {Data} value */
const isConstant = (value) => isNumbers(value) || (Boolean(hexOf(value)) && !isParam(value));
/** @param {Data} value */
const isParam = (value) => namesOf("param").includes(value);

/** @param {Slot} slot */
export function isKeyable(slot) {
  const { owner, name } = slot;
  if (owner === "Emitter" || owner === "Object") return POSE.includes(name);
  return owner === "Camera" || (owner === "Param" && name === "value");
}

/**
 * The keys of a curve over `t`, or over `progress`, which here is `t / duration`.
 * @param {Slot} slot
 */
export function keysOf(slot) {
  const over = field(slot.value, "over") ?? "progress";
  const values = asList(field(slot.value, "curve"));
  if (!isKeyable(slot) || !values.length || !["t", "progress"].includes(over)) return null;
  const stops = field(slot.value, "at") ?? evenStops(values.length);
  if (!Array.isArray(stops) || stops.length !== values.length || !isNumbers(stops)) return null;
  const eases = easesOf(field(slot.value, "ease"), values.length - 1);
  const unit = over === "t" ? 1 : duration();
  const last = eases.at(-1) ?? field(slot.value, "ease") ?? FIRST_EASE;
  return values.map((value, n) => ({ time: stops[n] * unit, value, ease: eases[n] ?? last }));
}

/**
 * The value that has these keys. Without any, it is that of the last key that the field had.
 * @param {Slot} slot
 * @param {Key[]} keys
 */
export function valueWith(slot, keys) {
  if (!keys.length) return keysOf(slot)?.[0].value;
  const sorted = keys.toSorted((a, b) => a.time - b.time);
  const eases = sorted.slice(0, Math.max(1, keys.length - 1)).map((key) => key.ease);
  const isOneEase = eases.every((ease) => String(ease) === String(eases[0]));
  const old = keysOf(slot) ? slot.value : {};
  const unit = old === slot.value && field(old, "over") !== "t" ? duration() : 1;
  const fields = {
    curve: sorted.map((key) => key.value),
    at: sorted.map((key) => rounded(key.time / unit, unit === 1 ? 1e-3 : 1e-5)),
    over: unit === 1 ? "t" : field(old, "over"),
    ease: isOneEase ? eases[0] : eases,
  };
  return Object.entries(fields).reduce(
    (table, [name, x]) => withField(table, name, x ?? null),
    old,
  );
}

/** @param {Key[]} keys @param {number} time */
export const indexAt = (keys, time) =>
  keys.findIndex((key) => Math.abs(key.time - time) < FRAME / 2);

/**
 * The keys, with one at that time. A new one takes the ease of the span that it splits.
 * @param {Key[]} keys
 * @param {number} time
 * @param {Data} value
 */
export function withKey(keys, time, value) {
  const index = indexAt(keys, time);
  if (index >= 0) return keys.with(index, { ...keys[index], value });
  const ease = (keys.findLast((key) => key.time < time) ?? keys[0])?.ease ?? FIRST_EASE;
  return [...keys, { time, value, ease }];
}

/** @param {Key[]} keys @param {number} time */
function valueAt(keys, time) {
  const here = keys[indexAt(keys, time)];
  if (here) return here.value;
  const isColor = keys.some((key) => typeof key.value === "string");
  const rows = keys.map(({ value }) => (isColor ? channelsOf(value) : asList(value)));
  const [stops, eases] = [keys.map((key) => key.time), keys.map((key) => key.ease)];
  const parts = Array.from({ length: Math.max(...rows.map((row) => row.length)) }, (_, n) => {
    const numbers = rows.map((row) => row[n] ?? row[0]);
    return Number(sampled(stops, numbers, eases, time).toFixed(3));
  });
  return isColor ? hexOf(parts) : parts.length > 1 ? parts : parts[0];
}

/** @param {Slot} slot */
export const hasPlainKeys = (slot) => Boolean(keysOf(slot)?.every((key) => isConstant(key.value)));

/**
 * Whether a handle or a key may write to it, which they never do to a formula.
 * @param {Slot} slot
 */
export const isPlain = (slot) =>
  isConstant(slot.value) ||
  hasPlainKeys(slot) ||
  slot.value == null ||
  slot.value === "up" ||
  slot.name === "bounds";

/**
 * What a field comes to at the playhead. Only the server can tell that of a formula.
 * @param {Slot} slot
 */
export function present(slot) {
  if (hasPlainKeys(slot)) return valueAt(keysOf(slot) ?? [], playhead());
  const automatic = slot.owner === "Camera" && slot.isUnset && !hasCamera();
  if (automatic) return store.frame?.camera?.fields[slot.name] ?? slot.value;
  return isPlain(slot) ? slot.value : store.frame?.values[pathOf(slot.address)];
}

export const hasCamera = () => isTable(field(store.document.data, "camera"));

/**
 * Sets a field. If it has keys, that sets the one at the playhead.
 * @param {Slot} slot
 * @param {Data} value
 * @param {Gesture} [gesture]
 */
export function setNow(slot, value, gesture) {
  const keys = keysOf(slot);
  if (keys && value !== null) slot.set(valueWith(slot, withKey(keys, hold(), value)), gesture);
  else slot.set(value, gesture);
}

/**
 * The slot of a field with keys, as if it held only its value at the playhead.
 * @param {Slot} slot
 * @returns {Slot}
 */
export const atPlayhead = (slot) => ({
  ...slot,
  value: present(slot),
  set: (value, gesture) => value !== null && setNow(slot, value, gesture),
});

/** Every field that has keys, with the address of the thing that it belongs to. */
export function keyedFields() {
  const { data } = store.document;
  const named = ["param", "emitter", "object"].flatMap((kind) =>
    namesOf(kind).map((name) => [keyIn(data, `${kind}s`), name]),
  );
  return [[keyIn(data, "camera")], ...named].flatMap((thing) =>
    Object.values(fieldsOfThing(thing))
      .filter(keysOf)
      .map((slot) => ({ thing, slot })),
  );
}
