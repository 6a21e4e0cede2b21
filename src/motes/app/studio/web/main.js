import { redo, revert, save, saveAs, undo } from "./actions.js";
import { clamp, drag, h, patch } from "./dom.js";
import { exportStatus, openExport } from "./exporting.js";
import { openGallery } from "./gallery.js";
import { icon, iconButton } from "./icons.js";
import { inspector, selectFirstEmitter } from "./inspector.js";
import { connect, hasUnsent, tell } from "./link.js";
import { outline } from "./outline.js";
import { form, overlays } from "./overlays.js";
import { followSound } from "./sound.mjs";
import { ask, change, drawWith, store } from "./store.js";
import { problems, reveal, textPane } from "./text.js";
import { restart, stepFrames, timeline, togglePlay } from "./timeline.js";
import { showFrame, tellSize, viewport } from "./viewport.js";

const toggleText = () => change({ showsText: !store.showsText });

const SHORTCUTS = {
  Space: [togglePlay, "Play or pause"],
  R: [restart, "Restart"],
  ",": [() => stepFrames(-1), "One frame back"],
  ".": [() => stepFrames(1), "One frame on"],
  F: [() => tell("home"), "Back to the effect's camera"],
  T: [toggleText, "Show or hide the text"],
  G: [openGallery, "Gallery and files"],
  "Ctrl+Z": [undo, "Undo"],
  "Ctrl+Shift+Z": [redo, "Redo"],
  "Ctrl+Y": [redo],
  "Ctrl+S": [save, "Save"],
  "Ctrl+Shift+S": [saveAs, "Save as"],
  "Ctrl+E": [openExport, "Export"],
  "?": [showShortcuts],
};

const GESTURES = [
  ["Drag, arrows", "Orbit the viewport; with Shift, pan"],
  ["Wheel, + and −", "Zoom the viewport"],
  ["Drag, ↑ and ↓", "Change a number; with Shift, faster"],
  ["Arrows, Delete", "Move or remove a curve's key"],
];

function showShortcuts() {
  const keys = Object.entries(SHORTCUTS).map(([key, [, words]]) => [key, words]);
  const rows = [...keys, ...GESTURES].map(
    ([key, words]) => words && [h("dt", {}, key), h("dd", {}, words)],
  );
  return ask((close) => form("Keyboard and mouse", h("dl", {}, rows), { close }));
}

function onkeydown(event) {
  const { target } = event;
  const isCommand = event.ctrlKey || event.metaKey;
  const key = event.key === " " ? "Space" : event.key?.toUpperCase();
  const [action] =
    SHORTCUTS[isCommand ? `Ctrl+${event.shiftKey ? "Shift+" : ""}${key}` : key] ?? [];
  const isTyping = target.matches("textarea, select, input:not([type=range])");
  const isPressing = key === "Space" && target.matches("button, summary") && !target.wasPointed;
  const isOwnUndo = target.isDraft && (action === undo || action === redo);
  if (!action || store.dialog || store.menu || event.altKey || isOwnUndo) return;
  if (!isCommand && (isTyping || isPressing)) return;
  event.preventDefault();
  if (target.isDraft) target.blur();
  action();
}

function bar() {
  const { name, isEdited, hasFile, canUndo, canRedo } = store.document;
  return h(
    "header.bar",
    {},
    h("h1", {}, h("img", { src: "icon.svg", alt: "" }), "motes"),
    h("button", { onclick: openGallery, title: "Gallery and files (G)" }, icon("gallery"), "Open"),
    iconButton("undo", "Undo", undo, { shortcut: "Ctrl+Z", disabled: !canUndo }),
    iconButton("redo", "Redo", redo, { shortcut: "Ctrl+Shift+Z", disabled: !canRedo }),
    h(
      "div.name",
      {},
      name,
      h("small", {}, isEdited ? "Edited" : hasFile ? "Saved" : "Not saved yet"),
    ),
    exportStatus() ?? h("span"),
    iconButton("keys", "Shortcuts", showShortcuts, { shortcut: "?" }),
    iconButton("text", "Show the text", toggleText, {
      shortcut: "T",
      "aria-pressed": store.showsText,
    }),
    h("button", { onclick: () => save(), title: "Save (Ctrl+S)" }, "Save"),
    h("button.primary", { onclick: openExport, title: "Export (Ctrl+E)" }, "Export"),
  );
}

function banners() {
  const banner = (text, ...buttons) =>
    h("div.banner", { role: "alert" }, icon("warning"), h("span", {}, text), buttons);
  const { name, changedOnDisk } = store.document;
  return h(
    "div",
    {},
    !store.isConnected &&
      banner("The studio's server does not answer. Is `motes studio` still running?"),
    changedOnDisk &&
      banner(
        `${name} was changed on disk, and you have edits here.`,
        h("button", { onclick: revert }, "Load from disk"),
        h("button", { onclick: () => save(true) }, "Overwrite with mine"),
      ),
    store.export?.error && banner(`${store.export.name} was not exported: ${store.export.error}`),
  );
}

function splitter() {
  const onpointerdown = (start) => {
    const { height } = start.target.nextSibling.getBoundingClientRect();
    const { style } = start.target.parentElement;
    start.preventDefault();
    drag(start, {
      move: ({ dy }) =>
        style.setProperty("--text-height", `${clamp(height - dy, 60, innerHeight)}px`),
    });
  };
  return h("div.splitter", { onpointerdown, hidden: !store.showsText });
}

let opened = null;
let settled = null;

/** The inspector is the largest part, so it is left alone when only a new frame has come. */
function settledInspector(isOnlyFrame) {
  if (!isOnlyFrame || !settled) settled = inspector();
  return settled;
}

function draw(isOnlyFrame) {
  if (!store.document) return;
  if (opened === null && store.document.offersGallery) openGallery();
  if (opened !== store.document.opened) {
    opened = store.document.opened;
    selectFirstEmitter();
    reveal([]);
  }
  document.title = `${store.document.isEdited ? "• " : ""}${store.document.name} – motes studio`;
  const middle = h("main.middle", {}, viewport(), timeline(), splitter(), textPane(), problems());
  const workspace = h("div.workspace", {}, outline(), middle, settledInspector(isOnlyFrame));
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
addEventListener("keydown", onkeydown);
// Space plays and pauses after a click on a button, but presses one that was reached with Tab.
addEventListener(
  "focusin",
  ({ target }) => (target.wasPointed = !target.matches(":focus-visible")),
);
addEventListener("beforeunload", (event) => hasUnsent() && event.preventDefault());
