// Rows and cards for the fields of a description, all worked out from the schema.

import {
  asList,
  asTable,
  field,
  freeName,
  isTable,
  isWithin,
  keyIn,
  replaced,
  titled,
  withField,
} from "./data.js";
import { h } from "./dom.js";
import { icon, iconButton } from "./icons.js";
import {
  colorInput,
  flagInput,
  formulaInput,
  hexOf,
  numberInput,
  parsed,
  spelled,
  textInput,
  wordInput,
} from "./inputs.js";
import { keysEditor } from "./keys.js";
import { openMenu } from "./overlays.js";
import {
  definitionOf,
  dimensions,
  fieldsOf,
  firstSentence,
  itemOf,
  membersOf,
  namesOf,
  resolved,
} from "./schema.js";
import { starter, typedStarter } from "./starters.js";
import { change, store } from "./store.js";
import { formItems, part, valueEditor, vectorInput } from "./values.js";

const kindOf = (schema) => schema["x-kind"];
const isValue = (schema) =>
  [schema, ...(schema.anyOf ?? [])].some((form) => form.$ref?.endsWith("/Value"));
const isDescription = (schema) => ["typed", "table"].includes(kindOf(schema));
export const hasProblem = (slot) => isWithin(store.document.problem?.path, slot.address);

/** The props that show help at the foot of the inspector. The innermost field wins. */
function explains(title, text) {
  const show = (event) => {
    event.stopPropagation();
    const { help, selection } = store;
    if (help?.text !== text || help?.selection !== selection)
      change({ help: { title, text, selection } });
  };
  return { onpointerover: show, onfocusin: show };
}

/** A part that folds away, and remembers that it did. */
export function folding(selector, id, opensByDefault, heading, body, props = {}) {
  const isOpen = store.folds[id] ?? opensByDefault;
  const onclick = (event) => {
    event.preventDefault();
    if (!event.target.closest("button")) change({ folds: { ...store.folds, [id]: !isOpen } });
  };
  return h(
    selector,
    { key: id, open: isOpen, ...props },
    h("summary", { onclick }, icon("fold"), heading),
    isOpen && body(),
  );
}

/** The slots of a description's fields. One that is not given shows what applies instead. */
export function fieldSlots(slot, definition, inherited = {}) {
  return fieldsOf(definition).map(([name, schema]) => {
    const own = field(slot.value, name);
    const fallback = resolved(name in inherited ? inherited[name] : schema.default);
    const label = slot.label ? `${slot.label} ${name}` : name;
    const flags = { isUnset: own === undefined, isRequired: definition.required?.includes(name) };
    return part(slot, name, { name, schema, label, fallback, value: own ?? fallback, ...flags });
  });
}

export function fieldView(slot) {
  const { schema } = slot;
  if (kindOf(schema) === "list" && isDescription(itemOf(schema))) return cards(slot);
  if (kindOf(schema) === "named") return namedRows(slot);
  return isDescription(schema) ? describedRows(slot) : row(slot, editorOf(slot));
}

function row(slot, { control, below }, { label, hasParts } = {}) {
  const forms = isValue(slot.schema) ? formItems(slot) : [];
  const reset = !slot.isUnset &&
    !slot.isRequired && {
      label: slot.resetLabel ?? "Reset to default",
      symbol: "undo",
      run: () => slot.set(null),
    };
  const menu = [...forms, ...(reset && forms.length ? [null] : []), ...(reset ? [reset] : [])];
  const isBad = !hasParts && hasProblem(slot);
  return h(
    "div.row",
    {
      key: slot.name,
      class: isBad ? "bad" : slot.isUnset && "unset",
      ...explains(slot.name, slot.schema.description),
    },
    label ?? h("span.label", { title: slot.name }, titled(slot.name)),
    control,
    menu.length
      ? iconButton("more", `${slot.label} options`, (event) => openMenu(event, menu))
      : h("span"),
    below && h("div.below", {}, below),
    isBad && h("p.error", { key: "error" }, store.document.problem.message),
  );
}

export function editorOf(slot) {
  const { schema, value } = slot;
  if (field(value, "gradient")) return backdrop(slot);
  if (isValue(schema)) return valueEditor(slot);
  return { control: (CONTROLS[kindOf(schema)] ?? literal)(slot) };
}

const literal = (slot) => textInput(slot, { read: parsed, placeholder: "–" });
const nameInput = (slot) => wordInput(slot, namesOf(kindOf(slot.schema)), "–");

