// Constant colours, in the spellings that an effect file allows.

import { clamp } from "./dom.mjs";

const probe = /** @type {OffscreenCanvasRenderingContext2D} */ (
  new OffscreenCanvas(1, 1).getContext("2d")
);

/**
 * A constant colour as "#rrggbb", or nothing for a formula.
 * @param {Data} color
 * @returns {string | undefined}
 */
export function hexOf(color) {
  if (Array.isArray(color) && color.length === 3 && color.every(Number.isFinite)) {
    const parts = color.map((part) => Math.round(255 * clamp(part, 0, 1)));
    return `#${parts.map((part) => part.toString(16).padStart(2, "0")).join("")}`;
  }
  if (typeof color !== "string" || !/^#?\w+$/.test(color) || !CSS.supports("color", color)) return;
  probe.fillStyle = /^#\w{8}$/.test(color) ? color.slice(0, 7) : color;
  return probe.fillStyle.startsWith("#") ? probe.fillStyle : "#000000";
}

/**
 * Red, green and blue, from 0 to 1.
 * @param {Data} color
 */
export function channelsOf(color) {
  const hex = hexOf(color) ?? "#555a66";
  return [1, 3, 5].map((n) => Number.parseInt(hex.slice(n, n + 2), 16) / 255);
}
