// The page's copy of the edits, their download, and the one question before any are dropped: save, discard or cancel.
// None of it needs the viewer, so edits can still be saved after that has failed.

import * as files from "./files.js";
import { report, say, status } from "./messages.js";
import { inWorker } from "./program.js";

// A browser reads a blob's address some time after the click on its link.
const LINK_MS = 600_000;

const dialog = document.querySelector("dialog");
const [saveButton, discardButton, cancelButton] = dialog.querySelectorAll("button");
const downloadButton = document.querySelector("#download");

// The name of the terrain's file. The demo has none.
let terrain;
// The edits, as `save.rs` writes and reads them.
let numbers = [];
// The same edits always have the same revision, and 0 stands for none. `settled` is the last that was saved or discarded.
let [revision, settled] = [0, 0];
// The AbortController of the save that is under way, and what the question says about the last one.
let [saving, outcome] = [null, ""];
// The open question: what it is asked before, and the function that resolves it.
let question = null;

function isUnsaved() {
  return revision !== 0 && revision !== settled;
}

function title() {
  return terrain ? files.titleOf(terrain) : "the demo";
}

function refresh() {
  downloadButton.hidden = !isUnsaved();
  if (!question) return;
  if (!isUnsaved() && !saving) return answer(true);
  const slow = terrain ? "" : " It takes many minutes, and 580 MB.";
  dialog.querySelector("h2").textContent = `Save your edits before ${question.before}?`;
  dialog.querySelector("p").textContent = outcome || `Save downloads ${title()} with your edits, as a new .hzt file.${slow}`;
  // A button that is disabled would drop the focus, and with it the dialog's keys.
  saveButton.ariaDisabled = String(Boolean(saving));
}

function answer(mayDrop) {
  const asked = question;
  question = null;
  dialog.close();
  asked?.resolve(mayDrop);
}

/** Starts on another terrain, which has no edits. */
export function begin(name) {
  [terrain, numbers, revision, settled, outcome] = [name, [], 0, 0, ""];
  refresh();
}

export function update(kept, added, newRevision) {
  numbers.length = kept;
  for (const number of added) numbers.push(number);
  revision = newRevision;
  refresh();
}

function offer(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), LINK_MS);
}

/** Downloads the terrain with its edits. The browser gives the file a name that is free. */
export async function save() {
  if (saving) return;
  const { signal } = (saving = new AbortController());
  const [saved, edits] = [revision, Float64Array.from(numbers)];
  const name = `${terrain ? title().replace(/(-edited)?\.[^.]*$/, "") : "demo"}-edited.hzt`;
  const progress = (verb) => (fraction) => {
    outcome = `${verb}: ${Math.floor(100 * fraction)}%`;
    status("saving", outcome);
    refresh();
  };
  try {
    progress(`saving ${name}`)(0);
    const blob = terrain && (await files.whole(terrain, signal, progress(`fetching ${title()}`)));
    offer(await inWorker({ task: "save", name: terrain && title(), blob, edits }, signal, progress(`saving ${name}`)), name);
    [settled, outcome] = [saved, ""];
    say(`downloaded ${name}`);
  } catch (error) {
    outcome = signal.aborted ? "" : `The save failed: ${error.message}`;
    if (!signal.aborted) report(`the terrain was not saved: ${error.message}`);
  }
  saving = null;
  status("saving");
  refresh();
}

/** Resolves with whether the edits may be dropped for the file of that name. It asks, unless they are saved. */
export function mayDropFor(name) {
  if (question) answer(false);
  if (!isUnsaved() && !saving) return Promise.resolve(true);
  return new Promise((resolve) => {
    question = { before: `opening ${files.titleOf(name)}`, resolve };
    document.exitPointerLock?.();
    refresh();
    dialog.showModal();
  });
}

saveButton.onclick = downloadButton.onclick = save;
discardButton.onclick = () => {
  settled = revision;
  saving?.abort();
  refresh();
};
cancelButton.onclick = () => answer(false);
// Esc closes a dialog.
dialog.onclose = () => dialog.open || answer(false);
dialog.onkeydown = ({ key, repeat }) => {
  // A Mac's key that is labelled Delete is Backspace.
  if (["Delete", "Backspace"].includes(key) && !repeat) discardButton.click();
};

// For a reload or a close, only the browser can ask. It offers to leave or to stay, so a message offers the third way.
addEventListener("beforeunload", (event) => {
  if (!isUnsaved() && !saving) return;
  event.preventDefault();
  say(saving ? "Your edits are still being saved." : "Your edits are not saved. “Download edits” keeps them.");
});
