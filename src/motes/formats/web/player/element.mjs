// The element <motes-effect>, and the register of the effects that scripts have brought.

import { named } from "./checks.mjs";
import { CONTROLS_STYLE, controlsFor } from "./controls.mjs";
import { unpack } from "./machine.mjs";
import { Player } from "./player.mjs";
import { Simulation } from "./simulation.mjs";

/** @import { Bundle, Entry } from "./manifest.mjs" */

const TAG = "motes-effect";
const STYLE = `
:host { display: block; position: relative; aspect-ratio: var(--motes-aspect, auto) }
:host([hidden]) { display: none }
canvas { position: absolute; inset: 0; width: 100%; height: 100% }`;

/** @type {Map<string, Entry & { unpacked?: Promise<Bundle> }>} */
const entries = new Map();
/** The elements that are in a document. @type {Set<MotesEffect>} */
const connected = new Set();

/** The custom element, which loads an effect and passes its attributes and input to a player. */
class MotesEffect extends HTMLElement {
  static observedAttributes = ["name", "seed", "paused", "transparent", "fit"];

  /** @type {Player | null} */
  #player = null;
  /** Ends the present effect, and all that listens for it. */
  #ending = new AbortController();
  #root = this.attachShadow({ mode: "open" });
  #sheet = new CSSStyleSheet();
  #reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
  /** Whether `play` has been called, which counts for more than a preference for reduced motion. */
  #isAskedToPlay = false;
  #isInSight = true;
  #isWaiting = false;
  #showParams = () => {};
  /** The player, even before it is ready. @type {Player | null} */
  #held = null;
  /** @type {((loading: Promise<void>) => void) | null} */
  #begin = null;
  ready = this.#promise();

  /** Each script brings a player, and hands its effect to the one that came first. */
  static add(/** @type {Entry} */ entry) {
    entries.set(entry.name, entry);
    for (const element of connected) if (element.#isWaiting) element.#load();
  }

  connectedCallback() {
    if (connected.has(this)) return;
    connected.add(this);
    this.#load();
  }

  disconnectedCallback() {
    // One that is only being moved is back by then.
    queueMicrotask(() => {
      if (!this.isConnected && connected.delete(this)) this.#unload();
    });
  }

  /** @param {string} name @param {string | null} old @param {string | null} value */
  attributeChangedCallback(name, old, value) {
    if (old === value || !connected.has(this)) return;
    if (name === "name" || name === "seed") this.#load();
    else if (name === "paused") this.#update();
    else this.#player?.redraw();
  }

  get paused() {
    return this.hasAttribute("paused") || (this.#reducedMotion.matches && !this.#isAskedToPlay);
  }

  get time() {
    return this.#player?.sim.time ?? 0;
  }

  get finished() {
    return this.#player?.sim.finished ?? false;
  }

  /** @returns {Record<string, any>} */
  get params() {
    const { params } = this.#ready.sim;
    const values = Object.fromEntries([...params].map(([name, { value }]) => [name, value]));
    return new Proxy(values, {
      get: (_, name) => params.get(String(name))?.value ?? Reflect.get(values, name),
      set: (_, name, value) => {
        this.#changed.setParam(String(name), value);
        this.#showParams();
        return true;
      },
    });
  }

  get pointer() {
    return this.#ready.sim.pointer;
  }

  set pointer(point) {
    this.#changed.pointer = point;
  }

  get pressed() {
    return this.#ready.sim.pressed;
  }

  set pressed(isPressed) {
    this.#changed.pressed = isPressed;
  }

  play() {
    this.#isAskedToPlay = true;
    this.removeAttribute("paused");
    this.#update();
  }

  pause() {
    this.setAttribute("paused", "");
  }

  /** @param {number} seconds */
  advance(seconds) {
    this.#ready.sim.advance(seconds);
    this.#ready.draw();
  }

  /** @param {number} time */
  seek(time) {
    this.#ready.sim.seek(time);
    this.#ready.draw();
  }

  click() {
    this.#changed.click();
  }

  /** @param {string} name @param {number} [count] @param {Record<string, unknown>} [fields] */
  emit(name, count, fields) {
    this.#changed.emit(name, count, fields);
  }

  /** @param {string} name @param {unknown} [position] @param {unknown} [rotation] */
  move(name, position, rotation, teleport = false, { scale = null } = {}) {
    this.#changed.move(name, position, rotation, teleport, scale);
  }

  /** @param {string} name */
  start(name) {
    this.#changed.schedule("START", name);
  }

  /** @param {string} name */
  stop(name) {
    this.#changed.schedule("STOP", name);
  }

  clear() {
    this.#changed.clear();
  }

  /** @param {string} name */
  particles(name) {
    return this.#ready.sim.particles(name);
  }

  get #ready() {
    if (this.#player) return this.#player;
    throw new Error("the effect is not ready. First, await element.ready.");
  }

  /** The simulation, for a change that the next frame must show. */
  get #changed() {
    this.#ready.redraw();
    return this.#ready.sim;
  }

  #promise() {
    /** @type {Promise<void>} */
    const ready = new Promise((resolve) => {
      this.#begin = resolve;
    });
    ready.catch(() => {}); // The error event tells those who do not wait for it.
    return ready;
  }

