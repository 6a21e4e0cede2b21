// The time that the studio is at, and the controls that change it.

import { clamp } from "./dom.mjs";
import { tell } from "./link.mjs";
import { change, store } from "./store.mjs";

export const FRAME = 1 / 60;

/** Where the user has put the playhead. It is shown until a frame has answered every seek. */
let sought = 0;
let seeks = 0;

export const duration = () => store.frame?.duration ?? 5;
const isSeeking = () => (store.frame?.seeks ?? seeks) < seeks;
export const playhead = () => (isSeeking() ? sought : (store.frame?.time ?? 0));

/** The server counts anew for each connection. */
export function forgetSeeks() {
  seeks = 0;
}

export const togglePlay = () => tell("toggle");
export const restart = () => tell("restart");

/**
 * With Repeat off, the effect runs on past its duration, and so may the playhead.
 * @param {number} time
 */
export function seek(time) {
  if (!store.frame || !store.isConnected) return;
  seeks++;
  sought = clamp(time, 0, store.frame.repeats ? duration() : Infinity);
  tell("seek", { time: sought });
  change();
}

/** @param {number} count */
export const stepFrames = (count) => seek(playhead() + count * FRAME);

/** Pauses at the nearest frame, so that an edit lands on one moment, and returns its time. */
export function hold() {
  if (store.frame?.isPlaying && !isSeeking()) seek(Math.round(playhead() / FRAME) * FRAME);
  return Math.min(playhead(), duration());
}
