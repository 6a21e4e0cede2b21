// The WebGL2 host of the GPU renderer: it answers `raster/gpu/commands.py`, and knows no look.

/** @import { Machine } from "./machine.mjs" */
/** @import { Framebuffer, Task } from "./manifest.mjs" */
/** @typedef {{ texture: WebGLTexture, rows: number, version: number }} ArrayTexture */
/** @typedef {{ program: WebGLProgram, words?: WebGLUniformLocation | null }} Program */
/** @typedef {{ arrays: Map<string, ArrayTexture>, programs: Program[] }} Resources One effect's. */
/**
 * @typedef {object} Target
 * @property {WebGLFramebuffer} framebuffer
 * @property {Record<string, WebGLTexture>} textures
 * @property {number[]} size
 */

const ROW = 4096;
const MAX_QUADS = 65536;

/** The targets, textures and programs of one WebGL2 context, which effects may share. */
export class Device {
  /** By their names and formats. All effects share them. @type {Map<string, Target>} */
  #targets = new Map();
  /** The last to be drawn into under each name. @type {Map<string, Target>} */
  #named = new Map();
  /** @type {Map<Machine, Resources>} */
  #resources = new Map();
  /** @type {number[] | null} */
  #box = null;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    if (!gl.getExtension("EXT_color_buffer_float")) {
      throw new Error("this device's WebGL2 cannot draw in floating point.");
    }
    this.isHalf = !gl.getExtension("EXT_float_blend");
    this.parallel = gl.getExtension("KHR_parallel_shader_compile");
    this.maxSize = gl.getParameter(gl.MAX_TEXTURE_SIZE);
    const corners = [0, 1, 2, 2, 1, 3];
    const indices = new Uint32Array(6 * MAX_QUADS).map(
      (_, n) => 4 * ((n / 6) | 0) + corners[n % 6],
    );
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.STATIC_DRAW);
    gl.disable(gl.DITHER);
  }

  /** Whether the shaders that an effect has asked for so far are compiled. @param {Machine} machine */
  hasCompiled(machine) {
    const { gl, parallel } = this;
    const isDone = (/** @type {Program} */ { program }) =>
      !parallel || gl.getProgramParameter(program, parallel.COMPLETION_STATUS_KHR) !== false;
    return this.#resourcesOf(machine).programs.every(isDone);
  }

  /** Starts to compile an effect's shaders. @param {Machine} machine @param {Task} task */
  prepare(machine, task) {
    for (const shader of task.shaders ?? []) this.#program(machine, shader);
  }

  /**
   * Runs a frame's task, and leaves its picture at the top left of the canvas.
   * @param {Machine} machine @param {Task} task @param {number} width @param {number} height
   */
  draw(machine, task, width, height) {
    const { gl } = this;
    const { targets, arrays, isHalf } = machine.manifest.picture;
    machine.numbers(isHalf, 1)[0] = +this.isHalf;
    this.#box = null;
    gl.enable(gl.SCISSOR_TEST);
    machine.run(task, (request, [first, ...rest]) => {
      if (request === "Draw") this.#draw(machine, first, rest[0]);
      else if (request === "AimAt") this.#aimAt(targets[first], rest);
      else if (request === "WriteArray") this.#write(machine, arrays[first], rest);
      else if (request === "ClipTo") this.#box = rest[1] ? [first, ...rest] : null;
      else this.#swap(targets[first], targets[rest[0]]);
    });
    const top = gl.drawingBufferHeight;
    gl.disable(gl.SCISSOR_TEST);
    gl.bindFramebuffer(gl.READ_FRAMEBUFFER, this.#named.get("picture")?.framebuffer ?? null);
    gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, null);
    const mask = gl.COLOR_BUFFER_BIT;
    gl.blitFramebuffer(0, 0, width, height, 0, top, width, top - height, mask, gl.NEAREST);
  }

  /** Frees what an effect has here. @param {Machine} machine */
  release(machine) {
    const { arrays, programs } = this.#resourcesOf(machine);
    for (const { texture } of arrays.values()) this.gl.deleteTexture(texture);
    for (const each of programs) this.gl.deleteProgram(each?.program ?? null);
    this.#resources.delete(machine);
  }

  /** @param {Machine} machine */
  #resourcesOf(machine) {
    const found = this.#resources.get(machine) ?? { arrays: new Map(), programs: [] };
    this.#resources.set(machine, found);
    return found;
  }

  /** @param {Machine} machine @param {number} shader */
  #program(machine, shader) {
    const { gl } = this;
    const { programs } = this.#resourcesOf(machine);
    if (programs[shader]) return programs[shader];
    const { vertexShaders, fragmentShaders } = machine.manifest.picture;
    const program = gl.createProgram();
    for (const [n, sources] of [vertexShaders, fragmentShaders].entries()) {
      const stage = gl.createShader(n ? gl.FRAGMENT_SHADER : gl.VERTEX_SHADER);
      if (!stage) continue;
      gl.shaderSource(stage, `#version 300 es\n${sources[shader]}`);
      gl.compileShader(stage);
      gl.attachShader(program, stage);
      gl.deleteShader(stage);
    }
    gl.linkProgram(program);
    programs[shader] = { program };
    return programs[shader];
  }

  /** @param {Machine} machine @param {number} call @param {number} count */
  #draw(machine, call, count) {
    const { gl } = this;
    const [shader, textures, blending, depthTest, drawsQuads, words, length] =
      machine.manifest.picture.calls[call];
    const { arrays } = this.#resourcesOf(machine);
    gl.uniform4uiv(
      this.#use(this.#program(machine, shader), textures),
      machine.words,
      words / 4,
      length,
    );
    for (const [unit, name] of textures.entries()) {
      const at = name.lastIndexOf(":");
      const texture =
        arrays.get(name)?.texture ??
        this.#named.get(name.slice(0, at))?.textures[name.slice(at + 1)];
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D, texture ?? null);
    }
    gl[blending === "replace" ? "disable" : "enable"](gl.BLEND);
    gl.blendFunc(gl.ONE, blending === "add" ? gl.ONE : gl.ONE_MINUS_SRC_ALPHA);
    gl[depthTest === "off" ? "disable" : "enable"](gl.DEPTH_TEST);
    gl.depthMask(depthTest === "write");
    if (drawsQuads) gl.drawElements(gl.TRIANGLES, 6 * count, gl.UNSIGNED_INT, 0);
    else gl.drawArrays(gl.TRIANGLES, 0, 3 * count);
  }

  /** Returns the location of its words. @param {Program} given @param {string[]} textures */
  #use(given, textures) {
    const { gl } = this;
    const { program } = given;
    const isNew = given.words === undefined;
    if (isNew && gl.getProgramParameter(program, gl.LINK_STATUS) === false) {
      throw new Error(`this device refused a shader: ${gl.getProgramInfoLog(program)}`);
    }
    gl.useProgram(program);
    for (const unit of isNew ? textures.keys() : []) {
      gl.uniform1i(gl.getUniformLocation(program, `texture${unit}`), unit);
    }
    if (given.words === undefined) given.words = gl.getUniformLocation(program, "words");
    return given.words;
  }

  /** @param {Framebuffer} given @param {number[]} fields */
  #aimAt([name, formats, hasDepth, blank], [width, height, clears]) {
    const { gl } = this;
    const key = `${name} ${formats}`;
    const target = this.#targets.get(key) ?? {
      framebuffer: gl.createFramebuffer(),
      textures: {},
      size: [0, 0],
    };
    this.#targets.set(key, target);
    this.#named.set(name, target);
    gl.bindFramebuffer(gl.FRAMEBUFFER, target.framebuffer);
    if (width > target.size[0] || height > target.size[1]) {
      target.size = [Math.max(width, target.size[0]), Math.max(height, target.size[1])];
      for (const [n, format] of formats.entries()) {
        const chosen = format !== "blended" ? format : this.isHalf ? "rgba16f" : "rgba32f";
        this.#attach(target, `${n}`, chosen.toUpperCase(), gl.COLOR_ATTACHMENT0 + n);
      }
      if (hasDepth) this.#attach(target, "depth", "DEPTH_COMPONENT32F", gl.DEPTH_ATTACHMENT);
      gl.drawBuffers(formats.map((_, n) => gl.COLOR_ATTACHMENT0 + n));
    }
    const [x, y, across, down] = this.#box ?? [0, 0, width, height];
    gl.viewport(0, 0, width, height);
    gl.scissor(x, y, across, down);
    if (!clears) return;
    for (const n of formats.keys()) gl.clearBufferfv(gl.COLOR, n, Array(4).fill(blank));
    gl.depthMask(true);
    if (hasDepth) gl.clearBufferfv(gl.DEPTH, 0, [1]);
  }

  /** @param {Target} target @param {string} part @param {string} format @param {number} place */
  #attach({ textures, size }, part, format, place) {
    const { gl } = this;
    gl.deleteTexture(textures[part] ?? null);
    textures[part] = this.#newTexture(format, size[0], size[1]);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, place, gl.TEXTURE_2D, textures[part], 0);
  }

  /** @param {string} format @param {number} width @param {number} height */
  #newTexture(format, width, height) {
    const { gl } = this;
    if (Math.max(width, height) > this.maxSize) {
      throw new RangeError("the effect needs a larger texture than this device has.");
    }
    const texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texStorage2D(gl.TEXTURE_2D, 1, Reflect.get(gl, format), width, height);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    return texture;
  }

  /** @param {Machine} machine @param {string} name @param {number[]} fields */
  #write(machine, name, [rows, firstRow, address, pitch, columns, length, version]) {
    const { gl } = this;
    const { arrays } = this.#resourcesOf(machine);
    let array = arrays.get(name);
    if (version && version === array?.version) return;
    if (!array || rows > array.rows) {
      const room = Math.max(Math.min(rows + (rows >> 2), this.maxSize), rows, 1);
      gl.deleteTexture(array?.texture ?? null);
      array = { texture: this.#newTexture("R32UI", ROW, room), rows: room, version };
      arrays.set(name, array);
    }
    array.version = version;
    gl.bindTexture(gl.TEXTURE_2D, array.texture);
    /** @type {(first: number, row: number, width: number, height: number) => void} */
    const write = (first, row, width, height) => {
      if (!width || !height) return;
      const [layout, type] = [gl.RED_INTEGER, gl.UNSIGNED_INT];
      gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, row, width, height, layout, type, machine.words, first);
    };
    gl.pixelStorei(gl.UNPACK_ROW_LENGTH, length <= ROW ? pitch : 0);
    if (length <= ROW) return write(address / 4, firstRow, length, columns);
    const whole = Math.floor(length / ROW);
    for (let n = 0; n < columns; n++) {
      const [first, row] = [address / 4 + n * pitch, firstRow + n * Math.ceil(length / ROW)];
      write(first, row, ROW, whole);
      write(first + ROW * whole, row + whole, length % ROW, 1);
    }
  }

  /** @param {Framebuffer} one @param {Framebuffer} other */
  #swap([one, formats], [other]) {
    const found = [other, one].map((name) => this.#targets.get(`${name} ${formats}`));
    for (const [n, name] of [one, other].entries()) {
      const target = found[n];
      this.#targets.delete(`${name} ${formats}`);
      if (!target) continue;
      this.#targets.set(`${name} ${formats}`, target);
      this.#named.set(name, target);
    }
  }
}
