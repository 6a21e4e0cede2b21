// The engine's frames, and the pointer input on them.

import { perform } from "./actions.js";
import { drag, h, onKeys, shareOf } from "./dom.js";
import { icon } from "./icons.js";
import { tell } from "./link.js";
import { change, store } from "./store.js";

const canvas = document.createElement("canvas");
canvas.setAttribute("aria-hidden", true);
const KEY_TURN = 0.03;

/** Counts of frames. A small picture may be decoded before a larger one that came earlier. */
let received = 0;
let shown = 0;

/** A hidden tab gets no animation frames, so it asks for nothing and costs nothing. */
export async function showFrame(frame, picture) {
  const number = ++received;
  const bitmap = await createImageBitmap(picture);
  requestAnimationFrame(() => {
    tell("shown");
    if (number > shown) {
      shown = number;
      if (canvas.width !== bitmap.width || canvas.height !== bitmap.height) {
        [canvas.width, canvas.height] = [bitmap.width, bitmap.height];
      }
      canvas.getContext("2d", { alpha: false }).drawImage(bitmap, 0, 0);
      canvas.style.setProperty("--aspect", bitmap.width / bitmap.height);
      change({ frame });
    }
    bitmap.close();
  });
}

export function tellSize() {
  const box = canvas.parentElement?.getBoundingClientRect();
  if (box) tell("resize", { size: [box.width, box.height].map((n) => n * devicePixelRatio) });
}

function mounted(node) {
  node.append(canvas);
  new ResizeObserver(tellSize).observe(node);
}

const point = (event) => tell("point", { at: shareOf(event, canvas) });

function press(start) {
  const moves = start.shiftKey || start.button === 1 ? "pan" : "orbit";
  let last = start;
  point(start);
  if (start.button === 0) tell("press", { down: true });
  drag(start, {
    move({ event }) {
      const by = [event.clientX - last.clientX, event.clientY - last.clientY];
      tell(moves, { by: by.map((pixels) => pixels / canvas.clientHeight) });
      last = event;
    },
    end: () => tell("press", { down: false }),
  });
}

function onwheel(event) {
  event.preventDefault();
  tell("zoom", { notches: -event.deltaY / (event.deltaMode ? 3 : 100) });
}

const turn = (x, y) => (event) =>
  tell(event.shiftKey ? "pan" : "orbit", { by: [x * KEY_TURN, y * KEY_TURN] });

const onkeydown = onKeys({
  ArrowLeft: turn(-1, 0),
  ArrowRight: turn(1, 0),
  ArrowUp: turn(0, -1),
  ArrowDown: turn(0, 1),
  "+": () => tell("zoom", { notches: 1 }),
  "=": () => tell("zoom", { notches: 1 }),
  "-": () => tell("zoom", { notches: -1 }),
});

function stats({ counts, simulate, draw, fps, size, scale, isPlaying }) {
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const stat = (value, unit) => h("span", {}, h("b", {}, value), ` ${unit}`);
  return h(
    "div.stats",
    {},
    stat(total.toLocaleString("en"), total === 1 ? "particle" : "particles"),
    isPlaying && [
      stat(simulate.toFixed(1), "ms step"),
      stat(draw.toFixed(1), "ms draw"),
      stat(fps.toFixed(0), "fps"),
    ],
    stat(size.join(" × "), scale < 1 ? `(${Math.round(100 * scale)}%)` : ""),
  );
}

function cameraTools() {
  return h(
    "div.camera-tools",
    { key: "camera" },
    h(
      "button",
      { onclick: () => tell("home"), title: "Back to the effect's camera (F)" },
      "Reset view",
    ),
    h("button", { onclick: () => perform({ type: "keep_view" }) }, icon("camera"), "Set as camera"),
  );
}

export function viewport() {
  const { frame } = store;
  const notice = store.isBusy ? "Preparing…" : frame?.notice && `Nothing to see: ${frame.notice}`;
  const props = { own: true, mounted, tabindex: 0, role: "application", "aria-label": "Viewport" };
  return h(
    "div.viewport",
    { class: frame?.canOrbit && "orbits" },
    h("div.picture", { ...props, onpointerdown: press, onpointermove: point, onwheel, onkeydown }),
    frame && stats(frame),
    frame?.isViewMoved && cameraTools(),
    notice && h("p.notice", { key: "notice", class: store.isBusy && "busy" }, notice),
  );
}
