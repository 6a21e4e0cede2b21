// What the viewport draws over the picture: markers of things, and the selected one's handles.

import { asList, pathOf } from "../data.mjs";
import { clamp } from "../dom.mjs";
import { isNumbers, present } from "../keyframes.mjs";
import { fetched } from "../link.mjs";
import { dimensions, namesOf } from "../schema.mjs";
import { isSelected, sectionKey, selected } from "../selection.mjs";
import { effectField, expanded, fieldsIn, fieldsOfThing, itemSlots } from "../slots.mjs";
import { change, store } from "../store.mjs";
import {
  boundsGizmo,
  directionHandle,
  moveHandles,
  rotateHandles,
  scaleHandles,
  sizeHandle,
  spreadGizmo,
} from "./handles.mjs";
import { AXES, cross, dot, length, Pose, times, unit, WORLD } from "./space.mjs";

/** @typedef {import("./space.mjs").Projection} Projection */
/** @typedef {{ look: string, path: string }} Outline */
/** @typedef {{ name: string, address: Address, at: Vector, symbol: string, part: string }} Marker */
/** @typedef {{ outlines: Outline[], handles: Handle[], markers: Marker[] }} Gizmos */

const up = () => (dimensions() === 2 ? [0, -1, 0] : [0, 1, 0]);

/**
 * A value as three numbers. One number stands for all of them.
 * @param {Data} value
 */
function vectorOf(value, fill = 0) {
  if (value === "up") return up();
  if (!isNumbers(value)) return [fill, fill, fill];
  return Array.isArray(value) ? [...value, fill].slice(0, 3) : [value, value, value];
}

/** @param {Address} address @returns {Pose} */
function poseOf(address) {
  const { position, rotation, scale, align, object } = fieldsOfThing(address);
  const angles = vectorOf(present(rotation));
  const motion = store.frame?.values[`${pathOf(address)}.motion`];
  const heading = unit(vectorOf(align.value === "velocity" ? motion : present(align)));
  const hinge = length(cross(up(), heading)) > 1e-6 ? unit(cross(up(), heading)) : AXES[2];
  const lean = length(heading) ? Math.acos(clamp(dot(up(), heading), -1, 1)) : 0;
  const isRiding = namesOf("object").includes(object?.value);
  return new Pose(
    vectorOf(present(position)),
    dimensions() === 2 ? [0, 0, angles[0]] : angles,
    vectorOf(present(scale), 1),
    [hinge, lean],
    isRiding ? poseOf([sectionKey("objects"), object.value]) : null,
  );
}

/** The latest wireframe of each shape. It stays until its next version has arrived. */
const wireframes = new Map();

/** @param {string} path @returns {Vector[][]} */
function wireframeOf(path) {
  const version = store.frame?.shapes[path];
  if (!version) return [];
  const known = wireframes.get(path) ?? { segments: [] };
  wireframes.set(path, known);
  if (known.version !== version && !known.isAsked) {
    known.isAsked = true;
    fetched("wireframe", { of: version }).then((segments) => {
      const inSpace = (segments ?? []).map((/** @type {Vector[]} */ ends) =>
        ends.map((x) => vectorOf(x)),
      );
      Object.assign(known, { version, isAsked: false }, segments && { segments: inSpace });
      change();
    });
  }
  return known.segments;
}

/**
 * Dots for the radius, height or size of a simple shape. They lie opposite the scale's squares.
 * @param {Projection} view
 * @param {Slot} shape
 * @param {Pose} pose
 * @param {Vector[][]} segments
 */
function shapeHandles(view, shape, pose, segments) {
  const { type } = expanded(shape);
  const { radius, height, size } = fieldsIn(shape);
  const half = AXES.map((_, n) => Math.max(0, ...segments.flat().map((point) => point[n])));
  /**
   * @type {(slot: Slot, label: string, reach: Vector, now: number, toValue?: (x: number) => Data) => Handle[]}
   */
  const knob = (slot, label, reach, now, toValue = (x) => x) =>
    now > 0 ? sizeHandle(view, { label, slot }, pose, reach, now, toValue) : [];
  if (type === "box" || type === "rect") {
    const axes = dimensions() === 2 ? [0, 1] : type === "box" ? [0, 1, 2] : [0, 2];
    const sides = axes.map((n, k) => asList(size.value)[k] ?? asList(size.value)[0] ?? 2 * half[n]);
    return axes.flatMap((n, k) =>
      knob(size, `Size ${"xyz"[n]}`, times(AXES[n], -0.5), sides[k], (x) => sides.with(k, x)),
    );
  }
  if (!["sphere", "circle", "cylinder", "cone"].includes(type)) return [];
  return [
    ...knob(radius, "Radius", [-1, 0, 0], radius.value ?? half[0]),
    ...(height ? knob(height, "Height", [0, -0.5, 0], height.value ?? 2 * half[1]) : []),
  ];
}

/**
 * The handles of the forces or lights in a list.
 * @param {Gizmos} gizmos
 * @param {Projection} view
 * @param {Slot} list
 */
