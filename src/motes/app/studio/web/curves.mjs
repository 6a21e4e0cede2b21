// The curve and gradient editors: keys that are dragged, added with a double click, and deleted.

import { channelsOf, hexOf } from "./colors.mjs";
import { asList, field, isTable, rounded, stepFor, withField } from "./data.mjs";
import { clamp, drag, h, onKeys, shareOf } from "./dom.mjs";
import { easesOf, evenStops, isEaseList, sampled } from "./easing.mjs";
import { iconButton } from "./icons.mjs";
import { paramValue, resolved } from "./schema.mjs";
import { change, store } from "./store.mjs";

const GAP = 0.01;
/** A key keeps its stop while it is dragged up or down by a pointer that wavers this much. */
const STEADY_PIXELS = 6;
const SAMPLES = 64;

/**
 * The scale of the plot whose key is being dragged, which must not change during the drag.
 * @type {{ id: string, scale?: number[] } | null}
 */
let held = null;

/** A curve's table, seen as keys at stops. */
class Keys {
  /** @param {Slot} slot */
  constructor(slot) {
    this.slot = slot;
    this.id = JSON.stringify(slot.address);
    this.values = asList(field(slot.value, "curve"));
    this.ease = field(slot.value, "ease") ?? "linear";
    /** @type {number[]} */
    const stops = asList(field(slot.value, "at"));
    const areUsable = stops.length === this.values.length && stops.every(Number.isFinite);
    this.stops = areUsable ? stops : evenStops(this.values.length);
    this.start = Math.min(0, ...this.stops);
    this.span = Math.max(1, ...this.stops) - this.start;
    this.chosen = Math.min(store.keys[this.id] ?? 0, this.values.length - 1);
  }

  /** @param {number} index */
  choose(index) {
    change({ keys: { ...store.keys, [this.id]: index } });
  }

  /** @param {Data[]} values @param {number[]} stops @param {Gesture} [gesture] */
  write(values, stops, gesture) {
    const isEven = evenStops(stops.length).every((even, n) => Math.abs(even - stops[n]) < 1e-9);
    let table = withField(this.slot.value, "curve", values);
    if (isEaseList(this.ease) && values.length !== this.values.length) {
      // A span keeps the ease of the old span in which it begins.
      const spanAt = (/** @type {number} */ stop) =>
        clamp(
          this.stops.findLastIndex((x) => x <= stop),
          0,
          this.ease.length - 1,
        );
      table = withField(
        table,
        "ease",
        stops.slice(0, -1).map((stop) => this.ease[spanAt(stop)]),
      );
    }
    this.slot.set(
      withField(table, "at", isEven ? null : stops.map((stop) => rounded(stop, 1e-4))),
      gesture,
    );
  }

  /**
   * Moves a key, no further than its neighbours.
   * @param {number} index
   * @param {number} stop
   * @param {Data} value
   * @param {Gesture} gesture
   */
  move(index, stop, value, gesture) {
    const gap = GAP * this.span;
    const min = index ? this.stops[index - 1] + gap : this.start;
    const max =
      index + 1 < this.stops.length ? this.stops[index + 1] - gap : this.start + this.span;
    const moved = stop === this.stops[index] ? stop : clamp(rounded(stop, gap), min, max);
    this.write(this.values.with(index, value), this.stops.with(index, moved), gesture);
  }

  /** @param {number} stop @param {Data} value */
  add(stop, value) {
    if (this.stops.some((other) => Math.abs(other - stop) < (GAP * this.span) / 2)) return;
    const index = this.stops.filter((other) => other < stop).length;
    this.write(this.values.toSpliced(index, 0, value), this.stops.toSpliced(index, 0, stop));
    this.choose(index);
  }

  /** @param {number} index */
  remove(index) {
    if (this.values.length > 2)
      this.write(this.values.toSpliced(index, 1), this.stops.toSpliced(index, 1));
  }

  /** @param {number} share */
  stopAt = (share) => this.start + share * this.span;
  /** @param {number} stop */
  shareAt = (stop) => (stop - this.start) / this.span;

  /**
   * @param {number[]} numbers One for each key.
   * @param {number} stop
   */
  sample(numbers, stop) {
    return sampled(this.stops, numbers, easesOf(this.ease, numbers.length - 1), stop);
  }
}

/** @param {Keys} keys */
const acrossKeys = (keys) => evenStops(SAMPLES + 1).map(keys.stopAt);

/**
 * Where a key is drawn: a range at its middle, and a formula nowhere.
 * @param {Data} value
 * @returns {number}
 */
function heightOf(value) {
  const height = isTable(value)
    ? (heightOf(field(value, "min")) + heightOf(field(value, "max"))) / 2
    : (paramValue(value) ?? resolved(value));
  return Number.isFinite(height) ? height : 0;
}

/**
 * `valueAfter(rise)` is the key's value once it is raised by that share of the plot.
 * @param {Keys} keys
 * @param {number} index
 * @param {string} style
 * @param {(rise: number) => Data} valueAfter
 * @param {number[]} [scale]
 */
