// The dialogs that start an effect, or an emitter, from a picture.

import { open } from "./actions.mjs";
import { titled } from "./data.mjs";
import { h } from "./dom.mjs";
import { FileBrowser } from "./files.mjs";
import { iconButton } from "./icons.mjs";
import { add } from "./selection.mjs";
import { newEmitter } from "./starters.mjs";
import { ask, store } from "./store.mjs";

/** @param {string} name @param {string} picture @param {Action} onclick */
const tile = (name, picture, onclick, description = "") =>
  h(
    "button.scene",
    { key: name, "aria-label": name, title: description, onclick },
    h("img", { src: `thumbnails/${picture}.webp`, alt: "" }),
    h("b", {}, name),
    description && h("small", {}, description),
  );

/** Shows the scenes that come with motes, and the effects in the studio's folder. */
export async function openGallery() {
  const browser = new FileBrowser(["effect"]);
  await browser.look();
  await ask((close) => {
    /** @param {string} source @param {string} name */
    const choose = (source, name) => async () => (await open(source, name)) && close();
    const file = (/** @type {string} */ name) =>
      h("button", { key: name, onclick: choose("file", name) }, name);
    const scenes = store.catalog.gallery
      .filter((x) =>
        `${x.name} ${x.description}`.toLowerCase().includes(browser.search.toLowerCase()),
      )
      .map(({ name, description }) => tile(name, name, choose("gallery", name), description));
    const { files, isCut } = browser.found;
    return h(
      "div.gallery",
      {},
      h(
        "header",
        {},
        h("h2", {}, "Open an effect"),
        browser.searchBox(),
        h("button", { onclick: choose("new", "") }, "Start from scratch"),
        iconButton("close", "Close", () => close()),
      ),
      (files.length > 0 || isCut || browser.under) && [
        browser.place(),
        h("div.files", { key: "files" }, files.map(file)),
      ],
      h("h3", { key: "title" }, scenes.length ? "Gallery" : "No scene matches"),
      h("div.scenes", { key: "scenes" }, scenes),
    );
  });
}

export async function offerEmitters() {
  const preset = await ask((close) =>
    h(
      "div.gallery.presets",
      {},
      h(
        "header",
        {},
        h("h2", {}, "Add an emitter"),
        iconButton("close", "Close", () => close()),
      ),
      h(
        "div.scenes",
        {},
        tile("Plain emitter", "presets/plain", () => close("")),
        store.catalog.presets.map((name) =>
          tile(titled(name), `presets/${name}`, () => close(name)),
        ),
      ),
    ),
  );
  if (preset !== undefined) add("emitters", preset || "emitter", newEmitter(preset));
}
