// The hashes of `formula/hashing.py`, by which a seed and a call of `emit` become random keys.

/** @param {number} x */
export function hash32(x) {
  x = Math.imul(x ^ (x >>> 16), 0x7feb352d);
  x = Math.imul(x ^ (x >>> 15), 0x846ca68b);
  return (x ^ (x >>> 16)) >>> 0;
}

/** @param {string} name */
export function nameBits(name) {
  let crc = -1;
  for (const byte of new TextEncoder().encode(name)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return hash32(~crc);
}

/** A seed of any length as 32 bits. @param {bigint} seed */
export function folded(seed) {
  let bits = 0;
  do {
    bits = hash32(bits + Number(seed & 0xffffffffn) + 1);
    seed >>= 32n;
  } while (seed);
  return bits;
}
