// What the timeline's rows share: their frame, and marks that are dragged along the time.

import { rounded } from "../data.mjs";
import { clamp, drag, h, onKeys, shareOf } from "../dom.mjs";
import { icon } from "../icons.mjs";
import { duration, FRAME, playhead, seek } from "../playhead.mjs";
import { isSelected, select } from "../selection.mjs";
import { toast } from "../store.mjs";

const SNAP_PIXELS = 5;

/** @param {number} time */
export const percent = (time) => `${100 * clamp(time / duration(), 0, 1)}%`;

/** The round step, of about a hundredth of the duration, that dragged times keep to. */
export function timeStep() {
  const power = 10 ** Math.floor(Math.log10(duration() / 80));
  return power * ([5, 2].find((n) => n * power <= duration() / 80) ?? 1);
}

/** @param {On<MouseEvent>} event */
export const timeAt = (event, lane = event.currentTarget) =>
  clamp(shareOf(event, lane)[0], 0, 1) * duration();

/**
 * A press on an empty stretch of a lane moves the playhead.
 * @param {On<PointerEvent>} start
 */
function scrub(start) {
  const lane = start.currentTarget;
  const go = (/** @type {any} */ event) => seek(Math.round(timeAt(event, lane) / FRAME) * FRAME);
  if (start.target.closest("button") || start.button !== 0) return;
  go(start);
  drag(start, { move: ({ event }) => go(event) });
}

/**
 * @param {{ label: string, thing: Address, symbol: string, tools?: unknown }} heading
 * @param {unknown} marks
 * @param {Props} props The lane's.
 */
export function row({ label, thing, symbol, tools }, marks, props = {}) {
  const name = { "aria-label": `${label} track`, title: label, onclick: () => select(thing) };
  return h(
    "div.track",
    { key: `${symbol} ${label}`, class: `${symbol} ${isSelected(thing) ? "current" : ""}` },
    h("div.heading", {}, h("button", name, icon(symbol), h("span", {}, label)), tools),
    h("div.lane", { onpointerdown: scrub, ...props }, marks),
  );
}

/**
 * The props of a button that is moved in time, by a drag or by the arrow keys.
 * @param {string} label
 * @param {number} time
 * @param {((time: number, gesture: Gesture) => unknown) | false} moveTo False if it is a formula.
 * @param {{ click?: Action, remove?: Action }} more
 * @returns {Props}
 */
export function movable(label, time, moveTo, { click, remove } = {}) {
  const why = `${label} is a formula, which a drag does not change.`;
  const move = moveTo || (() => toast(why));
  const step = timeStep();
  const onpointerdown = (/** @type {On<PointerEvent>} */ start) => {
    const perPixel =
      duration() / /** @type {Element} */ (start.target.closest(".lane")).clientWidth;
    const here = playhead();
    drag(start, {
      move({ dx, gesture }) {
        const to = time + dx * perPixel;
        const isNearPlayhead =
          Math.abs(to - here) < SNAP_PIXELS * perPixel && Math.abs(time - here) > FRAME;
        move(isNearPlayhead ? rounded(here, 0.001) : rounded(to, step), gesture);
      },
      click,
    });
  };
  const nudge = (/** @type {number} */ sign) => (/** @type {KeyboardEvent} */ event) =>
    move(rounded(time + sign * step * (event.shiftKey ? 10 : 1), 0.001), label);
  const once = (/** @type {KeyboardEvent} */ event) => event.repeat || remove?.();
  const keys = { ArrowLeft: nudge(-1), ArrowRight: nudge(1), Delete: once, Backspace: once };
  return {
    "aria-label": label,
    "aria-disabled": !moveTo,
    title: moveTo ? `${label}: ${rounded(time, 0.001)} s` : why,
    onpointerdown,
    onkeydown: onKeys({ ...keys, Enter: () => click?.() }),
  };
}
