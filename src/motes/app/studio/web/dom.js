// The page is a function of its state. `h` describes elements, and `patch` changes only what
// differs, so focus and drags survive. Text is only ever set as text, never as markup.

const SVG_TAGS = new Set(["svg", "path", "line"]);

/** Describes an element. The tag may carry classes: "button.primary". */
export function h(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const className = [...classes, props.class].filter(Boolean).join(" ") || undefined;
  const shown = children.flat(Infinity).filter((child) => child || child === 0);
  return { tag, props: { ...props, class: className }, children: shown };
}

export function patch(parent, children) {
  const old = new Map([...parent.childNodes].map((node) => [node.key, node]));
  const nodes = children.map((child, index) => {
    const key = `${child.tag}:${child.props?.key ?? index}`;
    const node = old.get(key) ?? Object.assign(create(child), { key });
    old.delete(key);
    return node;
  });
  for (const node of old.values()) node.remove();
  nodes.forEach((node, index) => {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index]);
    update(node, children[index]);
  });
}

function create({ tag }) {
  if (!tag) return document.createTextNode("");
  if (SVG_TAGS.has(tag)) return document.createElementNS("http://www.w3.org/2000/svg", tag);
  return document.createElement(tag);
}

/** `mounted(node)` is called once. A node with `own` has children that are not ours to patch. */
function update(node, child) {
  if (!child.tag) {
    if (node.data !== String(child)) node.data = child;
    return;
  }
  if (node.description === child) return;
  node.description = child;
  const { key, value, checked, mounted, own, ...props } = child.props;
  const before = node.props;
  node.props = props;
  for (const name in { ...before, ...props }) {
    if (props[name] !== before?.[name]) set(node, name, props[name]);
  }
  if (!own) patch(node, child.children);
  if (value !== undefined && !node.isDraft && node.value !== String(value)) node.value = value;
  if (checked !== undefined) node.checked = checked;
  if (!before) mounted?.(node);
}

function set(node, name, value) {
  if (name.startsWith("on")) node.addEventListener(name.slice(2), dispatch, { passive: false });
  else if (name === "style") node.style.cssText = value ?? "";
  else if (value === undefined || (value === false && !name.startsWith("aria-"))) {
    node.removeAttribute(name);
  } else node.setAttribute(name, value);
}

function dispatch(event) {
  this.props[`on${event.type}`]?.(event);
}

let gestures = 0;

/** Names a run of edits that one Undo takes back. */
export const newGesture = () => `${performance.timeOrigin}:${++gestures}`;

/** Follows the pointer until it is let go. A press that hardly moves is a click, not a drag. */
export function drag(start, { move, click, end }) {
  if (start.button === 2) return;
  const gesture = newGesture();
  const listening = new AbortController();
  let hasMoved = false;
  const follow = (event) => {
    const [dx, dy] = [event.clientX - start.clientX, event.clientY - start.clientY];
    hasMoved ||= Math.hypot(dx, dy) > 2;
    if (hasMoved) move({ event, dx, dy, gesture });
  };
  const finish = (event) => {
    listening.abort();
    if (!hasMoved && event.type === "pointerup") click?.(event);
    end?.(event);
  };
  const { signal } = listening;
  addEventListener("pointermove", follow, { signal });
  addEventListener("pointerup", finish, { signal });
  addEventListener("pointercancel", finish, { signal });
}

/** Where the pointer is in an element, from 0 to 1 across and down. */
export function shareOf(event, element) {
  const box = element.getBoundingClientRect();
  return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
}

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** A keydown handler from a table of keys. A key that it handles goes no further. */
export const onKeys = (actions) => (event) => {
  if (!actions[event.key] || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  event.stopPropagation();
  actions[event.key](event);
};
