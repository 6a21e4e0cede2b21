// The kinds of handle: where each is drawn, and what value a drag of it comes to.

import { rounded } from "../data.mjs";
import { clamp } from "../dom.mjs";
import { dimensions } from "../schema.mjs";
import * as space from "./space.mjs";

const { AXES, RADIANS, circle, cross, dot, length, minus, plus, times, unit } = space;

/** @typedef {space.Projection} Projection */
/** @typedef {space.Pose} Pose */
/** @typedef {{ label: string, slot: Slot }} Field A field, and what its handles are called. */

// In pixels.
const ARROW = 64;
const RING = 60;
const CONE = 104;
const POINTER = 132;
const SHORTEST_AXIS = 14;

const axesShown = () => AXES.slice(0, dimensions());
/** @param {Vector} vector */
const stated = (vector) => vector.slice(0, dimensions());

/**
 * Rounds to the power of ten that is just finer than a pixel, or to ten times that.
 * @param {number} number
 * @param {number} pixel
 */
function tidy(number, pixel, snaps = false) {
  const step = 10 ** Math.floor(Math.log10(pixel) + 0.3);
  return rounded(number, snaps ? 10 ** Math.ceil(Math.log10(10 * pixel)) : step) || 0;
}

/**
 * A handle that slides along a line. It has none if the line points at the eye.
 * @param {Projection} view
 * @param {Vector} point Where it is.
 * @param {Vector} axis How far it goes in the world when its number grows by 1.
 * @param {number} number
 * @param {Field & { look: string, line?: string }} fields
 * @param {(number: number) => Data} toValue
 * @returns {Handle[]}
 */
function axisHandle(view, point, axis, number, fields, toValue) {
  const pixel = view.pixelAt(point) / length(axis);
  const at = view.project(point);
  const way = minus(view.project(plus(point, times(axis, pixel))), at);
  if (!view.isSeen(point) || !(length(way) * ARROW > SHORTEST_AXIS)) return [];
  /** @type {Handle["valueAfter"]} */
  const valueAfter = (from, to, snaps) => {
    const moved = view.along(point, axis, to) - view.along(point, axis, from);
    return toValue(tidy(number + moved, pixel, snaps));
  };
  return [{ ...fields, at, along: unit(way), valueAfter }];
}

/**
 * A dot that moves a point across the picture. With `hasArrows`, also along each axis, and in 3D
 * over the ground.
 * @param {Projection} view
 * @param {Field} field
 * @param {Vector} position
 * @param {Pose} frame What the position is relative to.
 * @param {boolean} hasArrows
 * @returns {Handle[]}
 */
export function moveHandles(view, { label, slot }, position, frame, hasArrows) {
  const origin = frame.point(position);
  if (!view.isSeen(origin)) return [];
  const axes = AXES.map((axis) => frame.stretched(axis));
  const pixel = view.pixelAt(origin);
  /** @type {(normal: Vector, grip: Vector) => Handle["valueAfter"]} */
  const inPlane = (normal, grip) => (from, to, snaps) => {
    const moved = minus(view.onPlane(grip, normal, to), view.onPlane(grip, normal, from));
    const parts = axes.map((axis, n) => {
      const [size, share] = [length(axis), dot(moved, axis) / dot(axis, axis)];
      const isStill = !(Math.abs(share) * size > pixel / 4);
      return isStill ? position[n] : tidy(position[n] + share, pixel / size, snaps);
    });
    return stated(parts);
  };
  const at = view.project(origin);
  const free = {
    label: `Move ${label}`,
    slot,
    look: "dot free",
    at,
    valueAfter: inPlane(view.axes[2], origin),
  };
  if (!hasArrows) return [free];
  const arms = axes.map((axis) => times(unit(axis), ARROW * pixel));
  const arrows = axesShown().flatMap((_, n) => {
    const [tip, name] = [plus(origin, arms[n]), "xyz"[n]];
    const fields = {
      label: `Move ${label} along ${name}`,
      slot,
      look: `arrow ${name}`,
      line: view.path([origin, tip]),
    };
    return axisHandle(view, tip, axes[n], position[n], fields, (x) => stated(position.with(n, x)));
  });
  const [grip, up] = [plus(origin, times(plus(arms[0], arms[2]), 0.5)), unit(axes[1])];
  const isLevelSeen = !view.isFlat && Math.abs(dot(view.sightTo(grip), up)) > 0.12;
  const level = {
    label: `Move ${label} level`,
    slot,
    look: "tile y",
    at: view.project(grip),
    valueAfter: inPlane(up, grip),
  };
  return [...arrows, ...(isLevelSeen ? [level] : []), free];
}

