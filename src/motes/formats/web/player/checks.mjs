// Checks what a page hands to an effect.

const LARGEST = 3.4e38;

/** @param {string} what @param {string} wanted @param {unknown} value */
export function refusal(what, wanted, value) {
  const shown = typeof value === "string" ? JSON.stringify(value) : String(value);
  return new TypeError(`${what} must be ${wanted}, not ${shown.slice(0, 60)}.`);
}

/** @param {string} what @param {unknown} value @param {number} limit */
export function amount(what, value, limit) {
  if (typeof value === "number" && value >= 0 && value <= limit) return value;
  throw refusal(what, `a number from 0 to the limit of ${limit.toLocaleString("en")}`, value);
}

/**
 * A list of finite numbers, which may be given in rows.
 * @param {string} what @param {any} value @param {...number} sizes
 * @returns {number[]}
 */
export function numbers(what, value, ...sizes) {
  const isList = typeof value === "object" && value?.[Symbol.iterator];
  const parts = isList ? [...value].flat() : [value];
  const areFinite = parts.every((x) => typeof x === "number" && Math.abs(x) <= LARGEST);
  if (areFinite && sizes.includes(parts.length)) return parts;
  const counts = [...new Set(sizes)].join(" or ");
  throw refusal(what, counts === "1" ? "a finite number" : `${counts} finite numbers`, value);
}

/** @template T @param {Map<string, T>} options @param {any} name @param {string} what */
export function named(options, name, what, owner = "the effect") {
  const found = options.get(name);
  if (found !== undefined) return found;
  const known = [...options.keys()].join(", ") || "none";
  throw new RangeError(`${owner} has no ${what} "${String(name)}". It has: ${known}.`);
}

/** Red, green, blue and alpha of a CSS name or hex code. @param {string} what @param {string} text */
export function color(what, text) {
  const context = /** @type {CanvasRenderingContext2D} */ (
    document.createElement("canvas").getContext("2d")
  );
  const [one, other] = ["#000", "#fff"].map((before) => {
    context.fillStyle = before;
    context.fillStyle = text;
    return context.fillStyle;
  });
  // The browser would round the alpha of a code with eight digits.
  const code = /^#[0-9a-f]{8}$/i.test(text) ? text : one === other && one[0] === "#" && `${one}ff`;
  if (!code) throw refusal(what, "a colour's name or hex code", text);
  return [1, 3, 5, 7].map((at) => Number.parseInt(code.slice(at, at + 2), 16) / 255);
}
