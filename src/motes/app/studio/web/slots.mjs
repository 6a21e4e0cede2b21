// Slots: the places in an effect, each with its value, its schema and a way to set it.

import { edit, editFrom } from "./actions.mjs";
import { asList, asTable, at, field, isTable, replaced, withField } from "./data.mjs";
import {
  definitionOf,
  effectDefinition,
  fieldsOf,
  itemOf,
  kindOf,
  membersOf,
  resolved,
} from "./schema.mjs";
import { store } from "./store.mjs";

/** @param {Address} address @param {Schema} schema @returns {Slot} */
export function slotAt(address, schema) {
  const value = at(store.document.data, address);
  /** @param {Data} changed @param {Gesture} gesture */
  const set = (changed, gesture) => editFrom(address, value, changed, gesture);
  return { address, schema, value, set, label: "", name: "" };
}

/**
 * The slot of one key of a table, or of one item of a list.
 * @param {Slot} slot
 * @param {string | number} key
 * @param {Partial<Slot>} fields
 * @returns {Slot}
 */
export function part(slot, key, fields = {}) {
  const isItem = typeof key === "number";
  const whole = isItem ? asList(slot.value) : slot.value;
  return {
    name: String(key),
    schema: slot.schema,
    label: `${slot.label} ${isItem ? key + 1 : key}`,
    address: [...slot.address, key],
    value: isItem ? whole[key] : field(whole, key),
    set: (value, gesture) =>
      slot.set(isItem ? replaced(whole, [key], value) : withField(whole, key, value), gesture),
    ...fields,
  };
}

/**
 * The slots of a description's fields. One that is not given shows what applies instead.
 * @param {Slot} slot
 * @param {Schema} definition
 */
export function fieldSlots(slot, definition, inherited = {}) {
  return fieldsOf(definition).map(([name, schema]) => {
    const own = field(slot.value, name);
    const fallback = resolved(field(inherited, name) ?? schema.default);
    // In a file, `false` takes away a field that a preset would give.
    const isNone = own === false && schema.anyOf?.at(-1).const === false;
    return part(slot, name, {
      schema,
      fallback,
      owner: definition.title,
      label: slot.label ? `${slot.label} ${name}` : name,
      value: isNone ? null : (own ?? fallback),
      isUnset: own === undefined,
      isRequired: definition.required?.includes(name),
    });
  });
}

/**
 * A description's table and definition, however briefly the file spells it.
 * @param {Slot} slot
 */
export function expanded(slot) {
  const { schema, value } = slot;
  const isTyped = kindOf(schema) === "typed";
  const short = isTyped ? "type" : schema["x-short"];
  const definition = definitionOf(schema);
  const isWhole =
    isTable(value) &&
    (short === "type" || fieldsOf(definition).some(([name]) => field(value, name) !== undefined));
  const table = isWhole || !short ? asTable(value) : value == null ? {} : { [short]: value };
  /** @param {Data} changed @param {Gesture} gesture */
  const set = (changed, gesture) => {
    const keys = Object.keys(asTable(changed));
    const staysShort = !isWhole && !isTyped && keys.length === 1 && keys[0] === short;
    slot.set(staysShort ? changed[short] : keys.length || !short ? changed : null, gesture);
  };
  const type = String(field(table, "type") ?? "").toLowerCase();
  return {
    slot: { ...slot, value: table, set },
    type,
    definition: isTyped ? membersOf(schema)[type] : definition,
  };
}

/**
 * The slots of a description's fields, by name. An emitter's include its preset's values.
 * @param {Slot} outer
 */
export function fieldsIn(outer) {
  const { slot, definition } = expanded(outer);
  const [section, name] = outer.address;
  const isEmitter = outer.address.length === 2 && String(section).toLowerCase() === "emitters";
  const inherited = isEmitter ? store.document.inherited[name] : {};
  const slots = definition ? fieldSlots(slot, definition, inherited) : [];
  return Object.fromEntries(slots.map((each) => [each.name, each]));
}

/** The slots of each thing's fields, which are asked for many times in each drawing of the page. */
const known = { document: /** @type {unknown} */ (null), fields: new Map() };

/**
 * The fields of the camera, the film, or an emitter, object or param.
 * @param {Address} address
 * @returns {Record<string, Slot>}
 */
export function fieldsOfThing(address) {
  if (known.document !== store.document)
    Object.assign(known, { document: store.document, fields: new Map() });
  const key = JSON.stringify(address);
  if (!known.fields.has(key)) known.fields.set(key, fieldsIn(slotOfThing(address)));
  return known.fields.get(key);
}

/**
 * The slot of the camera, the film, or an emitter, object or param.
 * @param {Address} address
 */
export function slotOfThing(address) {
  const schema = effectDefinition().properties[String(address[0]).toLowerCase()];
  return slotAt(address, address.length === 1 ? schema : schema.additionalProperties);
}

/**
 * The slot of one of the effect's own fields.
 * @param {string} name
 */
export function effectField(name) {
  const slots = fieldSlots(slotAt([], {}), effectDefinition());
  return /** @type {Slot} */ (slots.find((slot) => slot.name === name));
}

/**
 * Sets a list as briefly as the file had it.
 * @param {Slot} slot
 * @param {Data[]} list
 */
export function setList(slot, list, /** @type {Gesture} */ gesture = undefined) {
  const staysLone = list.length === 1 && isTable(slot.value);
  const isNeeded = list.length || asList(slot.fallback).length;
  slot.set(staysLone ? list[0] : isNeeded ? list : null, gesture);
}

/** @param {Slot} slot @returns {Slot[]} */
export function itemSlots(slot) {
  const items = asList(slot.value);
  return items.map((_, index) => {
    const address = [...slot.address, index];
    /** @param {Data} item @param {Gesture} gesture */
    const set = (item, gesture) => {
      // By its index, so that of two equal items the right one goes, with its comment.
      const isOwn = at(store.document.data, slot.address) === slot.value;
      if (item === null && isOwn && items.length > 1) edit(address, null);
      else setList(slot, replaced(items, [index], item), gesture);
    };
    return part(slot, index, { schema: itemOf(slot.schema), set });
  });
}
