// Vectors, poses and the projection to the screen. A canvas is the plane z = 0, with y down.

/** @type {(a: Vector, b: Vector) => Vector} */
export const plus = (a, b) => a.map((part, n) => part + b[n]);
/** @type {(a: Vector, b: Vector) => Vector} */
export const minus = (a, b) => a.map((part, n) => part - b[n]);
/** @type {(a: Vector, factor: number) => Vector} */
export const times = (a, factor) => a.map((part) => part * factor);
/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a.reduce((sum, part, n) => sum + part * b[n], 0);
/** @type {(a: Vector, b: Vector) => Vector} */
export const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];
/** @type {(a: Vector) => number} */
export const length = (a) => Math.hypot(...a);
/** @type {(a: Vector) => Vector} */
export const unit = (a) => times(a, 1 / (length(a) || 1));

export const RADIANS = Math.PI / 180;
export const AXES = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

/**
 * Rodrigues' rotation about a unit axis.
 * @type {(v: Vector, axis: Vector, radians: number) => Vector}
 */
export function rotated(v, axis, radians) {
  const [cos, sin] = [Math.cos(radians), Math.sin(radians)];
  const level = plus(times(v, cos), times(cross(axis, v), sin));
  return plus(level, times(axis, dot(axis, v) * (1 - cos)));
}

/**
 * A unit vector at right angles to `axis`, and to `other` too if it can be.
 * @param {Vector} axis
 */
export function perpendicular(axis, other = AXES[2]) {
  const options = [other, ...AXES].map((each) => cross(each, axis));
  return unit(options.find((option) => length(option) > 1e-3) ?? AXES[0]);
}

/**
 * Points round a circle, with the first again at the end.
 * @param {Vector} center
 * @param {Vector} axis
 * @param {number} radius
 */
export function circle(center, axis, radius) {
  const spoke = times(perpendicular(axis), radius);
  return Array.from({ length: 49 }, (_, n) =>
    plus(center, rotated(spoke, axis, (n * Math.PI) / 24)),
  );
}

/** A transform, as in `compiler/poses.py`: scale, rotation, translation, and then its `parent`. */
export class Pose {
  /**
   * @param {Vector} position
   * @param {Vector} angles In degrees: about x, then y, then z.
   * @param {Vector} scale
   * @param {[Vector, number]} lean The axis and angle that then align it.
   * @param {Pose | null} parent
   */
  constructor(position, angles, scale, lean = [AXES[2], 0], parent = null) {
    this.position = position;
    this.angles = angles;
    this.scale = scale;
    this.lean = lean;
    this.parent = parent;
  }

  /**
   * Turns a vector by the angles from `first` on.
   * @param {Vector} vector
   * @returns {Vector}
   */
  turned(vector, first = 0) {
    /** @param {Vector} v @param {number} angle @param {number} n */
    const turn = (v, angle, n) => (n < first ? v : rotated(v, AXES[n], angle * RADIANS));
    return rotated(this.angles.reduce(turn, vector), ...this.lean);
  }

  /**
   * An offset in its own frame, in the world.
   * @param {Vector} vector
   * @returns {Vector}
   */
  stretched(vector) {
    const own = this.turned(vector.map((part, n) => part * this.scale[n]));
    return this.parent?.stretched(own) ?? own;
  }

  /**
   * A direction is only mirrored by the scale.
   * @param {Vector} vector
   * @returns {Vector}
   */
  aimed(vector) {
    const own = this.turned(vector.map((part, n) => (this.scale[n] < 0 ? -part : part)));
    return this.parent?.aimed(own) ?? own;
  }

  /** @returns {Vector} */
  get origin() {
    return this.parent?.point(this.position) ?? this.position;
  }

  /** @param {Vector} vector */
  point(vector) {
    return plus(this.origin, this.stretched(vector));
  }
}

export const WORLD = new Pose([0, 0, 0], [0, 0, 0], [1, 1, 1]);

