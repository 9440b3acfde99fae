// Opening photos and recipes, and exporting.

import * as api from "./api.js";
import { $, element, inTurn, showError } from "./dom.js";
import { commit, exporting, isUnsaved, recipe, start, state } from "./state.js";

const IMAGE_KINDS = { mask: "mask", occluder: "mask", texture: "picture", image: "picture" };

export function showPhoto(photo) {
  $("#name").textContent = photo.name;
  $("#size").textContent = `${photo.width} × ${photo.height}`;
  $("#welcome").hidden = true;
  $("#picture").hidden = $("#views").hidden = $("aside").hidden = false;
  document.title = `${photo.name} – Unshade studio`;
  start(photo);
}

// Swaps each embedded image for a reference to its upload.
async function uploadImages(part) {
  for (const [field, value] of Object.entries(part)) {
    if (field in IMAGE_KINDS) {
      const bytes = Uint8Array.from(atob(value.split(",")[1]), (letter) => letter.charCodeAt(0));
      part[field] = (await api.sendImage(IMAGE_KINDS[field], new Blob([bytes]))).reference;
    } else if (typeof value === "object") await uploadImages(value);
  }
}

async function openRecipe(file) {
  if (!state.photo) throw new Error("open its photo first");
  const whole = await api.json("recipe/check", file);
  await uploadImages(whole);
  Object.assign(state, { steps: whole.steps, fieldOfView: whole.field_of_view ?? null, open: -1, view: "edit" });
  commit();
}

// Resolves to whether it opened.
export async function openFile(file) {
  if (/\.json$/i.test(file.name)) return inTurn("Reading the recipe…", () => openRecipe(file), file.name);
  if (isUnsaved() && !confirm("Open another photo? The steps have not been exported.")) return;
  const work = async () => showPhoto({ ...(await api.sendPhoto(file)), name: file.name });
  return inTurn("Splitting the photo into layers…", work, file.name);
}

// `what` is such as picture.png, layers.psd or recipe.json.
export function exportFile(what) {
  const [kind, suffix] = what.split(".");
  const path = kind === "recipe" ? "recipe/export" : `photos/${state.photo.key}/export/${what}`;
  const download = `${state.photo.name.replace(/\.[^.]*$/, "")}_${kind === "picture" ? "edited" : kind}.${suffix}`;
  inTurn("Exporting at full size…", async () => {
    const [steps, done] = [recipe(), exporting()];
    const leftOut = state.steps.length - JSON.parse(steps).steps.length;
    const href = URL.createObjectURL(await api.blob(path, steps));
    element("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    if (kind !== "layers" && !leftOut) done();
    if (kind === "recipe" && leftOut) showError("The recipe leaves out steps that are off or unfinished.");
  });
}
