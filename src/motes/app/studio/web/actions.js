// What the user can do to the document.

import { replaced } from "./data.js";
import { request } from "./link.js";
import { confirm, prompt } from "./overlays.js";
import { change, store, toast } from "./store.js";

/** Sends a request, shows its error, and asks before it destroys anything. True if it was met. */
export async function perform(message, subject) {
  const { error, question, answer } = await request(message, subject);
  if (error) toast(error, true);
  if (question) return (await confirm(question, answer)) && perform({ ...message, force: true });
  return !error;
}

/** Sets the value at an address in the effect, or removes it if the value is null. */
export function edit(address, value, gesture) {
  change({ document: { ...store.document, data: replaced(store.document.data, address, value) } });
  return perform({ type: "edit", address, value, gesture }, JSON.stringify([address, gesture]));
}

export function retype(text, gesture) {
  change({ document: { ...store.document, text } });
  return perform({ type: "retype", text, gesture }, "text");
}

export const undo = () => perform({ type: "undo" });
export const redo = () => perform({ type: "redo" });
export const revert = () => perform({ type: "revert" });

export async function save(force = false) {
  if (!store.document.hasFile) return saveAs();
  return saveTo(store.document.name, force);
}

export async function saveAs() {
  const hint = `In ${store.catalog.folder}`;
  const name = await prompt("Save as", store.document.name, "Save", hint);
  if (name) await saveTo(/\.\w+$/.test(name) ? name : `${name}.toml`, false);
}

async function saveTo(name, force) {
  if (await perform({ type: "save", name, force })) toast(`Saved ${name}`);
}

export const open = (source, name) => perform({ type: "open", source, name });
