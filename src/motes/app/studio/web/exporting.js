import { perform } from "./actions.js";
import { field } from "./data.js";
import { h } from "./dom.js";
import { iconButton } from "./icons.js";
import { form } from "./overlays.js";
import { ask, change, store } from "./store.js";

const FORMATS = {
  mp4: { label: "MP4 video" },
  webm: { label: "WebM video", canBeClear: true },
  mov: { label: "MOV video", canBeClear: true },
  gif: { label: "GIF animation", fps: 25 },
};

function sizes() {
  const canvas = field(store.document.data, "canvas");
  if (!Array.isArray(canvas))
    return ["1280x720", "1920x1080", "3840x2160", "1080x1080", "1080x1920", "640x360", "320x180"];
  return [1, 2, 0.5].map((scale) => canvas.map((side) => Math.round(side * scale)).join("x"));
}

export async function openExport() {
  let format = "mp4";
  const row = (label, control) => h("label", {}, label, control);
  const start = (text) => (node) => (node.value = text);
  const onchange = ({ target }) => {
    format = target.value;
    change();
  };
  const formats = Object.entries(FORMATS).map(([value, { label }]) =>
    h("option", { value }, label),
  );
  const answer = await ask((close) => {
    const { fps = 30, canBeClear } = FORMATS[format];
    const body = [
      row(
        "Name",
        h("input", {
          name: "stem",
          required: true,
          mounted: start(store.document.name.replace(/\.toml$/i, "")),
        }),
      ),
      row("Format", h("select", { onchange }, formats)),
      row(
        "Size",
        h(
          "select",
          { name: "size" },
          sizes().map((value) => h("option", { value }, value.replace("x", " × "))),
        ),
      ),
      row(
        "Frames a second",
        h("input", {
          key: fps,
          name: "fps",
          type: "number",
          min: 1,
          max: 240,
          step: "any",
          required: true,
          mounted: start(fps),
        }),
      ),
      row(
        "Transparent",
        h("input.switch", { name: "clear", type: "checkbox", disabled: !canBeClear }),
      ),
      h("p", {}, `The file goes in ${store.catalog.folder}`),
    ];
    return form("Export", body, { action: "Export", submit: close, close });
  });
  if (!answer) return;
  await perform({
    type: "begin_export",
    name: `${answer.stem.trim()}.${format}`,
    size: answer.size.split("x").map(Number),
    fps: Number(answer.fps),
    transparent: Boolean(answer.clear),
  });
}

/** The progress of the running export, or how the last one ended. */
export function exportStatus() {
  if (!store.export) return null;
  const { name, done, total, state } = store.export;
  const parts = {
    running: [
      `Exporting ${name}`,
      h("progress", { "aria-label": "Export", max: total || 1, value: done }),
      iconButton("close", "Cancel the export", () => perform({ type: "cancel_export" })),
    ],
    done: h("a", { href: "export", download: name.split("/").at(-1) }, `Exported ${name}`),
    cancelled: "Export cancelled",
    failed: "Export failed",
  };
  return h("div.progress", { key: "export", role: "status" }, parts[state]);
}
