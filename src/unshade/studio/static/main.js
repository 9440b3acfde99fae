// The header, the keyboard and dropped files.

import * as api from "./api.js";
import { $, $$, chooseFile, inTurn, showError } from "./dom.js";
import { exportFile, openFile, showPhoto } from "./files.js";
import "./frames.js";
import "./handles.js";
import { setTool } from "./masks.js";
import { open, remove } from "./panel.js";
import { canTravel, changed, commit, isUnsaved, onChange, openStep, state, travel } from "./state.js";
import { setView, toggleCompare, zoomBy } from "./viewport.js";

const rewind = (by) => inTurn("Undoing…", () => travel(by)); // after any pending click or stroke
const choose = () => chooseFile(openFile);

function removeOpenStep() {
  if (!openStep()) return;
  remove(state.open);
  commit();
}

function closeStep() {
  if ($(":popover-open")) return $(":popover-open").hidePopover();
  open(-1);
  changed();
}

const KEYS = {
  1: () => setView("edit"),
  2: () => setView("albedo"),
  3: () => setView("shading"),
  4: () => setView("normals"),
  c: toggleCompare,
  v: () => setTool("move"),
  w: () => setTool("select"),
  b: () => setTool("brush"),
  e: () => setTool("erase"),
  "[": () => $("#brush").stepDown(8),
  "]": () => $("#brush").stepUp(8),
  "+": () => zoomBy(1.5),
  "=": () => zoomBy(1.5),
  "-": () => zoomBy(1 / 1.5),
  0: () => zoomBy(0),
  "?": () => $("#shortcuts").togglePopover(),
  delete: removeOpenStep,
  backspace: removeOpenStep,
  escape: closeStep,
  "ctrl z": (event) => rewind(event.shiftKey ? 1 : -1),
  "ctrl y": () => rewind(1),
  "ctrl o": choose,
  "ctrl s": () => exportFile("picture.png"),
};

addEventListener("keydown", (event) => {
  const action = KEYS[(event.ctrlKey || event.metaKey ? "ctrl " : "") + event.key.toLowerCase()];
  if (!action || !(state.photo || action === choose)) return;
  event.preventDefault();
  action(event);
});
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.toggle("dropping", !event.target.closest?.(".well"));
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", async (event) => {
  document.body.classList.remove("dropping");
  if (event.defaultPrevented) return;
  event.preventDefault();
  const files = [...event.dataTransfer.files];
  const isRecipe = (file) => /\.json$/i.test(file.name);
  const [photo, recipe] = [files.find((file) => !isRecipe(file)), files.find(isRecipe)];
  if ((!photo || (await openFile(photo))) && recipe) openFile(recipe);
});
addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());

$("#open").onclick = $("#choose").onclick = choose;
$("#undo").onclick = () => rewind(-1);
$("#redo").onclick = () => rewind(1);
$("#error button").onclick = () => showError(null);
for (const button of $$("[data-export]")) {
  button.onclick = () => {
    $("#exports").hidePopover();
    exportFile(button.dataset.export);
  };
}

onChange(() => {
  $("#undo").disabled = !canTravel(-1);
  $("#redo").disabled = !canTravel(1);
  $("#export").disabled = !state.photo;
});
changed();
inTurn("Starting…", async () => {
  const photo = await api.json("start");
  if (photo.key) showPhoto(photo);
});
