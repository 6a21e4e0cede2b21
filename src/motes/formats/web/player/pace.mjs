// Keeps a page responsive on a slow device: fewer pixels first, and then slow motion.

const MAX_PIXEL_RATIO = 2;
const MAX_PIXELS = 2560 * 1600;
const MIN_SCALE = 0.25;
const SLOW_MS = 42;
const QUICK_MS = 20;
const LONGEST_FRAME = 0.1;
/** All effects on a page take no more steps in a frame than fit in this. */
const STEPPING_MS = 12;

/** Dynamic resolution, and the time budget for stepping. */
export class Pace {
  /** The share of the full width and height that is drawn. */
  scale = 1;
  /** Milliseconds of work for each simulated second. */
  #cost = 0;
  /** What the frames that are being judged have taken, and how many they are. */
  #waited = 0;
  #frames = 0;
  /** For so many milliseconds frames must be quick, before the picture is made finer. */
  #patience = 2000;

  /** The size in pixels for an element of a size in CSS's. @param {number[]} sides */
  size(sides, maxSide = Infinity) {
    const fits = Math.min(
      Math.sqrt(MAX_PIXELS / (sides[0] * sides[1])),
      maxSide / Math.max(...sides),
    );
    const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO, fits) * this.scale;
    return sides.map((side) => Math.max(Math.round(side * ratio), 1));
  }

  /**
   * The seconds to simulate, of those that have elapsed.
   * @param {number} elapsed @param {number} step A step's seconds. @param {number} effects
   */
  affordable(elapsed, step, effects) {
    return Math.min(elapsed, LONGEST_FRAME, Math.max(STEPPING_MS / effects / this.#cost, step));
  }

  /** @param {number} ms @param {number} seconds */
  noteStepping(ms, seconds) {
    this.#cost += (ms / seconds - this.#cost) / 4;
  }

  /** Takes the time from one frame to the next, less that spent stepping. @param {number} ms */
  noteDrawing(ms) {
    this.#waited += ms;
    const mean = this.#waited / ++this.#frames;
    if (mean > SLOW_MS && this.#frames > 2 && this.#waited > 400) {
      if (this.scale < 1) this.#patience = Math.min(2 * this.#patience, 60000);
      const fewer = Math.min(Math.max(Math.sqrt(SLOW_MS / mean), 0.5), 0.8);
      this.scale = Math.max(this.scale * fewer, MIN_SCALE);
    } else if (this.#waited < (mean < QUICK_MS ? this.#patience : 2000)) {
      return;
    } else if (mean < QUICK_MS) {
      this.scale = Math.min(this.scale * 1.25, 1);
    }
    this.#waited = this.#frames = 0;
  }
}
