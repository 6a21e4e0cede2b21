// Keeps an effect's world in step with time, as `engine/playhead.py` and `engine/seeking.py` do.

/** @import { Machine } from "./machine.mjs" */

const SNAP = 1e-6;
const LONGEST_RUN = 600;
const MAX_EVENTS = 100000;

/** A simulation's time, as a step and a fraction of the next, and the moves between times. */
export class Playhead {
  step = 0;
  fraction = 0;
  /** Whether some track has a target to be swept to. */
  hasTargets = false;
  /** Whether the warm-up has begun. */
  hasBegun = false;
  /** Whether a step was left half done, by an error. Only a seek mends that. */
  isBroken = false;
  /** The fraction of the step that the frames' pools show. @type {number | null} */
  previewed = null;
  /** The moment before which no event is reported. */
  since = 0;
  /** @type {{ time: number }[]} */
  #events = [];

  /** @param {Machine} machine */
  constructor(machine) {
    this.machine = machine;
    this.manifest = machine.manifest;
  }

  get moment() {
    return this.step + this.fraction;
  }

  /** The step and fraction of a time, counted in steps. @param {number} moment */
  static split(moment) {
    const step = Math.floor(moment + SNAP);
    return [step, moment - step < SNAP ? 0 : moment - step];
  }

  /** Does one of `runtime/operations.py`, and returns its result. @param {string} name */
  operate(name, n = 0, x = 0, y = 0, m = 0, spawner = 0) {
    const { machine, manifest } = this;
    machine.setInt(machine.argument(0), manifest.operations[name]);
    machine.setInt(machine.argument(1), n);
    machine.numbers(machine.argument(2), 2).set([x, y]);
    machine.setInt(machine.argument(4), m);
    machine.setInt(machine.argument(5), spawner);
    return machine.run(manifest.operate, (request, fields) => {
      const [subject] = fields;
      if (request === "CollectReports") {
        const found = machine.extras.collectEvents?.(this, fields, this.since) ?? [];
        for (const event of found) this.#events.push(event);
        if (this.#events.length > 2 * MAX_EVENTS) this.#events.splice(0, MAX_EVENTS);
        return;
      }
      throw new RangeError(
        request === "EndlessChain"
          ? `"${manifest.emitters[subject].name}" is fed without end.`
          : `${manifest.spawners[subject]} would pass the limit of live particles.`,
      );
    });
  }

  takeEvents() {
    return this.#events
      .splice(0)
      .slice(-MAX_EVENTS)
      .sort((a, b) => a.time - b.time);
  }

  /** Refuses a way that would hold the page up for long. @param {number} steps */
  checkDistance(steps, isSeek = false) {
    const { rate } = this.manifest.timing;
    if (Math.min(steps / rate, this.#memory(isSeek)) > LONGEST_RUN) {
      throw new RangeError(`this effect can go at most ${LONGEST_RUN} s at a time.`);
    }
  }

  /**
   * Goes on to a moment. With a deadline it may stop short, and says whether it got there.
   * @param {number} step @param {number} fraction
   */
  go(step, fraction, isSeek = false, deadline = Infinity) {
    const { machine, manifest } = this;
    if (this.isBroken) throw new Error("the effect has stopped at an error. Seek to go on.");
    this.isBroken = true;
    if (this.hasTargets && step + fraction > this.moment) {
      this.operate("SWEEP_TRACKS", this.step, this.moment, step + fraction);
      this.hasTargets = false;
    }
    if (!this.hasBegun) this.#begin();
    let now = machine.int(manifest.timing.step);
    if (step - now > manifest.timing.rate) now = this.#leapToward(step, now, isSeek);
    for (; now < step && (deadline === Infinity || performance.now() < deadline); now++) {
      this.previewed = null;
      this.operate("STEP");
      machine.numbers(manifest.input.clicked, 1)[0] = 0;
    }
    this.isBroken = false;
    [this.step, this.fraction] = now < step ? [Math.max(now, 0), 0] : [step, fraction];
    return now >= step;
  }

  /** Makes the frames' pools show this very moment. */
  present() {
    const fraction = Number(this.fraction.toFixed(9));
    if (this.previewed === fraction) return;
    this.go(this.step, this.fraction);
    this.previewed = null;
    this.operate("PREVIEW", 0, fraction);
    this.previewed = fraction;
  }

  /** Comes before input for this moment alone. Those emitters' births so far become final. */
  beforeInput(/** @type {Iterable<number>} */ emitters = [], isInclusive = false) {
    this.go(this.step, this.fraction);
    this.previewed = null;
    for (const n of emitters) this.operate("SETTLE_BIRTHS", n, this.fraction, +isInclusive);
  }

  /** A column of a pool's rows, as float32. @param {number} pool @param {number} column */
  column(pool, column) {
    const { machine } = this;
    const { Pool, Table } = this.manifest.offsets;
    const table = machine.int(
      pool + (machine.int(pool + Pool.is_borrowing) ? Pool.kept : Pool.own),
    );
    const memory = machine.memoryOf(machine.int(table + Table.buffer));
    const first = memory / 4 + column * machine.int(table + Table.capacity);
    return machine.floats.subarray(first, first + machine.int(pool + Pool.count));
  }

  /** Winds the clock back, for the prewarm or for the cycles before a loop's first. */
  #begin() {
    const { machine } = this;
    const { timing, emitters, offsets } = this.manifest;
    this.hasBegun = true;
    this.operate("RESET_SCHEDULES");
    const first = -Math.ceil(this.#spans()[0] * timing.rate);
    const cycles = timing.cycle && Math.floor(first / timing.cycle);
    machine.setInt(timing.step, timing.cycle ? cycles * timing.cycle : first);
    this.operate("SKIP_TO", first);
    for (const { kept } of emitters) machine.setInt(kept + offsets.Pool.next_id, 0);
  }

  /** Skips the steps of which nothing would be left. */
  #leapToward(/** @type {number} */ step, /** @type {number} */ now, isSeek = false) {
    const { timing, emitters, input } = this.manifest;
    const memory = this.#memory(isSeek) * (1 + 1e-5);
    let living = 0;
    for (const { kept, columns } of emitters) {
      for (const lifetime of this.column(kept, columns.lifetime))
        living = Math.max(living, lifetime);
    }
    if (!((memory + living) * timing.rate + 4 < step - now)) return now;
    this.previewed = null;
    this.operate("SKIP_TO", step - Math.ceil(memory * timing.rate) - 2);
    this.machine.numbers(input.clicked, 1)[0] = 0;
    return this.machine.int(timing.step);
  }

  /** The seconds that a leap must leave to be simulated. @param {boolean} isSeek */
  #memory(isSeek) {
    return (this.manifest.timing.leaps[+isSeek] ? this.#spans()[1] : null) ?? Infinity;
  }

  /** @returns {import("./manifest.mjs").Spans} */
  #spans() {
    const { spans, widestSpans, lifetimeParams } = this.manifest.timing;
    const now = (/** @type {number} */ address) => this.machine.numbers(address, 1)[0];
    if (lifetimeParams.every(([at, value]) => now(at) === value)) return spans;
    const isWithin = lifetimeParams.every(([at, , low, high]) => now(at) >= low && now(at) <= high);
    return [widestSpans[0], isWithin ? widestSpans[1] : null];
  }
}
