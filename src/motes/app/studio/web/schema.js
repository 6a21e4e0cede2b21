// Looking things up in the JSON Schema, and in the effect that it describes.

import { asTable, field } from "./data.js";
import { store } from "./store.js";

export const effectDefinition = () => store.catalog.schema;

export function definitionOf(schema) {
  const { $ref } = [schema, ...(schema.anyOf ?? [])].find((form) => form.$ref);
  return store.catalog.schema.$defs[$ref.split("/").at(-1)];
}

/** The definitions of a family, such as the forces, by their `type`. */
export function membersOf(schema) {
  const { anyOf, "x-types": types } = definitionOf(schema);
  return Object.fromEntries(types.map((type, n) => [type, definitionOf(anyOf[n])]));
}

export const fieldsOf = (definition) =>
  Object.entries(definition.properties ?? {}).filter(([, schema]) => !("const" in schema));

export const itemOf = (schema) => schema.items ?? schema.anyOf[0].items;

export const firstSentence = (text = "") => text.split(/(?<=\.)\s/)[0].replaceAll("`", "");

export const dimensions = () => (field(store.document.data, "canvas") ? 2 : 3);
export const meter = () => (dimensions() === 2 ? 100 : 1);

/** The names of the effect's emitters, objects or params. */
export const namesOf = (kind) => Object.keys(asTable(field(store.document.data, `${kind}s`)));

/** The value of the param that a formula merely names, if it does. */
export function paramValue(formula) {
  if (!namesOf("param").includes(formula)) return;
  const param = field(store.document.data, "params")[formula];
  return field(param, "value") ?? param;
}

/** A length such as "0.1 * meter" is shown as the number that it comes to, so it can be dragged. */
export function resolved(value) {
  const [, factor] = /^(-?[\d.]+) \* meter$/.exec(value) ?? [];
  return factor ? Number((factor * meter()).toPrecision(10)) : value;
}
