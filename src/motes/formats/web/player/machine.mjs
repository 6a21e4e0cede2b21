// A running copy of an effect's WebAssembly: its memory, and the requests of its kernel functions.

/** @import { Bundle, Entry, Task } from "./manifest.mjs" */

const PAGE = 65536;
const MAX_MEGABYTES = 512;
const ALIGNMENT = 64;

/** Unpacks and compiles an effect. @param {Entry} entry @returns {Promise<Bundle>} */
export async function unpack(entry) {
  const [text, code, image] = entry.bundle.map((part) => {
    const packed = new Blob([Uint8Array.from(atob(part), (x) => x.charCodeAt(0))]);
    return new Response(packed.stream().pipeThrough(new DecompressionStream("deflate")));
  });
  return {
    manifest: await text.json(),
    module: await WebAssembly.compile(await code.arrayBuffer()),
    image: new Uint8Array(await image.arrayBuffer()),
    extras: entry.extras,
  };
}

/** One instance of an effect's WebAssembly module, with its linear memory and heap. */
export class Machine {
  /** The gaps in the heap, as their starts and ends, in order. @type {number[][]} */
  #gaps = [];
  #heap = 0;

  /** @param {Bundle} bundle */
  constructor({ manifest, module, image, extras }) {
    this.extras = extras;
    this.manifest = manifest;
    this.image = image;
    this.memory = new WebAssembly.Memory({ initial: 1, maximum: MAX_MEGABYTES * 16 });
    this.bytes = new Uint8Array();
    this.words = new Uint32Array();
    this.floats = new Float32Array();
    this.doubles = new Float64Array();
    this.stack = aligned(manifest.imageStart + image.length);
    this.reset();
    const table = new WebAssembly.Table({ initial: manifest.entries + 1, element: "anyfunc" });
    const top = new WebAssembly.Global({ value: "i32", mutable: true }, manifest.imageStart);
    const env = { __linear_memory: this.memory, __stack_pointer: top };
    const imports = { env: { ...env, __indirect_function_table: table } };
    this.entries = new WebAssembly.Instance(module, imports).exports;
    for (let n = 1; n <= manifest.entries; n++) table.set(n, this.entries[n]);
  }

  /** Goes back to the memory as it was exported. */
  reset() {
    this.#heap = this.stack + this.manifest.stackBytes;
    this.#gaps = [[this.#heap, Infinity]];
    this.#reach(this.#heap);
    this.bytes.set(this.image, this.manifest.imageStart);
  }

  /** The whole number or address in a slot. @param {number} address */
  int(address) {
    return this.words[address >> 2] + (this.words[(address >> 2) + 1] | 0) * 2 ** 32;
  }

  /** @param {number} address @param {number} value */
  setInt(address, value) {
    this.words[address >> 2] = value;
    this.words[(address >> 2) + 1] = Math.floor(value / 2 ** 32);
  }

  /** So many float64 from an address on. @param {number} address @param {number} count */
  numbers(address, count) {
    return this.doubles.subarray(address >> 3, (address >> 3) + count);
  }

  /** Where a table's or a track's buffer has its bytes. @param {number} buffer */
  memoryOf(buffer) {
    return this.int(buffer + this.manifest.offsets.Buffer.memory);
  }

  /** Enlarges a buffer, and fills the new part with zeros. @param {number} buffer @param {number} size */
  grow(buffer, size) {
    const slot = buffer + this.manifest.offsets.Buffer.memory;
    const [from, length] = [this.int(slot), this.int(slot + 8)];
    if (size <= length) return;
    const to = this.#allocate(aligned(size));
    this.bytes.copyWithin(to, from, from + length).fill(0, to + length, to + size);
    if (from >= this.#heap) this.#free(from, from + aligned(length));
    this.setInt(slot, to);
    this.setInt(slot + 8, size);
  }

  /** The address of one of the next run's arguments, after the struct. @param {number} n */
  argument(n) {
    return this.stack + 24 + 8 * n;
  }

  /**
   * Runs a task to its end, and returns its result.
   * @param {Task} task
   * @param {(name: string, fields: number[]) => void} answer For all but requests for memory.
   */
  run(task, answer) {
    const entry = /** @type {Function} */ (this.entries[task.entry]);
    this.setInt(this.stack, 0);
    this.setInt(this.stack + 16, task.address);
    for (;;) {
      const request = Number(entry(this.stack, 0n, 0n));
      if (!request) return this.int(this.stack + 8);
      const name = this.manifest.requests[this.int(request)];
      const fields = [];
      for (let n = 1; n <= 8; n++) fields.push(this.int(request + 8 * n));
      if (name === "GrowBuffer") this.grow(fields[0], fields[1]);
      else if (name !== "Breathe") answer(name, fields);
      this.setInt(request, 0);
    }
  }

  /** @param {number} size */
  #allocate(size) {
    const gap = /** @type {number[]} */ (this.#gaps.find(([start, end]) => end - start >= size));
    this.#reach(gap[0] + size);
    gap[0] += size;
    return gap[0] - size;
  }

  /** @param {number} start @param {number} end */
  #free(start, end) {
    const sorted = [...this.#gaps, [start, end]].sort((a, b) => a[0] - b[0]);
    this.#gaps = [];
    for (const gap of sorted) {
      const last = this.#gaps.at(-1);
      if (last?.[1] === gap[0]) last[1] = gap[1];
      else if (gap[1] > gap[0]) this.#gaps.push(gap);
    }
  }

  /** Makes sure of memory up to an address, and a page more for whole vectors to run into. */
  #reach(/** @type {number} */ end) {
    const missing = Math.ceil((end - this.memory.buffer.byteLength) / PAGE) + 1;
    if (missing <= 0) return;
    try {
      this.memory.grow(missing);
    } catch {
      throw new RangeError(`out of memory: the limit is ${MAX_MEGABYTES} MB. Use fewer particles.`);
    }
    const { buffer } = this.memory;
    this.bytes = new Uint8Array(buffer);
    this.words = new Uint32Array(buffer);
    this.floats = new Float32Array(buffer);
    this.doubles = new Float64Array(buffer);
  }
}

/** @param {number} size */
function aligned(size) {
  return Math.ceil(size / ALIGNMENT) * ALIGNMENT;
}
