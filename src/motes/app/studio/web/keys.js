// The curve and gradient editors: keys that are dragged, added with a double click, and deleted.

import { eased } from "./easing.mjs";
import { asList, field, isTable, rounded, stepFor, withField } from "./data.js";
import { clamp, drag, h, onKeys, shareOf } from "./dom.js";
import { iconButton } from "./icons.js";
import { hexOf } from "./inputs.js";
import { paramValue, resolved } from "./schema.js";
import { change, store } from "./store.js";

const GAP = 0.01;
/** A key keeps its stop while it is dragged up or down by a pointer that wavers this much. */
const STEADY_PIXELS = 6;
const SAMPLES = 64;
const UNKNOWN_COLOR = "#555a66";

/** The scale of the plot whose key is being dragged, which must not change during the drag. */
let held = null;

/** A curve's table, seen as keys at stops. */
class Keys {
  constructor(slot) {
    this.slot = slot;
    this.id = JSON.stringify(slot.address);
    this.values = asList(field(slot.value, "curve"));
    this.ease = field(slot.value, "ease") ?? "linear";
    this.easeEach = Array.isArray(this.ease) && !Number.isFinite(this.ease[0]);
    const stops = asList(field(slot.value, "at"));
    const areUsable = stops.length === this.values.length && stops.every(Number.isFinite);
    this.stops = areUsable ? stops : evenStops(this.values.length);
    this.start = Math.min(0, ...this.stops);
    this.span = Math.max(1, ...this.stops) - this.start;
    this.chosen = Math.min(store.keys[this.id] ?? 0, this.values.length - 1);
  }

  choose(index) {
    change({ keys: { ...store.keys, [this.id]: index } });
  }

  write(values, stops, gesture) {
    const isEven = evenStops(stops.length).every((even, n) => Math.abs(even - stops[n]) < 1e-9);
    let table = withField(this.slot.value, "curve", values);
    if (this.easeEach && values.length !== this.values.length) {
      // A span keeps the ease of the old span in which it begins.
      const spanAt = (stop) => clamp(this.stops.findLastIndex((x) => x <= stop), 0, this.ease.length - 1);
      table = withField(table, "ease", stops.slice(0, -1).map((stop) => this.ease[spanAt(stop)]));
    }
    this.slot.set(
      withField(table, "at", isEven ? null : stops.map((stop) => rounded(stop, 1e-4))),
      gesture,
    );
  }

  /** Moves a key, no further than its neighbours. */
  move(index, stop, value, gesture) {
    const gap = GAP * this.span;
    const least = index ? this.stops[index - 1] + gap : this.start;
    const most =
      index + 1 < this.stops.length ? this.stops[index + 1] - gap : this.start + this.span;
    const moved = stop === this.stops[index] ? stop : clamp(rounded(stop, gap), least, most);
    this.write(this.values.with(index, value), this.stops.with(index, moved), gesture);
  }

  add(stop, value) {
    if (this.stops.some((other) => Math.abs(other - stop) < (GAP * this.span) / 2)) return;
    const index = this.stops.filter((other) => other < stop).length;
    this.write(this.values.toSpliced(index, 0, value), this.stops.toSpliced(index, 0, stop));
    this.choose(index);
  }

  remove(index) {
    if (this.values.length > 2)
      this.write(this.values.toSpliced(index, 1), this.stops.toSpliced(index, 1));
  }

  stopAt = (share) => this.start + share * this.span;
  shareAt = (stop) => (stop - this.start) / this.span;

  /** Interpolates one number for each key, as the engine does. */
  sample(numbers, stop) {
    const next = this.stops.findIndex((other) => other > stop);
    if (next <= 0) return numbers.at(next);
    const [from, to] = [numbers[next - 1], numbers[next]];
    const width = this.stops[next] - this.stops[next - 1];
    const s = (stop - this.stops[next - 1]) / width;
    const ease = this.easeEach ? this.ease[next - 1] : this.ease;
    if (ease !== "smooth") return from + eased(ease, s) * (to - from);
    const [leaving, arriving] = [next - 1, next].map((n) => width * this.slope(numbers, n));
    return (
      from + s * s * (3 - 2 * s) * (to - from) + s * (1 - s) * ((1 - s) * leaving - s * arriving)
    );
  }

