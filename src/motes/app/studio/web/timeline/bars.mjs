// An emitter's row: a bar from its start to its stop, and a mark for each burst.

import { asList, field, rounded, withField } from "../data.mjs";
import { clamp, h } from "../dom.mjs";
import { isPlain, present } from "../keyframes.mjs";
import { duration } from "../playhead.mjs";
import { select } from "../selection.mjs";
import { fieldsIn, fieldsOfThing, itemSlots, slotOfThing } from "../slots.mjs";
import { movable, percent, row, timeAt, timeStep } from "./lanes.mjs";

const MAX_ECHOES = 100;

/**
 * A burst's times count from the emitter's start.
 * @param {string} name
 * @param {Slot} burst
 * @param {number} start
 * @param {number} stop
 */
function bursts(name, burst, start, stop) {
  const { at, every } = fieldsIn(burst);
  const [firings, gap] = [itemSlots(at), Number(present(every))];
  const since = (/** @type {number} */ time) =>
    rounded(clamp(time, start, duration()) - start, 0.001);
  return firings.map((slot, n) => {
    const time = start + (Number(present(slot)) || 0);
    const moveTo =
      isPlain(slot) &&
      ((/** @type {number} */ to, /** @type {Gesture} */ gesture) => slot.set(since(to), gesture));
    const remove = () => firings.length > 1 && slot.set(null);
    const count = gap > 0 ? Math.ceil((Math.min(stop, duration()) - time) / gap) - 1 : 0;
    const echoes = Array.from({ length: clamp(count, 0, MAX_ECHOES) }, (_, k) =>
      h("i.echo", { key: `${n} ${k}`, style: `left: ${percent(time + (k + 1) * gap)}` }),
    );
    const props = movable(`${name} burst ${n + 1}`, time, moveTo, { remove });
    return [
      echoes,
      h("button.burst", { ...props, key: `burst ${n}`, style: `left: ${percent(time)}` }),
    ];
  });
}

/**
 * Nothing, for an emitter that only gives birth when it is told to.
 * @param {Address} address
 */
export function emitterRow(address) {
  const emitter = slotOfThing(address);
  const fields = fieldsOfThing(address);
  const name = String(address[1]);
  const flows = fields.rate.value != null || fields.spacing.value != null;
  const hasBurst = fields.burst.value != null;
  if (!flows && !hasBurst && fields.region.value !== "fill") return null;
  const start = Number(present(fields.start)) || 0;
  const given = present(fields.stop);
  const stop = Number.isFinite(given) ? given : Infinity;
  const canStop = isPlain(fields.stop) || fields.stop.value === "inf";
  // A preset's own stop would come back if the field were removed.
  const endless = field(emitter.value, "preset") ? "inf" : null;
  /** @param {number} time @param {Gesture} gesture */
  const moveBoth = (time, gesture) => {
    const to = clamp(time, 0, duration() - timeStep());
    const moved = withField(emitter.value, "start", to);
    emitter.set(
      stop < Infinity ? withField(moved, "stop", rounded(stop + to - start, 0.001)) : moved,
      gesture,
    );
  };
  const latest = Math.min(stop, duration()) - timeStep();
  /** @param {number} time @param {Gesture} gesture */
  const moveStart = (time, gesture) =>
    fields.start.set(rounded(clamp(time, 0, Math.max(latest, 0)), 0.001), gesture);
  /** @param {number} time @param {Gesture} gesture */
  const moveStop = (time, gesture) =>
    fields.stop.set(
      time < duration() ? rounded(Math.max(time, start + timeStep()), 0.001) : endless,
      gesture,
    );
  const [left, right] = [percent(start), percent(stop)];
  const click = () => select(address);
  const marks = [
    h("button.span", {
      ...movable(`${name} bar`, start, isPlain(fields.start) && canStop && moveBoth, { click }),
      class: !flows && "thin",
      style: `left: ${left}; width: calc(${right} - ${left})`,
    }),
    h("button.edge", {
      class: hasBurst && "aside",
      ...movable(`${name} start`, start, isPlain(fields.start) && moveStart),
      style: `left: ${left}`,
    }),
    h("button.edge.last", {
      ...movable(`${name} stop`, Math.min(stop, duration()), canStop && moveStop),
      style: `left: ${right}`,
    }),
    hasBurst && bursts(name, fields.burst, start, stop),
  ];
  const addFiring = (/** @type {On<MouseEvent>} */ event) => {
    const { at } = fieldsIn(fields.burst);
    const time = rounded(Math.max(timeAt(event) - start, 0), timeStep());
    if (hasBurst && !event.target.matches(".burst")) at.set([...asList(at.value), time]);
  };
  return row({ label: name, thing: address, symbol: "emitters" }, marks, { ondblclick: addFiring });
}
