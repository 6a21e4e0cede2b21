// The transport and its ruler, over the rows of keys, emitters and sound.

import { h } from "../dom.mjs";
import { iconButton } from "../icons.mjs";
import { fetched, tell } from "../link.mjs";
import { duration, FRAME, playhead, restart, seek, togglePlay } from "../playhead.mjs";
import { namesOf } from "../schema.mjs";
import { sectionKey } from "../selection.mjs";
import { change, store } from "../store.mjs";
import { emitterRow } from "./bars.mjs";
import { percent, row } from "./lanes.mjs";
import { keyRows } from "./tracks.mjs";

const MAX_TICKS = 12;

function ticks() {
  const seconds = duration();
  const power = 10 ** Math.floor(Math.log10(seconds / MAX_TICKS));
  const step = power * ([1, 2, 5].find((n) => seconds / (n * power) <= MAX_TICKS) ?? 10);
  return Array.from({ length: Math.ceil(seconds / step - 0.5) }, (_, n) =>
    h("span.tick", { style: `left: ${percent(n * step)}` }, `${Number((n * step).toPrecision(6))}`),
  );
}

const waveform = { sound: "", path: "" };

function soundRow() {
  const sound = store.frame?.sound;
  if (!sound) return null;
  if (sound !== waveform.sound) {
    Object.assign(waveform, { sound, path: "" });
    fetched("waveform", { sound }).then((/** @type {number[] | null} */ peaks) => {
      const edge = (/** @type {number} */ sign) =>
        (peaks ?? []).map((peak, n, all) => `${n / all.length} ${sign * peak}`);
      if (peaks?.length && sound === waveform.sound)
        waveform.path = `M${[...edge(1), ...edge(-1).reverse()].join("L")}z`;
      change();
    });
  }
  const props = {
    viewBox: "0 -1.1 1 2.2",
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": "Waveform",
  };
  return row(
    { label: "sound", thing: [], symbol: "sound" },
    h("svg", props, h("path", { d: waveform.path })),
  );
}

function transport() {
  const { isPlaying, repeats } = store.frame ?? {};
  const repeat = () => tell("repeat", { repeats: !repeats });
  return h(
    "div.heading",
    {},
    iconButton("restart", "Restart", restart, { shortcut: "R", class: "repeats" }),
    iconButton(isPlaying ? "pause" : "play", isPlaying ? "Pause" : "Play", togglePlay, {
      shortcut: "Space",
      class: "transport repeats",
    }),
    iconButton("repeat", "Repeat", repeat, {
      "aria-pressed": Boolean(repeats),
      title: "Start again at the end. Switched off, the effect runs on.",
    }),
    h(
      "output",
      {},
      h("b", {}, playhead().toFixed(2)),
      h("span", {}, ` / ${duration().toFixed(2)} s`),
    ),
  );
}

export function timeline() {
  const { showsTracks, document } = store;
  const slider = h("input", {
    type: "range",
    "aria-label": "Time",
    min: 0,
    max: duration(),
    step: FRAME,
    value: playhead(),
    oninput: ({ target }) => seek(target.valueAsNumber),
  });
  const fold = iconButton("fold", "Show the tracks", () => change({ showsTracks: !showsTracks }), {
    class: "folder repeats",
    "aria-expanded": showsTracks,
  });
  const rows = () => [
    keyRows(),
    namesOf("emitter").map((name) => emitterRow([sectionKey("emitters"), name])),
    soundRow(),
  ];
  return h(
    "section.timeline",
    { "aria-label": "Timeline", style: `--playhead: ${percent(playhead())}` },
    h("div.controls", {}, transport(), h("div.ruler", {}, slider, ticks()), fold),
    showsTracks && h("div.tracks", { inert: !document.isToml || !store.isConnected }, rows()),
  );
}
