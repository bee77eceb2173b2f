// The page's copy of the scene and its edits, their download, and the one question before any are dropped: save, discard or cancel.
// None of it needs the viewer, so edits can still be saved after that has failed.

import * as files from "./files.js";
import { report, say, status } from "./messages.js";
import { inWorker } from "./program.js";

// A browser reads a blob's address some time after the click on its link.
const LINK_MS = 600_000;

const dialog = document.querySelector("#question");
const [saveButton, discardButton, cancelButton] = dialog.querySelectorAll("button");

// What is on show: its baked file, which the demo lacks, its name, and the stem of the name to save it under.
let terrain = {};
// The scene's text, and the messages of the landscape's changes.
let [scene, changes] = ["", []];
// The path of the last save, until the viewer takes it for its list of recent files.
let savedPath;
// The same edits always have the same revision, and 0 stands for none. `settled` is the last that was saved or discarded.
let [revision, settled] = [0, 0];
// The AbortController of the save that is under way, and what the question says about the last one.
let [saving, outcome] = [null, ""];
// The open question: what it is asked before, and the function that resolves it.
let question = null;

export function isUnsaved() {
  return revision !== 0 && revision !== settled;
}

function refresh() {
  document.body.toggleAttribute("data-unsaved", isUnsaved());
  if (!question) return;
  if (!isUnsaved() && !saving) return answer(true);
  dialog.querySelector("h2").textContent = `Save your edits before ${question.before}?`;
  dialog.querySelector("p").textContent = outcome || `Save downloads ${terrain.name} with your edits, as a new .hzt file.`;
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
export function begin(baked, name, stem) {
  [terrain, changes, revision, settled, outcome] = [{ baked, name, stem }, [], 0, 0, ""];
  refresh();
}

export function update(text, message, newRevision) {
  [scene, revision] = [text, newRevision];
  if (message) changes.push(message);
  refresh();
}

export function takeSaved() {
  const path = savedPath;
  savedPath = undefined;
  return path;
}

export function offer(name, contents) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob([contents])), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), LINK_MS);
  say(`downloaded ${name}`);
}

/** Downloads the whole scene as a baked file. The browser gives the file a name that is free. */
export async function save() {
  if (saving) return;
  const { signal } = (saving = new AbortController());
  const [saved, { baked }, name] = [revision, terrain, `${terrain.stem}-${revision ? "edited" : "scene"}.hzt`];
  const task = { task: "save", scene, changes: [...changes], names: [...files.remembered.keys()], files: [...files.remembered.values()] };
  const progress = (verb) => (fraction) => {
    outcome = `${verb}: ${Math.floor(100 * fraction)}%`;
    status("saving", outcome);
    refresh();
  };
  try {
    progress(`saving ${name}`)(0);
    const blob = baked && (await files.asBlob(baked, signal, progress(`fetching ${terrain.name}`)));
    const file = await inWorker({ ...task, blob }, signal, progress(`saving ${name}`));
    offer(name, file);
    [settled, outcome, [savedPath]] = [saved, "", files.add([{ path: name, file }])];
  } catch (error) {
    outcome = signal.aborted ? "" : `The save failed: ${error.message}`;
    if (!signal.aborted) report(`the terrain was not saved: ${error.message}`);
  }
  saving = null;
  status("saving");
  refresh();
}

/** Resolves with whether the edits may be dropped for the terrain of that name. It asks, unless they are saved. */
export function mayDropFor(name) {
  if (question) answer(false);
  if (!isUnsaved() && !saving) return Promise.resolve(true);
  return new Promise((resolve) => {
    question = { before: `opening ${name}`, resolve };
    document.exitPointerLock?.();
    refresh();
    dialog.showModal();
  });
}

saveButton.onclick = document.querySelector("#download").onclick = save;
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
  say(saving ? "Your edits are still being saved." : "Your edits are not saved. “Save” keeps them.");
});
