// The eases of `model/easing.py`, for plotting a curve.

const BACK = 1.70158;
const BOUNCES = [
  [0, 0],
  [1.5, 3 / 4],
  [2.25, 15 / 16],
  [2.625, 63 / 64],
];

/** @type {Record<string, (x: number) => number>} */
const SHAPES = {
  step: () => 0,
  in: (x) => x ** 3,
  out: (x) => 1 - (1 - x) ** 3,
  "in-out": (x) => (x < 0.5 ? 4 * x ** 3 : 1 - 4 * (1 - x) ** 3),
  back: (x) => 1 + (x - 1) ** 2 * ((BACK + 1) * (x - 1) + BACK),
  elastic: (x) => 1 - 2 ** (-10 * x) * Math.cos((x * 20 * Math.PI) / 3) * (1 - x ** 8),
  bounce: (x) => Math.min(...BOUNCES.map(([middle, top]) => (x * 2.75 - middle) ** 2 + top)),
};

/** @param {string | number[]} ease @param {number} x */
export function eased(ease, x) {
  if (!Array.isArray(ease)) return Object.hasOwn(SHAPES, ease) ? SHAPES[ease](x) : x;
  const at = (/** @type {number} */ s, /** @type {number} */ axis) =>
    3 * s * (1 - s) * ((1 - s) * ease[axis] + s * ease[axis + 2]) + s ** 3;
  let low = 0;
  for (let width = 0.5; width > 1e-4; width /= 2) if (at(low + width, 0) <= x) low += width;
  return at(low, 1);
}
