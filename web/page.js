// The page round the viewer. `src/bin/hiz-terrain/web/page.rs` declares what the viewer calls.

import * as address from "./address.js";
import * as chosen from "./chosen.js";
import * as edits from "./edits.js";
import * as field from "./field.js";
import * as files from "./files.js";
import * as messages from "./messages.js";
import { instantiate } from "./program.js";

// The display's rate is measured over so many frames, while the program downloads.
const MEASURED_FRAMES = 12;
// No display is slower than this, so a lower rate only shows that the machine is busy.
const LEAST_HERTZ = 23;
// From this width on, the messages and a panel fit side by side.
const ROOMY_WIDTH = 940;

const { body } = document;
const picker = document.querySelector("#picker");
const turns = new MessageChannel();

let canvas = document.querySelector("canvas");
let [isContextLost, displayHertz] = [false, undefined];
// The handle of the baked file on show, and whether the server has replaced that since the viewer last asked.
let [onShow, isReplaced] = [undefined, false];
// The paths of the files that the viewer has yet to take, and whether they came from a dialog that it opened.
let [waiting, wasPicked] = [[], false];
// The question about edits that the viewer waits for: `{ mayOpen }`.
let asked = null;
// Whether the address names a file of the user's that has yet to be opened.
let awaitsFile = address.parameters.has("file");

function press(code) {
  for (const type of ["keydown", "keyup"]) canvas.dispatchEvent(new KeyboardEvent(type, { code }));
}

function fail(message) {
  const wasLoading = body.dataset.state === "loading";
  body.dataset.state = "failed";
  document.querySelector("#message").textContent = `hiz-terrain cannot run: ${message}.`;
  asked = null;
  if (waiting.length > 0 && wasLoading) restart();
}

function onReplaced(handle) {
  if (handle !== onShow) return;
  messages.say(`${files.get(handle).name} has been replaced on the server`);
  isReplaced = true;
}

globalThis.page = {
  /** How many frames have been drawn, and how many in a row have lacked nothing. */
  frames: 0,
  settledFrames: 0,
  /** The left, top, right and bottom edge of each of the viewer's controls, by its name. */
  controls: {},
  fail,
  say: messages.say,
  loading: (fraction) => messages.loading("Loading the scene", fraction),
  follow: address.follow,
  askFor: field.askFor,
  takeAnswer: field.takeAnswer,
  edited: edits.update,
  isUnsaved: edits.isUnsaved,
  save: edits.save,
  takeSaved: edits.takeSaved,
  download: edits.offer,
  addOnServer: files.addOnServer,
  find: files.find,
  withCompanions: files.withCompanions,
  whole: files.whole,
  remember: files.remember,
  bake: files.bake,
  open: (path) => files.open(path, onReplaced),
  close: files.close,
  length: files.length,
  read: files.read,
  wasPicked: () => wasPicked,
  takeChosen: () => waiting.splice(0),
  wantsWebGl: () => address.parameters.get("backend")?.toLowerCase().startsWith("webgl") ?? false,
  isContextLost: () => isContextLost,
  displayHertz: () => displayHertz,

  newCanvas() {
    const [old, hadFocus] = [canvas, document.activeElement === canvas];
    [canvas, isContextLost] = [Object.assign(document.createElement("canvas"), { tabIndex: 0 }), false];
    canvas.addEventListener("webglcontextlost", ({ target }) => (isContextLost ||= target === canvas));
    // This is called from within the viewer, which must not be sent the events of the change until it has returned.
    queueMicrotask(() => {
      old.remove();
      if (hadFocus) canvas.focus();
    });
    body.prepend(canvas);
    return canvas;
  },

  takeTurn: (isInAHurry) =>
    new Promise((resume) => {
      if (!isInAHurry) return setTimeout(resume, 8);
      // A timer would wait for 4 ms.
      turns.port1.onmessage = resume;
      turns.port2.postMessage(null);
    }),

  show(controls, adapter, isSettled) {
    if (body.dataset.state === "loading") canvas.focus();
    [page.controls, page.frames] = [JSON.parse(controls), page.frames + 1];
    page.settledFrames = isSettled && waiting.length === 0 ? page.settledFrames + 1 : 0;
    Object.assign(body.dataset, { adapter, state: page.settledFrames > 0 ? "settled" : "streaming" });
  },

  capture(width, height) {
    const copy = new OffscreenCanvas(width, height).getContext("2d");
    copy.drawImage(canvas, 0, 0, width, height);
    return new Uint8Array(copy.getImageData(0, 0, width, height).data.buffer);
  },

  choose(isFolder) {
    picker.webkitdirectory = isFolder;
    // A browser opens its dialog only within a few seconds of a click, and a slow frame can take longer.
    if (navigator.userActivation?.isActive === false) messages.say("That came too late for the browser's file dialog. Press it again, or drop the file on the page.");
    queueMicrotask(() => picker.click());
  },

  takeReplaced() {
    const was = isReplaced;
    isReplaced = false;
    return was;
  },

  mayOpen(name) {
    if (!asked) {
      const own = (asked = {});
      // The dialog takes the focus from the canvas, which the viewer must hear of only once it has returned.
      queueMicrotask(async () => (own.mayOpen = await edits.mayDropFor(name)));
    }
    const { mayOpen } = asked;
    if (mayOpen !== undefined) {
      asked = null;
      queueMicrotask(() => canvas.focus());
    }
    return mayOpen;
  },

  opened(handle, input, name, stem) {
    onShow = handle;
    edits.begin(handle && files.get(handle), name, stem);
    const url = files.urlOf(input);
    if (input || !awaitsFile) address.setTerrain(url, input && !url ? name : undefined);
    awaitsFile = false;
    document.title = `${name} - hiz-terrain`;
  },
};

