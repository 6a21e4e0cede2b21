// Draws the gizmos, and follows drags of their handles. It waits for no frame from the server.

import { titled } from "../data.mjs";
import { drag, h, onKeys } from "../dom.mjs";
import { ICONS } from "../icons.mjs";
import { isPlain, setNow } from "../keyframes.mjs";
import { select } from "../selection.mjs";
import { change, store, toast } from "../store.mjs";
import { gizmosIn } from "./gizmos.mjs";
import { plus, RADIANS, times } from "./space.mjs";

const KEY_PIXELS = 4;
/** @type {Record<string, string>} */
const SHAPES = {
  dot: "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0 -10 0",
  arrow: "M7 0L-6 -5.5V5.5z",
  square: "M-4.5 -4.5h9v9h-9z",
  tile: "M-8 0L0 -4L8 0L0 4z",
};

/**
 * Its line and its grip are drawn apart, so that no line covers another handle's grip.
 * @param {Handle} handle
 */
function handleView(handle) {
  const { label, slot, look, at, line, along, part = "", valueAfter } = handle;
  const isLocked = !isPlain(slot);
  const why = `${titled(slot.name)} is a formula, a range or a curve, which no handle changes.`;
  const onpointerdown = (/** @type {On<PointerEvent>} */ start) => {
    if (start.button !== 0) return;
    if (isLocked) return toast(why);
    const box = /** @type {Element} */ (start.target.closest("svg")).getBoundingClientRect();
    const from = [start.clientX - box.left, start.clientY - box.top];
    change({ part });
    drag(start, {
      move: ({ event, dx, dy, gesture }) =>
        setNow(slot, valueAfter(from, plus(from, [dx, dy]), event.shiftKey), gesture),
    });
  };
  /** @param {number} x @param {number} y */
  const nudge = (x, y) => (/** @type {KeyboardEvent} */ event) => {
    if (isLocked) return toast(why);
    const way = along ? times(along, x - y) : [x, y];
    const to = plus(at, times(way, KEY_PIXELS * (event.shiftKey ? 5 : 1)));
    setNow(slot, valueAfter(at, to, false), label);
  };
  const [shape] = look.split(" ");
  const angle = shape === "arrow" && along ? Math.atan2(along[1], along[0]) / RADIANS : 0;
  const shared = { key: part + label, class: `${look} ${isLocked ? "locked" : ""}`, onpointerdown };
  const stem =
    line && h("g.handle", shared, h("path.reach", { d: line }), h("path.stem", { d: line }));
  const grip = h(
    "g.handle",
    {
      ...shared,
      role: "button",
      tabindex: 0,
      "aria-label": label,
      "aria-disabled": isLocked,
      onfocus: () => store.part === part || change({ part }),
      onkeydown: onKeys({
        ArrowLeft: nudge(-1, 0),
        ArrowRight: nudge(1, 0),
        ArrowUp: nudge(0, -1),
        ArrowDown: nudge(0, 1),
      }),
    },
    h("title", {}, isLocked ? why : label),
    h(
      "g.grip",
      { transform: `translate(${at}) rotate(${angle})` },
      h("circle", { r: 10 }),
      h("path", { d: SHAPES[shape] }),
    ),
  );
  return { stem, grip };
}

/**
 * A thing that is not selected is an icon. A part of the selected one is only named.
 * @param {import("./gizmos.mjs").Marker} marker
 */
function markerView({ name, address, at, symbol, part }) {
  const place = { key: JSON.stringify([address, part]), transform: `translate(${at})` };
  if (!symbol) return h("text.caption", { ...place, x: 10, y: 16 }, name);
  const onclick = () => {
    select(address);
    change({ part });
  };
  return h(
    "g.marker",
    { ...place, onclick },
    h("title", {}, name),
    h("circle", { r: 11 }),
    h("path", { d: ICONS[symbol], transform: "translate(-8 -8)" }),
  );
}

/** @param {import("./space.mjs").Projection} view */
export function overlay(view) {
  const { outlines, handles, markers } = gizmosIn(view);
  const views = handles.filter((handle) => handle.at.every(Number.isFinite)).map(handleView);
  return h(
    "svg.gizmos",
    { key: "gizmos", role: "group", "aria-label": "Handles" },
    h(
      "g",
      {},
      outlines.map(({ look, path }) => [
        h("path.shade", { d: path }),
        h("path.wire", { class: look, d: path }),
      ]),
    ),
    h(
      "g",
      {},
      views.map(({ stem }) => stem),
    ),
    h("g", {}, markers.map(markerView)),
    h(
      "g",
      {},
      views.map(({ grip }) => grip),
    ),
  );
}