function addParts(gizmos, view, list) {
  for (const item of itemSlots(list)) {
    const { type } = expanded(item);
    const { position, axis, direction, bounds } = fieldsIn(item);
    const part = pathOf(item.address);
    const handles = [];
    const place = position
      ? vectorOf(present(position))
      : view.unproject(view.center, focusOf(view));
    if (position) {
      handles.push(
        ...moveHandles(view, { label: type, slot: position }, place, WORLD, store.part === part),
      );
    }
    const aim = direction ?? (dimensions() === 3 ? axis : null);
    if (aim) {
      // The sun's direction is the formula "-up" until it is given.
      const slot = aim.isUnset ? { ...aim, value: times(up(), direction ? -1 : 1) } : aim;
      handles.push(
        ...directionHandle(
          view,
          { label: `Aim ${type}`, slot },
          place,
          vectorOf(present(slot)),
          WORLD,
        ),
      );
    }
    if (
      asList(bounds?.value).length === 2 &&
      bounds.value.every((/** @type {Data} */ x) => x.length === dimensions() && isNumbers(x))
    ) {
      const box = boundsGizmo(view, { label: `${type} bounds`, slot: bounds }, bounds.value);
      gizmos.outlines.push({ look: "bounds", path: box.outline });
      handles.push(...box.handles);
    }
    gizmos.handles.push(...handles.map((handle) => ({ ...handle, part })));
    if ((position || aim) && view.isSeen(place)) {
      gizmos.markers.push({
        name: type,
        address: selected(),
        at: view.project(place),
        symbol: "",
        part,
      });
    }
  }
}

/** @param {Projection} view */
const focusOf = (view) => (view.isFlat ? [0, 0, 0] : store.frame?.camera?.fields.look_at);

/** @param {Gizmos} gizmos @param {Projection} view @param {Address} address */
function addSelected(gizmos, view, address) {
  const fields = fieldsOfThing(address);
  const [pose, label] = [poseOf(address), String(address[1])];
  const isBorrowed = fields.shape.value == null && pose.parent;
  const segments = wireframeOf(isBorrowed ? `objects.${fields.object.value}` : pathOf(address));
  const [origin, axes] = [pose.origin, AXES.map((axis) => pose.stretched(axis))];
  const placed = (/** @type {Vector} */ p) =>
    origin.map((x, n) => x + p[0] * axes[0][n] + p[1] * axes[1][n] + p[2] * axes[2][n]);
  gizmos.outlines.push({
    look: "shape",
    path: segments.map((ends) => view.path(ends.map(placed))).join(""),
  });
  if (fields.forces) addParts(gizmos, view, fields.forces);
  const direction = fields.direction && vectorOf(present(fields.direction));
  if (direction && length(direction) && fields.speed.value !== 0 && store.tool !== "size") {
    const axis = unit(pose.aimed(direction));
    const spread = Number(present(fields.spread)) || 0;
    const cone = spreadGizmo(
      view,
      { label: `Spread ${label}`, slot: fields.spread },
      origin,
      axis,
      spread,
    );
    gizmos.outlines.push({ look: "aim", path: cone.outline });
    gizmos.handles.push(
      ...directionHandle(
        view,
        { label: `Aim ${label}`, slot: fields.direction },
        origin,
        direction,
        pose,
      ),
      ...cone.handles,
    );
  }
  if (store.tool === "turn")
    gizmos.handles.push(...rotateHandles(view, { label, slot: fields.rotation }, pose));
  else if (store.tool === "size") {
    gizmos.handles.push(
      ...scaleHandles(view, { label, slot: fields.scale }, pose),
      ...shapeHandles(view, fields.shape, pose, segments),
    );
  } else {
    const field = { label, slot: fields.position };
    const hasArrows = !gizmos.handles.some(({ look }) => look.startsWith("arrow"));
    gizmos.handles.push(
      ...moveHandles(view, field, pose.position, pose.parent ?? WORLD, hasArrows),
    );
  }
}

/**
 * An object that is drawn can be clicked as it is, and needs no marker.
 * @param {Address} address
 */
function isDrawn(address) {
  const { visible, shape } = fieldsOfThing(address);
  const { type } = expanded(shape);
  return visible.value && type !== "point" && (type !== "line" || fieldsIn(shape).thickness.value);
}

/** The emitters that are born from other particles have no place of their own. */
function fedEmitters() {
  const rules = namesOf("emitter").flatMap((name) =>
    itemSlots(fieldsOfThing([sectionKey("emitters"), name]).rules),
  );
  return rules.map((rule) => fieldsIn(rule).emit.value);
}

/** @param {Projection} view @returns {Gizmos} */
export function gizmosIn(view) {
  /** @type {Gizmos} */
  const gizmos = { outlines: [], handles: [], markers: [] };
  const [fed, lights] = [fedEmitters(), [sectionKey("lights")]];
  /** @type {(name: string, address: Address, point: Vector, part?: string) => void} */
  const mark = (name, address, point, part = "") => {
    const symbol = String(address[0]).toLowerCase();
    if (view.isSeen(point))
      gizmos.markers.push({ name, address, at: view.project(point), symbol, part });
  };
  for (const kind of ["object", "emitter"]) {
    for (const name of namesOf(kind)) {
      const address = [sectionKey(`${kind}s`), name];
      if (isSelected(address)) addSelected(gizmos, view, address);
      else if (kind === "object" ? !isDrawn(address) : !fed.includes(name))
        mark(name, address, poseOf(address).origin);
    }
  }
  if (isSelected(lights)) addParts(gizmos, view, effectField("lights"));
  else {
    for (const light of itemSlots(effectField("lights"))) {
      const { position } = fieldsIn(light);
      if (position) mark("lamp", lights, vectorOf(present(position)), pathOf(light.address));
    }
  }
  return gizmos;
}
