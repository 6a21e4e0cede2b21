// Plays one effect in an element: it steps and draws it when the browser is ready for a frame.

import { Pace } from "./pace.mjs";
import { Surface } from "./surface.mjs";

/** @import { Simulation } from "./simulation.mjs" */

const SLICE_MS = 12;

/** The players that are in sight and want frames. @type {Set<Player>} */
const awake = new Set();
let wantsFrame = false;

/** @param {number} now */
function onFrame(now) {
  const began = performance.now();
  for (const player of [...awake]) {
    awake.delete(player);
    if (player.takeTurn(now, awake.size + 1)) awake.add(player);
    // Those that get no turn in a full frame are first in the next.
    if (performance.now() - began > 2 * SLICE_MS) break;
  }
  wantsFrame = awake.size > 0;
  if (wantsFrame) requestAnimationFrame(onFrame);
}

/** Real-time playback of one simulation on one surface. */
export class Player {
  /** The mouse or finger: its place as shares of the sides, and what it did since the last frame. */
  hand = {
    place: /** @type {number[] | null} */ (null),
    isPressed: false,
    hasClicked: false,
    isNew: false,
  };
  /** @type {ReturnType<typeof import("./media.mjs").mediaFor> | undefined} */
  media;
  #pace = new Pace();
  #isStale = false;
  #isPlaying = false;
  #isInSight = true;
  /** When it last moved, if it has been playing since. */
  #lastFrame = 0;
  #steppingMs = 0;

  /** @param {Simulation} sim @param {Element} element @param {(error: unknown) => void} onError */
  constructor(sim, element, onError) {
    this.sim = sim;
    this.element = element;
    this.onError = onError;
    this.surface = new Surface(sim.machine, () => this.redraw());
  }

  /**
   * Goes to a time and compiles the shaders, a slice at a time.
   * @param {number} time @param {AbortSignal} signal
   */
  async prepare(time, signal) {
    const { sim, surface } = this;
    const pause = async () => {
      await new Promise((resolve) => setTimeout(resolve));
      signal.throwIfAborted();
    };
    surface.device?.prepare(sim.machine, this.#task);
    while (!sim.seek(time, performance.now() + 4 * SLICE_MS)) await pause();
    while (surface.device?.hasCompiled(sim.machine) === false) await pause();
  }

  /** @param {boolean} isPlaying @param {boolean} isInSight */
  setState(isPlaying, isInSight) {
    if (isPlaying !== this.#isPlaying || isInSight !== this.#isInSight) this.#lastFrame = 0;
    [this.#isPlaying, this.#isInSight] = [isPlaying, isInSight];
    this.surface.isWanted = isInSight;
    this.#followMedia();
    if (!isPlaying && this.#pace.scale < 1) {
      this.#pace = new Pace();
      this.#isStale = true;
    }
    this.#wake();
  }

  /** Draws it in the next frame in which it is in sight. */
  redraw() {
    this.#isStale = true;
    this.#wake();
  }

  draw() {
    const { sim, surface, element } = this;
    const sides = [element.clientWidth || 1, element.clientHeight || 1];
    const covers = element.getAttribute("fit") === "cover";
    const art = sim.manifest.picture.pixelArt;
    const zoom = art && Math[covers ? "max" : "min"](sides[0] / art[0], sides[1] / art[1]);
    // Solids are drawn at twice the size.
    const limit = (surface.device?.maxSize ?? Infinity) / 2;
    const [width, height] = zoom
      ? sides.map((side) => Math.min(Math.round(side / zoom) || 1, limit))
      : this.#pace.size(sides, limit);
    if (art) surface.canvas.style.imageRendering = "pixelated";
    sim.playhead.present();
    this.#setViewport("size.0", width, height);
    this.#setViewport("covers.0", +covers);
    this.#setViewport("moment.0", sim.playhead.moment);
    surface.draw(this.#task, width, height);
    this.#isStale = false;
    this.#followMedia();
    for (const detail of sim.playhead.takeEvents()) {
      element.dispatchEvent(new CustomEvent("motes-event", { detail, bubbles: true }));
    }
  }

  /** Steps and draws one frame. Returns whether it wants another. @param {number} now @param {number} effects */
  takeTurn(now, effects) {
    if (!this.#isInSight || !(this.#isPlaying || this.#isStale)) return false;
    if (this.surface.isBusy) return true;
    try {
      if (this.#isPlaying) this.#move(now, effects);
      this.draw();
    } catch (error) {
      this.#isStale = false;
      this.onError(error);
    }
    return this.#isPlaying;
  }

  release() {
    this.#isInSight = false;
    this.#followMedia();
    awake.delete(this);
    this.surface.release();
  }

  get #task() {
    return this.sim.manifest.picture.tasks[+this.element.hasAttribute("transparent")];
  }

  #followMedia() {
    const { rate, cycle } = this.sim.manifest.timing;
    this.media?.follow(
      this.sim.time % (cycle / rate || Infinity),
      this.#isPlaying && this.#isInSight,
    );
  }

  #wake() {
    if (!this.#isInSight) return;
    awake.add(this);
    if (!wantsFrame) requestAnimationFrame(onFrame);
    wantsFrame = true;
  }

  /** @param {string} name @param {...number} values */
  #setViewport(name, ...values) {
    const { machine, manifest } = this.sim;
    machine.numbers(manifest.picture.viewport[name], values.length).set(values);
  }

  /** @param {number} now @param {number} effects */
  #move(now, effects) {
    const { sim } = this;
    const { rate, duration, cycle } = sim.manifest.timing;
    const elapsed = this.#lastFrame && now - this.#lastFrame;
    if (elapsed) this.#pace.noteDrawing(elapsed - this.#steppingMs);
    this.#lastFrame = now;
    if (sim.time >= duration && !cycle && this.element.hasAttribute("repeat") && sim.finished) {
      sim.seek(0);
    }
    this.#passOnInput();
    const seconds = this.#pace.affordable(elapsed / 1000, 1 / rate, effects);
    const began = performance.now();
    sim.advance(seconds);
    sim.playhead.present();
    this.#steppingMs = performance.now() - began;
    this.#pace.noteStepping(this.#steppingMs, Math.max(seconds, 1 / rate));
  }

  #passOnInput() {
    const { sim, hand } = this;
    const { locate, point } = sim.manifest.picture;
    if (!hand.isNew || !hand.place) return;
    this.#setViewport("pointer.0", ...hand.place);
    sim.machine.run(locate, () => {});
    const found = [...sim.machine.numbers(point, sim.manifest.dimensions)];
    if (found.every((x) => Math.abs(x) < 1e30)) sim.pointer = found;
    sim.pressed = hand.isPressed;
    if (hand.hasClicked) sim.click();
    hand.isNew = hand.hasClicked = false;
  }
}
