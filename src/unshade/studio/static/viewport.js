// The picture's size on screen, the choice of layer, and the comparison.

import { $, $$ } from "./dom.js";
import { changed, onChange, state } from "./state.js";

const MARGIN = 48;
let zoom = 1;

export function zoomBy(factor) {
  const viewport = $("#viewport");
  const middle = (start, seen, all) => (viewport[start] + viewport[seen] / 2) / viewport[all];
  const [x, y] = [middle("scrollLeft", "clientWidth", "scrollWidth"), middle("scrollTop", "clientHeight", "scrollHeight")];
  zoom = Math.min(Math.max(zoom * factor, 1), 8);
  changed();
  viewport.scrollTo(x * viewport.scrollWidth - viewport.clientWidth / 2, y * viewport.scrollHeight - viewport.clientHeight / 2);
}

export function setView(view) {
  state.view = view;
  changed();
}

export function toggleCompare() {
  state.split = state.split === null ? 0.5 : null;
  changed();
}

// Where a pointer event falls, as fractions of the picture.
export function placeOf(event) {
  const box = $("#picture").getBoundingClientRect();
  return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
}

onChange((draft) => {
  if (!state.photo) return;
  $("#before").hidden = state.split === null;
  $("#before").style.clipPath = `inset(0 ${100 - 100 * state.split}% 0 0)`;
  if (draft) return;
  const { width, height } = state.photo;
  const room = $("#viewport").getBoundingClientRect();
  const scale = zoom * Math.min((room.width - MARGIN) / width, room.height / height);
  $("#picture").style.width = `${Math.floor(width * scale)}px`;
  $("#picture").style.height = `${Math.floor(height * scale)}px`;
  $("#zoom").textContent = zoom === 1 ? "Fit" : `${Math.round(100 * scale)}%`;
  $("#compare").ariaPressed = state.split !== null;
  for (const button of $$("[data-view]")) button.ariaPressed = button.dataset.view === state.view;
});

for (const button of $$("[data-view]")) button.onclick = () => setView(button.dataset.view);
$("#compare").onclick = toggleCompare;
$("#zoom").onclick = () => zoomBy(zoom === 1 ? 2 : 0);
$("#viewport").addEventListener("wheel", (event) => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  zoomBy(event.deltaY < 0 ? 1.15 : 1 / 1.15);
}, { passive: false });
addEventListener("resize", () => changed());
