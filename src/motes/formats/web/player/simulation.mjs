// An effect as it runs, with the methods of Python's `Simulation`.

import { amount, color, named, numbers, refusal } from "./checks.mjs";
import { folded, hash32, nameBits } from "./hashing.mjs";
import { Machine } from "./machine.mjs";
import { Playhead } from "./playhead.mjs";
import { Track } from "./tracks.mjs";

/** @import { Bundle } from "./manifest.mjs" */

/** A running effect: its time, params and input. It does not draw. */
export class Simulation {
  /** The bodies that have been moved. @type {Set<number>} */
  #steered = new Set();
  #emits = 0;
  #hasPointer = false;
  /** Whether only a picture has needed the warm-up so far, so that it can still be done again. */
  #isUntouched = true;

  /** @param {Bundle} bundle @param {string | null} seed */
  constructor(bundle, seed) {
    const { manifest } = bundle;
    seed ??= manifest.seed;
    if (!/^\s*\d{1,20}\s*$/.test(seed) || BigInt(seed) > 2n ** 64n) {
      throw refusal("seed", "a whole number from 0 to 2**64", seed);
    }
    this.seed = BigInt(seed);
    this.manifest = manifest;
    const machine = new Machine(bundle);
    this.machine = machine;
    this.playhead = new Playhead(machine);
    this.emitters = new Map(manifest.emitters.map(({ name }, n) => [name, n]));
    this.params = new Map(manifest.params.map((param) => [param.name, { ...param }]));
    this.bodies = new Map(
      manifest.bodies.map(([name, index, ...tracks]) => [
        name,
        { index, tracks: tracks.map((address) => new Track(machine, address)) },
      ]),
    );
    this.pointerTrack = new Track(machine, manifest.pointer);
    this.#applyLasting();
  }

  get time() {
    return this.playhead.moment / this.manifest.timing.rate;
  }

  get finished() {
    this.playhead.present();
    return this.playhead.operate("IS_FINISHED", 0, this.playhead.moment) > 0;
  }

  /** @param {number} seconds */
  advance(seconds) {
    const { playhead } = this;
    const { rate, latest } = this.manifest.timing;
    if (!amount("seconds", seconds, Math.floor(latest - this.time))) return;
    const [steps, fraction] = Playhead.split(playhead.fraction + seconds * rate);
    playhead.checkDistance(steps);
    this.#isUntouched = false;
    playhead.go(playhead.step + steps, fraction);
  }

  /** With a deadline it may stop short, and says whether it got there. @param {number} time */
  seek(time, deadline = Infinity) {
    const { playhead } = this;
    const { rate, latest } = this.manifest.timing;
    const [step, fraction] = Playhead.split(amount("time", time, latest) * rate);
    const isEarlier = step === playhead.step && fraction < playhead.fraction - 1e-9;
    const rewinds = playhead.isBroken || step < playhead.step || isEarlier;
    playhead.checkDistance(step - (rewinds ? 0 : playhead.step), true);
    if (rewinds) this.#rewind(true);
    if (Math.abs(step + fraction - this.playhead.moment) > 1e-9)
      this.playhead.since = step + fraction;
    this.#isUntouched &&= deadline < Infinity && !time;
    return this.playhead.go(step, fraction, true, deadline);
  }

  /** @param {string} name @param {unknown} value */
  setParam(name, value) {
    const param = named(this.params, name, "param");
    const what = `params.${name}`;
    const size = param.isColor ? 3 : param.ranges.length;
    const isColorText = typeof value === "string" && size === 3;
    const given = typeof value === "boolean" ? +value : value;
    const parts = isColorText ? color(what, value) : [...numbers(what, given, size), 1];
    if (param.isColor && parts.some((x) => x < 0 || x > 1)) {
      throw refusal(what, "a colour, whose numbers run from 0 to 1", value);
    }
    this.#beforeLastingInput();
    param.value = isColorText ? value : size > 1 ? parts.slice(0, size) : parts[0];
    for (const [n, address] of param.addresses.entries()) this.#setUniform(address, parts[n] ?? 1);
  }

  get pointer() {
    return [...this.pointerTrack.latest].slice(0, this.manifest.dimensions);
  }

