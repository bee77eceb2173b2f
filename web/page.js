// The page round the viewer. `src/bin/hiz-terrain/web/page.rs` declares what the viewer calls.

import * as address from "./address.js";
import * as chosen from "./chosen.js";
import * as edits from "./edits.js";
import * as files from "./files.js";
import * as messages from "./messages.js";
import { instantiate } from "./program.js";
import { ServerFile } from "./server.js";

// The display's rate is measured over so many frames, while the program downloads.
const MEASURED_FRAMES = 12;
// No display is slower than this, so a lower rate only shows that the machine is busy.
const LEAST_HERTZ = 23;

const { body } = document;
const picker = document.querySelector("input");
const turns = new MessageChannel();
let canvas = document.querySelector("canvas");
let [isContextLost, displayHertz] = [false, undefined];
// The names of the file on show, and of one that the viewer has yet to take. The demo has none.
let [onShow, waiting] = [undefined, undefined];
// The AbortController of the files that are being baked.
let baking = null;
// How many files the viewer has taken and not yet shown or given up.
let taken = 0;
// The question about edits that the viewer waits for: `{ name, mayOpen }`.
let asked = null;

function press(code) {
  for (const type of ["keydown", "keyup"]) canvas.dispatchEvent(new KeyboardEvent(type, { code }));
}

function isOpening() {
  return Boolean(baking || waiting || taken > 0);
}

function showOpening() {
  messages.status("opening", isOpening() && !asked ? "opening…" : undefined);
}

function fail(message) {
  const wasLoading = body.dataset.state === "loading";
  body.dataset.state = "failed";
  document.querySelector("#message").textContent = `hiz-terrain cannot run: ${message}.`;
  [taken, asked] = [0, null];
  showOpening();
  if (waiting && wasLoading) restart();
}

function setOnShow(name) {
  if (onShow !== name) files.close(onShow);
  onShow = name;
  edits.begin(name);
  address.setOwnFile(name && !files.isRemote(name) ? files.titleOf(name) : undefined);
}

globalThis.page = {
  /** How many frames in a row have lacked nothing. */
  settledFrames: 0,
  fail,
  say: messages.say,
  edited: edits.update,
  isRemote: files.isRemote,
  length: files.length,
  read: files.read,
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

  show(flags, adapter, isSettled) {
    if (body.dataset.state === "loading") canvas.focus();
    page.settledFrames = isSettled && !isOpening() ? page.settledFrames + 1 : 0;
    Object.assign(body.dataset, { adapter, state: page.settledFrames > 0 ? "settled" : "streaming" });
    address.follow(flags);
  },

  takeOpened() {
    const name = waiting;
    waiting = undefined;
    if (name) taken++;
    return name;
  },

  mayOpen(name) {
    if (asked?.name !== name) {
      const own = (asked = { name });
      showOpening();
      // The dialog takes the focus from the canvas, which the viewer must hear of only once it has returned.
      queueMicrotask(async () => (own.mayOpen = await edits.mayDropFor(name)));
    }
    return asked.mayOpen;
  },

  opened(name, isOnShow) {
    [taken, asked] = [taken - 1, null];
    showOpening();
    if (isOnShow) setOnShow(name);
    else files.close(name);
    queueMicrotask(() => canvas.focus());
  },
};

/** Starts a viewer on a file, or on the demo. */
async function start(name) {
  body.dataset.state = "loading";
  document.querySelector("#message").textContent = "Loading…";
  setOnShow(name);
  try {
    (await instantiate()).start([...address.parameters.keys()], [...address.parameters.values()], name);
  } catch (error) {
    fail(error.message);
  }
}

/** Opens the file that is waiting, when there is no viewer left to take it. */
async function restart() {
  const name = page.takeOpened();
  taken = 0;
  showOpening();
  if (await edits.mayDropFor(name)) start(name);
  else files.close(name);
}

function offer(name) {
  files.close(waiting);
  waiting = name;
  if (body.dataset.state === "failed") restart();
  // A viewer that is still waiting for the server fails at this, and is restarted.
  else if (body.dataset.state === "loading" && files.isRemote(onShow)) files.close(onShow);
  showOpening();
}

function onServer(url) {
  const title = url.split(/[?#]/)[0].split("/").at(-1);
  const onReplaced = () => {
    if (name !== onShow) return;
    messages.say(`${title} has been replaced on the server`);
    offer(onServer(url));
  };
  const name = files.add(new ServerFile(url, title, onReplaced), title);
  return name;
}

/** Opens files of the user's, or a promise of them. The latest choice wins. */
async function open(choice) {
  const own = new AbortController();
  try {
    const list = await choice;
    if (list.length === 0) return;
    baking?.abort();
    baking = own;
    messages.dismiss();
    showOpening();
    offer(await chosen.bake(list, own.signal));
  } catch (error) {
    if (!own.signal.aborted) messages.report(error.message);
  }
  if (baking === own) baking = null;
  showOpening();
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
  open(chosen.dropped(event.dataTransfer));
  canvas.focus();
});
picker.onchange = () => {
  open(chosen.picked(picker.files));
  picker.value = "";
};
// The keys go to the canvas, so it takes the focus back before a button acts, and before the picker opens.
document.querySelector("#foot").addEventListener("click", ({ target }) => target.matches("button") && canvas.focus(), { capture: true });
document.querySelector("#open").onclick = () => picker.click();
document.querySelector("#dismiss").onclick = messages.dismiss;
for (const button of document.querySelectorAll("[data-key]")) button.onclick = () => press(button.dataset.key);
// The browser keeps the Esc that frees the mouse to itself, and may refuse to hold it in the first place.
for (const type of ["pointerlockchange", "pointerlockerror"]) {
  document.addEventListener(type, () => document.pointerLockElement || press("Escape"));
}
// The viewer takes every key that it is sent, so the browser's own and the page's do not get that far.
for (const type of ["keydown", "keyup"]) {
  addEventListener(type, (event) => {
    const isDown = type === "keydown";
    const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && event.code !== "KeyZ" && isDown;
    if (isShortcut || /^(F\d+|Tab)$/.test(event.code)) event.stopPropagation();
    if (isDown && event.code === "F2" && !event.repeat) edits.save();
    if (isDown && event.key === "Enter" && event.target === canvas) messages.dismiss();
  }, { capture: true });
}

measureDisplay();
if (address.ownFile) messages.say(`${address.ownFile} was opened from this machine, so open it again to see it. This is the demo.`);
const terrain = address.parameters.get("terrain");
if (!terrain) start();
else if (URL.canParse(terrain, location) && new URL(terrain, location).origin === location.origin) start(onServer(terrain));
else fail("`terrain` must name a .hzt file on this site");
