// Looking things up in the JSON Schema, and in the effect that it describes.

import { asTable, field } from "./data.mjs";
import { store } from "./store.mjs";

export const effectDefinition = () => store.catalog.schema;

/** @param {Schema} schema @returns {string} */
export const kindOf = (schema) => schema["x-kind"];

/** @param {Schema} schema @returns {Schema} */
export function definitionOf(schema) {
  const { $ref } = [schema, ...(schema.anyOf ?? [])].find((form) => form.$ref);
  return store.catalog.schema.$defs[$ref.split("/").at(-1)];
}

/**
 * The definitions of a family, such as the forces, by their `type`.
 * @param {Schema} schema
 * @returns {Record<string, Schema>}
 */
export function membersOf(schema) {
  const { anyOf, "x-types": types } = definitionOf(schema);
  return Object.fromEntries(
    types.map((/** @type {string} */ type, /** @type {number} */ n) => [
      type,
      definitionOf(anyOf[n]),
    ]),
  );
}

/** @param {Schema} definition @returns {[string, Schema][]} */
export const fieldsOf = (definition) =>
  Object.entries(definition.properties ?? {}).filter(([, schema]) => !("const" in schema));

/** @param {Schema} schema */
export const itemOf = (schema) => schema.items ?? schema.anyOf[0].items;

export const firstSentence = (text = "") => text.split(/(?<=\.)\s/)[0].replaceAll("`", "");

export const dimensions = () => (field(store.document.data, "canvas") ? 2 : 3);
export const meter = () => (dimensions() === 2 ? 100 : 1);

/**
 * The names of the effect's emitters, objects or params.
 * @param {string} kind
 */
export const namesOf = (kind) => Object.keys(asTable(field(store.document.data, `${kind}s`)));

/**
 * The value of the param that a formula merely names, if it does.
 * @param {Data} formula
 */
export function paramValue(formula) {
  if (!namesOf("param").includes(formula)) return;
  const param = field(store.document.data, "params")[formula];
  return field(param, "value") ?? param;
}

/**
 * A length such as "0.1 * meter" is shown as the number that it comes to, so it can be dragged.
 * @param {Data} value
 */
export function resolved(value) {
  const [, factor] = /^(-?[\d.]+) \* meter$/.exec(String(value)) ?? [];
  return factor ? Number((Number(factor) * meter()).toPrecision(10)) : value;
}

/**
 * Whether a field takes ranges, choices, curves and formulas.
 * @param {Schema} schema
 */
export const isValue = (schema) =>
  [schema, ...(schema.anyOf ?? [])].some((form) => form.$ref?.endsWith("/Value"));
