// Menus, dialogs and toasts.

import { clamp, h, onKeys } from "./dom.mjs";
import { icon } from "./icons.mjs";
import { ask, change, store } from "./store.mjs";

/**
 * Opens a menu under the event's button. Null is a rule between items.
 * @param {On<MouseEvent>} event
 * @param {(MenuItem | null)[]} items
 */
export function openMenu(event, items) {
  change({ menu: { opener: event.currentTarget, items } });
}

/**
 * The second press of a double click is not one beside what the first has opened.
 * @param {On<MouseEvent>} event
 */
const isBeside = (event) => event.target === event.currentTarget && event.detail < 2;

/** @param {NonNullable<Store["menu"]>} menu */
function menu({ opener, items }) {
  const close = () => {
    change({ menu: null });
    opener.focus();
  };
  const step = (/** @type {number} */ by) => (/** @type {On<KeyboardEvent>} */ event) => {
    const buttons = [...event.currentTarget.querySelectorAll("button")];
    const index = buttons.indexOf(/** @type {HTMLButtonElement} */ (document.activeElement));
    buttons.at((index + by) % buttons.length)?.focus();
  };
  const row = (/** @type {MenuItem} */ { label, run, hint, symbol, isChosen }) => {
    const onclick = () => {
      close();
      run();
    };
    return h(
      "button",
      { role: "menuitem", "aria-label": label, class: isChosen && "chosen", onclick },
      symbol && icon(symbol),
      h("span", {}, label, hint && h("small", {}, hint)),
    );
  };
  const onkeydown = onKeys({ ArrowDown: step(1), ArrowUp: step(-1), Escape: close, Tab: close });
  return h(
    "div.veil",
    { key: "menu", onmousedown: (event) => isBeside(event) && close() },
    h(
      "div.menu",
      { role: "menu", onkeydown, mounted: (node) => placeMenu(node, opener) },
      items.map((item) => (item ? row(item) : h("hr"))),
    ),
  );
}

/** @param {HTMLElement} node @param {HTMLElement} opener */
function placeMenu(node, opener) {
  const box = opener.getBoundingClientRect();
  const left = box.left > innerWidth / 2 ? box.right - node.offsetWidth : box.left;
  node.style.left = `${clamp(left, 8, innerWidth - node.offsetWidth - 8)}px`;
  node.style.top = `${clamp(box.bottom + 4, 8, innerHeight - node.offsetHeight - 8)}px`;
  /** @type {HTMLElement} */ (
    node.querySelector(".chosen") ?? node.querySelector("button")
  ).focus();
}

/** @param {Dialog | null} dialog @returns {View[]} */
function dialogs(dialog, depth = 0) {
  if (!dialog) return [];
  const under = dialogs(dialog.under, depth + 1);
  /** @type {Props} */
  const props = {
    key: `dialog ${under.length}`,
    mounted: (node) => node.showModal(),
    onclose: () => dialog.close(),
    onmousedown: (event) => isBeside(event) && event.target.close(),
  };
  return [...under, h("dialog", props, dialog.view(dialog.close), !depth && toast())];
}

function toast() {
  const shown = store.toast;
  const props = { key: "toast", role: "status", class: shown?.isBad && "bad" };
  return shown && h("div.toast", props, shown.text);
}

export const overlays = () => [
  dialogs(store.dialog),
  store.menu && menu(store.menu),
  !store.dialog && toast(),
];

/**
 * A dialog's form. `submit` gets its named fields.
 * @param {string} title
 * @param {unknown} body
 * @param {{ action?: string, submit?(fields: Data): void, close: Close, isGrave?: boolean }} options
 */
export function form(title, body, { action, submit, close, isGrave }) {
  const onsubmit = (/** @type {SubmitEvent & { target: HTMLFormElement }} */ event) => {
    event.preventDefault();
    submit?.(Object.fromEntries(new FormData(event.target)));
  };
  return h(
    "form.sheet",
    { onsubmit },
    h("h2", {}, title),
    body,
    h(
      "footer",
      {},
      h("button", { type: "button", onclick: () => close() }, action ? "Cancel" : "Close"),
      action && h("button", { class: isGrave ? "grave" : "primary" }, action),
    ),
  );
}

/** @param {string} question @param {string} action @returns {Promise<true | undefined>} */
export const confirm = (question, action) =>
  ask((close) =>
    form(`${action}?`, h("p", {}, question), {
      action,
      submit: () => close(true),
      close,
      isGrave: true,
    }),
  );

/** @param {string} title @param {string} suggestion @param {string} action @param {string} hint */
export function prompt(title, suggestion, action, hint) {
  const mounted = (/** @type {Patched} */ node) => {
    node.value = suggestion;
    node.setSelectionRange(0, suggestion.replace(/\.\w+$/, "").length);
  };
  const body = [
    h("input", {
      name: "name",
      "aria-label": "Name",
      required: true,
      autocomplete: "off",
      mounted,
    }),
    hint && h("p", {}, hint),
  ];
  return ask((close) =>
    form(title, body, { action, submit: ({ name }) => close(name.trim()), close }),
  );
}
