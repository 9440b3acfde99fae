// The edit and its history. Steps are the recipe's own JSON, with images as references.

import { KINDS } from "./kinds.js";

export const state = {
  photo: null, // key, name, width, height
  steps: [],
  fieldOfView: null,
  open: -1, // the index of the step being edited
  view: "edit",
  tool: "move",
  split: null, // where the comparison divides the picture, if it is on
};

const listeners = [];
let history = [];
let now = 0;
let exported = "";

const snapshot = () => JSON.stringify([state.steps, state.fieldOfView]);

// `draft` is true in the middle of a drag.
export const onChange = (listener) => listeners.push(listener);
export const changed = (draft = false) => listeners.forEach((listener) => listener(draft));
export const openStep = () => state.steps[state.open];
export const canTravel = (by) => now + by in history;
export const isUnsaved = () => state.steps.length > 0 && snapshot() !== exported;

// Returns what to call once the steps, as they are now, have been written.
export function exporting() {
  const steps = snapshot();
  return () => (exported = steps);
}

export function start(photo) {
  Object.assign(state, { photo, steps: [], fieldOfView: null, open: -1, view: "edit", split: null });
  history = [snapshot()];
  now = 0;
  changed();
}

export function commit() {
  if (snapshot() !== history[now]) {
    history = [...history.slice(0, now + 1), snapshot()];
    now += 1;
  }
  changed();
}

export function travel(by) {
  if (!canTravel(by)) return;
  now += by;
  [state.steps, state.fieldOfView] = JSON.parse(history[now]);
  state.open = Math.min(state.open, state.steps.length - 1);
  changed();
}

// Without the steps that are switched off, or still wait for a mask or a picture.
export function recipe() {
  const ready = (step) => !step.off && (KINDS[step.type].needs ?? []).every((field) => step[field]);
  const steps = state.steps.filter(ready).map(({ off, ...step }) => step);
  return JSON.stringify({ version: 1, field_of_view: state.fieldOfView, steps });
}
