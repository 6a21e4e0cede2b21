// The events that rules report, as in `engine/events.py`. Only a script with such rules holds this.

/** @import { Playhead } from "./playhead.mjs" */

/**
 * What a pass of rules has just logged in some rows.
 * @param {Playhead} playhead @param {number[]} request @param {number} since A moment.
 */
export function collectEvents(playhead, [index, pass, start, stop], since) {
  const { machine, manifest } = playhead;
  const { name: emitter, kept, reports } = manifest.emitters[index];
  const { dimensions: size, timing, offsets } = manifest;
  const end = machine.int(timing.step) + 1;
  const ids = machine.words.subarray(playhead.column(kept, 0).byteOffset / 4);
  const events = [];
  for (const [name, log] of end > since ? reports[pass] : []) {
    const first = machine.memoryOf(machine.int(log + offsets.Table.buffer)) / 4;
    const pitch = machine.int(log + offsets.Table.capacity);
    for (let row = start; row < stop; row++) {
      if (!machine.floats[first + row]) continue;
      const read = (/** @type {unknown} */ _, /** @type {number} */ n) =>
        machine.floats[first + (n + 1) * pitch + row];
      const [lead, ...position] = Array.from({ length: 1 + 2 * size }, read);
      const [time, velocity] = [(end - lead) / timing.rate, position.splice(size)];
      if (end - lead < since - 1e-6) continue;
      events.push({ name, emitter, time, position, velocity, id: ids[row] });
    }
  }
  return events;
}