  slope(numbers, n) {
    const pieces = numbers.length - 1;
    const isClosed = pieces > 1 && numbers[0] === numbers[pieces];
    const [before, after] = (isClosed ? [(n + pieces - 1) % pieces, n % pieces] : [n - 1, n]).map(
      (k) => (numbers[k + 1] - numbers[k]) / (this.stops[k + 1] - this.stops[k]),
    );
    return before * after > 0 ? (2 * before * after) / (before + after) : 0;
  }
}

const evenStops = (count) => Array.from({ length: count }, (_, n) => n / Math.max(count - 1, 1));
const acrossKeys = (keys) => evenStops(SAMPLES + 1).map(keys.stopAt);

/** Where a key is drawn: a range at its middle, and a formula nowhere. */
function heightOf(value) {
  const height = isTable(value)
    ? (heightOf(field(value, "min")) + heightOf(field(value, "max"))) / 2
    : (paramValue(value) ?? resolved(value));
  return Number.isFinite(height) ? height : 0;
}

/** `valueAfter(rise)` is the key's value once it is raised by that share of the plot. */
function handle(keys, index, style, valueAfter, scale) {
  const stop = keys.stops[index];
  const onpointerdown = (start) => {
    const box = start.target.parentElement.getBoundingClientRect();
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
  const nudge = (x, y) => () =>
    keys.move(
      index,
      stop + x * GAP * keys.span,
      y ? valueAfter(y * 0.02) : keys.values[index],
      keys.id,
    );
  const remove = () => keys.remove(index);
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

/** A round number a little above a height. */
function roomFor(height) {
  const power = 10 ** Math.floor(Math.log10(height));
  return height > 0 ? power * [1.5, 2, 3, 5, 10, 15].find((n) => n * power >= 1.1 * height) : 0;
}

function curvePlot(keys) {
  const { minimum = -Infinity, maximum = Infinity } = keys.slot.schema;
  const heights = keys.values.map(heightOf);
  const fitted = [
    -roomFor(-Math.min(...heights)),
    Math.min(roomFor(Math.max(...heights)), maximum),
  ];
  const [low, high] = held?.id === keys.id ? held.scale : fitted[0] < fitted[1] ? fitted : [0, 1];
  const down = (height) => 100 * clamp((high - height) / (high - low), -0.1, 1.1);
  const tidy = (height) => clamp(rounded(height, stepFor(high - low)), minimum, maximum);
  const valueAt = (stop) => tidy(keys.sample(heights, stop));
  const line = acrossKeys(keys).map(
    (stop) => `${100 * keys.shareAt(stop)} ${down(keys.sample(heights, stop))}`,
  );
  const key = (value, n) => {
    const valueAfter = (rise) =>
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

function gradientPlot(keys) {
  const colors = keys.values.map((value) => hexOf(paramValue(value) ?? value) ?? UNKNOWN_COLOR);
  const channels = [1, 3, 5].map((n) =>
    colors.map((hex) => parseInt(hex.slice(n, n + 2), 16) / 255),
  );
  const valueAt = (stop) => hexOf(channels.map((channel) => keys.sample(channel, stop)));
  const content = [
    h("div.band", {
      style: `background: linear-gradient(90deg, ${acrossKeys(keys).map(valueAt)})`,
    }),
    keys.values.map((value, n) => handle(keys, n, `background: ${colors[n]}`, () => value)),
  ];
  return { content, valueAt, kind: "gradient" };
}

/** `editKey(slot)` draws the control for the chosen key's value. */
export function keysEditor(slot, isColor, editKey) {
  const keys = new Keys(slot);
  const { chosen, stops, values } = keys;
  if (!values.length) return null;
  const { content, valueAt, kind } = (isColor ? gradientPlot : curvePlot)(keys);
  const addAt = (stop) =>
    keys.add(
      rounded(stop, GAP / 10),
      isColor || Number.isFinite(values[chosen]) ? valueAt(stop) : values[chosen],
    );
  const ondblclick = (event) =>
    addAt(keys.stopAt(clamp(shareOf(event, event.currentTarget)[0], 0, 1)));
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
