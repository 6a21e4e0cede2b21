import { clamp, h } from "./dom.js";
import { iconButton } from "./icons.js";
import { tell } from "./link.js";
import { change, store } from "./store.js";

const FRAME = 1 / 60;
const MOST_TICKS = 12;

/** Where the user has put the playhead. It is shown until a frame has caught up with it. */
let sought = null;

export const togglePlay = () => tell("toggle");
export const restart = () => tell("restart");
export const stepFrames = (count) => seek((sought ?? store.frame?.time) + count * FRAME);

function seek(time) {
  if (!store.frame) return;
  sought = clamp(time, 0, store.frame.duration);
  tell("seek", { time: sought });
  change();
}

function ticks(duration) {
  const power = 10 ** Math.floor(Math.log10(duration / MOST_TICKS));
  const step = [1, 2, 5, 10].map((n) => n * power).find((n) => duration / n <= MOST_TICKS);
  return Array.from({ length: Math.ceil(duration / step - 0.5) }, (_, n) =>
    h(
      "span.tick",
      { style: `left: ${(100 * n * step) / duration}%` },
      `${Number((n * step).toPrecision(6))}`,
    ),
  );
}

export function timeline() {
  const { time = 0, duration = 5, isPlaying, repeats } = store.frame ?? {};
  if (sought !== null && (isPlaying || Math.abs(time - sought) < 1e-6)) sought = null;
  const shown = sought ?? time;
  const slider = {
    type: "range",
    "aria-label": "Time",
    min: 0,
    max: duration,
    step: FRAME,
    value: shown,
    oninput: (event) => seek(event.target.valueAsNumber),
  };
  return h(
    "div.timeline",
    {},
    iconButton("restart", "Restart", restart, { shortcut: "R" }),
    iconButton(isPlaying ? "pause" : "play", isPlaying ? "Pause" : "Play", togglePlay, {
      shortcut: "Space",
      class: "transport",
    }),
    h("output", {}, h("b", {}, shown.toFixed(2)), ` / ${duration.toFixed(2)} s`),
    h(
      "div.ruler",
      { style: `--share: ${Math.min(shown / duration, 1)}` },
      h("input", slider),
      ticks(duration),
    ),
    iconButton("repeat", "Repeat", () => tell("repeat", { repeats: !repeats }), {
      "aria-pressed": Boolean(repeats),
      title: "Start again at the end. Switched off, the effect runs on.",
    }),
  );
}
