// Puts the page together, and starts it.

import { banners, bar } from "./bar.mjs";
import { clamp, drag, h, onKeys, patch } from "./dom.mjs";
import { acceptDrops } from "./dropping.mjs";
import { openGallery } from "./gallery.mjs";
import { inspector } from "./inspector.mjs";
import { keyedFields } from "./keyframes.mjs";
import { connect, hasUnsent } from "./link.mjs";
import { outline } from "./outline.mjs";
import { overlays } from "./overlays.mjs";
import { forgetSeeks } from "./playhead.mjs";
import { isSelected, selectFirstEmitter } from "./selection.mjs";
import { followShortcut } from "./shortcuts.mjs";
import { commitTyping, guardAgainstSlips } from "./slips.mjs";
import { followSound } from "./sound.mjs";
import { change, drawWith, store } from "./store.mjs";
import { problems, reveal, textPane } from "./text.mjs";
import { timeline } from "./timeline/timeline.mjs";
import { showFrame, tellSize, viewport } from "./viewport/viewport.mjs";

/** The line above the text, which sets its height. */
function splitter() {
  /** @type {(line: Element) => (growth: number) => void} */
  const resizer = (line) => {
    const { height } = /** @type {Element} */ (line.nextSibling).getBoundingClientRect();
    const { style } = /** @type {HTMLElement} */ (line.parentElement);
    return (growth) =>
      style.setProperty("--text-height", `${clamp(height + growth, 60, innerHeight)}px`);
  };
  return h("div.splitter", {
    role: "separator",
    "aria-label": "Height of the text",
    tabindex: 0,
    hidden: !store.showsText,
    onpointerdown(start) {
      const grow = resizer(start.target);
      start.preventDefault();
      drag(start, { move: ({ dy }) => grow(-dy) });
    },
    onkeydown: onKeys({
      ArrowUp: ({ target }) => resizer(target)(20),
      ArrowDown: ({ target }) => resizer(target)(-20),
    }),
  });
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
    if (opened) change({ frame: null }); // Its camera and times are the last effect's.
    opened = store.document.opened;
    selectFirstEmitter();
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
  onOpen() {
    forgetSeeks();
    tellSize();
  },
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
addEventListener("beforeunload", (event) => {
  commitTyping();
  if (hasUnsent()) event.preventDefault();
});
