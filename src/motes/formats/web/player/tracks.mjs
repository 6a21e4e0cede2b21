// The tracks of `runtime/tracks.py`: where the pointer, or a body that is moved, has been sent.

/** @import { Machine } from "./machine.mjs" */

/** A view of one track's struct in the machine's memory. */
export class Track {
  /** @param {Machine} machine @param {number} address */
  constructor(machine, address) {
    this.machine = machine;
    this.address = address;
  }

  get length() {
    return this.machine.int(this.#field("length"));
  }

  /** The three values of its last key. */
  get last() {
    return this.#keys(this.length - 1).subarray(1);
  }

  /** Where it was last sent, though it may not have got there yet. */
  get latest() {
    return this.machine.int(this.#field("has_target")) ? this.#vector("target") : this.last;
  }

  /** The way that it last moved. */
  get heading() {
    return this.#vector("heading");
  }

  /** @param {ArrayLike<number>} values */
  aim(values, isTeleport = false) {
    const jumps = isTeleport || !this.length;
    if (jumps) {
      this.#keys(0).fill(0).set(values, 1);
      this.machine.setInt(this.#field("length"), 1);
    } else {
      this.#vector("target").set(values);
    }
    this.machine.setInt(this.#field("has_target"), +!jumps);
  }

  /** @param {string} name */
  #field(name) {
    return this.address + this.machine.manifest.offsets.Track[name];
  }

  /** @param {string} name */
  #vector(name) {
    return this.machine.numbers(this.machine.int(this.#field(name)), 3);
  }

  /** @param {number} n */
  #keys(n) {
    const { machine } = this;
    return machine.numbers(machine.memoryOf(machine.int(this.#field("buffer"))) + 32 * n, 4);
  }
}
