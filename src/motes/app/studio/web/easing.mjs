// The eases of `model/easing.py`, and the curves of `model/values.py`.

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
  /** @param {number} s @param {number} axis */
  const at = (s, axis) => 3 * s * (1 - s) * ((1 - s) * ease[axis] + s * ease[axis + 2]) + s ** 3;
  let low = 0;
  for (let width = 0.5; width > 1e-4; width /= 2) if (at(low + width, 0) <= x) low += width;
  return at(low, 1);
}

export const EASES = ["linear", "smooth", ...Object.keys(SHAPES)];

/** @param {number} count */
export const evenStops = (count) =>
  Array.from({ length: count }, (_, n) => n / Math.max(count - 1, 1));

/**
 * Whether `ease` lists one for each span. A list of numbers is a single cubic Bézier.
 * @param {Data} ease
 */
export const isEaseList = (ease) => Array.isArray(ease) && !Number.isFinite(ease[0]);

/**
 * A curve's `ease`, as one for each of so many spans.
 * @param {Data} ease
 * @param {number} spans
 * @returns {Data[]}
 */
export function easesOf(ease, spans) {
  return Array.from({ length: spans }, (_, n) => (isEaseList(ease) ? ease[n] : ease) ?? "linear");
}

/**
 * Interpolates one number for each key, as the engine does.
 * @param {number[]} stops
 * @param {number[]} numbers
 * @param {Data[]} eases
 * @param {number} stop
 */
export function sampled(stops, numbers, eases, stop) {
  const next = stops.findIndex((other) => other > stop);
  if (next <= 0) return numbers[next < 0 ? numbers.length - 1 : 0];
  const [from, to] = [numbers[next - 1], numbers[next]];
  const width = stops[next] - stops[next - 1];
  const s = (stop - stops[next - 1]) / width;
  if (eases[next - 1] !== "smooth") return from + eased(eases[next - 1], s) * (to - from);
  const [leaving, arriving] = [next - 1, next].map((n) => width * slope(stops, numbers, n));
  return (
    from + s * s * (3 - 2 * s) * (to - from) + s * (1 - s) * ((1 - s) * leaving - s * arriving)
  );
}

/** @param {number[]} stops @param {number[]} numbers @param {number} n */
function slope(stops, numbers, n) {
  const pieces = numbers.length - 1;
  const isClosed = pieces > 1 && numbers[0] === numbers[pieces];
  const [before, after] = (isClosed ? [(n + pieces - 1) % pieces, n % pieces] : [n - 1, n]).map(
    (k) => (numbers[k + 1] - numbers[k]) / (stops[k + 1] - stops[k]),
  );
  return before * after > 0 ? (2 * before * after) / (before + after) : 0;
}