function handle(keys, index, style, valueAfter, scale) {
  const stop = keys.stops[index];
  const onpointerdown = (/** @type {On<PointerEvent>} */ start) => {
    const box = /** @type {Element} */ (start.target.parentElement).getBoundingClientRect();
    held = { id: keys.id, scale };
    keys.choose(index);
    drag(start, {
      move({ dx, dy, gesture }) {
        const across = Math.abs(dx) < STEADY_PIXELS ? 0 : dx / box.width;
        keys.move(index, stop + across * keys.span, valueAfter(-dy / box.height), gesture);
      },
      end() {
        held = null;
        change();
      },
    });
  };
  /** @param {number} x @param {number} y */
  const nudge = (x, y) => () =>
    keys.move(
      index,
      stop + x * GAP * keys.span,
      y ? valueAfter(y * 0.02) : keys.values[index],
      keys.id,
    );
  const remove = (/** @type {KeyboardEvent} */ event) => event.repeat || keys.remove(index);
  return h("button.key", {
    "aria-label": `${keys.slot.label} key ${index + 1}`,
    class: index === keys.chosen && "chosen",
    style: `left: ${100 * keys.shareAt(stop)}%; ${style}`,
    onpointerdown,
    onfocus: () => keys.choose(index),
    onkeydown: onKeys({
      ArrowLeft: nudge(-1, 0),
      ArrowRight: nudge(1, 0),
      ArrowUp: nudge(0, 1),
      ArrowDown: nudge(0, -1),
      Delete: remove,
      Backspace: remove,
    }),
  });
}

/**
 * A round number a little above a height.
 * @param {number} height
 */
function roomFor(height) {
  const power = 10 ** Math.floor(Math.log10(height));
  return height > 0 ? power * ([1.5, 2, 3, 5, 10].find((n) => n * power >= 1.1 * height) ?? 15) : 0;
}

/** @param {Keys} keys */
function curvePlot(keys) {
  const { minimum = -Infinity, maximum = Infinity } = keys.slot.schema;
  const heights = keys.values.map(heightOf);
  const fitted = [
    -roomFor(-Math.min(...heights)),
    Math.min(roomFor(Math.max(...heights)), maximum),
  ];
  const steady = held?.id === keys.id ? held.scale : undefined;
  const [low, high] = steady ?? (fitted[0] < fitted[1] ? fitted : [0, 1]);
  const down = (/** @type {number} */ height) =>
    100 * clamp((high - height) / (high - low), -0.1, 1.1);
  const tidy = (/** @type {number} */ height) =>
    clamp(rounded(height, stepFor(high - low)), minimum, maximum);
  const valueAt = (/** @type {number} */ stop) => tidy(keys.sample(heights, stop));
  const line = acrossKeys(keys).map(
    (stop) => `${100 * keys.shareAt(stop)} ${down(keys.sample(heights, stop))}`,
  );
  /** @param {Data} value @param {number} n */
  const key = (value, n) => {
    const valueAfter = (/** @type {number} */ rise) =>
      typeof resolved(value) === "number" ? tidy(heights[n] + rise * (high - low)) : value;
    return handle(keys, n, `top: ${down(heights[n])}%`, valueAfter, [low, high]);
  };
  const content = [
    h(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      h("path.grid", {
        d: "M0 0H100M0 50H100M0 100H100M0 0V100M25 0V100M50 0V100M75 0V100M100 0V100",
      }),
      h("path.area", { d: `M0 ${down(0)}L${line.join("L")}L100 ${down(0)}z` }),
      h("path.graph", { d: `M${line.join("L")}` }),
    ),
    h("span.top", {}, String(Number(high.toPrecision(3)))),
    keys.values.map(key),
  ];
  return { content, valueAt, kind: "curve" };
}

/** @param {Keys} keys */
function gradientPlot(keys) {
  const rows = keys.values.map((value) => channelsOf(paramValue(value) ?? value));
  const channels = [0, 1, 2].map((n) => rows.map((row) => row[n]));
  const valueAt = (/** @type {number} */ stop) =>
    hexOf(channels.map((channel) => keys.sample(channel, stop)));
  const content = [
    h("div.band", {
      style: `background: linear-gradient(90deg, ${acrossKeys(keys).map(valueAt)})`,
    }),
    keys.values.map((value, n) => handle(keys, n, `background: ${hexOf(rows[n])}`, () => value)),
  ];
  return { content, valueAt, kind: "gradient" };
}

/**
 * `editKey(slot)` draws the control for the chosen key's value.
 * @param {Slot} slot
 * @param {boolean} isColor
 * @param {(slot: Slot) => View} editKey
 */
export function keysEditor(slot, isColor, editKey) {
  const keys = new Keys(slot);
  const { chosen, stops, values } = keys;
  if (!values.length) return null;
  const { content, valueAt, kind } = (isColor ? gradientPlot : curvePlot)(keys);
  const addAt = (/** @type {number} */ stop) =>
    keys.add(
      rounded(stop, GAP / 10),
      isColor || Number.isFinite(values[chosen]) ? valueAt(stop) : values[chosen],
    );
  const ondblclick = (/** @type {On<MouseEvent>} */ event) =>
    addAt(keys.stopAt(clamp(shareOf(event, event.currentTarget)[0], 0, 1)));
  /** @type {Slot} */
  const keySlot = {
    ...slot,
    label: `${slot.label} key`,
    address: [...slot.address, "curve", chosen],
    value: values[chosen],
    set: (value, gesture) => value !== null && keys.move(chosen, stops[chosen], value, gesture),
  };
  const neighbour = stops[chosen + 1] ?? stops[chosen - 1] ?? 1;
  return [
    h(
      `div.well.${kind}`,
      {},
      h("div.plot", { ondblclick, title: "Double-click to add a key" }, content),
    ),
    h(
      "div.parts",
      {},
      h("span.stop", {}, `Key at ${Number(stops[chosen].toFixed(2))}`),
      editKey(keySlot),
      iconButton("plus", `Add a key to ${slot.label}`, () =>
        addAt((stops[chosen] + neighbour) / 2),
      ),
      iconButton("close", `Remove the key from ${slot.label}`, () => keys.remove(chosen), {
        disabled: values.length < 3,
      }),
    ),
  ];
}
