// The export dialog, and the progress of an export.

import { perform } from "./actions.mjs";
import { field } from "./data.mjs";
import { h } from "./dom.mjs";
import { iconButton } from "./icons.mjs";
import { form } from "./overlays.mjs";
import { playhead } from "./playhead.mjs";
import { ask, change, store } from "./store.mjs";

/** @type {Record<string, { label: string, suffix: string, fps?: number, isOpaque?: boolean }>} */
const FORMATS = {
  mp4: { label: "MP4 video", suffix: "mp4", fps: 30, isOpaque: true },
  webm: { label: "WebM video", suffix: "webm", fps: 30 },
  mov: { label: "MOV video", suffix: "mov", fps: 30 },
  gif: { label: "GIF animation", suffix: "gif", fps: 25 },
  html: { label: "Web page", suffix: "html" },
  sheet: { label: "Sprite sheet, with its atlas", suffix: "png", fps: 15 },
  still: { label: "Still, at the playhead", suffix: "png" },
};
const SUFFIX = /\.(mp4|webm|mov|gif|html|png|toml)$/i;

/** What the user has chosen, which stays from one format, and one export, to the next. */
const chosen = { opened: 0, stem: "", format: "mp4", size: "", fps: "", transparent: false };

/** @param {string} format */
function sizesFor(format) {
  const canvas = field(store.document.data, "canvas");
  if (Array.isArray(canvas)) {
    const scales = format === "sheet" ? [256, 128, 512].map((n) => n / Math.max(...canvas)) : [];
    const times = (/** @type {number} */ scale) => canvas.map((side) => Math.ceil(side * scale));
    return [...new Set([...scales, 1, 2, 0.5].map((scale) => times(scale).join("x")))];
  }
  if (format === "sheet") return ["256x256", "128x128", "512x512", "64x64"];
  return ["1280x720", "1920x1080", "3840x2160", "1080x1080", "1080x1920", "640x360", "320x180"];
}

function settings() {
  const { suffix, fps, isOpaque } = FORMATS[chosen.format];
  const sizes = sizesFor(chosen.format);
  return {
    name: `${chosen.stem.trim().replace(SUFFIX, "")}.${suffix}`,
    size: sizes.includes(chosen.size) ? chosen.size : sizes[0],
    fps: Number(chosen.fps) || fps || 30,
    transparent: chosen.transparent && !isOpaque,
  };
}

/** @param {Partial<typeof chosen>} choices */
function choose(choices) {
  Object.assign(chosen, choices);
  change();
}

/**
 * A name that ends as another format does chooses that format.
 * @param {string} stem
 */
function chooseName(stem) {
  const suffix = SUFFIX.exec(stem.trim())?.[1].toLowerCase();
  const format = [chosen.format, "still", suffix].find((x) => x && FORMATS[x]?.suffix === suffix);
  choose({ stem, format: format ?? chosen.format });
}

function rows() {
  const { fps, isOpaque } = FORMATS[chosen.format];
  const now = settings();
  const isPage = chosen.format === "html";
  /** @param {string} label @param {View} control */
  const row = (label, control) => h("label", { key: label }, label, control);
  const formats = Object.entries(FORMATS).map(([value, x]) => h("option", { value }, x.label));
  const sizes = sizesFor(chosen.format).map((x) =>
    h("option", { value: x }, x.replace("x", " × ")),
  );
  const { muted, soloed } = store.document;
  return [
    row(
      "Name",
      h("input", {
        required: true,
        value: chosen.stem,
        oninput: ({ target }) => chooseName(target.value),
      }),
    ),
    row(
      "Format",
      h(
        "select",
        { value: chosen.format, onchange: ({ target }) => choose({ format: target.value }) },
        formats,
      ),
    ),
    !isPage &&
      row(
        "Size",
        h(
          "select",
          { value: now.size, onchange: ({ target }) => choose({ size: target.value }) },
          sizes,
        ),
      ),
    fps &&
      row(
        "Frames a second",
        h("input", {
          type: "number",
          min: 1,
          max: 240,
          step: "any",
          placeholder: fps,
          mounted: (node) => (node.value = chosen.fps),
          oninput: ({ target }) => choose({ fps: target.value }),
        }),
      ),
    !isPage &&
      row(
        "Transparent",
        h("input.switch", {
          type: "checkbox",
          disabled: isOpaque,
          checked: now.transparent,
          onchange: ({ target }) => choose({ transparent: target.checked }),
        }),
      ),
    h("p", { key: "where" }, `It writes ${now.name} in ${store.catalog.folder}`),
    muted.length + soloed.length > 0 &&
      h("p", { key: "hidden" }, "Muted emitters are exported too."),
  ];
}

export async function openExport() {
  const { name, opened } = store.document;
  const time = playhead();
  if (chosen.opened !== opened || !chosen.stem) choose({ opened, stem: name.replace(SUFFIX, "") });
  if (!(await ask((close) => form("Export", rows(), { action: "Export", submit: close, close }))))
    return;
  const { size, ...rest } = settings();
  const still = chosen.format === "still" ? { time } : {};
  await perform({
    type: "begin_export",
    opened,
    size: size.split("x").map(Number),
    ...rest,
    ...still,
  });
}

export const dismissExport = () =>
  iconButton("close", "Dismiss", () => perform({ type: "dismiss_export" }));

/** The progress of the running export, or how the last one ended. A failure has a banner. */
export function exportStatus() {
  if (!store.export || store.export.error) return null;
  const { name, done, total, state } = store.export;
  /** @type {Record<string, unknown>} */
  const parts = {
    running: [
      h("span", {}, `Exporting ${name}`),
      h("progress", { "aria-label": "Export", max: total || 1, value: done }),
      iconButton("close", "Cancel the export", () => perform({ type: "cancel_export" }), {
        key: "cancel",
      }),
    ],
    done: [h("a", { href: "export", download: "" }, `Exported ${name}`), dismissExport()],
    cancelled: ["Export cancelled", dismissExport()],
    failed: ["Export failed", dismissExport()],
  };
  return h("div.progress", { key: "export", role: "status" }, parts[state]);
}
