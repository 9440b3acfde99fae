// Clicking and brushing the open step's mask. The canvas holds it as alpha.

import * as api from "./api.js";
import { $, $$, busy, chooseFile } from "./dom.js";
import { maskField } from "./kinds.js";
import { changed, commit, onChange, openStep, state } from "./state.js";
import { placeOf } from "./viewport.js";

const MOST_PIXELS = 3_000_000;
const TINT = "#ff3d71";
const GLIMPSE_MS = 700;
const canvas = $("#mask");
const pen = canvas.getContext("2d");

let drawn = ""; // the photo and the mask that the canvas holds
let queue = Promise.resolve();
let stroke = null;
let lastClick = null;
let fading = 0;

const inTurn = (label, work, about) => (queue = queue.then(() => busy(label, work, about)));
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

async function draw(reference) {
  if (drawn === identity(reference)) return;
  const stencil = reference && (await api.bitmap(`images/${reference}`));
  const { width, height } = state.photo;
  const scale = Math.min(1, Math.sqrt(MOST_PIXELS / (width * height)));
  canvas.width = Math.max(1, Math.round(width * scale));
  canvas.height = Math.max(1, Math.round(height * scale));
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
  inTurn(label, async () => {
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
  alter("Selecting…", async () => lay(await api.bitmap(path), subtract), step, base);
  queue.then(() => (lastClick = { ...click, result: step[maskField(step)] }));
}

// A new tolerance redoes the last click, if nothing has changed the mask since.
function reselect() {
  const step = openStep();
  if (lastClick?.step === step && lastClick.result === step[maskField(step)]) select(lastClick);
}

function paint(event) {
  const [x, y] = placeOf(event);
  const to = [x * canvas.width, y * canvas.height];
  Object.assign(pen, {
    globalCompositeOperation: stroke.subtract ? "destination-out" : "source-over",
    strokeStyle: TINT,
    lineCap: "round",
    lineWidth: ($("#brush").value * canvas.width) / canvas.clientWidth,
  });
  pen.beginPath();
  pen.moveTo(...(stroke.last ?? [to[0] + 0.01, to[1]]));
  pen.lineTo(...to);
  pen.stroke();
  stroke.last = to;
}

const activeTool = () => (openStep() && state.view === "edit" ? state.tool : "move");
const isBrush = () => ["brush", "erase"].includes(activeTool());

$("#picture").onpointerdown = (event) => {
  if (event.button) return;
  if (activeTool() === "select") select({ step: openStep(), place: placeOf(event), subtract: event.altKey });
  if (!isBrush()) return;
  $("#picture").setPointerCapture(event.pointerId);
  stroke = { step: openStep(), subtract: (state.tool === "erase") !== event.altKey };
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
  const { step } = stroke;
  stroke = null;
  inTurn("Painting…", () => store(step));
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
