// What is selected, and adding things to the effect.

import { edit } from "./actions.mjs";
import { at, freeName, keyIn } from "./data.mjs";
import { namesOf } from "./schema.mjs";
import { change, store } from "./store.mjs";
import { reveal } from "./text.mjs";

/** @param {string} name */
export const sectionKey = (name) => keyIn(store.document.data, name);

/** What is selected, or the whole effect if that has gone. */
export function selected() {
  const { selection, document } = store;
  return selection.length === 2 && at(document.data, selection) === undefined ? [] : selection;
}

/** @param {Address} address */
export const isSelected = (address) => JSON.stringify(address) === JSON.stringify(selected());

/** @param {Address} address */
export function select(address) {
  change({ selection: address, part: "" });
  reveal(address);
}

export function selectFirstEmitter() {
  const [first] = namesOf("emitter");
  const selection = first === undefined ? [] : [sectionKey("emitters"), first];
  change({ selection, part: "", folds: {}, keys: {} });
}

/**
 * Adds an emitter, object or param under a free name, and selects it.
 * @param {string} section
 * @param {string} wish
 * @param {Data} table
 */
export async function add(section, wish, table) {
  if (table == null) return;
  const taken = ["emitter", "object", "param"].flatMap(namesOf);
  const address = [sectionKey(section), freeName(wish, taken)];
  change({ selection: address, part: "" });
  if (await edit(address, table)) reveal(address);
}

/**
 * The menu of an emitter, object or param.
 * @param {Address} address
 * @returns {MenuItem[]}
 */
export function thingMenu(address) {
  const [section, name] = address.map(String);
  const duplicate = () => add(section.toLowerCase(), name, at(store.document.data, address));
  return [
    { label: "Duplicate", symbol: "plus", run: duplicate },
    { label: "Remove", symbol: "close", run: () => edit(address, null) },
  ];
}