/** From the world to the viewport's pixels and back, as in `raster/projection.py`. */
export class Projection {
  /**
   * @param {Frame["camera"]} camera
   * @param {number[]} canvas The effect's, if it has no camera.
   * @param {number[]} room The viewport's size, in the middle of which the picture is fitted.
   * @param {number} aspect The picture's.
   */
  constructor(camera, canvas, room, aspect) {
    const height = Math.min(room[1], room[0] / aspect);
    this.center = times(room, 0.5);
    this.isFlat = !camera;
    this.isPerspective = Boolean(camera && !camera.fields.height);
    this.eye = camera?.fields.position ?? [canvas[0] / 2, canvas[1] / 2, -1];
    this.axes = camera ? [camera.right, camera.down, camera.forward] : AXES;
    this.focal = height * (camera?.focal ?? 1 / canvas[1]);
    const reach = camera ? length(minus(camera.fields.look_at, this.eye)) : 1;
    this.near = this.isPerspective ? 0.01 * reach : -Infinity;
  }

  /** @param {Vector} point */
  depth(point) {
    return dot(minus(point, this.eye), this.axes[2]);
  }

  /** @param {Vector} point */
  isSeen(point) {
    return this.depth(point) > this.near;
  }

  /**
   * The length in the world of one pixel at a point.
   * @param {Vector} point
   */
  pixelAt(point) {
    return (this.isPerspective ? Math.max(this.depth(point), this.near) : 1) / this.focal;
  }

  /** @param {Vector} point @returns {Vector} */
  project(point) {
    const offset = times(minus(point, this.eye), 1 / this.pixelAt(point));
    return this.center.map((middle, n) => middle + dot(offset, this.axes[n]));
  }

  /**
   * The point that is seen at a pixel, and is as deep as another.
   * @param {Vector} pixel
   * @param {Vector} other
   */
  unproject(pixel, other) {
    const [x, y] = times(minus(pixel, this.center), this.pixelAt(other));
    const ahead = plus(this.eye, times(this.axes[2], this.depth(other)));
    return plus(ahead, plus(times(this.axes[0], x), times(this.axes[1], y)));
  }

  /**
   * The direction in which a point is seen.
   * @param {Vector} point
   */
  sightTo(point) {
    return this.isPerspective ? unit(minus(point, this.eye)) : this.axes[2];
  }

  /**
   * How many times `axis` from `origin` a line passes nearest to the ray through a pixel.
   * @param {Vector} origin
   * @param {Vector} axis
   * @param {Vector} pixel
   */
  along(origin, axis, pixel) {
    const point = this.unproject(pixel, origin);
    const sight = this.sightTo(point);
    const across = minus(axis, times(sight, dot(axis, sight)));
    return (
      dot(minus(point, origin), across) / Math.max(dot(across, across), 1e-4 * dot(axis, axis))
    );
  }

  /**
   * Where the ray through a pixel meets a plane.
   * @param {Vector} origin
   * @param {Vector} normal
   * @param {Vector} pixel
   */
  onPlane(origin, normal, pixel) {
    const point = this.unproject(pixel, origin);
    const sight = this.sightTo(point);
    // Past the horizon the ray would meet it behind the eye, so its slope is kept from flipping.
    const side = Math.sign(dot(this.sightTo(origin), normal)) || 1;
    const slope = side * Math.max(side * dot(sight, normal), 0.02);
    return plus(point, times(sight, dot(minus(origin, point), normal) / slope));
  }

  /**
   * An SVG path through points of the world, without what lies behind the eye.
   * @param {Vector[]} points
   */
  path(points) {
    let [text, isDown] = ["", false];
    /** @param {string} verb @param {Vector} point */
    const to = (verb, point) => {
      text += verb + this.project(point).map((part) => part.toFixed(1));
    };
    points.forEach((point, n) => {
      const before = points[n - 1];
      if (before && this.isSeen(point) !== isDown) {
        const share = (this.near - this.depth(before)) / (this.depth(point) - this.depth(before));
        to(isDown ? "L" : "M", plus(before, times(minus(point, before), share)));
      }
      isDown = this.isSeen(point);
      if (isDown) to(before ? "L" : "M", point);
    });
    return text;
  }
}
