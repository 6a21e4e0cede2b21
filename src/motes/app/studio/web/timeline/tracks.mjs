// A keyed field's row: its keys, which are moved, eased and removed.

import { titled, withField } from "../data.mjs";
import { clamp, h } from "../dom.mjs";
import { EASES } from "../easing.mjs";
import { icon } from "../icons.mjs";
import {
  hasPlainKeys,
  indexAt,
  keyedFields,
  keysOf,
  present,
  valueWith,
  withKey,
} from "../keyframes.mjs";
import { openMenu } from "../overlays.mjs";
import { duration, FRAME, playhead, seek } from "../playhead.mjs";
import { expanded, slotOfThing } from "../slots.mjs";
import { movable, percent, row } from "./lanes.mjs";

/** @typedef {import("../keyframes.mjs").Key} Key */

const VIEW = ["position", "look_at", "height"];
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

/** Fields of one thing whose keys have the same times and eases, and are edited as one. */
class Track {
  /** @param {Address} thing @param {Slot[]} slots */
  constructor(thing, slots) {
    const [owner, [{ name }]] = [String(thing.at(-1)), slots];
    this.thing = thing;
    this.slots = slots;
    this.keys = keysOf(slots[0]) ?? [];
    this.label =
      slots.length > 1 || name === "value" ? owner : `${owner} ${name.replace("_", " ")}`;
  }

  /** @param {(keys: Key[], slot: Slot) => Key[]} change @param {Gesture} [gesture] */
  edit(change, gesture) {
    const { slot: whole } = expanded(slotOfThing(this.thing));
    const changed = this.slots.reduce(
      (table, slot) =>
        withField(table, slot.name, valueWith(slot, change(keysOf(slot) ?? [], slot))),
      whole.value,
    );
    whole.set(changed, gesture);
  }

  /**
   * Moves a key, no further than its neighbours.
   * @param {number} n
   * @param {number} to
   * @param {Gesture} gesture
   */
  move(n, to, gesture) {
    const earliest = (this.keys[n - 1]?.time ?? -FRAME) + FRAME;
    const latest = (this.keys[n + 1]?.time ?? Infinity) - FRAME;
    const time = clamp(Math.min(to, duration()), earliest, latest);
    this.edit((keys) => keys.with(n, { ...keys[n], time }), gesture);
  }

  /** @param {number} n */
  remove(n) {
    this.edit((keys) => keys.toSpliced(n, 1));
  }

  add() {
    if (!this.slots.every(hasPlainKeys)) return;
    this.edit((keys, slot) => withKey(keys, playhead(), present(slot)));
  }

  /**
   * The span after a key. The last key has none, so it stands for the one before.
   * @param {number} n
   */
  spanOf(n) {
    return clamp(n, 0, Math.max(this.keys.length - 2, 0));
  }

  /** @param {number} n @returns {(MenuItem | null)[]} */
  menu(n) {
    const span = this.spanOf(n);
    const eases = EASES.map((ease) => ({
      label: titled(ease),
      hint: HINTS[ease],
      isChosen: this.keys[span].ease === ease,
      run: () => this.edit((keys) => keys.with(span, { ...keys[span], ease })),
    }));
    return [
      ...eases,
      null,
      { label: "Delete the key", symbol: "close", run: () => this.remove(n) },
    ];
  }
}

/** @param {Track} track */
function trackRow(track) {
  const { keys, label, thing } = track;
  const here = indexAt(keys, playhead());
  const diamonds = keys.map(({ time }, n) => {
    const more = { click: () => seek(time), remove: () => track.remove(n) };
    return h("button.diamond", {
      ...movable(`${label} key ${n + 1}`, time, (to, gesture) => track.move(n, to, gesture), more),
      class: n === here && "chosen",
      style: `left: ${percent(time)}`,
      oncontextmenu(event) {
        event.preventDefault();
        openMenu(event, track.menu(n));
      },
    });
  });
  const before = keys.findLastIndex(({ time }) => time <= playhead());
  const current = Math.max(here, before, 0);
  const { ease } = keys[track.spanOf(current)];
  const tools = h(
    "button.ease",
    {
      "aria-label": `${label} ease`,
      title: "Ease or delete the key at the playhead, or before it",
      onclick: (event) => openMenu(event, track.menu(current)),
    },
    Array.isArray(ease) ? "own" : ease,
    icon("fold"),
  );
  const [first, last] = [keys[0], keys[keys.length - 1]].map(({ time }) => percent(time));
  const link = h("i.link", { style: `left: ${first}; width: calc(${last} - ${first})` });
  return row({ label, thing, symbol: "key", tools }, [link, diamonds], {
    ondblclick: ({ target }) => target.matches("button") || track.add(),
  });
}

/** A camera's move is one row, as long as its fields keep step. */
export function keyRows() {
  const groups = Map.groupBy(keyedFields(), ({ slot }) => {
    const isView = slot.owner === "Camera" && VIEW.includes(slot.name);
    return JSON.stringify(isView ? keysOf(slot)?.map((x) => [x.time, x.ease]) : slot.address);
  });
  return [...groups.values()].map((group) => {
    const slots = group.map(({ slot }) => slot);
    return trackRow(new Track(group[0].thing, slots));
  });
}
