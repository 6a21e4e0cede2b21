// The time that the studio is at, and the controls that change it.

import { clamp } from "./dom.mjs";
import { tell } from "./link.mjs";
import { change, store } from "./store.mjs";

export const FRAME = 1 / 60;

/**
 * Where the user has put the playhead. It is shown until a frame has caught up with it.
 * @type {number | null}
 */
let sought = null;

export const duration = () => store.frame?.duration ?? 5;

export function playhead() {
  const time = store.frame?.time ?? 0;
  if (sought !== null && !store.frame?.isPlaying && Math.abs(time - sought) < 1e-6) sought = null;
  return sought ?? time;
}

export function forgetSeek() {
  sought = null;
}

export function togglePlay() {
  forgetSeek();
  tell("toggle");
}

export function restart() {
  forgetSeek();
  tell("restart");
}

/**
 * With Repeat off, the effect runs on past its duration, and so may the playhead.
 * @param {number} time
 */
export function seek(time) {
  if (!store.frame) return;
  sought = clamp(time, 0, store.frame.repeats ? duration() : Infinity);
  tell("seek", { time: sought });
  change();
}

/** @param {number} count */
export const stepFrames = (count) => seek(playhead() + count * FRAME);

/** Pauses at the nearest frame, so that an edit lands on one moment, and returns its time. */
export function hold() {
  if (store.frame?.isPlaying && sought === null) seek(Math.round(playhead() / FRAME) * FRAME);
  return Math.min(playhead(), duration());
}
