// The icons, as SVG paths 16 units a side, and the buttons that show one.

import { h } from "./dom.mjs";

/** @type {(x: number, y: number, r: number) => string} */
const dot = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

/** @type {Record<string, string>} */
export const ICONS = {
  play: "M5 3l8 5-8 5z",
  pause: "M4.5 3.5h2v9h-2zM9.5 3.5h2v9h-2z",
  restart: "M4 3.5v9M12.5 3.5L6.5 8l6 4.5z",
  repeat: "M2.5 8V7a2.5 2.5 0 0 1 2.5-2.5h8l-2-2M13.5 8v1a2.5 2.5 0 0 1-2.5 2.5H3l2 2",
  undo: "M6 3L3 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H7",
  redo: "M10 3l3 3-3 3M13 6H6.5a3.5 3.5 0 0 0 0 7H9",
  plus: "M8 3.5v9M3.5 8h9",
  close: "M4.5 4.5l7 7M11.5 4.5l-7 7",
  more: dot(3.5, 8, 0.4) + dot(8, 8, 0.4) + dot(12.5, 8, 0.4),
  fold: "M6 4.5L9.5 8 6 11.5",
  up: "M8 12.5v-9M4.5 7L8 3.5 11.5 7",
  gallery: "M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z",
  text: "M5 4.5L1.5 8 5 11.5M11 4.5L14.5 8 11 11.5M9 3l-2 10",
  keys: "M1.5 4h13v8h-13zM4.5 6.8h.1M8 6.8h.1M11.5 6.8h.1M5 9.5h6",
  warning: "M8 2.5l6 11H2zM8 7v3M8 11.8v.1",
  effect: "M8 2l1.5 4.5L14 8l-4.5 1.5L8 14 6.5 9.5 2 8l4.5-1.5z",
  camera: "M1.5 4.5h9v7h-9zM10.5 7l4-2v6l-4-2",
  film: "M2.5 2.5h11v11h-11zM5.5 2.5v11M10.5 2.5v11M2.5 8h3M10.5 8h3",
  lights:
    dot(8, 8, 2.5) +
    "M8 1.5V3M8 13v1.5M1.5 8H3M13 8h1.5M3.4 3.4l1 1M11.6 11.6l1 1M3.4 12.6l1-1M11.6 4.4l1-1",
  params: "M2 5h12M2 11h12M10.5 3v4M5.5 9v4",
  emitters: dot(5.5, 10.5, 2.6) + dot(11.8, 7.5, 1.4) + dot(8, 3.5, 0.7),
  objects: "M8 2l5.5 3v6L8 14l-5.5-3V5zM2.5 5L8 8l5.5-3M8 8v6",
  key: "M8 3.5L12.5 8 8 12.5 3.5 8z",
  folder: "M2 4h4l1.5 1.5H14v7H2z",
  gradient: "M3 3h10v10H3zM3 8.5h10M3 10.5h10M3 12h10",
  sound: "M2.5 7v2M5.2 4.5v7M8 2.5v11M10.8 5.5v5M13.5 7v2",
  move: "M8 2v12M2 8h12M6.5 3.5L8 2l1.5 1.5M6.5 12.5L8 14l1.5-1.5M3.5 6.5L2 8l1.5 1.5M12.5 6.5L14 8l-1.5 1.5",
  turn: "M13 8a5 5 0 1 1-1.6-3.7M12 2v2.8H9.2",
  size: "M2.5 8.5h5v5h-5zM7.5 8.5l6-6M10 2.5h3.5V6",
  muted: "M1.5 8C4 3 12 3 14.5 8 12 13 4 13 1.5 8zM3.5 13l9-10",
  soloed: dot(8, 8, 5) + dot(8, 8, 1.2),
  constant: "M6.5 3l-1.5 10M11 3L9.5 13M3.5 6h9.5M3 10h9.5",
  range: "M2.5 4.5v7M13.5 4.5v7M5 8h6",
  choice: "M3 3h10v10H3zM6 6h.1M10 10h.1M10 6h.1M6 10h.1",
  curve: "M2 13C9 13 6 3 14 3",
  formula: "M12 3c-5-1.5-2.5 11.5-8 10M5.5 7H11",
};

/** @param {string} name */
export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": true }, h("path", { d: ICONS[name] }));

/**
 * A button that shows only an icon. `shortcut` is added to its tooltip.
 * @param {string} name
 * @param {string} label
 * @param {(event: On<MouseEvent>) => unknown} onclick
 * @param {Props} options
 */
export function iconButton(name, label, onclick, { shortcut, ...props } = {}) {
  const title = shortcut ? `${label} (${shortcut})` : label;
  return h(
    "button.quiet",
    { type: "button", "aria-label": label, title, onclick, ...props },
    icon(name),
  );
}

/** @type {(label: string, words: string, onclick: Action) => View} */
export const addButton = (label, words, onclick) =>
  h("button.quiet.more", { key: "add", "aria-label": label, onclick }, icon("plus"), words);
