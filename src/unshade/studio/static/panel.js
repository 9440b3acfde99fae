// The list of steps, with the open one's controls.

import { button, colour, labelled, sendPicture, slider, well } from "./controls.js";
import { $, chooseFile, element } from "./dom.js";
import { KINDS, LIGHTS, SKY, WARMTH } from "./kinds.js";
import { changed, commit, onChange, state } from "./state.js";

const WHITE_KELVIN = 6500;
const committing = (change) => () => {
  change();
  commit();
};
const hint = (text, next) => text && element("p", { className: next ? "hint next" : "hint" }, text);
const remover = (name, remove) => button("×", committing(remove), { ariaLabel: `Remove ${name}`, title: "Remove" });

export function open(index) {
  state.open = index;
  state.view = "edit";
  state.tool = KINDS[state.steps[index]?.type]?.needs?.includes("mask") ? "select" : "move";
}

export function remove(index) {
  state.steps.splice(index, 1);
  state.open = -1;
}

function centred(aspect) {
  const shape = (aspect * state.photo.height) / state.photo.width;
  const [x, y] = [0.15 * Math.min(shape, 1), 0.15 / Math.max(shape, 1)];
  return [[0.5 - x, 0.4 - y], [0.5 + x, 0.4 - y], [0.5 + x, 0.4 + y], [0.5 - x, 0.4 + y]];
}

function group(name, drop, ...controls) {
  const title = element("div", { className: "title" }, name, element("span", { className: "gap" }), remover(name, drop));
  return element("div", { className: "group" }, title, ...controls);
}

function lightControls(step) {
  const lights = step.lights.map((light, index) =>
    group(
      LIGHTS[light.type].name,
      () => step.lights.splice(index, 1),
      colour(light, { kelvin: null }),
      slider(light, WARMTH, WHITE_KELVIN, { color: null }),
      ...LIGHTS[light.type].sliders.map((spec) => slider(light, spec)),
    ),
  );
  const adders = Object.entries(LIGHTS).map(([type, { name, first }]) =>
    button(`+ ${name}`, committing(() => step.lights.push({ type, ...structuredClone(first) }))),
  );
  const useSky = ({ reference }) => {
    step.environment = { strength: 0.5, rotation: 0, gloss: 0, ...step.environment, image: reference };
  };
  const sky = step.environment;
  const addSky = button("+ HDR map", () => chooseFile((file) => sendPicture(file, useSky)));
  return [
    ...lights,
    sky && group("HDR map", () => (step.environment = null), well(sky.image, "", useSky), ...SKY.map((spec) => slider(sky, spec))),
    element("div", { className: "row" }, ...adders, !sky && addSky),
  ];
}

function cornerSwitch(step) {
  const toggle = () => (step.corners = step.corners ? null : [[0.3, 0.6], [0.7, 0.6], [0.85, 0.9], [0.15, 0.9]]);
  const title = "Take the perspective from four corners instead of the normals";
  return labelled("Corners", element("input", { type: "checkbox", checked: !!step.corners, onchange: committing(toggle), title }));
}

function body(step) {
  const kind = KINDS[step.type];
  const usePicture = ({ reference, aspect }) => {
    step[kind.picture] = reference;
    if (step.type === "insert") step.corners ??= centred(aspect);
  };
  const waiting = kind.needs?.includes("mask") && !step.mask;
  return element(
    "div",
    { className: "body" },
    waiting ? hint("Click a surface in the picture. Click again to add; Alt takes away.", true) : hint(kind.hint),
    kind.picture && well(step[kind.picture], `Choose or drop a ${kind.name.toLowerCase()}…`, usePicture),
    step.type === "recolor" && colour(step),
    ...kind.sliders.map((spec) => slider(step, spec)),
    step.type === "retexture" && cornerSwitch(step),
    ...(step.type === "relight" ? lightControls(step) : []),
  );
}

function card(step, index) {
  const { name } = KINDS[step.type];
  const isOpen = index === state.open;
  const toggle = () => {
    open(isOpen ? -1 : index);
    changed();
  };
  const title = element(
    "div",
    { className: "title" },
    element("input", { type: "checkbox", checked: !step.off, ariaLabel: `Apply ${name}`, onchange: committing(() => (step.off = !step.off)) }),
    button(name, toggle, { className: "label", ariaExpanded: isOpen }),
    remover(name, () => remove(index)),
  );
  return element("section", { className: isOpen ? "step open" : "step" }, title, isOpen && body(step));
}

onChange((draft) => {
  if (draft) return;
  const controls = () => [...$("#steps").querySelectorAll("button, input")];
  const focused = controls().indexOf(document.activeElement);
  $("#steps").replaceChildren(...state.steps.map(card));
  if (!state.steps.length) $("#steps").append(hint("Add a step above. The photo itself is never changed."));
  controls()[focused]?.focus({ preventScroll: true });
});

for (const [type, { name, first }] of Object.entries(KINDS)) {
  $("#add").append(button(name, committing(() => open(state.steps.push({ type, ...structuredClone(first) }) - 1))));
}
