// Reading and changing an effect's plain data, which may be half-typed and of any shape.

/** @param {Data} value */
export const isTable = (value) =>
  value !== null && typeof value === "object" && !Array.isArray(value);
/** @type {(value: Data) => Record<string, Data>} */
export const asTable = (value) => (isTable(value) ? value : {});

/**
 * A lone item needs no brackets in a file.
 * @type {(value: Data) => Data[]}
 */
export const asList = (value) => (value == null ? [] : Array.isArray(value) ? value : [value]);

/**
 * A field's key as the table spells it, since files may use any case.
 * @param {Data} table
 * @param {string} name
 */
export const keyIn = (table, name) =>
  Object.keys(asTable(table)).find((key) => key.toLowerCase() === name) ?? name;

/** @param {Data} table @param {string} name */
export const field = (table, name) => asTable(table)[keyIn(table, name)];

/** @param {Data} data @param {Address} address */
export const at = (data, address) => address.reduce((value, key) => value?.[key], data);

/**
 * A copy with `value` at the address, or with nothing there if it is null.
 * @param {Data} old
 * @param {Address} address
 * @param {Data} value
 * @returns {Data}
 */
export function replaced(old, [key, ...rest], value) {
  if (key === undefined) return value;
  if (typeof key === "number") {
    const list = asList(old);
    const item = replaced(list[key], rest, value);
    return item === null ? list.toSpliced(key, 1) : list.toSpliced(key, 1, item);
  }
  const item = replaced(asTable(old)[key], rest, value);
  const table = { ...asTable(old), [key]: item };
  if (item === null) delete table[key];
  return table;
}

/**
 * The address with its keys in the case that the data has them in.
 * @param {Data} data
 * @param {Address} address
 */
export function spelledAs(data, address) {
  let holder = data;
  return address.map((key, n) => {
    const isName = n === 1 || typeof key === "number" || key in asTable(holder);
    const spelled = isName ? key : keyIn(holder, key);
    holder = holder?.[spelled];
    return spelled;
  });
}

/**
 * The deepest places at which two values differ.
 * @param {Data} old
 * @param {Data} changed
 * @returns {Address[]}
 */
export function differences(old, changed) {
  const areLists = Array.isArray(old) && Array.isArray(changed) && old.length === changed.length;
  if (old === changed || (old == null && changed == null)) return [];
  if (!areLists && !(isTable(old) && isTable(changed))) return [[]];
  const keys = areLists ? [...old.keys()] : Object.keys({ ...old, ...changed });
  return keys.flatMap((key) => differences(old[key], changed[key]).map((rest) => [key, ...rest]));
}

/** @param {Data} table @param {string} name @param {Data} value */
export const withField = (table, name, value) => replaced(table, [keyIn(table, name)], value);

/**
 * The first of "name", "name2", ... that is not taken.
 * @param {string} name
 * @param {string[]} taken
 */
export function freeName(name, taken) {
  for (let number = 1; ; number++) {
    const candidate = number > 1 ? `${name}${number}` : name;
    if (!taken.includes(candidate)) return candidate;
  }
}

/** @param {string} name */
export function titled(name) {
  const words = String(name).replaceAll("_", " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/**
 * The field's path as the server spells it: emitters.jet.forces[0].
 * @param {Address} address
 */
export function pathOf([section = "", ...rest]) {
  const steps = rest.map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`));
  return String(section).toLowerCase() + steps.join("");
}

/**
 * Whether a path is at or inside the address. A lone item and the first of a list are the same.
 * @param {string | undefined} path
 * @param {Address} address
 */
export function isWithin(path, address) {
  const [inner, outer] = [path ?? "", pathOf(address)].map((text) => text.replaceAll("[0]", ""));
  return inner.startsWith(outer) && /^([.[]|$)/.test(inner.slice(outer.length));
}

/** @param {Data} value @param {number} step */
export const rounded = (value, step) => Number((Math.round(value / step) * step).toPrecision(10));

/**
 * The power of ten that divides a span into between 100 and 1000 steps.
 * @param {number} span
 */
export const stepFor = (span) => 10 ** (Math.floor(Math.log10(Math.abs(span) || 1)) - 2);
