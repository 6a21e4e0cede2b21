// The files in the studio's folder: browsing them, picking one, and adding one from elsewhere.

import { h } from "./dom.mjs";
import { icon, iconButton } from "./icons.mjs";
import { textInput } from "./inputs.mjs";
import { fetched } from "./link.mjs";
import { ask, change, store, toast } from "./store.mjs";

/**
 * @type {Record<string, string[]>} By a field's name, or by its class if the name is "file".
 */
const KINDS = {
  texture: ["image", "atlas"],
  font: ["font"],
  audio: ["sound", "video"],
  plate: ["video", "image"],
  Mesh: ["mesh"],
  Svg: ["svg"],
  Field: ["field"],
};

/** @param {string} name */
export const kindsFor = (name) => KINDS[name] ?? ["image"];
/** @param {string} name */
export const baseName = (name) => name.replace(/.*\//, "");

/** @param {string} name */
export function kindOfFile(name) {
  const suffix = /\.\w+$/.exec(name.trim().toLowerCase())?.[0] ?? "";
  return Object.entries(store.catalog.kinds).find(([, ends]) => ends.includes(suffix))?.[0];
}

/**
 * A name in the studio's folder, as the effect's file must spell it.
 * @param {string} name
 */
export function fromEffect(name) {
  const [home, steps] = [store.document.name.split("/").slice(0, -1), name.split("/")];
  let shared = 0;
  while (shared < home.length && home[shared] === steps[shared]) shared++;
  return [...home.slice(shared).map(() => ".."), ...steps.slice(shared)].join("/");
}

/**
 * Copies a file in beside the effect.
 * @param {File} file
 * @returns {Promise<string | undefined>} Its name there.
 */
export async function upload(file) {
  const limit = store.catalog.maxUploadBytes;
  try {
    if (file.size > limit) throw new Error(`it is larger than the limit of ${limit >> 20} MB.`);
    const address = `upload?${new URLSearchParams({ name: file.name })}`;
    const response = await fetch(address, {
      method: "POST",
      body: file,
      referrerPolicy: "same-origin",
    });
    if (!response.ok) throw new Error(await response.text());
    const { name } = await response.json();
    if (baseName(name) !== file.name) toast(`${file.name} was copied as ${name}`);
    return name;
  } catch (error) {
    toast(`${file.name} was not copied: ${/** @type {Error} */ (error).message}`, true);
  }
}

/** A listing of the files of some kinds, which follows a search and a choice of folder. */
export class FileBrowser {
  under = "";
  search = "";
  /** @type {{ folders: string[], files: string[], isCut: boolean }} */
  found = { folders: [], files: [], isCut: false };

  /** @param {string[]} kinds */
  constructor(kinds) {
    this.kinds = kinds;
  }

  async look(under = this.under, search = this.search) {
    Object.assign(this, { under, search });
    change();
    const found = await fetched("files", { kinds: this.kinds.join(), under, search });
    if (found && under === this.under && search === this.search) this.found = found;
    change();
  }

  searchBox() {
    return h("input", {
      type: "search",
      placeholder: "Search",
      "aria-label": "Search",
      oninput: ({ target }) => this.look(this.under, target.value),
    });
  }

  /** The heading and the folders. They are offered only if the files do not all fit. */
  place() {
    const { under, found } = this;
    /** @param {string} name @param {string} label */
    const folder = (name, label) =>
      h("button", { key: name, onclick: () => this.look(name) }, icon("folder"), label);
    const hint = "There may be more. Search by name, or go into a folder.";
    return [
      h("h3", { key: "place" }, `In ${store.catalog.folder}${under && `/${under}`}`),
      (under || found.isCut) &&
        h(
          "div.files",
          { key: "folders" },
          under && folder(under.replace(/\/?[^/]*$/, ""), ".."),
          found.folders.map((name) => folder(name, baseName(name))),
          found.isCut && h("p", { key: "/cut" }, hint),
        ),
    ];
  }
}

/** @param {string} name */
export const thumbnailOf = (name) =>
  h("img", {
    src: `thumbnail?${new URLSearchParams({ name })}`,
    alt: "",
    loading: "lazy",
    onerror: ({ target }) => target.setAttribute("src", "icon.svg"),
  });

/**
 * Resolves to a name for the effect's file, or to nothing if the user picks none.
 * @param {string[]} kinds
 */
export async function pickFile(kinds) {
  const browser = new FileBrowser(kinds);
  await browser.look();
  const name = await ask((close) => {
    const tile = (/** @type {string} */ name) =>
      h(
        "button.scene",
        { key: name, "aria-label": name, title: name, onclick: () => close(name) },
        thumbnailOf(name),
        h("b", {}, baseName(name)),
      );
    const chooser = h("input", {
      type: "file",
      hidden: true,
      accept: kinds.flatMap((kind) => store.catalog.kinds[kind]).join(),
      onchange: async ({ target }) => close(await upload(target.files[0])),
    });
    const { files } = browser.found;
    const none = `No ${kinds[0]} file is here. Drop one on the page, or add one from elsewhere.`;
    return h(
      "div.gallery.picker",
      { ondropfile: ({ detail }) => close(detail) },
      h(
        "header",
        {},
        h("h2", {}, `Choose a file: ${kinds.join(" or ")}`),
        browser.searchBox(),
        h(
          "button",
          { onclick: ({ currentTarget }) => currentTarget.nextSibling.click() },
          "From elsewhere…",
        ),
        chooser,
        iconButton("close", "Close", () => close()),
      ),
      browser.place(),
      files.length
        ? h("div.scenes", { key: "files" }, files.map(tile))
        : h("p", { key: "none" }, none),
    );
  });
  return name ? fromEffect(name) : undefined;
}

/**
 * A file's name, which is typed, picked or dropped. `field` stands in for the text box.
 * @param {Slot} slot
 */
export function fileInput(slot, field = textInput(slot, { placeholder: "file name" })) {
  const pick = async () => {
    const name = await pickFile(kindsFor(slot.name === "file" ? (slot.owner ?? "") : slot.name));
    if (name) slot.set(name);
  };
  return h(
    "div.parts.file",
    { ondropfile: ({ detail }) => slot.set(fromEffect(detail)) },
    field,
    iconButton("folder", `Choose ${slot.label}`, pick),
  );
}
