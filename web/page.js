// The page round the viewer. `src/bin/hiz-terrain/web/page.rs` declares what the viewer calls.

import * as files from "./files.js";
import load, { start } from "./hiz-terrain.js";

// What a worker can hold beside the baked result, in the 4 GiB that it has.
const MAX_BYTES = 2 ** 30;
// Browsers limit how often the address may change.
const ADDRESS_MS = 500;
// The address's parameters are flags of the window, except for these.
const NOT_FLAGS = /^(terrain|backend|utm_.*|fbclid|gclid)$/;

const { body } = document;
const canvas = document.querySelector("canvas");
const picker = document.querySelector("input");
const address = new URLSearchParams(location.search);
const turns = new MessageChannel();
let module;
let addressedAt = -Infinity;
// A name, or an Error.
let outcome;
// The worker that bakes, or true while the viewer opens its result.
let opening = null;

function fail(message) {
  if (body.dataset.state === "failed") return;
  body.dataset.state = "failed";
  document.querySelector("#message").textContent = `hiz-terrain cannot run: ${message}.`;
}

globalThis.page = {
  /** How many frames in a row have lacked nothing. */
  settledFrames: 0,
  fail,
  length: files.length,
  read: files.read,
  canvas: () => canvas,
  wantsWebGl: () => address.get("backend")?.toLowerCase().startsWith("webgl") ?? false,

  takeTurn: (isInAHurry) =>
    new Promise((resume) => {
      if (!isInAHurry) return setTimeout(resume, 8);
      // A timer would wait for 4 ms.
      turns.port1.onmessage = resume;
      turns.port2.postMessage(null);
    }),

  show(camera, cull, adapter, isSettled) {
    if (body.dataset.state === "failed") return;
    if (body.dataset.state === "loading") canvas.focus();
    page.settledFrames = isSettled && !opening ? page.settledFrames + 1 : 0;
    Object.assign(body.dataset, { adapter, state: page.settledFrames > 0 ? "settled" : "streaming" });
    const isCurrent = address.get("camera") === camera && address.get("cull") === cull;
    if (isCurrent || performance.now() < addressedAt + ADDRESS_MS) return;
    addressedAt = performance.now();
    address.set("camera", camera);
    address.set("cull", cull);
    history.replaceState(null, "", `?${address}`.replaceAll("%2C", ","));
  },

  takeOpened() {
    const taken = outcome;
    outcome = undefined;
    if (taken instanceof Error) throw taken;
    return taken;
  },

  opened(name) {
    if (opening === true) opening = null;
    if (!name) return;
    if (!opening && !outcome) files.forgetOthers(name);
    // Nobody else has that file.
    address.delete("terrain");
  },
};

function open(chosen) {
  if (chosen.length === 0 || !module) return;
  opening?.terminate?.();
  const finish = (result) => ([outcome, opening] = [result, result instanceof Error ? null : true]);
  const named = (pattern) => chosen.find((file) => pattern.test(file.name));
  const [baked, other] = [named(/\.hzt$/i), named(/\.(toml|vox|glb|gltf)$/i)];
  if (other) return finish(new Error(`${other.name}: the page opens no scenes or models; the desktop program does`));
  if (baked) return finish(chosen.length > 1 ? new Error(`${baked.name}: a baked file opens on its own`) : files.keep(baked, baked.name));
  if (chosen.reduce((sum, file) => sum + file.size, 0) > MAX_BYTES) {
    return finish(new Error(`${chosen[0].name}: past the page's limit of 1 GiB; \`hiz-terrain bake\` writes a .hzt that opens at any size`));
  }
  const worker = new Worker(new URL("bake.js", import.meta.url), { type: "module" });
  opening = worker;
  worker.onerror = () => finish(new Error("the worker that reads files did not start"));
  worker.onmessage = ({ data }) => {
    worker.terminate();
    finish(data.error ? new Error(data.error) : files.keep(data.baked, (named(/\.(?!prj$|json$|wld$|..w$)\w+$/i) ?? chosen[0]).name));
  };
  worker.postMessage({ module, files: chosen });
}

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  open([...event.dataTransfer.files]);
  canvas.focus();
});
document.querySelector("#open").onclick = () => picker.click();
picker.onchange = () => {
  open([...picker.files]);
  picker.value = "";
  canvas.focus();
};
for (const button of document.querySelectorAll("[data-key]")) {
  button.onclick = () => {
    canvas.focus();
    for (const type of ["keydown", "keyup"]) canvas.dispatchEvent(new KeyboardEvent(type, { code: button.dataset.key }));
  };
}
// The viewer takes every key that it is sent, so the browser's own do not get that far.
for (const type of ["keydown", "keyup"]) {
  addEventListener(type, (event) => {
    const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && event.code !== "KeyZ" && type === "keydown";
    if (isShortcut || /^(F\d+|Tab)$/.test(event.code)) event.stopPropagation();
  }, { capture: true });
}

/** The `+` of `summit+90` and of a height above the ground is read as a space in an address. */
function flagOf([key, value]) {
  return value === "" ? `--${key}` : `--${key}=${value.replaceAll(" ", "+")}`;
}

try {
  const terrain = address.get("terrain") ?? undefined;
  if (terrain && new URL(terrain, location).origin !== location.origin) throw new Error("`terrain` must name a .hzt file on this site");
  const response = await fetch(new URL("hiz-terrain_bg.wasm", import.meta.url));
  if (!response.ok) throw new Error(`the server answered ${response.status} for the program`);
  // Not streamed, as that needs a host that knows the type of .wasm.
  module = await WebAssembly.compile(await response.arrayBuffer());
  await load({ module_or_path: module });
  start([...address].filter(([key]) => !NOT_FLAGS.test(key)).map(flagOf), terrain);
} catch (error) {
  fail(error.message);
}