/** Any number of objects. None means all. */
function objectsInput(slot) {
  const chosen = asList(slot.value);
  const item = (name) => {
    const others = chosen.filter((other) => other !== name);
    const toggled = chosen.includes(name) ? others : [...others, name];
    const run = () => slot.set(toggled.length > 1 ? toggled : (toggled[0] ?? null));
    return { label: name, isChosen: chosen.includes(name), run };
  };
  const all = { label: "All objects", isChosen: !chosen.length, run: () => slot.set(null) };
  const names = [...namesOf("object"), ...(dimensions() === 2 ? ["edges"] : [])];
  const onclick = (event) => openMenu(event, [all, ...names.map(item)]);
  return h("button.names", { "aria-label": slot.label, onclick }, chosen.join(", ") || "all");
}

const CONTROLS = {
  flag: flagInput,
  constant: numberInput,
  object: nameInput,
  emitter: nameInput,
  word: (slot) =>
    wordInput(slot, slot.schema.enum, slot.fallback == null && !slot.isRequired && "–"),
  text: (slot) => textInput(slot, { tag: "textarea.words", rows: 1 }),
  file: (slot) => textInput(slot, { placeholder: "file name" }),
  setting(slot) {
    if (Array.isArray(slot.value)) return vectorInput(slot);
    if (isTable(slot.value)) return literal(slot);
    if (typeof slot.value !== "string") return numberInput(slot);
    return hexOf(slot.value) ? colorInput(slot) : formulaInput(slot);
  },
  list(slot) {
    const item = itemOf(slot.schema);
    if (kindOf(item) === "object") return objectsInput(slot);
    const isPair =
      kindOf(item) === "constant" && slot.schema.minItems === 2 && slot.schema.maxItems === 2;
    return isPair && Array.isArray(slot.value)
      ? vectorInput({ ...slot, schema: item })
      : literal(slot);
  },
};

/** A background's gradient is edited like a curve of colours. */
function backdrop(slot) {
  const renamed = (table, from, to) =>
    withField(withField(table, to, field(table, from)), from, null);
  const asCurve = {
    ...slot,
    value: renamed(slot.value, "gradient", "curve"),
    set: (value, gesture) => slot.set(renamed(value, "curve", "gradient"), gesture),
  };
  return {
    control: h("span.label.to", {}, "top to bottom"),
    below: keysEditor(asCurve, true, colorInput),
  };
}

/** A description's table and definition, however briefly the file spells it. */
export function expanded(slot) {
  const { schema, value } = slot;
  const short = kindOf(schema) === "typed" ? "type" : schema["x-short"];
  const definition = definitionOf(schema);
  const isWhole =
    isTable(value) &&
    (short === "type" || fieldsOf(definition).some(([name]) => field(value, name) !== undefined));
  const table = isWhole || !short ? asTable(value) : value == null ? {} : { [short]: value };
  const set = (changed, gesture) => {
    const keys = Object.keys(asTable(changed));
    const staysShort =
      !isWhole && kindOf(schema) === "table" && keys.length === 1 && keys[0] === short;
    slot.set(staysShort ? changed[short] : keys.length || !short ? changed : null, gesture);
  };
  const type = spelled(field(table, "type")).toLowerCase();
  return {
    slot: { ...slot, value: table, set },
    type,
    definition: kindOf(schema) === "typed" ? membersOf(schema)[type] : definition,
  };
}

/** A shape, a burst, a preset: the field that names it is on the row, and the rest below. */
function describedRows(outer) {
  const { slot, type, definition } = expanded(outer);
  const short = outer.schema["x-short"];
  const parts = definition ? fieldSlots(slot, definition) : [];
  const lead = parts.find(({ name }) => name === short);
  let editor = { control: h("span") };
  if (lead)
    editor = editorOf({
      ...lead,
      label: outer.label,
      isRequired: false,
      set: (value, gesture) => (value === null ? outer : lead).set(value, gesture),
    });
  else if (kindOf(outer.schema) === "typed") {
    const set = async (name) =>
      outer.set(name && ((await typedStarter(outer.schema, name)) ?? outer.value ?? null));
    editor = {
      control: wordInput(
        { ...outer, value: type, set },
        Object.keys(membersOf(outer.schema)),
        !outer.isRequired && "–",
      ),
    };
  }
  const rest = outer.value == null ? [] : parts.filter((each) => each !== lead);
  const below = [
    editor.below,
    rest.length > 0 && h("div.nested", { key: "nested" }, rest.map(fieldView)),
  ];
  return row(
    outer,
    { control: editor.control, below: below.some(Boolean) && below },
    { hasParts: rest.some(hasProblem) },
  );
}

