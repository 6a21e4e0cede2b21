// The film's background: a colour, a gradient down the picture, or an image.

import { hexOf } from "./colors.mjs";
import { keysEditor } from "./curves.mjs";
import { asList, field, withField } from "./data.mjs";
import { h } from "./dom.mjs";
import { fileInput, kindOfFile, pickFile } from "./files.mjs";
import { formItems, samplesOf, typical } from "./forms.mjs";
import { colorInput } from "./inputs.mjs";
import { valueEditor } from "./values.mjs";

/** @param {Slot} slot */
export const isBackground = (slot) => slot.owner === "Film" && slot.name === "background";
/** @param {Slot} slot */
const isImage = (slot) => typeof slot.value === "string" && kindOfFile(slot.value) === "image";
/** @param {Slot} slot */
const colorsOf = (slot) => asList(field(slot.value, "gradient"));

/** @param {Slot} slot */
export function backgroundEditor(slot) {
  if (isImage(slot)) return { control: fileInput(slot) };
  if (!colorsOf(slot).length) return valueEditor(slot);
  /** @param {Data} table @param {string} from @param {string} to */
  const renamed = (table, from, to) =>
    withField(withField(table, to, field(table, from)), from, null);
  /** @type {Slot} */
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

/** @param {Slot} slot @returns {MenuItem[]} */
export function backgroundForms(slot) {
  const isGradient = colorsOf(slot).length > 0;
  const isOwnForm = isGradient || isImage(slot);
  const plain = isOwnForm ? { ...slot, value: hexOf(colorsOf(slot)[0]) ?? "black" } : slot;
  const [constant, , , curve, formula] = formItems(plain);
  const toGradient = async () => {
    const color = typical(await samplesOf(plain));
    if (!isGradient) slot.set({ gradient: [color, color] });
  };
  const toImage = async () => {
    const name = await pickFile(["image"]);
    if (name) slot.set(name);
  };
  const toColor = isOwnForm ? { isChosen: false, run: () => slot.set(plain.value) } : {};
  return [
    { ...constant, hint: "One colour", ...toColor },
    {
      label: "Gradient",
      hint: "From top to bottom",
      symbol: "gradient",
      isChosen: isGradient,
      run: toGradient,
    },
    {
      label: "Image",
      hint: "A file that covers the frame",
      symbol: "folder",
      isChosen: isImage(slot),
      run: toImage,
    },
    { ...curve, label: "Curve", hint: "Changes over time" },
    formula,
  ];
}
