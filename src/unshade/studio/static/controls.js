// Controls that are bound to one field of a step or a light.

import * as api from "./api.js";
import { chooseFile, element, inTurn } from "./dom.js";
import { changed, commit } from "./state.js";

export const button = (text, onclick, more) => element("button", { textContent: text, onclick, ...more });
export const labelled = (label, ...parts) => element("label", { className: "field" }, label, ...parts);

function live(properties, set) {
  const input = element("input", properties);
  input.oninput = () => {
    set(input.value);
    changed(true);
  };
  input.onchange = commit;
  return input;
}

// `also` is merged into the owner on each change.
export function slider(owner, { field, label, min, max, step, percent, unit = "" }, unset, also) {
  const output = element("output");
  const show = (value) => {
    output.textContent = percent ? `${Math.round(100 * value)}%` : value.toFixed(step < 1 ? 2 : 0) + unit;
  };
  const value = owner[field] ?? unset;
  show(value);
  const input = live({ type: "range", min, max, step, value, ariaLabel: label }, (text) => {
    Object.assign(owner, { [field]: Number(text) }, also);
    show(owner[field]);
  });
  input.onpointerup = () => setTimeout(commit); // one that ends where it began fires no change
  return labelled(label, input, output);
}

export function colour(owner, also) {
  const properties = { type: "color", value: owner.color ?? "#ffffff", ariaLabel: "Colour" };
  return labelled("Colour", live(properties, (color) => Object.assign(owner, { color }, also)));
}

export function sendPicture(file, use) {
  const work = async () => {
    use(await api.sendImage("picture", file));
    commit();
  };
  inTurn("Reading the picture…", work, file.name);
}

const thumbnails = new Map();

// A place to choose or drop a picture. `use` gets its reference and aspect.
export function well(reference, prompt, use) {
  const take = (file) => sendPicture(file, use);
  const made = button(reference ? "Replace…" : prompt, () => chooseFile(take), { className: "well" });
  made.ondrop = (event) => {
    event.preventDefault();
    if (event.dataTransfer.files[0]) take(event.dataTransfer.files[0]);
  };
  if (reference) {
    if (!thumbnails.has(reference)) thumbnails.set(reference, api.blob(`images/${reference}`).then(URL.createObjectURL));
    const image = element("img", { alt: "" });
    thumbnails.get(reference).then((url) => (image.src = url), () => thumbnails.delete(reference));
    made.prepend(image);
  }
  return made;
}