const NOUNS = { forces: "force", collide: "contact", rules: "rule", look: "look", lights: "light" };

/** A list of forces, looks, rules or the like. */
function cards(slot) {
  const schema = itemOf(slot.schema);
  const items = asList(slot.value);
  const noun = NOUNS[slot.name] ?? slot.name;
  const write = (list, gesture) => {
    const staysLone = list.length === 1 && isTable(slot.value);
    slot.set(
      staysLone ? list[0] : list.length || asList(slot.fallback).length ? list : null,
      gesture,
    );
  };
  const add = (item) => {
    if (!item) return;
    change({ folds: { ...store.folds, [JSON.stringify([...slot.address, items.length])]: true } });
    write([...items, item]);
  };
  const choices = Object.entries(kindOf(schema) === "typed" ? membersOf(schema) : {}).map(
    ([type, member]) => ({
      label: titled(type),
      hint: firstSentence(member.description),
      run: async () => add(await typedStarter(schema, type)),
    }),
  );
  const card = (value, index) => {
    const set = (item, gesture) => write(replaced(items, [index], item), gesture);
    const moveUp =
      index > 0 && (() => write(items.toSpliced(index - 1, 2, value, items[index - 1])));
    return cardView(
      { schema, value, set, address: [...slot.address, index] },
      noun,
      items.length,
      moveUp,
    );
  };
  const onclick = async (event) =>
    choices.length ? openMenu(event, choices) : add(await starter(definitionOf(schema)));
  return h(
    "div.list",
    { key: slot.name },
    items.map(card),
    h(
      "button.add",
      { key: "add", onclick, ...explains(slot.name, slot.schema.description) },
      icon("plus"),
      `Add ${noun}`,
    ),
  );
}

function cardView(outer, noun, siblings, moveUp) {
  const { slot, type, definition } = expanded(outer);
  const name = type || noun;
  const given = Object.keys(slot.value).filter((key) => key !== keyIn(slot.value, "type"));
  const id = JSON.stringify(outer.address);
  const opensByDefault = siblings < 3 || hasProblem(outer);
  const heading = [
    h("span", explains(name, definition?.description), titled(name)),
    !(store.folds[id] ?? opensByDefault) &&
      h(
        "small",
        { key: "given" },
        given.map((key) => `${key} ${brief(slot.value[key])}`).join(", "),
      ),
    moveUp && iconButton("up", `Move ${name} up`, moveUp, { key: "up" }),
    iconButton("close", `Remove ${name}`, () => outer.set(null), { key: "remove" }),
  ];
  const body = () => definition && fieldSlots({ ...slot, label: name }, definition).map(fieldView);
  return folding("details.card", id, opensByDefault, heading, body, {
    class: hasProblem(outer) && "bad",
  });
}

const brief = (value) => (isTable(value) ? "…" : spelled(value));

/** Values under the user's own names: attributes, or what a rule sets. */
function namedRows(slot) {
  const table = asTable(slot.value);
  const write = (changed, gesture) =>
    slot.set(Object.keys(changed).length ? changed : null, gesture);
  const entry = ([name, value], index) => {
    const rename = (to) =>
      to &&
      !(to in table) &&
      write(Object.fromEntries(Object.entries(table).with(index, [to, value])));
    const inner = {
      name,
      value,
      schema: { ...slot.schema.additionalProperties, description: slot.schema.description },
      label: `${slot.label} ${name}`,
      address: [...slot.address, name],
      resetLabel: "Remove",
      set: (item, gesture) => write(replaced(table, [name], item), gesture),
    };
    return row(inner, editorOf(inner), {
      label: textInput({ label: `${inner.label} name`, value: name, set: rename }),
    });
  };
  const fresh =
    slot.name === "set" && !("velocity" in table)
      ? { velocity: "velocity" }
      : { [freeName("value", Object.keys(table))]: 1 };
  const control = h(
    "button.quiet.more",
    { "aria-label": `Add to ${slot.label}`, onclick: () => write({ ...table, ...fresh }) },
    icon("plus"),
    "Add",
  );
  const entries = Object.entries(table).map(entry);
  return row(
    slot,
    { control, below: entries.length > 0 && h("div.nested", {}, entries) },
    { hasParts: true },
  );
}