  #update() {
    this.#player?.setState(!this.paused, this.#isInSight && !document.hidden);
  }

  #release() {
    this.#held?.release();
    this.#held = this.#player = null;
  }

  #unload() {
    this.#ending.abort(""); // The usual reason has a stack, which would keep the effect alive.
    this.#release();
    this.#root.replaceChildren();
    if (!this.#begin) this.ready = this.#promise();
  }

  /** A load that another replaces leaves `ready` to that one. */
  async #load() {
    this.#unload();
    this.#ending = new AbortController();
    const { signal } = this.#ending;
    const loading = this.#start(signal);
    await loading.catch((error) => signal.aborted || this.#fail(error));
    if (signal.aborted) return;
    this.#begin?.(loading);
    this.#begin = null;
  }

  /** @param {AbortSignal} signal */
  async #start(signal) {
    const entry = await this.#entry();
    signal.throwIfAborted();
    this.#sheet.replaceSync(`${STYLE}${CONTROLS_STYLE} :host { --motes-aspect: ${entry.aspect} }`);
    this.#root.adoptedStyleSheets = [this.#sheet];
    entry.unpacked ??= unpack(entry).catch((error) => {
      throw new Error(`this browser cannot run WebAssembly with SIMD here: ${error.message}`);
    });
    const sim = new Simulation(await entry.unpacked, this.getAttribute("seed"));
    signal.throwIfAborted();
    const player = new Player(sim, this, (error) => {
      this.pause();
      this.#report(error);
    });
    this.#held = player;
    player.media = entry.extras.mediaFor?.(entry.media ?? {}, this);
    const showsStill = this.paused && !this.hasAttribute("paused");
    await player.prepare(showsStill ? entry.stillTime : 0, signal);
    signal.throwIfAborted();
    player.draw();
    this.#player = player;
    const { panel, update } = controlsFor(sim.manifest.params, this.params);
    this.#showParams = update;
    Object.assign(player.surface.canvas, {
      role: "img",
      ariaLabel: entry.description || entry.name,
    });
    this.#root.replaceChildren(...(player.media?.elements ?? []), player.surface.canvas, panel);
    this.#listen(player, panel, signal);
    this.#update();
  }

  /** An effect's script may come later in the page than its element. */
  async #entry() {
    const name = () => this.getAttribute("name") ?? (entries.size === 1 && [...entries.keys()][0]);
    this.#isWaiting = true;
    await null; // Whoever has just made the element may go on to give it attributes.
    if (!entries.has(name() || "") && document.readyState !== "complete") {
      await new Promise((resolve) => addEventListener("load", resolve, { once: true }));
    }
    const entry = named(entries, name() || "", "script for the effect", "the page");
    this.#isWaiting = false;
    if (entry.player !== [...entries.values()][0].player) {
      throw new Error("the effects on a page must be exported by one version of motes.");
    }
    return entry;
  }

  /** @param {Player} player @param {Element} panel @param {AbortSignal} signal */
  #listen(player, panel, signal) {
    const observers = [
      new ResizeObserver(() => player.redraw()),
      new IntersectionObserver((changes) => {
        this.#isInSight = changes[changes.length - 1].isIntersecting;
        this.#update();
      }),
    ];
    for (const observer of observers) {
      observer.observe(this);
      signal.addEventListener("abort", () => observer.disconnect(), { once: true });
    }
    // Passive listeners leave scrolling to the browser.
    const options = { signal, passive: true, capture: true };
    this.#reducedMotion.addEventListener("change", () => this.#update(), options);
    document.addEventListener("visibilitychange", () => this.#update(), options);
    addEventListener("resize", () => player.redraw(), options); // The pixel ratio may have changed.
    for (const type of ["pointermove", "pointerdown", "pointerup", "pointercancel"]) {
      addEventListener(type, (event) => this.#follow(player, panel, event), options);
    }
  }

  /** @param {Player} player @param {Element} panel @param {any} event */
  #follow({ hand }, panel, event) {
    const path = event.composedPath();
    const isOver = this.getAttribute("pointer") === "page" || path.includes(this);
    if (this.paused || !event.isPrimary || !(hand.isPressed || (isOver && !path.includes(panel)))) {
      return;
    }
    const { x, y, width, height } = this.getBoundingClientRect();
    const isCancelled = event.type === "pointercancel";
    if (!isCancelled) hand.place = [(event.clientX - x) / width, (event.clientY - y) / height];
    const goesDown = event.type === "pointerdown" && event.button === 0;
    hand.isPressed = goesDown || (hand.isPressed && !isCancelled && (event.buttons & 1) > 0);
    hand.hasClicked ||= goesDown;
    hand.isNew = true;
  }

  /** Shows the element's own content instead. @param {unknown} error */
  #fail(error) {
    this.#release();
    this.#root.adoptedStyleSheets = [];
    this.#root.replaceChildren(document.createElement("slot"));
    this.#report(error);
  }

  /** @param {any} error */
  #report(error) {
    console.error(`<${TAG}>: ${error.message}`);
    this.dispatchEvent(new ErrorEvent("error", { error, message: error.message }));
  }
}

/** @param {Entry} entry */
export function register(entry) {
  const known = /** @type {typeof MotesEffect | undefined} */ (customElements.get(TAG));
  (known ?? MotesEffect).add(entry);
  if (!known) customElements.define(TAG, MotesEffect);
}
