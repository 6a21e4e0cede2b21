// The engine's frames, and the pointer input on them.

import { field, titled } from "../data.mjs";
import { drag, h, onKeys, shareOf } from "../dom.mjs";
import { iconButton } from "../icons.mjs";
import { fetched, tell } from "../link.mjs";
import { dimensions } from "../schema.mjs";
import { sectionKey, select } from "../selection.mjs";
import { change, store } from "../store.mjs";
import { cameraTools } from "./camera.mjs";
import { overlay } from "./overlay.mjs";
import { Projection } from "./space.mjs";

const canvas = document.createElement("canvas");
canvas.setAttribute("aria-hidden", "true");
const KEY_TURN = 0.03;
const TOOLS = { move: "W", turn: "E", size: "S" };

/** The viewport's size, in the page's pixels. */
let room = [1, 1];

/** Counts of frames. A small picture may be decoded before a larger one that came earlier. */
let received = 0;
let shown = 0;

/**
 * A hidden tab gets no animation frames, so it asks for nothing and costs nothing.
 * @param {Frame} frame
 * @param {Blob} picture
 */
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
      canvas.getContext("2d", { alpha: false })?.drawImage(bitmap, 0, 0);
      canvas.style.setProperty("--aspect", String(bitmap.width / bitmap.height));
      change({ frame });
    }
    bitmap.close();
  });
}

export function tellSize() {
  const box = canvas.parentElement?.getBoundingClientRect();
  if (!box) return;
  room = [box.width, box.height];
  tell("resize", { size: room.map((side) => side * devicePixelRatio) });
  change();
}

/** @param {Patched} node */
function mounted(node) {
  node.append(canvas);
  new ResizeObserver(tellSize).observe(node);
}

/** @param {On<PointerEvent>} event */
const point = (event) => tell("point", { at: shareOf(event, canvas) });

/**
 * Selects what is seen under the pointer, or else the effect itself.
 * @param {PointerEvent} event
 */
async function pick(event) {
  const [x, y] = shareOf(event, canvas);
  const found = await fetched("pick", { x, y });
  select(found ? [sectionKey(found[0]), found[1]] : []);
}

/** @param {On<PointerEvent>} start */
function press(start) {
  const moves = start.shiftKey || start.button === 1 ? "pan" : "orbit";
  /** @type {PointerEvent} */
  let last = start;
  point(start);
  if (start.button === 0) tell("press", { down: true });
  drag(start, {
    move({ event }) {
      const by = [event.clientX - last.clientX, event.clientY - last.clientY];
      tell(moves, { by: by.map((pixels) => pixels / canvas.clientHeight) });
      last = event;
    },
    click: () => start.button === 0 && store.showsHandles && pick(start),
    end: () => tell("press", { down: false }),
  });
}

/** @param {WheelEvent} event */
function onwheel(event) {
  event.preventDefault();
  tell("zoom", { notches: -event.deltaY / (event.deltaMode ? 3 : 100) });
}

/** @type {(x: number, y: number) => (event: KeyboardEvent) => void} */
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

/** @param {Frame} frame */
function stats({ counts, simulate, draw, fps, size, scale, isPlaying }) {
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  /** @param {string} value @param {string} unit */
  const stat = (value, unit) => h("span", {}, h("b", {}, value), ` ${unit}`);
  return h(
    "div.stats",
    { key: "stats" },
    stat(total.toLocaleString("en"), total === 1 ? "particle" : "particles"),
    isPlaying && [
      stat(simulate.toFixed(1), "ms step"),
      stat(draw.toFixed(1), "ms draw"),
      stat(fps.toFixed(0), "fps"),
    ],
    stat(size.join(" × "), scale < 1 ? `(${Math.round(100 * scale)}%)` : ""),
  );
}

/** @param {string} tool */
export const useTool = (tool) => change({ tool, showsHandles: true, part: "" });
export const toggleHandles = () => change({ showsHandles: !store.showsHandles });

function toolbar() {
  const tools = Object.entries(TOOLS).map(([tool, shortcut]) =>
    iconButton(tool, `${titled(tool)} tool`, () => useTool(tool), {
      shortcut,
      "aria-pressed": store.showsHandles && store.tool === tool,
    }),
  );
  const hide = { shortcut: "H", "aria-pressed": !store.showsHandles };
  return h(
    "div.toolbar",
    { key: "tools" },
    tools,
    iconButton("muted", "Hide the handles", toggleHandles, hide),
  );
}

/**
 * Nothing while the frame is of an effect with other dimensions than the text's.
 * @param {Frame} frame
 */
function projectionOf({ camera, size }) {
  const sides = field(store.document.data, "canvas");
  const isUsable = dimensions() === 3 ? camera : !camera && sides[0] > 0 && sides[1] > 0;
  return isUsable && new Projection(camera, sides, room, size[0] / size[1]);
}

export function viewport() {
  const { frame, document } = store;
  const notice = store.isBusy ? "Preparing…" : frame?.notice && `Nothing to see: ${frame.notice}`;
  const props = { own: true, mounted, tabindex: 0, role: "application", "aria-label": "Viewport" };
  const hasHandles = store.showsHandles && store.isConnected && document.isToml;
  const view = hasHandles && frame && projectionOf(frame);
  return h(
    "div.viewport",
    { class: frame?.camera && "orbits", onwheel, onpointerleave: () => tell("leave") },
    h("div.picture", { ...props, onpointerdown: press, onpointermove: point, onkeydown }),
    view && overlay(view),
    toolbar(),
    frame?.camera && cameraTools(),
    frame && stats(frame),
    notice && h("p.notice", { key: "notice", class: store.isBusy && "busy" }, notice),
  );
}
