// Rows and cards for the fields of a description, all worked out from the schema.

import { rename } from "./actions.mjs";
import { backgroundEditor, backgroundForms, isBackground } from "./background.mjs";
import { editorOf } from "./controls.mjs";
import { asList, asTable, freeName, isTable, isWithin, keyIn, replaced, titled } from "./data.mjs";
import { h } from "./dom.mjs";
import { formItems } from "./forms.mjs";
import { addButton, icon, iconButton } from "./icons.mjs";
import { spelled, textInput, wordInput } from "./inputs.mjs";
import { keyButton } from "./key_button.mjs";
import { isKeyable } from "./keyframes.mjs";
import { openMenu } from "./overlays.mjs";
import { definitionOf, firstSentence, isValue, itemOf, kindOf, membersOf } from "./schema.mjs";
import { expanded, fieldSlots, itemSlots, setList } from "./slots.mjs";
import { starter, typedStarter } from "./starters.mjs";
import { change, store } from "./store.mjs";

/** @param {Schema} schema */
const isDescription = (schema) => ["typed", "table"].includes(kindOf(schema));
/** @param {Slot} slot */
export const hasProblem = (slot) => isWithin(store.document.problem?.path, slot.address);

/**
 * The props that show help at the foot of the inspector. The innermost field wins.
 * @param {string} title
 */
function explains(title, text = "") {
  const show = (/** @type {Event} */ event) => {
    event.stopPropagation();
    const { help, selection } = store;
    if (help?.text !== text || help?.selection !== selection)
      change({ help: { title, text, selection } });
  };
  return { onpointerover: show, onfocusin: show };
}

/**
 * A part that folds away, and remembers that it did.
 * @param {string} selector
 * @param {string} id
 * @param {boolean} opensByDefault
 * @param {unknown} heading
 * @param {() => unknown} body
 * @param {Props} props
 */
export function folding(selector, id, opensByDefault, heading, body, props = {}) {
  const isOpen = store.folds[id] ?? opensByDefault;
  const onclick = (/** @type {On<PointerEvent>} */ event) => {
    event.preventDefault();
    if (!event.target.closest("button")) change({ folds: { ...store.folds, [id]: !isOpen } });
  };
  return h(
    selector,
    { open: isOpen, ...props },
    h("summary", { onclick }, icon("fold"), heading),
    isOpen && body(),
  );
}

/** @param {Slot} slot @returns {View} */
export function fieldView(slot) {
  const { schema } = slot;
  if (kindOf(schema) === "list" && isDescription(itemOf(schema))) return cards(slot);
  if (kindOf(schema) === "named") return namedRows(slot);
  if (isBackground(slot)) return row(slot, backgroundEditor(slot));
  return isDescription(schema) ? describedRows(slot) : row(slot, editorOf(slot));
}

/**
 * @param {Slot} slot
 * @param {{ control: View, below?: unknown }} editor
 * @param {{ label?: View, hasParts?: boolean, lead?: Slot }} options `lead` stands on the row.
 */
function row(slot, { control, below }, { label, hasParts, lead = slot } = {}) {
  const hasForms = isValue(lead.schema) && kindOf(lead.schema) !== "list";
  const forms = isBackground(slot) ? backgroundForms(slot) : hasForms ? formItems(lead) : [];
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
      key: label ? undefined : slot.name,
      class: isBad ? "bad" : slot.isUnset && "unset",
      ...explains(slot.name, slot.schema.description),
    },
    label ??
      h(
        "span.label",
        { title: slot.name },
        h("span", {}, titled(slot.name)),
        isKeyable(slot) && keyButton(slot),
      ),
    control,
    menu.length
      ? iconButton("more", `${slot.label} options`, (event) => openMenu(event, menu))
      : h("span"),
    below && h("div.below", {}, below),
    isBad && h("p.error", { key: "error" }, store.document.problem?.message),
  );
}

