// Files that are dropped on the page, and what can be made of each kind.

import { open } from "./actions.mjs";
import { h } from "./dom.mjs";
import { baseName, fromEffect, kindOfFile, thumbnailOf, upload } from "./files.mjs";
import { form } from "./overlays.mjs";
import { add, sectionKey, selected } from "./selection.mjs";
import { effectField, expanded, fieldsIn, fieldsOfThing, itemSlots } from "./slots.mjs";
import { emitterFrom, fileShape, objectOf } from "./starters.mjs";
import { ask, change, store, toast } from "./store.mjs";

/** A mesh or an atlas is dropped along with its textures, and is then what is meant. */
const KINDS_BY_WEIGHT = [
  "effect",
  "mesh",
  "atlas",
  "svg",
  "font",
  "video",
  "sound",
  "image",
  "field",
];

/**
 * What a file can do for the selected emitter or object.
 * @param {string} kind
 * @param {string} file
 * @returns {MenuItem[]}
 */
function usesInSelection(kind, file) {
  const address = selected();
  if (address.length < 2) return [];
  const { shape, look, forces } = fieldsOfThing(address);
  const looks = look ? itemSlots(look).map(fieldsIn) : [];
  const texture = looks.find((fields) => fields.texture)?.texture;
  const [name, table] = [address[1], fileShape(kind, file)];
  const uses = [];
  if (texture && ["image", "atlas"].includes(kind)) {
    uses.push({ label: `Texture of ${name}`, run: () => texture.set(file) });
  }
  if (shape && kind === "font" && expanded(shape).type === "text") {
    uses.push({ label: `Font of ${name}`, run: () => fieldsIn(shape).font.set(file) });
  } else if (shape && table) uses.push({ label: `Shape of ${name}`, run: () => shape.set(table) });
  if (forces && kind === "field") {
    const others = itemSlots(forces).map((force) => force.value);
    uses.push({
      label: `Force on ${name}`,
      run: () => forces.set([...others, { type: "field", file }]),
    });
  }
  return uses;
}

/** @param {string} name @returns {MenuItem[]} */
function usesOf(name) {
  const [kind, file] = [kindOfFile(name) ?? "", fromEffect(name)];
  const stem = baseName(name).replace(/\.\w+$/, "");
  const { background, plate } = fieldsOfThing([sectionKey("film")]);
  const shape = fileShape(kind, file);
  const uses = [
    shape && {
      label: "New emitter in its shape",
      run: () => add("emitters", stem, emitterFrom(shape)),
    },
    shape && { label: "New object", run: () => add("objects", stem, objectOf(shape)) },
    kind === "image" && { label: "Background", run: () => background.set(file) },
    kind === "video" && { label: "Footage behind the effect", run: () => plate.set(file) },
    ["sound", "video"].includes(kind) && {
      label: "Soundtrack",
      run: () => effectField("audio").set(file),
    },
  ];
  return [...usesInSelection(kind, file), ...uses.filter(Boolean)];
}

/** @param {string} name */
async function offerUses(name) {
  const { opened, isToml } = store.document;
  if (kindOfFile(name) === "effect") return open("file", name);
  const uses = isToml ? usesOf(name) : [];
  if (!uses.length) return toast(`Copied ${name}`);
  const use = await ask((close) => {
    const button = (/** @type {MenuItem} */ item) =>
      h("button", { type: "button", onclick: () => close(item) }, item.label);
    const body = h("div.uses", {}, thumbnailOf(name), h("div.stack", {}, uses.map(button)));
    return form(`Use ${baseName(name)} as`, body, { close });
  });
  if (opened === store.document.opened) use?.run();
}

/** @param {DragEvent} event */
async function ondrop(event) {
  const files = [...(event.dataTransfer?.files ?? [])];
  change({ isDropping: false });
  if (!files.length) return;
  event.preventDefault();
  const taker = /** @type {Element} */ (event.target).closest(".file, .picker");
  const names = [];
  for (const file of files) names.push(await upload(file));
  const copied = names.filter((name) => name !== undefined);
  const [name] = KINDS_BY_WEIGHT.flatMap((kind) => copied.filter((x) => kindOfFile(x) === kind));
  if (!name) return copied.length > 0 && toast(`Copied ${copied.join(", ")}`);
  if (taker?.isConnected) taker.dispatchEvent(new CustomEvent("dropfile", { detail: name }));
  else offerUses(name);
}

export function acceptDrops() {
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (!store.isDropping) change({ isDropping: true });
  });
  addEventListener("dragleave", (event) => event.relatedTarget || change({ isDropping: false }));
  addEventListener("drop", ondrop);
}
