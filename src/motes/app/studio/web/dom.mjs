// The page is a function of its state. `h` describes elements, and `patch` changes only what
// differs, so focus and drags survive. Text is only ever set as text, never as markup.

import { setDragging } from "./store.mjs";

const SVG_TAGS = new Set(["svg", "g", "path", "circle", "text", "title"]);

/**
 * Describes an element. The tag may carry classes: "button.primary".
 * @param {string} selector
 * @param {Props} props
 * @param {unknown[]} children
 * @returns {View}
 */
export function h(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const className = [...classes, props.class].filter(Boolean).join(" ") || undefined;
  const shown = children.flat(Infinity).filter((child) => child || child === 0);
  return { tag, props: { ...props, class: className }, children: shown };
}

/** @param {Element} parent @param {View[]} children */
export function patch(parent, children) {
  const present = /** @type {Patched[]} */ ([...parent.childNodes]);
  const old = new Map(present.map((node) => [node.key, node]));
  const nodes = children.map((child, index) => {
    const key = `${child.tag}:${child.props?.key ?? index}`;
    const node = old.get(key) ?? /** @type {Patched} */ (Object.assign(create(child), { key }));
    old.delete(key);
    return node;
  });
  for (const node of old.values()) {
    // Typing is committed while its control still knows the place that it was typed for.
    const active = /** @type {Patched} */ (document.activeElement);
    if (active?.isDraft && node.contains(active)) active.blur();
    node.remove();
  }
  nodes.forEach((node, index) => {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index]);
    update(node, children[index]);
  });
}

/** @param {View} child @returns {Node} */
function create({ tag }) {
  if (!tag) return document.createTextNode("");
  if (SVG_TAGS.has(tag)) return document.createElementNS("http://www.w3.org/2000/svg", tag);
  return document.createElement(tag);
}

/**
 * `mounted(node)` is called once. A node with `own` has children that are not ours to patch.
 * @param {Patched} node
 * @param {View} child
 */
function update(node, child) {
  if (!child.tag) {
    if (node.nodeValue !== String(child)) node.nodeValue = String(child);
    return;
  }
  if (node.description === child) return;
  node.description = child;
  const { key, value, checked, mounted, own, ...props } = child.props;
  const before = node.props;
  node.props = props;
  for (const name in { ...before, ...props }) {
    const isListening = name.startsWith("on") && before?.[name];
    if (!isListening && props[name] !== before?.[name]) set(node, name, props[name]);
  }
  if (!own) patch(node, child.children);
  if (value !== undefined && !node.isDraft && node.value !== String(value))
    setValue(node, String(value));
  if (checked !== undefined) node.checked = Boolean(checked);
  if (!before) mounted?.(node);
}

/**
 * In text that has the caret, only the part that differs is replaced, so the caret stays.
 * @param {Patched} node
 * @param {string} text
 */
function setValue(node, text) {
  const old = node.value;
  if (node.localName !== "textarea" || node !== document.activeElement) {
    node.value = text;
    return;
  }
  const shortest = Math.min(old.length, text.length);
  let [start, end] = [0, 0];
  // Where repeated letters leave it open, the change is taken to end at the caret.
  const longest = Math.min(shortest, old.length - (node.selectionEnd ?? 0));
  while (end < longest && old.at(-1 - end) === text.at(-1 - end)) end++;
  while (start < shortest - end && old[start] === text[start]) start++;
  const isAtChange = node.selectionStart === start && node.selectionEnd === start;
  const changed = text.slice(start, text.length - end);
  node.setRangeText(changed, start, old.length - end, isAtChange ? "end" : "preserve");
}

/** @param {Patched} node @param {string} name @param {Data} value */
function set(node, name, value) {
  if (name.startsWith("on")) node.addEventListener(name.slice(2), dispatch, { passive: false });
  else if (name === "style") node.style.cssText = value ?? "";
  else if (value === undefined || (value === false && !name.startsWith("aria-"))) {
    node.removeAttribute(name);
  } else node.setAttribute(name, value);
}

/** @this {Patched} @param {Event} event */
function dispatch(event) {
  this.props[`on${event.type}`]?.(event);
}

let gestures = 0;

/** Names a run of edits that one Undo takes back. */
export const newGesture = () => `${performance.timeOrigin}:${++gestures}`;

/**
 * Follows the pointer until it is let go. A press that hardly moves is a click, not a drag.
 * @param {PointerEvent} start
 * @param {{ move(drag: Drag): unknown, click?: Action, end?: Action }} listeners
 */
export function drag(start, { move, click, end }) {
  if (start.button === 2) return;
  const gesture = newGesture();
  const listening = new AbortController();
  let hasMoved = false;
  const follow = (/** @type {PointerEvent} */ event) => {
    const [dx, dy] = [event.clientX - start.clientX, event.clientY - start.clientY];
    hasMoved ||= Math.hypot(dx, dy) > 2;
    setDragging(hasMoved);
    if (hasMoved) move({ event, dx, dy, gesture });
  };
  const finish = (/** @type {PointerEvent} */ event) => {
    listening.abort();
    setDragging(false);
    if (!hasMoved && event.type === "pointerup") click?.();
    end?.();
  };
  const { signal } = listening;
  addEventListener("pointermove", follow, { signal });
  addEventListener("pointerup", finish, { signal });
  addEventListener("pointercancel", finish, { signal });
}

/**
 * Where the pointer is in an element, from 0 to 1 across and down.
 * @param {MouseEvent} event
 * @param {Element} element
 */
export function shareOf(event, element) {
  const box = element.getBoundingClientRect();
  return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
}

/** @type {(value: number, min: number, max: number) => number} */
export const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

/**
 * A keydown handler from a table of keys. A key that it handles goes no further.
 * @type {(actions: Record<string, (event: On<KeyboardEvent>) => unknown>) => (event: On<KeyboardEvent>) => void}
 */
export const onKeys = (actions) => (event) => {
  if (!actions[event.key] || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  event.stopPropagation();
  actions[event.key](event);
};