/**
 * A ring for each angle. They nest as a gimbal's do, so each changes one number.
 * @param {Projection} view
 * @param {Field} field
 * @param {Pose} pose
 * @returns {Handle[]}
 */
export function rotateHandles(view, { label, slot }, pose) {
  const { origin, angles, parent } = pose;
  if (!view.isSeen(origin)) return [];
  const radius = RING * view.pixelAt(origin);
  return (view.isFlat ? [2] : [0, 1, 2]).map((n) => {
    const [first, second] = [1, 2].map((k) => pose.turned(AXES[(n + k) % 3], n + 1));
    const [u, v] = [first, second].map((spoke) => parent?.aimed(spoke) ?? spoke);
    const axis = cross(u, v);
    const spokeAt = (/** @type {number} */ degrees) =>
      plus(origin, times(space.rotated(u, axis, degrees * RADIANS), radius));
    const tangentAt = (/** @type {number} */ degrees) =>
      minus(view.project(spokeAt(degrees + 1)), view.project(spokeAt(degrees)));
    const bearing = (/** @type {Vector} */ pixel) => {
      const spoke = minus(view.onPlane(origin, axis, pixel), origin);
      return Math.atan2(dot(spoke, v), dot(spoke, u)) / RADIANS;
    };
    const toEye = times(view.sightTo(origin), -1);
    const front = Math.atan2(dot(toEye, v), dot(toEye, u)) / RADIANS;
    const isEdgeOn = Math.abs(dot(toEye, axis)) < 0.3;
    const grip = isEdgeOn ? front + 25 : angles[n] - 45;
    let turn = 0;
    /** @type {Handle["valueAfter"]} */
    const valueAfter = (from, to, snaps) => {
      const tangent = tangentAt(front);
      const swept = bearing(to) - bearing(from);
      // A ring that is seen from its edge is pushed along its front. Others count whole turns.
      if (isEdgeOn) turn = dot(minus(to, from), tangent) / dot(tangent, tangent);
      else turn = swept + 360 * Math.round((turn - swept) / 360);
      const angle = rounded(angles[n] + turn, snaps ? 15 : 1) || 0;
      return view.isFlat ? angle : angles.with(n, angle);
    };
    return {
      label: view.isFlat ? `Turn ${label}` : `Turn ${label} about ${"xyz"[n]}`,
      slot,
      look: `dot ${"xyz"[n]}`,
      at: view.project(spokeAt(grip)),
      along: unit(tangentAt(grip)),
      line: view.path(circle(origin, axis, radius)),
      valueAfter,
    };
  });
}

/**
 * A square that scales evenly, and one for each of its own axes.
 * @param {Projection} view
 * @param {Field} field
 * @param {Pose} pose
 * @returns {Handle[]}
 */
export function scaleHandles(view, { label, slot }, pose) {
  const { origin, scale } = pose;
  if (!view.isSeen(origin)) return [];
  const toValue = (/** @type {Vector} */ parts) => {
    const all = stated(parts).map((part) => Number(part.toPrecision(3)));
    return new Set(all).size > 1 ? all : all[0];
  };
  const each = axesShown().flatMap((axis, n) => {
    const arm = times(pose.aimed(axis), ARROW * view.pixelAt(origin));
    const [tip, name, size] = [plus(origin, arm), "xyz"[n], scale[n] || 1];
    const fields = {
      label: `Scale ${label} along ${name}`,
      slot,
      look: `square ${name}`,
      line: view.path([origin, tip]),
    };
    return axisHandle(view, tip, times(arm, 1 / size), size, fields, (x) =>
      toValue(scale.with(n, x || scale[n])),
    );
  });
  const along = unit([1, -1]);
  /** @type {Handle["valueAfter"]} */
  const valueAfter = (from, to, snaps) => {
    const doublings = dot(minus(to, from), along) / ARROW;
    return toValue(times(scale, 2 ** (snaps ? Math.round(doublings) : doublings)));
  };
  return [
    ...each,
    {
      label: `Scale ${label}`,
      slot,
      look: "square free",
      at: view.project(origin),
      along,
      valueAfter,
    },
  ];
}

/**
 * A dot on a shape's side, for its radius, its height or one part of its size.
 * @param {Projection} view
 * @param {Field} field
 * @param {Pose} pose
 * @param {Vector} reach Where the dot is, in the shape's frame, when the number is 1.
 * @param {number} number
 * @param {(number: number) => Data} toValue
 */
