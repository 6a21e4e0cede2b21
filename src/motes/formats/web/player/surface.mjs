// The canvases that effects are shown on. Browsers allow few WebGL contexts, so only the first
// effects get one each. The others take turns in one more, and their pictures are copied out.

import { Device } from "./device.mjs";

/** @import { Machine } from "./machine.mjs" */
/** @import { Task } from "./manifest.mjs" */

const MAX_OWN_CONTEXTS = 4;
const RESTORE_MS = 1000;
/** @type {WebGLContextAttributes} */
const CONTEXT = { antialias: false, depth: false, premultipliedAlpha: false };

/** @type {Set<Context>} */
const ownContexts = new Set();
/** @type {Context | undefined} */
let sharedContext;

/** A WebGL2 context that comes back when it is lost, on another canvas if it must. */
class Context {
  /** @type {Set<Surface>} */
  users = new Set();
  canvas = document.createElement("canvas");
  /** Null while the context is lost. @type {Device | null} */
  device = null;
  #timer = 0;

  constructor() {
    this.#open();
  }

  close() {
    const gl = this.device?.gl;
    this.device = null;
    clearTimeout(this.#timer);
    gl?.getExtension("WEBGL_lose_context")?.loseContext();
  }

  #open() {
    const { canvas } = this;
    const gl = canvas.getContext("webgl2", CONTEXT);
    if (!gl) throw new Error("this browser or device has no WebGL2.");
    this.device = new Device(gl);
    canvas.addEventListener("webglcontextlost", (event) => {
      if (!this.users.size || canvas !== this.canvas) return;
      event.preventDefault();
      this.device = null;
      this.#replaceAfter(RESTORE_MS);
    });
    canvas.addEventListener("webglcontextrestored", () => {
      if (!this.users.size || canvas !== this.canvas) return;
      clearTimeout(this.#timer);
      this.device = new Device(gl);
      for (const user of this.users) user.onRestored();
    });
  }

  /** A browser that has too many contexts takes the oldest, and does not give it back. */
  #replaceAfter(/** @type {number} */ delay) {
    this.#timer = window.setTimeout(() => {
      if (![...this.users].some((user) => user.isWanted)) return this.#replaceAfter(delay);
      const old = this.canvas;
      try {
        this.canvas = /** @type {HTMLCanvasElement} */ (old.cloneNode());
        this.#open();
      } catch {
        this.canvas = old;
        return this.#replaceAfter(2 * delay);
      }
      old.replaceWith(this.canvas);
      for (const user of this.users) user.onRestored();
    }, delay);
  }
}

/** Where one effect is drawn. */
export class Surface {
  /** Whether it is in sight, and so worth a new context. */
  isWanted = true;
  /** The canvas's own, if the picture is copied to it. @type {CanvasRenderingContext2D | null} */
  #copy = null;
  /** Passed once the last frame is drawn. @type {WebGLSync | null} */
  #fence = null;
  #context;

  /** @param {Machine} machine @param {() => void} onRestored */
  constructor(machine, onRestored) {
    this.machine = machine;
    this.onRestored = () => {
      this.#fence = null;
      onRestored();
    };
    if (ownContexts.size < MAX_OWN_CONTEXTS) {
      this.#context = new Context();
      ownContexts.add(this.#context);
    } else {
      sharedContext ??= new Context();
      this.#context = sharedContext;
      this.#copy = document.createElement("canvas").getContext("2d");
    }
    this.#context.users.add(this);
  }

  get canvas() {
    return (this.#copy ?? this.#context).canvas;
  }

  get device() {
    return this.#context.device;
  }

  /** Whether the GPU is still at work on the last frame. */
  get isBusy() {
    const gl = this.device?.gl;
    return (
      !gl || (this.#fence && gl.getSyncParameter(this.#fence, gl.SYNC_STATUS)) === gl.UNSIGNALED
    );
  }

  /** @param {Task} task @param {number} width @param {number} height */
  draw(task, width, height) {
    const { device, canvas } = this.#context;
    if (!device || device.gl.isContextLost()) return;
    const { gl } = device;
    resize(this.canvas, width, height);
    if (this.#copy) resize(canvas, Math.max(width, canvas.width), Math.max(height, canvas.height));
    device.draw(this.machine, task, width, height);
    gl.deleteSync(this.#fence);
    this.#fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl.flush();
    this.#copy?.clearRect(0, 0, width, height);
    this.#copy?.drawImage(canvas, 0, 0, width, height, 0, 0, width, height);
  }

  release() {
    const context = this.#context;
    context.device?.gl.deleteSync(this.#fence);
    context.device?.release(this.machine);
    context.users.delete(this);
    this.canvas.remove();
    resize(this.canvas, 1, 1);
    if (context.users.size) return;
    context.close();
    if (!ownContexts.delete(context)) sharedContext = undefined;
  }
}

/** @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
function resize(canvas, width, height) {
  if (canvas.width !== width) canvas.width = width;
  if (canvas.height !== height) canvas.height = height;
}
