// The keyboard's shortcuts, and the sheet that lists them.

import { redo, save, saveAs, undo } from "./actions.mjs";
import { h } from "./dom.mjs";
import { openExport } from "./exporting.mjs";
import { openGallery } from "./gallery.mjs";
import { tell } from "./link.mjs";
import { form } from "./overlays.mjs";
import { restart, stepFrames, togglePlay } from "./playhead.mjs";
import { ask, change, store } from "./store.mjs";
import { keyCamera } from "./viewport/camera.mjs";
import { toggleHandles, useTool } from "./viewport/viewport.mjs";

export const toggleText = () => change({ showsText: !store.showsText });

/** @type {Record<string, [Action, string?]>} */
const SHORTCUTS = {
  Space: [togglePlay, "Play or pause"],
  R: [restart, "Restart"],
  ",": [() => stepFrames(-1), "One frame back"],
  ".": [() => stepFrames(1), "One frame on"],
  F: [() => tell("home"), "Back to the effect's camera"],
  W: [() => useTool("move"), "Handles that move"],
  E: [() => useTool("turn"), "Handles that turn"],
  S: [() => useTool("size"), "Handles that size"],
  H: [toggleHandles, "Show or hide the handles"],
  K: [keyCamera, "Key the camera at the playhead"],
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
  ["Drag, arrows", "Move a handle; a drag with Shift snaps"],
  ["Arrows, Delete", "Move or remove a key or a burst"],
  ["Double click", "Add a key or a burst"],
];

export function showShortcuts() {
  const keys = Object.entries(SHORTCUTS).map(([key, [, words]]) => [key, words]);
  const rows = [...keys, ...GESTURES].map(
    ([key, words]) => words && [h("dt", {}, key), h("dd", {}, words)],
  );
  return ask((close) => form("Keyboard and mouse", h("dl", {}, rows), { close }));
}

/** @param {On<KeyboardEvent>} event */
export function followShortcut(event) {
  const { target } = event;
  const isCommand = event.ctrlKey || event.metaKey;
  const key = event.key === " " ? "Space" : event.key?.toUpperCase();
  const [action] =
    SHORTCUTS[isCommand ? `Ctrl+${event.shiftKey ? "Shift+" : ""}${key}` : key] ?? [];
  const isTyping = target.matches("textarea, select, input:not([type=range], [type=color])");
  const isPressing = key === "Space" && target.matches("button, summary") && !target.wasPointed;
  const isOwnUndo = target.isDraft && (action === undo || action === redo);
  if (!action || store.dialog || store.menu || event.altKey || isOwnUndo) return;
  if (!isCommand && (isTyping || isPressing)) return;
  event.preventDefault();
  if (target.isDraft) target.blur();
  action();
}
