// What can be dragged on the picture: lights, corners and the comparison's divider.

import { $, element } from "./dom.js";
import { changed, commit, onChange, openStep, state } from "./state.js";
import { placeOf } from "./viewport.js";

const REACH = 0.45; // a distant light on this ellipse is edge-on; in the middle it is behind the viewer
const CORNER_NAMES = ["Top left", "Top right", "Bottom right", "Bottom left"];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const rounded = (values) => values.map((value) => Math.round(value * 1e4) / 1e4);

let handles = [];

function isConvex(corners) {
  return corners.every(([x, y], index) => {
    const [[x1, y1], [x2, y2]] = [corners[(index + 1) % 4], corners[(index + 2) % 4]];
    return (x1 - x) * (y2 - y1) - (y1 - y) * (x2 - x1) > 1e-5;
  });
}

function lightHandles(light) {
  const placed = (field, name, kind) => ({ name, kind, get: () => light[field], set: (place) => (light[field] = place) });
  if (light.type === "point") return [placed("position", "Lamp", "light")];
  if (light.type === "spot") {
    const guide = () => [light.position, light.target];
    return [{ ...placed("position", "Spot", "light"), guide }, placed("target", "Spot’s target")];
  }
  const get = () => {
    const [x, y, z] = light.direction;
    const length = Math.hypot(x, y, Math.max(z, 0)) || 1;
    return [0.5 + (REACH * x) / length, 0.5 - (REACH * y) / length];
  };
  const set = ([across, down]) => {
    const [x, y] = [(across - 0.5) / REACH, (0.5 - down) / REACH];
    light.direction = rounded([x, y, Math.sqrt(Math.max(1 - x * x - y * y, 0))]);
  };
  return [{ name: "Distant light", kind: "light", get, set, guide: () => [get(), [0.5, 0.5]] }];
}

function cornerHandles(step) {
  const middle = () => [0, 1].map((axis) => step.corners.reduce((sum, corner) => sum + corner[axis] / 4, 0));
  const moveAll = ([x, y]) => {
    const [fromX, fromY] = middle();
    step.corners = step.corners.map((corner) => rounded([corner[0] + x - fromX, corner[1] + y - fromY]));
  };
  const corners = CORNER_NAMES.map((name, index) => ({
    name: `${name} corner`,
    get: () => step.corners[index],
    set: (place) => isConvex(step.corners.with(index, place)) && (step.corners[index] = place),
  }));
  return [...corners, { name: "Move all corners", get: middle, set: moveAll, guide: () => step.corners }];
}

function wantedHandles() {
  const step = state.view === "edit" ? openStep() : undefined;
  const divider = {
    name: "Before and after",
    kind: "split",
    get: () => [state.split, 0.5],
    set: ([x]) => (state.split = clamp(x, 0, 1)),
    guide: () => [[state.split, 0], [state.split, 1]],
  };
  return [
    ...(step?.lights ?? []).flatMap(lightHandles),
    ...(step?.corners ? cornerHandles(step) : []),
    ...(state.split === null ? [] : [divider]),
  ];
}

// Buttons outlive a rebuild, so that they keep the focus. Each looks its handle up when used.
function makeButton(index) {
  const button = element("button");
  const move = (place) => handles[index].set(rounded(place.map((value) => clamp(value, -0.5, 1.5))));
  button.onpointerdown = (event) => {
    event.stopPropagation();
    button.setPointerCapture(event.pointerId);
  };
  button.onpointermove = (event) => {
    if (!button.hasPointerCapture(event.pointerId)) return;
    move(placeOf(event));
    changed(true);
  };
  button.onlostpointercapture = commit;
  button.onkeydown = (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    move(handles[index].get().map((value, axis) => value + ARROWS[event.key][axis] * (event.shiftKey ? 0.02 : 0.002)));
    commit();
  };
  return button;
}

onChange((draft) => {
  const buttons = $("#handles").children;
  if (!draft) handles = wantedHandles();
  while (buttons.length > handles.length) buttons[handles.length].remove();
  while (buttons.length < handles.length) $("#handles").append(makeButton(buttons.length));
  handles.forEach(({ name, kind = "", get }, index) => {
    const [x, y] = get();
    Object.assign(buttons[index], { className: `handle ${kind}`, ariaLabel: name, title: name });
    Object.assign(buttons[index].style, { left: `${100 * x}%`, top: `${100 * y}%` });
  });
  const guides = handles.filter(({ guide }) => guide).map(({ guide }) => {
    const points = guide();
    const shape = document.createElementNS($("#guides").namespaceURI, points.length > 2 ? "polygon" : "polyline");
    shape.setAttribute("points", points.join(" "));
    return shape;
  });
  $("#guides").replaceChildren(...guides);
});