  set pointer(point) {
    const { input, dimensions } = this.manifest;
    const parts = numbers("pointer", point, dimensions);
    if (this.#hasPointer && this.pointer.every((x, n) => x === parts[n])) return;
    this.#beforeLastingInput();
    this.#aim(this.pointerTrack, parts, !this.#hasPointer || this.#uniform(input.clicked) > 0);
    this.#hasPointer = true;
    this.machine.numbers(input["pointer.0"], 3).set(parts);
  }

  get pressed() {
    return this.#uniform(this.manifest.input.pressed) > 0;
  }

  set pressed(isPressed) {
    if (Boolean(isPressed) === this.pressed) return;
    this.#beforeLastingInput();
    this.#setUniform(this.manifest.input.pressed, +Boolean(isPressed));
  }

  click() {
    this.#beforeInput();
    this.#setUniform(this.manifest.input.clicked, 1);
    this.pointerTrack.aim(this.pointer, true);
  }

  /** @param {string} name @param {unknown} position @param {unknown} rotation */
  move(name, position, rotation, isTeleport = false, /** @type {any} */ scale = null) {
    const { index, tracks } = named(this.bodies, name, "emitter or object");
    if (!tracks.length) throw new Error(`"${name}" cannot be moved. Give its position a param.`);
    const size = this.manifest.dimensions;
    const place = position == null ? null : numbers("position", position, size);
    const angles = rotation == null ? null : numbers("rotation", rotation, size === 3 ? 3 : 1);
    const even = typeof scale === "number" ? Array(size).fill(scale) : scale;
    const factors = scale == null ? null : numbers("scale", even, size);
    if (factors && !tracks[2])
      throw new Error(`"${name}" needs a scale, such as [1, 1], to change.`);
    this.#beforeLastingInput();
    if (factors) {
      const flips = factors.some((x, n) => x * tracks[2].last[n] < 0);
      this.#aim(tracks[2], factors, isTeleport || flips);
    }
    if (place) this.#aim(tracks[0], place, isTeleport);
    if (angles) {
      // From 350 degrees to 10 is a turn of 20.
      const last = tracks[1].length ? tracks[1].last : angles;
      const nearest = angles.map((angle, n) => angle - 360 * roundToEven((angle - last[n]) / 360));
      this.#aim(tracks[1], nearest, isTeleport);
    }
    if ((place || angles || factors) && !this.#steered.has(index)) {
      this.#steered.add(index);
      this.#applyLasting();
    }
  }

  /** @param {string} name @param {number} count @param {Record<string, unknown>} fields */
  emit(name, count = 1, fields = {}) {
    const { machine, manifest } = this;
    const index = named(this.emitters, name, "emitter");
    const births = roundToEven(amount("count", count, manifest.maxParticles));
    const { position, velocity, ...others } = fields;
    const size = manifest.dimensions;
    for (const other in others) throw refusal("a field", "position or velocity", other);
    const given = Object.entries({ position, velocity }).map(([field, value]) =>
      value === undefined ? [] : numbers(field, value, size, size * births),
    );
    const rows = Math.max(size, ...given.map((parts) => parts.length)) / size;
    const buffer = machine.int(manifest.given + manifest.offsets.Table.buffer);
    this.#beforeInput([index]);
    machine.grow(buffer, 6 * 4 * rows);
    machine.setInt(manifest.given + manifest.offsets.Table.capacity, rows);
    const columns = machine.floats.subarray(machine.memoryOf(buffer) / 4);
    for (const [field, parts] of given.entries()) {
      for (let n = 0; n < rows * size; n++) {
        columns[(3 * field + (n % size)) * rows + Math.floor(n / size)] = parts[n % parts.length];
      }
    }
    const variant = +(position !== undefined) + 2 * +(velocity !== undefined);
    const series = nameBits(`${this.seed} ${name} ${this.#emits}`);
    const spawner = manifest.emitters[index].spawners[variant];
    this.playhead.operate("EMIT", index, this.playhead.fraction, births, series, spawner);
    this.#emits++;
  }

  /** @param {"START" | "STOP"} operation @param {string} name */
  schedule(operation, name) {
    const index = named(this.emitters, name, "emitter");
    this.#beforeInput([index]);
    this.playhead.operate(operation, index, this.playhead.moment);
  }

  clear() {
    this.#beforeInput(this.emitters.values(), true);
    const { emitters, solverCounts } = this.manifest;
    for (const address of [...emitters.flatMap((x) => x.counts), ...solverCounts]) {
      this.machine.setInt(address, 0);
    }
  }

  /** A copy of an emitter's live particles. @param {string} name */
  particles(name) {
    const { machine, manifest, playhead } = this;
    const { dimensions: size, timing } = manifest;
    const index = named(this.emitters, name, "emitter");
    const { frame, columns } = manifest.emitters[index];
    this.#isUntouched = false;
    playhead.present();
    const count = playhead.operate("MARK_LIVING", index);
    const marks = machine.memoryOf(machine.int(manifest.marks + manifest.offsets.Table.buffer));
    const leads = playhead.column(frame, columns.bornLead);
    const rows = [...leads.keys()].filter((row) => machine.bytes[marks + row]);
    const [position, velocity] = [columns.position, columns.velocity].map((first) => {
      const axes = Array.from({ length: size }, (_, n) => playhead.column(frame, first + n));
      return new Float32Array(count * size).map((_, n) => axes[n % size][rows[(n / size) | 0]]);
    });
    const born = machine.words.subarray(playhead.column(frame, columns.bornStep).byteOffset / 4);
    const next = machine.int(timing.step) + 1;
    const left = Math.fround(this.#uniform(timing.left));
    const age = Float32Array.from(rows, (row) => {
      const whole = Math.fround((next - born[row]) >>> 0);
      const steps = Math.fround(Math.fround(whole - left) + leads[row]);
      return Math.max(steps, 0) / Math.fround(timing.rate);
    });
    return { count, position, velocity, age };
  }

  /** @param {number} address */
  #uniform(address) {
    return this.machine.doubles[address >> 3];
  }

  /** @param {number} address @param {number} value */
  #setUniform(address, value) {
    this.machine.doubles[address >> 3] = value;
  }

