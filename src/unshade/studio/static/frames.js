// Keeps the picture up to date: small drafts during a drag, then a sharp frame.

import * as api from "./api.js";
import { $, showError } from "./dom.js";
import { onChange, recipe, state } from "./state.js";

const DRAFT_SIZES = [40_000, 65_000, 100_000, 150_000, 230_000, 350_000]; // pixels
const SLOW_MS = 26;
const QUICK_MS = 16;
const MOST_PIXELS = 12_000_000;
const NO_STEPS = '{"steps":[]}';

let draftSize = 3;
let typicalMs = null;
let dragging = false;
let working = false;
let failed = false;
const shown = { frame: "", before: "" };

function sharpPixels() {
  const { width, height } = $("#picture").getBoundingClientRect();
  return Math.min(Math.max(Math.round(width * height * devicePixelRatio ** 2), 1000), MOST_PIXELS);
}

// The next canvas that is out of date, with the request that would mend it.
function wanted() {
  const photo = `photos/${state.photo.key}`;
  const sharp = sharpPixels();
  const draft = dragging && state.view === "edit";
  const pixels = draft ? Math.min(DRAFT_SIZES[draftSize], sharp) : sharp;
  const needs = [
    state.view === "edit"
      ? { name: "frame", path: `${photo}/render`, body: recipe(), pixels, draft }
      : { name: "frame", path: `${photo}/layers/${state.view}`, pixels },
    state.split !== null && { name: "before", path: `${photo}/render`, body: NO_STEPS, pixels: sharp },
  ];
  return needs.filter(Boolean).find(({ name, path, body, pixels, draft }) => {
    const content = path + body;
    return draft ? !shown[name].startsWith(content) : shown[name] !== content + pixels;
  });
}

// Drafts shrink or grow so that they keep pace on any computer, with any recipe.
function adapt(milliseconds) {
  typicalMs = 0.7 * (typicalMs ?? QUICK_MS) + 0.3 * Math.min(milliseconds, 2 * SLOW_MS);
  const by = typicalMs > SLOW_MS ? -1 : typicalMs < QUICK_MS ? 1 : 0;
  if (by && draftSize + by in DRAFT_SIZES) [draftSize, typicalMs] = [draftSize + by, (SLOW_MS + QUICK_MS) / 2];
}

async function refresh() {
  if (working || !state.photo) return;
  working = true;
  $("#frame").ariaBusy = true;
  for (let need; (need = wanted()); ) {
    const { name, path, body, pixels, draft } = need;
    const started = performance.now();
    shown[name] = path + body + pixels;
    try {
      const picture = await api.bitmap(`${path}?pixels=${pixels}`, body);
      const canvas = $(`#${name}`);
      Object.assign(canvas, { width: picture.width, height: picture.height });
      canvas.getContext("2d").drawImage(picture, 0, 0);
      picture.close();
      if (failed) showError(null);
      failed = false;
      if (draft) adapt(performance.now() - started);
    } catch (error) {
      failed = true;
      showError(error.message);
    }
  }
  $("#frame").ariaBusy = working = false;
}

onChange((draft) => {
  dragging = draft;
  if (failed && !draft) shown.frame = shown.before = ""; // try again
  queueMicrotask(refresh); // after the other listeners have sized the picture
});
