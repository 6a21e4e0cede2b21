// The TOML text: a plain textarea, over a coloured copy of itself.

import { retype } from "./actions.mjs";
import { h, newGesture, patch } from "./dom.mjs";
import { icon } from "./icons.mjs";
import { change, store } from "./store.mjs";

const MAX_COLORED_LINES = 2000;
const MAX_COLORED_LINE_LENGTH = 2000;
const TYPING_PAUSE_MILLISECONDS = 800;
const TOKEN = new RegExp(
  [
    /(?<comment>#.*)/,
    /(?<header>^\s*\[+[A-Za-z][^\],]*\]+)/,
    /(?<string>"(?:\\.|[^"\\])*"?|'[^']*'?)/,
    /(?<key>[\w.-]+(?=\s*=))/,
    /(?<number>[-+]?\d[\w.+-]*|true|false|inf)/,
    /(?<mark>[^\w"'#]|\w+)/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);

const copy = document.createElement("div");
/** @type {{ text?: string, badLine?: number | null }} */
let colored = {};
/** @type {HTMLTextAreaElement} */
let area;
let typing = { gesture: "", at: 0 };

/** @param {string} line */
function tokens(line) {
  if (line.length > MAX_COLORED_LINE_LENGTH) return line;
  return [...line.matchAll(TOKEN)].map(({ groups = {}, 0: text }) => {
    const kind = Object.keys(groups).find((name) => groups[name]);
    return kind === "mark" ? text : h(`span.${kind}`, {}, text);
  });
}

/** @param {string} text @param {number | null} [badLine] */
function color(text, badLine) {
  if (colored.text === text && colored.badLine === badLine) return;
  colored = { text, badLine };
  const lines = text.split("\n");
  /** @param {string} line @param {number} n */
  const row = (line, n) => h("div.line", { class: n + 1 === badLine && "bad" }, tokens(line));
  const rest = lines.slice(MAX_COLORED_LINES).join("\n");
  patch(copy, [...lines.slice(0, MAX_COLORED_LINES).map(row), h("div.rest", {}, rest)]);
}

function oninput() {
  const now = performance.now();
  const hasPaused = now - typing.at > TYPING_PAUSE_MILLISECONDS;
  typing = { gesture: hasPaused ? newGesture() : typing.gesture, at: now };
  retype(area.value, typing.gesture);
}

/** @param {number} line */
function scrollTo(line) {
  const pane = copy.closest(".scroller");
  const top = /** @type {HTMLElement} */ (copy.children[line - 1])?.offsetTop;
  if (pane && top !== undefined) pane.scrollTop = top - 8;
}

/**
 * Scrolls to the header of the table at an address, if it has one.
 * @param {Address} address
 */
export function reveal(address) {
  const header = `[${address.join(".")}]`;
  const lines = store.document.text.split("\n");
  scrollTo(
    address.length ? 1 + lines.findIndex((line) => line.replaceAll('"', "").includes(header)) : 1,
  );
}

/** @param {number} line */
function goTo(line) {
  change({ showsText: true });
  queueMicrotask(() => {
    const end = area.value.split("\n", line).join("\n").length;
    area.focus({ preventScroll: true });
    area.setSelectionRange(end, end);
    scrollTo(Math.max(1, line - 3));
  });
}

export function problems() {
  const { problem, warnings } = store.document;
  const warn = (/** @type {string} */ text) => h("p.warning", {}, icon("warning"), text);
  return h(
    "div.problems",
    { role: "alert" },
    problem
      ? h(
          "button.problem",
          { onclick: () => goTo(problem.line ?? 1) },
          icon("warning"),
          problem.line && h("b", {}, `Line ${problem.line}`),
          h("span", {}, problem.path && h("code", {}, problem.path, ": "), problem.message),
        )
      : warnings.map(warn),
  );
}

export function textPane() {
  const { text, problem } = store.document;
  color(text, problem?.line);
  return h(
    "div.scroller",
    { hidden: !store.showsText },
    h(
      "div.source",
      {},
      h("div.colored", { own: true, "aria-hidden": true, mounted: (node) => node.append(copy) }),
      h("textarea", {
        "aria-label": "Effect text",
        spellcheck: "false",
        autocapitalize: "off",
        wrap: "off",
        value: text,
        oninput,
        mounted: (node) => (area = node),
      }),
    ),
  );
}