  /** @param {Track} track @param {number[]} values @param {boolean} isTeleport */
  #aim(track, values, isTeleport) {
    track.aim(values, isTeleport);
    this.playhead.hasTargets = true;
  }

  #beforeInput(/** @type {Iterable<number>} */ emitters = [], isInclusive = false) {
    this.#isUntouched = false;
    this.playhead.beforeInput(emitters, isInclusive);
  }

  /** Python's warm-up waits for the first use, and so sees this input. */
  #beforeLastingInput() {
    if (this.#isUntouched && this.playhead.hasBegun) this.#rewind(false);
    this.playhead.previewed = null;
  }

  /** Goes back to before the start, with the input that lasts. @param {boolean} arrives */
  #rewind(arrives) {
    const { machine, manifest } = this;
    const places = [
      ...Object.values(manifest.input),
      ...manifest.params.flatMap((x) => x.addresses),
    ];
    const values = places.map((address) => this.#uniform(address));
    const tracks = [this.pointerTrack, ...[...this.bodies.values()].flatMap((x) => x.tracks)]
      .filter((track) => track.length)
      .map((track) => {
        const [last, latest, heading] = [track.last, track.latest, track.heading].map((x) => [
          ...x,
        ]);
        return { track, last, latest, heading };
      });
    machine.reset();
    for (const [n, address] of places.entries()) this.#setUniform(address, values[n]);
    for (const { track, last, latest, heading } of tracks) {
      track.aim(arrives ? latest : last, true);
      if (!arrives && latest.some((x, n) => x !== last[n])) track.aim(latest);
      track.heading.set(heading);
    }
    this.playhead = Object.assign(new Playhead(machine), { hasTargets: this.playhead.hasTargets });
    this.#applyLasting();
  }

  /** Writes the seed, and the plan's parts for the bodies that are steered. */
  #applyLasting() {
    const { machine, manifest } = this;
    const bits = folded(this.seed);
    machine.setInt(manifest.seedBits, bits);
    this.#setUniform(manifest.seedUniform, bits);
    for (const emitter of manifest.emitters) {
      machine.setInt(emitter.salt, hash32(bits ^ emitter.nameBits));
    }
    for (const [bodies, address, value] of manifest.patches) {
      if (bodies.some((body) => this.#steered.has(body))) machine.setInt(address, value);
    }
  }
}

/** As Python rounds. @param {number} x */
function roundToEven(x) {
  return Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x);
}
