// Writes the view that the user has orbited to into the effect's camera.

import { perform } from "../actions.mjs";
import { asList, asTable, rounded, withField } from "../data.mjs";
import { h } from "../dom.mjs";
import { icon } from "../icons.mjs";
import { hasCamera, isNumbers, isPlain, keysOf, valueWith, withKey } from "../keyframes.mjs";
import { tell } from "../link.mjs";
import { confirm } from "../overlays.mjs";
import { hold } from "../playhead.mjs";
import { sectionKey } from "../selection.mjs";
import { fieldsIn, slotOfThing } from "../slots.mjs";
import { change, store, toast } from "../store.mjs";

/** @param {Data} value */
const tidy = (value) =>
  Array.isArray(value) ? value.map((x) => rounded(x, 0.001) || 0) : rounded(value, 0.001);

/**
 * Writes the fields that an orbit changes, after asking if that would replace an animation.
 * @param {(slot: Slot) => boolean} isKept Whether what it holds survives.
 * @param {(slot: Slot, now: Data) => Data} toValue
 */
async function keepView(isKept, toValue) {
  const view = store.frame?.camera?.fields;
  if (!view) return;
  const { opened, problem } = store.document;
  if (problem) return toast("The effect has a mistake. Mend it first, or undo.", true);
  const camera = slotOfThing([sectionKey("camera")]);
  const fields = fieldsIn(camera);
  const slots = ["position", "look_at", ...(view.height ? ["height"] : [])].map((x) => fields[x]);
  const lost = slots.filter((slot) => !isKept(slot)).map((slot) => `"${slot.name}"`);
  const question = `The camera is animated, in ${lost.join(" and ")}. That would be replaced.`;
  if (lost.length && !(await confirm(question, "Replace the animation"))) return;
  const value = slots.reduce(
    (table, slot) => withField(table, slot.name, toValue(slot, tidy(view[slot.name]))),
    asTable(camera.value),
  );
  await perform({ type: "keep_view", address: camera.address, value, opened });
}

const setCamera = () =>
  keepView(
    (slot) => isNumbers(slot.value),
    (_, now) => now,
  );

/** Keys the view at the playhead. A first key that leaves the old view makes a move from it. */
export function keyCamera() {
  const time = hold();
  const isMove = hasCamera() && store.frame?.isViewMoved && time > 0;
  change({ showsTracks: true });
  return keepView(isPlain, (slot, now) => {
    const whole = asList(now).length > asList(slot.value).length ? [0, 0, 0] : slot.value;
    const start = isMove && isNumbers(slot.value) ? withKey([], 0, whole) : [];
    return valueWith(slot, withKey((isPlain(slot) && keysOf(slot)) || start, time, now));
  });
}

export function cameraTools() {
  const home = { onclick: () => tell("home"), title: "Back to the effect's camera (F)" };
  const key = { key: "key", onclick: keyCamera, title: "Key this view at the playhead (K)" };
  return h(
    "div.camera-tools",
    { key: "camera" },
    store.frame?.isViewMoved && [
      h("button", home, "Reset view"),
      h("button", { onclick: setCamera }, icon("camera"), "Set as camera"),
    ],
    h("button", key, icon("key"), "Key camera"),
  );
}