/** Starts a viewer on some files, or with none on the demo or a place. */
async function start(paths) {
  body.dataset.state = "loading";
  messages.loading("Loading");
  files.remembered.clear();
  edits.begin();
  try {
    const viewer = await instantiate();
    messages.loading("Loading the terrain");
    viewer.start([...address.parameters.keys()], [...address.parameters.values()], paths);
  } catch (error) {
    fail(error.message);
  }
}

/** Opens the files that are waiting, when there is no viewer left to take them. */
async function restart() {
  const paths = page.takeChosen();
  if (await edits.mayDropFor(files.nameOf(paths[0]))) start(paths);
}

/** Opens files of the user's, or a promise of them. The latest choice wins. */
async function open(choice, isPicked) {
  try {
    const list = await choice;
    if (list.length === 0) return;
    messages.dismiss();
    [waiting, wasPicked] = [files.add(list), isPicked];
    if (body.dataset.state === "failed") restart();
    // A viewer that is still waiting for the server fails at this, and is restarted.
    else if (body.dataset.state === "loading" && onShow === undefined) files.closeAll();
  } catch (error) {
    messages.report(error.message);
  }
}

function measureDisplay(times = []) {
  if (times.length <= MEASURED_FRAMES) return requestAnimationFrame((time) => measureDisplay([...times, time]));
  // A busy machine makes frames longer, never shorter.
  const intervals = times.slice(1).map((time, index) => time - times[index]).sort((a, b) => a - b);
  const hertz = Math.round(1000 / intervals[2]);
  if (hertz >= LEAST_HERTZ) displayHertz = hertz;
}

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  open(chosen.dropped(event.dataTransfer), false);
  canvas.focus();
});
picker.onchange = () => {
  open(chosen.picked(picker.files), true);
  picker.value = "";
};
// The keys go to the canvas, so it takes the focus back before a button acts.
document.querySelector("#panel").addEventListener("click", ({ target }) => target.matches("button") && canvas.focus(), { capture: true });
document.querySelector("#open").onclick = () => page.choose(false);
document.querySelector("#dismiss").onclick = messages.dismiss;
// On a narrow screen the messages lie over the viewer's panels, so they give way to whoever carries on.
addEventListener("pointerdown", ({ target }) => target === canvas && innerWidth < ROOMY_WIDTH && messages.dismiss(), { capture: true });
// The browser keeps the Esc that frees the mouse to itself, and may refuse to hold it in the first place.
for (const type of ["pointerlockchange", "pointerlockerror"]) {
  document.addEventListener(type, () => document.pointerLockElement || press("Escape"));
}
// The viewer takes every key that it is sent, so the browser's own and the page's do not get that far.
for (const type of ["keydown", "keyup"]) {
  addEventListener(type, (event) => {
    const isDown = type === "keydown";
    const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && event.code !== "KeyZ" && isDown;
    if (isShortcut || /^(F(?!2$)\d+|Tab)$/.test(event.code)) event.stopPropagation();
    if (isDown && event.code === "F2" && event.target !== canvas && edits.isUnsaved()) edits.save();
    if (isDown && event.key === "Enter" && event.target === canvas) messages.dismiss();
  }, { capture: true });
}

measureDisplay();
if (awaitsFile) messages.say(`This view is of ${address.parameters.get("file")}. Open that file to see it; until then, this is the demo.`);
const terrain = address.parameters.get("terrain") ?? (awaitsFile || address.parameters.has("place") ? "" : address.published);
if (!terrain || terrain === "demo") start([]);
else if (files.isOnSite(terrain)) start([files.addOnServer(terrain)]);
else fail("`terrain` must name a file on this site");
