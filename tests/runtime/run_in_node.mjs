// A host for a plan that was compiled to WebAssembly: runs some operations, and saves the memory.
// Its one argument is a folder with module.wasm, image.bin and job.json.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const PAGE = 65536;
const FIRST_ARGUMENT_SLOT = 2;
const BUFFER_ADDRESS = 1;
const BUFFER_LENGTH = 2;

const folder = process.argv[2];
const image = readFileSync(join(folder, "image.bin"));
/**
 * @type {{
 *   start: number, entries: number, operate: number, world: number, stackBytes: number,
 *   requests: Record<string, string>, operations: [number, number, number, number][],
 * }}
 */
const job = JSON.parse(readFileSync(join(folder, "job.json"), "utf8"));

const memory = new WebAssembly.Memory({ initial: job.start / PAGE });
const table = new WebAssembly.Table({ initial: job.entries + 1, element: "anyfunc" });
const module = new WebAssembly.Module(readFileSync(join(folder, "module.wasm")));
const { exports } = new WebAssembly.Instance(module, {
  env: {
    __linear_memory: memory,
    __stack_pointer: new WebAssembly.Global({ value: "i32", mutable: true }, job.start),
    __indirect_function_table: table,
  },
});
for (let index = 1; index <= job.entries; index++) table.set(index, exports[index]);

let top = job.start;

/** Zeroed memory, which is never freed. @param {number} size */
function allocate(size) {
  const address = top;
  top += Math.ceil(size / 64) * 64;
  memory.grow(Math.max(Math.ceil((top - memory.buffer.byteLength) / PAGE), 0));
  return address;
}

/** The eight-byte slots from an address on. @param {number | bigint} address */
const slotsAt = (address) => new BigInt64Array(memory.buffer, Number(address));

/** @param {bigint} buffer @param {bigint} size */
function growBuffer(buffer, size) {
  const from = Number(slotsAt(buffer)[BUFFER_ADDRESS]);
  const length = Number(slotsAt(buffer)[BUFFER_LENGTH]);
  if (size <= length) return;
  const to = allocate(Number(size));
  new Uint8Array(memory.buffer).copyWithin(to, from, from + length);
  slotsAt(buffer).set([BigInt(to), size], BUFFER_ADDRESS);
}

const imageAddress = allocate(image.length);
new Uint8Array(memory.buffer).set(image, imageAddress);
const frames = allocate(job.stackBytes);
/** Goes on with the operation in `frames`. It gives the address of a request, or 0 at the end. */
const resume = () => table.get(job.operate)(frames, 0n, 0n);

for (const [operation, n, x, y] of job.operations) {
  slotsAt(frames)[0] = 0n;
  slotsAt(frames).set([job.world, operation, n].map(BigInt), FIRST_ARGUMENT_SLOT);
  new Float64Array(memory.buffer, frames).set([x, y], FIRST_ARGUMENT_SLOT + 3);
  for (let request = resume(); request; request = resume()) {
    const [kind, first, second] = slotsAt(request);
    const name = job.requests[String(kind)];
    if (name === "GrowBuffer") growBuffer(first, second);
    else if (name !== "Breathe") throw new Error(`nothing answers ${name}`);
    slotsAt(request)[0] = 0n;
  }
}

writeFileSync(join(folder, "memory.bin"), new Uint8Array(memory.buffer, 0, top));
console.log(JSON.stringify(WebAssembly.Module.imports(module).map(({ name }) => name)));