export function sizeHandle(view, field, pose, reach, number, toValue) {
  const point = pose.point(times(reach, number));
  const smallest = tidy(view.pixelAt(point), view.pixelAt(point));
  const fields = { ...field, look: "dot edge" };
  return axisHandle(view, point, pose.stretched(reach), number, fields, (x) =>
    toValue(Math.max(x, smallest)),
  );
}

/**
 * The tip of an arrow, which sets a direction.
 * @param {Projection} view
 * @param {Field} field
 * @param {Vector} origin
 * @param {Vector} direction
 * @param {Pose} frame
 * @returns {Handle[]}
 */
export function directionHandle(view, field, origin, direction, frame) {
  const arm = times(unit(frame.aimed(direction)), POINTER * view.pixelAt(origin));
  const tip = plus(origin, arm);
  if (!view.isSeen(origin) || !view.isSeen(tip)) return [];
  /** @type {Handle["valueAfter"]} */
  const valueAfter = (from, to, snaps) => {
    const aim = unit(plus(arm, minus(view.unproject(to, tip), view.unproject(from, tip))));
    const parts = AXES.map((axis) => dot(aim, frame.aimed(axis)));
    const longest = Math.max(...parts.map(Math.abs)) || 1;
    return stated(
      parts.map((part) => (snaps ? Math.round(part / longest) : rounded(part, 0.01)) || 0),
    );
  };
  const at = view.project(tip);
  return [{ ...field, look: "dot aim", at, line: view.path([origin, tip]), valueAfter }];
}

/**
 * The cone of a spread, with a dot on its rim.
 * @param {Projection} view
 * @param {Field} field
 * @param {Vector} origin
 * @param {Vector} axis A unit vector in the world.
 * @param {number} spread
 * @returns {{ outline: string, handles: Handle[] }}
 */
export function spreadGizmo(view, field, origin, axis, spread) {
  const slant = CONE * view.pixelAt(origin);
  const hinge = space.perpendicular(axis, space.perpendicular(axis, view.sightTo(origin)));
  const rimAt = (/** @type {number} */ degrees) =>
    plus(origin, times(space.rotated(axis, hinge, degrees * RADIANS), slant));
  const arc = Array.from({ length: 33 }, (_, n) => rimAt(spread * (n / 16 - 1)));
  const middle = plus(origin, times(axis, slant * Math.cos(spread * RADIANS)));
  const rim = view.isFlat ? [] : circle(middle, axis, slant * Math.sin(spread * RADIANS));
  const grip = rimAt(-spread);
  const side = cross(axis, hinge);
  /** @type {Handle["valueAfter"]} */
  const valueAfter = (from, to, snaps) => {
    const moved = minus(view.unproject(to, grip), view.unproject(from, grip));
    const spoke = minus(plus(grip, moved), origin);
    const angle = Math.abs(Math.atan2(Math.max(dot(spoke, side), 0), dot(spoke, axis))) / RADIANS;
    return clamp(rounded(angle, snaps ? 15 : 1), 0, 180);
  };
  const at = view.project(grip);
  const along = unit(minus(view.project(rimAt(-spread - 1)), at));
  return {
    outline: view.path([origin, ...arc, origin]) + view.path(rim),
    handles: view.isSeen(grip) ? [{ ...field, look: "square aim", at, along, valueAfter }] : [],
  };
}

/**
 * A box's edges, and a square on each face.
 * @param {Projection} view
 * @param {Field} field
 * @param {Vector[]} corners The lowest and the highest.
 * @returns {{ outline: string, handles: Handle[] }}
 */
export function boundsGizmo(view, { label, slot }, corners) {
  const [low, high] = corners.map((corner) => [...corner, 0].slice(0, 3));
  const corner = (/** @type {number} */ bits) => low.map((x, n) => (bits & (1 << n) ? high[n] : x));
  const edges = [0, 3, 5, 6].flatMap((bits) =>
    [1, 2, 4].map((bit) => [corner(bits), corner(bits ^ bit)]),
  );
  const middle = times(plus(low, high), 0.5);
  const faces = axesShown().flatMap((axis, n) =>
    corners.flatMap((own, end) => {
      const gap = tidy(4 * view.pixelAt(middle), view.pixelAt(middle));
      const kept = (/** @type {number} */ x) =>
        rounded(end ? Math.max(x, low[n] + gap) : Math.min(x, high[n] - gap), 1e-6);
      const fields = {
        label: `${label} ${end ? "high" : "low"} ${"xyz"[n]}`,
        slot,
        look: "square bounds",
      };
      return axisHandle(view, middle.with(n, own[n]), axis, own[n], fields, (x) =>
        corners.with(end, own.with(n, kept(x))),
      );
    }),
  );
  return { outline: edges.map((edge) => view.path(edge)).join(""), handles: faces };
}
