// The types of what `manifest.py` and `documents.py` write. An address counts bytes of the memory.

/**
 * What a script registers.
 * @typedef {object} Entry
 * @property {string} name
 * @property {string} description
 * @property {number} aspect The width over the height, for an element that is given no height.
 * @property {number} stillTime The moment to show where nothing may move.
 * @property {string} player A digest of the player that the bundle is for.
 * @property {string[]} bundle The parts that `bundle.py` makes, in Base64.
 * @property {Media} [media]
 * @property {Extras} extras
 */

/**
 * The data URLs that `media.py` makes.
 * @typedef {{ sound?: string, plate?: string }} Media
 */

/**
 * The parts of the player that a script holds only if its effect needs them.
 * @typedef {object} Extras
 * @property {typeof import("./events.mjs").collectEvents} [collectEvents]
 * @property {typeof import("./media.mjs").mediaFor} [mediaFor]
 */

/**
 * A resumable entry point, and the struct that is its first argument. A picture's lists the
 * shaders that it may use.
 * @typedef {{ entry: number, address: number, shaders?: number[] }} Task
 */

/**
 * @typedef {object} Manifest
 * @property {number} imageStart
 * @property {number} stackBytes
 * @property {number} entries
 * @property {Record<string, string>} requests The name of each kind.
 * @property {Record<string, number>} operations Those of `runtime/operations.py`.
 * @property {Record<string, Record<string, number>>} offsets Of some structs' fields.
 * @property {number} dimensions
 * @property {number} maxParticles
 * @property {string} seed
 * @property {number} seedBits
 * @property {number} seedUniform
 * @property {Task} operate
 * @property {Timing} timing
 * @property {Record<string, number>} input The uniforms of the pointer.
 * @property {number} pointer Its track.
 * @property {number} marks The table that says which rows live.
 * @property {number[]} solverCounts What is 0 when no solver holds anything to be seen.
 * @property {number} given The table of the positions and velocities for `emit`.
 * @property {Param[]} params
 * @property {Emitter[]} emitters
 * @property {[name: string, index: number, ...tracks: number[]][]} bodies The tracks are of its
 *   position, rotation and any stated scale, unless it cannot be moved.
 * @property {[bodies: number[], address: number, value: number][]} patches See `steering.py`.
 * @property {Record<string, string>} spawners The path of the field that each is for.
 * @property {Picture} picture
 */

/**
 * The seconds of warm-up, and those after which nothing is left of a birth, if that ever is so.
 * @typedef {[warmUp: number, memory: number | null]} Spans
 */

/**
 * @typedef {object} Timing
 * @property {number} rate Steps a second.
 * @property {number} cycle The steps in a loop, or 0.
 * @property {number} duration
 * @property {number} latest
 * @property {number} step
 * @property {number} left
 * @property {[advance: boolean, seek: boolean]} leaps Whether each may leap over what cannot matter.
 * @property {Spans} spans For the params as they were exported.
 * @property {Spans} widestSpans For any within their sliders' reach.
 * @property {[address: number, value: number, low: number, high: number][]} lifetimeParams
 */

/**
 * @typedef {object} Param
 * @property {string} name
 * @property {number | string | number[]} value
 * @property {boolean} isColor
 * @property {number[]} addresses Of its numbers, and last, if it changes by itself, of "is set".
 * @property {[number, number][]} ranges Of the slider for each number.
 */

/**
 * @typedef {object} Emitter
 * @property {[name: string, log: number][][]} reports Those of each pass of rules.
 * @property {string} name
 * @property {number} nameBits
 * @property {number} salt
 * @property {number} kept The pool that steps keep.
 * @property {number} frame The pool of a moment between steps.
 * @property {number[]} counts What is 0 in an empty pool.
 * @property {Record<string, number>} columns
 * @property {number[]} spawners For `emit`: plain, with a position, a velocity, and both.
 */

/**
 * The types of `raster/gpu/passes.py`.
 * @typedef {[name: string, formats: string[], hasDepth: boolean, blank: number]} Framebuffer
 * @typedef {[
 *   shader: number, textures: string[], blending: string, depthTest: string, drawsQuads: boolean,
 *   words: number, length: number,
 * ]} DrawCall
 */

/**
 * @typedef {object} Picture
 * @property {number[] | null} pixelArt The canvas's size, if its pixels are to be enlarged.
 * @property {[opaque: Task, transparent: Task]} tasks
 * @property {Task} locate It writes the `point` under the pointer.
 * @property {number} point
 * @property {Record<string, number>} viewport The uniforms of `viewport.py`.
 * @property {number} isHalf
 * @property {Record<string, Framebuffer>} targets
 * @property {Record<string, string>} arrays
 * @property {Record<string, DrawCall>} calls
 * @property {string[]} vertexShaders
 * @property {string[]} fragmentShaders
 */

/** @typedef {{ manifest: Manifest, module: WebAssembly.Module, image: Uint8Array, extras: Extras }} Bundle */

export {};
