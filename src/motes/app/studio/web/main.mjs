// Puts the page together, and starts it.

import { banners, bar } from "./bar.mjs";
import { clamp, drag, h, patch } from "./dom.mjs";
import { acceptDrops } from "./dropping.mjs";
import { openGallery } from "./gallery.mjs";
import { inspector } from "./inspector.mjs";
import { keyedFields } from "./keyframes.mjs";
import { connect, hasUnsent } from "./link.mjs";
import { outline } from "./outline.mjs";
import { overlays } from "./overlays.mjs";
import { forgetSeek } from "./playhead.mjs";
import { isSelected, selectFirstEmitter } from "./selection.mjs";
import { followShortcut } from "./shortcuts.mjs";
import { guardAgainstSlips } from "./slips.mjs";
import { followSound } from "./sound.mjs";
import { drawWith, store } from "./store.mjs";
import { problems, reveal, textPane } from "./text.mjs";
import { timeline } from "./timeline/timeline.mjs";
import { showFrame, tellSize, viewport } from "./viewport/viewport.mjs";

function splitter() {
  const onpointerdown = (/** @type {On<PointerEvent>} */ start) => {
    const { height } = /** @type {Element} */ (start.target.nextSibling).getBoundingClientRect();
    const { style } = /** @type {HTMLElement} */ (start.target.parentElement);
    start.preventDefault();
    drag(start, {
      move: ({ dy }) =>
        style.setProperty("--text-height", `${clamp(height - dy, 60, innerHeight)}px`),
    });
  };
  return h("div.splitter", { onpointerdown, hidden: !store.showsText });
}

let opened = 0;
/** @type {View | null} */
let settled = null;

/**
 * The inspector is the largest part, so it is left alone when only a frame has come, unless it has
 * keys.
 * @param {boolean} isOnlyFrame
 */
function settledInspector(isOnlyFrame) {
  const isStale = !isOnlyFrame || keyedFields().some(({ thing }) => isSelected(thing));
  if (isStale || !settled) settled = inspector();
  return settled;
}

/** @param {boolean} isOnlyFrame */
function draw(isOnlyFrame) {
  if (!store.document) return;
  if (!opened && store.document.offersGallery) openGallery();
  if (opened !== store.document.opened) {
    opened = store.document.opened;
    selectFirstEmitter();
    forgetSeek();
    reveal([]);
  }
  document.title = `${store.document.isEdited ? "• " : ""}${store.document.name} – motes studio`;
  const middle = h("main.middle", {}, viewport(), timeline(), splitter(), textPane(), problems());
  const workspace = h(
    "div.workspace",
    { class: store.isDropping && "dropping" },
    outline(),
    middle,
    settledInspector(isOnlyFrame),
  );
  patch(document.body, h("body", {}, bar(), banners(), workspace, overlays()).children);
}

store.catalog = await (await fetch("catalog")).json();
drawWith(draw);
connect({
  onOpen: tellSize,
  onFrame(header, picture) {
    followSound(header);
    showFrame(header, picture);
  },
});
guardAgainstSlips();
acceptDrops();
addEventListener("keydown", (event) => followShortcut(/** @type {On<KeyboardEvent>} */ (event)));
// Space plays and pauses after a click on a button, but presses one that was reached with Tab.
addEventListener("focusin", (event) => {
  const target = /** @type {Patched} */ (event.target);
  target.wasPointed = !target.matches(":focus-visible");
});
addEventListener("beforeunload", (event) => hasUnsent() && event.preventDefault());
