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

let queue = Promise.resolve();
let waiting = 0;

// Runs `work` after all earlier work, with progress, and shows its error if it fails. `about` is the
// file concerned. Resolves to whether it succeeded.
export function inTurn(label, work, about) {
  waiting += 1;
  $("#progress").hidden = false;
  if (about) showError(null);
  return (queue = queue.then(async () => {
    $("#progress span").textContent = label;
    try {
      await work();
      return true;
    } catch (error) {
      showError(about ? `${about}: ${error.message}` : error.message);
      return false;
    } finally {
      waiting -= 1;
      $("#progress").hidden = !waiting;
    }
  }));
}

export function chooseFile(use) {
  const input = element("input", { type: "file", onchange: () => use(input.files[0]) });
  input.click();
}
