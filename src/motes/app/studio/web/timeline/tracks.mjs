// A keyed field's row: its keys, which are moved, eased and removed.

import { titled } from "../data.mjs";
import { clamp, h } from "../dom.mjs";
import { EASES } from "../easing.mjs";
import { icon } from "../icons.mjs";
import { hasPlainKeys, indexAt, keysOf, present, setKeys, withKey } from "../keyframes.mjs";
import { openMenu } from "../overlays.mjs";
import { duration, FRAME, playhead, seek } from "../playhead.mjs";
import { movable, percent, row } from "./lanes.mjs";

/** @typedef {import("../keyframes.mjs").Key} Key */

/** @type {Record<string, string>} */
const HINTS = {
  linear: "At one speed",
  smooth: "Flows through the keys",
  step: "Holds, then jumps",
  in: "Starts slowly",
  out: "Ends slowly",
  "in-out": "Starts and ends slowly",
  back: "Overshoots a little",
  elastic: "Springs into place",
  bounce: "Bounces into place",
};

/**
 * The last key has no span after it, so it stands for the one before.
 * @param {Key[]} keys
 * @param {number} index
 */
const spanOf = (keys, index) => clamp(index, 0, Math.max(keys.length - 2, 0));

/** @param {Slot} slot @param {Key[]} keys @param {number} index @returns {(MenuItem | null)[]} */
function keyMenu(slot, keys, index) {
  const span = spanOf(keys, index);
  const eases = EASES.map((ease) => ({
    label: titled(ease),
    hint: HINTS[ease],
    isChosen: keys[span].ease === ease,
    run: () => setKeys(slot, keys.with(span, { ...keys[span], ease })),
  }));
  const remove = () => setKeys(slot, keys.toSpliced(index, 1));
  return [...eases, null, { label: "Delete the key", symbol: "close", run: remove }];
}

/** @param {{ thing: Address, slot: Slot }} thingaddress */
export function keysRow({ thing, slot }) {
  const keys = keysOf(slot) ?? [];
  const owner = String(thing.at(-1));
  const label = slot.owner === "Param" ? owner : `${owner} ${slot.name.replace("_", " ")}`;
  const here = indexAt(keys, playhead());
  /** @param {Key} key @param {number} n */
  const key = ({ time }, n) => {
    const [earliest, latest] = [
      (keys[n - 1]?.time ?? -FRAME) + FRAME,
      (keys[n + 1]?.time ?? Infinity) - FRAME,
    ];
    /** @param {number} to @param {Gesture} gesture */
    const moveTo = (to, gesture) =>
      setKeys(
        slot,
        keys.with(n, { ...keys[n], time: clamp(Math.min(to, duration()), earliest, latest) }),
        gesture,
      );
    const remove = () => setKeys(slot, keys.toSpliced(n, 1));
    return h("button.diamond", {
      ...movable(`${label} key ${n + 1}`, time, moveTo, { click: () => seek(time), remove }),
      key: `key ${n}`,
      class: n === here && "chosen",
      style: `left: ${percent(time)}`,
      oncontextmenu(event) {
        event.preventDefault();
        openMenu(event, keyMenu(slot, keys, n));
      },
    });
  };
  const [first, last] = [keys[0], keys[keys.length - 1]].map(({ time }) => percent(time));
  const current = Math.max(
    here,
    keys.findLastIndex(({ time }) => time <= playhead()),
    0,
  );
  const { ease } = keys[spanOf(keys, current)];
  const tools = h(
    "button.ease",
    {
      "aria-label": `${label} ease`,
      title: "Ease or delete the key at the playhead, or before it",
      onclick: (event) => openMenu(event, keyMenu(slot, keys, current)),
    },
    Array.isArray(ease) ? "own" : ease,
    icon("fold"),
  );
  const addKey = (/** @type {On<MouseEvent>} */ { target }) =>
    !target.matches("button") &&
    hasPlainKeys(slot) &&
    setKeys(slot, withKey(keys, playhead(), present(slot)));
  const marks = [
    h("i.link", { style: `left: ${first}; width: calc(${last} - ${first})` }),
    keys.map(key),
  ];
  return row({ label, thing, symbol: "key", tools }, marks, { ondblclick: addKey });
}
