import { open } from "./actions.js";
import { h } from "./dom.js";
import { iconButton } from "./icons.js";
import { ask, change, store } from "./store.js";

/** Shows the scenes that come with motes, and the effects in the studio's folder. */
export async function openGallery() {
  const files = await (await fetch("files")).json();
  let search = "";
  const matches = (text) => text.toLowerCase().includes(search.toLowerCase());
  const oninput = ({ target }) => {
    search = target.value;
    change();
  };
  await ask((close) => {
    const choose = (source, name) => async () => (await open(source, name)) && close();
    const file = (name) => h("button", { key: name, onclick: choose("file", name) }, name);
    const scene = ({ name, description }) =>
      h(
        "button.scene",
        { key: name, "aria-label": name, title: description, onclick: choose("gallery", name) },
        h("img", { src: `thumbnails/${name}.webp`, alt: "" }),
        h("b", {}, name),
        h("small", {}, description),
      );
    const scenes = store.catalog.gallery.filter(({ name, description }) =>
      matches(`${name} ${description}`),
    );
    const found = files.filter(matches);
    return h(
      "div.gallery",
      {},
      h(
        "header",
        {},
        h("h2", {}, "Open an effect"),
        h("input", { type: "search", placeholder: "Search", "aria-label": "Search", oninput }),
        h("button", { onclick: choose("new", "") }, "Start from scratch"),
        iconButton("close", "Close", () => close()),
      ),
      found.length > 0 && [
        h("h3", {}, `In ${store.catalog.folder}`),
        h("div.files", {}, found.map(file)),
      ],
      h("h3", { key: "title" }, scenes.length ? "Gallery" : "No scene matches"),
      h("div.scenes", { key: "scenes" }, scenes.map(scene)),
    );
  });
}