/**
 * A shape, a burst, a preset: the field that names it is on the row, and the rest below.
 * @param {Slot} outer
 */
function describedRows(outer) {
  const { slot, type, definition } = expanded(outer);
  const short = outer.schema["x-short"];
  const parts = definition ? fieldSlots(slot, definition) : [];
  const lead = parts.find(({ name }) => name === short);
  /** @type {{ control: View, below?: unknown }} */
  let editor = { control: h("span") };
  if (lead)
    editor = editorOf({
      ...lead,
      label: outer.label,
      isRequired: false,
      set: (value, gesture) => (value === null ? outer : lead).set(value, gesture),
    });
  else if (kindOf(outer.schema) === "typed") {
    const set = async (/** @type {string} */ name) =>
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
    { hasParts: rest.some(hasProblem), lead },
  );
}

/** @type {Record<string, string>} */
const NOUNS = { forces: "force", collide: "contact", rules: "rule", look: "look", lights: "light" };

/**
 * A list of forces, looks, rules or the like.
 * @param {Slot} slot
 */
function cards(slot) {
  const schema = itemOf(slot.schema);
  const items = asList(slot.value);
  const noun = NOUNS[slot.name] ?? slot.name;
  const add = (/** @type {Data} */ item) => {
    if (!item) return;
    change({ folds: { ...store.folds, [JSON.stringify([...slot.address, items.length])]: true } });
    setList(slot, [...items, item]);
  };
  const choices = Object.entries(kindOf(schema) === "typed" ? membersOf(schema) : {}).map(
    ([type, member]) => ({
      label: titled(type),
      hint: firstSentence(member.description),
      run: async () => add(await typedStarter(schema, type)),
    }),
  );
  /** @param {Slot} item @param {number} index */
  const card = (item, index) => {
    const swapped = items.toSpliced(index - 1, 2, item.value, items[index - 1]);
    return cardView(item, noun, items.length, index > 0 && (() => setList(slot, swapped)));
  };
  const onclick = async (/** @type {On<PointerEvent>} */ event) =>
    choices.length ? openMenu(event, choices) : add(await starter(definitionOf(schema)));
  return h(
    "div.list",
    { key: slot.name },
    itemSlots(slot).map(card),
    h(
      "button.add",
      { key: "add", onclick, ...explains(slot.name, slot.schema.description) },
      icon("plus"),
      `Add ${noun}`,
    ),
  );
}

/**
 * @param {Slot} outer
 * @param {string} noun
 * @param {number} siblings
 * @param {Action | false} moveUp
 */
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

/** @param {Data} value */
const brief = (value) => (isTable(value) ? "…" : spelled(value));

/**
 * Values under the user's own names: attributes, or what a rule sets.
 * @param {Slot} slot
 */
function namedRows(slot) {
  const table = asTable(slot.value);
  /** @param {Data} changed @param {Gesture} [gesture] */
  const write = (changed, gesture) =>
    slot.set(Object.keys(changed).length ? changed : null, gesture);
  /** @param {[string, Data]} pair @param {number} index */
  const entry = ([name, value], index) => {
    const setName = (/** @type {string} */ to) => {
      if (slot.name === "attributes") return rename([...slot.address, name], to?.trim());
      const entries = Object.entries(table).with(index, [to, value]);
      if (to && !(to in table)) write(Object.fromEntries(entries));
    };
    /** @type {Slot} */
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
      label: textInput({ label: `${inner.label} name`, value: name, set: setName }),
    });
  };
  const fresh =
    slot.name === "set" && !("velocity" in table)
      ? { velocity: "velocity" }
      : { [freeName("value", Object.keys(table))]: 1 };
  const control = addButton(`Add to ${slot.label}`, "Add", () => write({ ...table, ...fresh }));
  const entries = Object.entries(table).map(entry);
  return row(
    slot,
    { control, below: entries.length > 0 && h("div.nested", {}, entries) },
    { hasParts: true },
  );
}
