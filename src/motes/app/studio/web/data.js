// Reading and changing an effect's plain data, which may be half-typed and of any shape.

export const isTable = (value) =>
  value !== null && typeof value === "object" && !Array.isArray(value);
export const asTable = (value) => (isTable(value) ? value : {});

/** A lone item needs no brackets in a file. */
export const asList = (value) => (value == null ? [] : Array.isArray(value) ? value : [value]);

/** A field's key as the table spells it, since files may use any case. */
export const keyIn = (table, name) =>
  Object.keys(asTable(table)).find((key) => key.toLowerCase() === name) ?? name;

export const field = (table, name) => asTable(table)[keyIn(table, name)];

export const at = (data, address) => address.reduce((value, key) => value?.[key], data);

/** A copy with `value` at the address, or with nothing there if it is null. */
export function replaced(old, [key, ...rest], value) {
  if (key === undefined) return value;
  if (typeof key === "number") {
    const item = replaced(old[key], rest, value);
    return item === null ? old.toSpliced(key, 1) : old.toSpliced(key, 1, item);
  }
  const item = replaced(asTable(old)[key], rest, value);
  const table = { ...asTable(old), [key]: item };
  if (item === null) delete table[key];
  return table;
}

export const withField = (table, name, value) => replaced(table, [keyIn(table, name)], value);

/** The first of "name", "name2", ... that is not taken. */
export function freeName(name, taken) {
  for (let number = 1; ; number++) {
    const candidate = number > 1 ? `${name}${number}` : name;
    if (!taken.includes(candidate)) return candidate;
  }
}

export function titled(name) {
  const words = String(name).replaceAll("_", " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** The field's path as errors spell it: emitters.jet.forces[0]. */
export const pathOf = (address) =>
  address.map((key, n) => (typeof key === "number" ? `[${key}]` : n ? `.${key}` : key)).join("");

/** Whether a path is at or inside the address. A lone item and the first of a list are the same. */
export function isWithin(path, address) {
  const [inner, outer] = [path ?? "", pathOf(address)].map((text) => text.replaceAll("[0]", ""));
  return inner.startsWith(outer) && /^([.[]|$)/.test(inner.slice(outer.length));
}

export const rounded = (value, step) => Number((Math.round(value / step) * step).toPrecision(10));

/** The power of ten that divides a span into between 100 and 1000 steps. */
export const stepFor = (span) => 10 ** (Math.floor(Math.log10(Math.abs(span) || 1)) - 2);
