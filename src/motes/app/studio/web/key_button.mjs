// The diamond beside a field, which records it at the playhead.

import { isVector } from "./forms.mjs";
import { iconButton } from "./icons.mjs";
import { hasCamera, indexAt, isPlain, keysOf, present, valueWith, withKey } from "./keyframes.mjs";
import { hold, playhead } from "./playhead.mjs";
import { dimensions } from "./schema.mjs";
import { change, store } from "./store.mjs";
import { keyCamera } from "./viewport/camera.mjs";

/** @param {Slot} slot */
function toggleKey(slot) {
  const keys = keysOf(slot) ?? [];
  const time = hold();
  const index = indexAt(keys, time);
  const isView = slot.owner === "Camera" && ["position", "look_at"].includes(slot.name);
  change({ showsTracks: true });
  if (isView && (store.frame?.isViewMoved || !hasCamera())) return keyCamera();
  if (index >= 0) return slot.set(valueWith(slot, keys.toSpliced(index, 1)));
  const value = present(slot);
  const whole = isVector(slot) && value === 0 ? Array(dimensions()).fill(0) : value;
  slot.set(valueWith(slot, withKey(keys, time, whole)));
}

/** @param {Slot} slot */
export function keyButton(slot) {
  const keys = keysOf(slot);
  const isHere = indexAt(keys ?? [], playhead()) >= 0;
  const why = slot.value == null ? "Give it a value first" : "A formula takes no keys";
  const canKey = isPlain(slot) && slot.value != null;
  return iconButton("key", `Key ${slot.label}`, () => canKey && toggleKey(slot), {
    class: `keyer ${keys ? "keyed" : ""}`,
    "aria-pressed": isHere,
    "aria-disabled": !canKey,
    title: canKey ? (isHere ? "Remove the key at the playhead" : "Key it at the playhead") : why,
  });
}
