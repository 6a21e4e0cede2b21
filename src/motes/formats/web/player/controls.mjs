// The sliders for an effect's params, behind a small button.

import { color } from "./checks.mjs";

/** @import { Param } from "./manifest.mjs" */

export const CONTROLS_STYLE = `
details { position: absolute; top: 8px; right: 8px; max-height: calc(100% - 16px); overflow: auto;
  border-radius: 8px; background: #15171ccc; color: #eee; font: 13px system-ui, sans-serif }
summary { display: block; width: 32px; margin-left: auto; cursor: pointer; text-align: center;
  font-size: 18px; line-height: 32px }
label { display: grid; grid-template-columns: 1fr 110px 44px; gap: 8px; align-items: center;
  margin: 0 12px 10px }
input { width: 100%; margin: 0 }
:host(:not([controls])) details { display: none }`;

/** @param {string} tag @param {object} properties @param {...(Node | string)} children */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return /** @type {HTMLInputElement} */ (element);
}

/**
 * Returns the panel, and a function that makes it show the params' values anew.
 * @param {Param[]} params @param {Record<string, any>} values
 */
export function controlsFor(params, values) {
  const panel = make(
    "details",
    {},
    make("summary", { title: "Controls", ariaLabel: "Controls" }, "\u2630"),
  );
  /** @type {(() => void)[]} */
  const updates = [];
  for (const { name, isColor, ranges } of params) {
    const parts = () => {
      const value = values[name];
      return typeof value === "string" ? color(name, value).slice(0, 3) : [value].flat();
    };
    for (const [n, [min, max]] of ranges.slice(0, isColor ? 1 : 4).entries()) {
      const input = make(
        "input",
        isColor ? { type: "color" } : { type: "range", min, max, step: "any" },
      );
      const output = make("output", {});
      input.oninput = () => {
        values[name] = isColor ? input.value : parts().map((x, k) => (k === n ? +input.value : x));
      };
      updates.push(() => {
        const hex = parts().map((x) =>
          Math.round(255 * x)
            .toString(16)
            .padStart(2, "0"),
        );
        input.value = isColor ? `#${hex.join("")}` : `${parts()[n]}`;
        output.value = isColor ? "" : `${+parts()[n].toPrecision(3)}`;
      });
      panel.append(
        make("label", {}, isColor || !ranges[1] ? name : `${name}.${"xyzw"[n]}`, input, output),
      );
    }
  }
  panel.hidden = !params.length;
  const update = () => {
    for (const each of updates) each();
  };
  update();
  return { panel, update };
}
