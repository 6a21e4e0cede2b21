// What the user can do to the document.

import { at, differences, replaced, spelledAs } from "./data.mjs";
import { baseName } from "./files.mjs";
import { request } from "./link.mjs";
import { confirm, prompt } from "./overlays.mjs";
import { change, store, toast } from "./store.mjs";

/**
 * Sends a request, shows its error, and asks before it destroys anything. A request is for the
 * document that was open when it was made, whatever another tab opens while a question waits.
 * @param {Message} message
 * @param {string} [subject]
 * @returns {Promise<Reply | false>} The reply, if the request was met.
 */
export async function perform(message, subject) {
  const stamped = { opened: store.document.opened, ...message };
  const reply = await request(stamped, subject);
  const { error, question, answer = "" } = reply;
  if (error) toast(error, true);
  if (question)
    return Boolean(await confirm(question, answer)) && perform({ ...stamped, force: true });
  return !error && reply;
}

/** @param {Data} data */
function showData(data) {
  change({ document: { ...store.document, data } });
}

/**
 * Sets the value at an address in the effect, or removes it if the value is null.
 * @param {Address} place
 * @param {Data} value
 * @param {Gesture} [gesture]
 */
export function edit(place, value, gesture) {
  const address = spelledAs(store.document.data, place);
  showData(replaced(store.document.data, address, value));
  const subject = gesture && JSON.stringify([address, gesture]);
  return perform({ type: "edit", address, value, gesture }, subject);
}

/** The places that the latest gesture has changed, which a drag may bring back to their start. */
let touched = { run: "", places: /** @type {Address[]} */ ([]) };

/**
 * Sends only what differs between `old` and `changed`, so that any edit made since `old` stays.
 * @param {Address} address
 * @param {Data} old
 * @param {Data} changed
 * @param {Gesture} [gesture]
 */
export function editFrom(address, old, changed, gesture) {
  const run = JSON.stringify([address, gesture]);
  const earlier = gesture && touched.run === run ? touched.places : [];
  const all = [...differences(old, changed), ...earlier].sort((a, b) => a.length - b.length);
  const places = all.filter((place, n) => !all.slice(0, n).some((x) => startsWith(place, x)));
  touched = { run, places };
  if (!places.length) return;
  let { data } = store.document;
  for (const place of places) {
    data = replaced(data, [...address, ...place], at(changed, place) ?? null);
  }
  let shared = places[0];
  while (!places.every((place) => startsWith(place, shared))) shared = shared.slice(0, -1);
  const whole = [...address, ...shared];
  edit(whole, at(data, whole) ?? null, gesture);
}

/** @type {(address: Address, start: Address) => boolean} */
const startsWith = (address, start) => start.every((key, n) => key === address[n]);

/**
 * Renames the last key of an address. The server also renames whatever refers to it.
 * @param {Address} address
 * @param {string} name
 */
export async function rename(address, name) {
  const { document, selection } = store;
  const [way, old] = [spelledAs(document.data, address.slice(0, -1)), address.at(-1)];
  const table = at(document.data, way) ?? {};
  if (!name || name === old) return;
  if (old !== undefined && old in table && !(name in table)) {
    const entries = Object.entries(table).map(([key, item]) => [key === old ? name : key, item]);
    showData(replaced(document.data, way, Object.fromEntries(entries)));
    if (address.length === 2) change({ selection: [way[0], name] });
  }
  const isMet = await perform({ type: "rename", address: [...way, old], name });
  if (!isMet) change({ selection });
}

/** @param {string} text @param {Gesture} gesture */
export function retype(text, gesture) {
  change({ document: { ...store.document, text } });
  return perform({ type: "retype", text, gesture }, "text");
}

export const undo = () => perform({ type: "undo" });
export const redo = () => perform({ type: "redo" });
export const revert = () => perform({ type: "revert" });

export async function save(force = false) {
  const { hasFile, name, opened } = store.document;
  if (!store.isConnected) return download();
  return hasFile ? saveTo(name, force, opened) : saveAs();
}

export async function saveAs() {
  const { name: suggestion, opened } = store.document;
  if (!store.isConnected) return download();
  const name = await prompt("Save as", suggestion, "Save", `In ${store.catalog.folder}`);
  if (name) await saveTo(/\.toml$/i.test(name) ? name : `${name}.toml`, false, opened);
}

/** @param {string} name @param {boolean} force @param {number} opened */
async function saveTo(name, force, opened) {
  const reply = await perform({ type: "save", name, force, opened });
  if (reply) toast(reply.notice ?? `Saved ${name}`, Boolean(reply.notice));
}

/** Hands the text to the browser as a file, which needs no server. */
export function download() {
  const { text, name } = store.document;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/toml" }));
  link.download = baseName(name);
  link.click();
}

/** @param {string} source @param {string} name */
export const open = (source, name) => perform({ type: "open", source, name });
