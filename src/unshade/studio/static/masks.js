// Clicking and brushing the open step's mask. The canvas holds it as alpha.

import * as api from "./api.js";
import { $, $$, chooseFile, element, inTurn } from "./dom.js";
import { maskField } from "./kinds.js";
import { changed, commit, onChange, openStep, state } from "./state.js";
import { placeOf } from "./viewport.js";

const MOST_PIXELS = 3_000_000;
const TINT = "#ff3d71";
const GLIMPSE_MS = 700;
const canvas = $("#mask");
const pen = canvas.getContext("2d");

let drawn = ""; // the photo and the mask that the canvas holds
let stroke = null;
let lastStrokeEnd = null;
let lastClick = null;
let fading = 0;

const identity = (reference) => `${state.photo.key} ${reference ?? ""}`;

export function setTool(tool) {
  state.tool = tool;
  changed();
}

function glimpse(lasting) {
  clearTimeout(fading);
  canvas.classList.add("shown");
  if (!lasting) fading = setTimeout(() => canvas.classList.remove("shown"), GLIMPSE_MS);
}

function fill(mode) {
  Object.assign(pen, { globalCompositeOperation: mode, fillStyle: TINT });
  pen.fillRect(0, 0, canvas.width, canvas.height);
}

function lay(stencil, subtract) {
  pen.globalCompositeOperation = subtract ? "destination-out" : "source-over";
  pen.drawImage(stencil, 0, 0, canvas.width, canvas.height);
  fill("source-in");
}

function maskSize() {
  const { width, height } = state.photo;
  const scale = Math.min(1, Math.sqrt(MOST_PIXELS / (width * height)));
  return { width: Math.max(1, Math.round(width * scale)), height: Math.max(1, Math.round(height * scale)) };
}

async function draw(reference) {
  if (drawn === identity(reference)) return;
  const stencil = reference && (await api.bitmap(`images/${reference}`));
  Object.assign(canvas, maskSize());
  if (stencil) lay(stencil);
  drawn = identity(reference);
}

// Makes the canvas, or a user's file, the step's mask.
async function store(step, file) {
  const { reference, empty } = await api.sendImage("mask", file ?? (await new Promise((done) => canvas.toBlob(done))));
  step[maskField(step)] = empty ? null : reference;
  drawn = file ? "" : identity(step[maskField(step)]);
  commit();
  glimpse();
}

function alter(label, change, step = openStep(), base = () => step[maskField(step)]) {
  return inTurn(label, async () => {
    await draw(base());
    drawn = "";
    await change();
    await store(step);
  });
}

function select(click) {
  const { step, place, subtract } = click;
  const options = `tolerance=${$("#tolerance").value}&curved=${$("#curved").checked}`;
  const path = `photos/${state.photo.key}/selection?x=${place[0]}&y=${place[1]}&${options}`;
  const base = () => (click.base = "base" in click ? click.base : step[maskField(step)]);
  alter("Selecting…", async () => lay(await api.bitmap(path), subtract), step, base).then(() => {
    lastClick = { ...click, result: step[maskField(step)] };
  });
}

// A new tolerance redoes the last click, if nothing has changed the mask since.
function reselect() {
  const step = openStep();
  if (lastClick?.step === step && lastClick.result === step[maskField(step)]) select(lastClick);
}

// A stroke has a canvas of its own until it ends, because earlier work may still be using the mask's.
function startStroke(subtract, last) {
  const sheet = element("canvas", { className: "stroke", ...maskSize() });
  canvas.after(sheet);
  const ink = Object.assign(sheet.getContext("2d"), {
    strokeStyle: subtract ? "#000" : TINT,
    lineCap: "round",
    lineWidth: ($("#brush").value * sheet.width) / canvas.clientWidth,
  });
  stroke = { step: openStep(), subtract, sheet, ink, last };
}

function paint(event) {
  const { sheet, ink, last } = stroke;
  const [x, y] = placeOf(event);
  stroke.last = [x * sheet.width, y * sheet.height];
  ink.beginPath();
  ink.moveTo(...(last ?? [stroke.last[0] + 0.01, stroke.last[1]]));
  ink.lineTo(...stroke.last);
  ink.stroke();
}

const activeTool = () => (openStep() && state.view === "edit" ? state.tool : "move");
const isBrush = () => ["brush", "erase"].includes(activeTool());

$("#picture").onpointerdown = (event) => {
  if (event.button) return;
  if (activeTool() === "select") select({ step: openStep(), place: placeOf(event), subtract: event.altKey });
  if (!isBrush()) return;
  $("#picture").setPointerCapture(event.pointerId);
  startStroke((state.tool === "erase") !== event.altKey, event.shiftKey ? lastStrokeEnd : null);
  glimpse(true);
  paint(event);
};
$("#picture").onpointermove = (event) => {
  const [x, y] = placeOf(event);
  const size = `${$("#brush").value}px`;
  $("#cursor").hidden = !isBrush();
  Object.assign($("#cursor").style, { left: `${100 * x}%`, top: `${100 * y}%`, width: size, height: size });
  if (stroke) paint(event);
};
$("#picture").onlostpointercapture = () => {
  if (!stroke) return;
  const { step, sheet, subtract } = stroke;
  lastStrokeEnd = stroke.last;
  stroke = null;
  alter("Painting…", () => lay(sheet, subtract), step).then(() => sheet.remove());
};
$("#picture").onpointerleave = () => ($("#cursor").hidden = true);
$("#tools").onpointerenter = () => glimpse(true);
$("#tools").onpointerleave = () => glimpse();
$("#tolerance").onchange = $("#curved").onchange = reselect;
$("#mask-invert").onclick = () => alter("Inverting…", () => fill("xor"));
$("#mask-clear").onclick = () => alter("Clearing…", () => fill("destination-out"));
$("#mask-load").onclick = () => {
  const step = openStep();
  chooseFile((file) => inTurn("Reading the mask…", () => store(step, file), file.name));
};
for (const button of $$("#tools [data-tool]")) button.onclick = () => setTool(button.dataset.tool);

onChange((draft) => {
  if (draft || !state.photo) return;
  const step = openStep();
  $("#tools").hidden = !step || state.view !== "edit";
  $("#picture").dataset.tool = activeTool();
  for (const button of $$("#tools [data-tool]")) button.ariaPressed = button.dataset.tool === state.tool;
  for (const label of $$("#tools [data-for]")) label.hidden = !label.dataset.for.includes(state.tool);
  const wanted = () => openStep()?.[maskField(openStep())];
  if (drawn !== identity(wanted())) inTurn("Reading the mask…", () => draw(wanted()));
});
