// The top bar, and the banners under it.

import { download, open, perform, redo, revert, save, undo } from "./actions.mjs";
import { h } from "./dom.mjs";
import { dismissExport, exportStatus, openExport } from "./exporting.mjs";
import { openGallery } from "./gallery.mjs";
import { icon, iconButton } from "./icons.mjs";
import { showShortcuts, toggleText } from "./shortcuts.mjs";
import { store } from "./store.mjs";

function status() {
  const { isEdited, hasFile, isRemoved } = store.document;
  if (isRemoved) return "Removed from disk";
  return isEdited ? "Edited" : hasFile ? "Saved" : "Not saved yet";
}

export function bar() {
  const { name, canUndo, canRedo } = store.document;
  return h(
    "header.bar",
    {},
    h("h1", {}, h("img", { src: "icon.svg", alt: "" }), "motes"),
    h("button", { onclick: openGallery, title: "Gallery and files (G)" }, icon("gallery"), "Open"),
    iconButton("undo", "Undo", undo, { shortcut: "Ctrl+Z", disabled: !canUndo, class: "repeats" }),
    iconButton("redo", "Redo", redo, {
      shortcut: "Ctrl+Shift+Z",
      disabled: !canRedo,
      class: "repeats",
    }),
    h("div.name", {}, name, h("small", {}, status())),
    exportStatus() ?? h("span"),
    iconButton("keys", "Shortcuts", showShortcuts, { shortcut: "?" }),
    iconButton("text", "Show the text", toggleText, {
      shortcut: "T",
      "aria-pressed": store.showsText,
    }),
    h("button", { onclick: () => save(), title: "Save (Ctrl+S)" }, "Save"),
    h("button.primary", { onclick: openExport, title: "Export (Ctrl+E)" }, "Export"),
  );
}

/** @type {(text: string, ...buttons: View[]) => View} */
const banner = (text, ...buttons) =>
  h("div.banner", { key: text, role: "alert" }, icon("warning"), h("span", {}, text), buttons);

/** @type {(label: string, onclick: Action) => View} */
const button = (label, onclick) => h("button", { onclick }, label);

export function banners() {
  const { name, changedOnDisk, isRemoved } = store.document;
  if (!store.isConnected) {
    const text = "The studio's server does not answer. Is `motes studio` still running?";
    return h("div", {}, banner(text, button("Download the text", download)));
  }
  return h(
    "div",
    {},
    store.recoveries.map(({ key, name, when }) => {
      const recover = button("Recover", () => open("recovery", key));
      const discard = button("Discard", () => perform({ type: "discard_recovery", key }));
      const view = banner(
        `${name} has edits from ${when} that were never saved.`,
        recover,
        discard,
      );
      return { ...view, props: { ...view.props, key } };
    }),
    changedOnDisk &&
      banner(
        `${name} was changed on disk, and you have edits here.`,
        button("Load from disk", revert),
        button("Overwrite with mine", () => save(true)),
      ),
    isRemoved &&
      banner(
        `${name} is no longer on disk.`,
        button("Save it again", () => save()),
      ),
    store.export?.error &&
      banner(`${store.export.name} was not exported: ${store.export.error}`, dismissExport()),
  );
}
