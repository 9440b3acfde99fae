// Building elements, and telling the user things. Text always goes in as text, never as markup.

export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function showError(message) {
  $("#error").hidden = !message;
  $("#error span").textContent = message ?? "";
}

let running = 0;

// Shows progress while `work` runs, and its error if it fails. `about` is the file concerned.
export async function busy(label, work, about) {
  running += 1;
  showError(null);
  $("#progress span").textContent = label;
  $("#progress").hidden = false;
  try {
    return await work();
  } catch (error) {
    showError(about ? `${about}: ${error.message}` : error.message);
  } finally {
    running -= 1;
    $("#progress").hidden = !running;
  }
}

export function chooseFile(use) {
  const input = element("input", { type: "file", onchange: () => use(input.files[0]) });
  input.click();
}
