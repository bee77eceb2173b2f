// A worker that bakes heightmaps and places, or writes a scene with its edits, so that the page flies on meanwhile.

import load, { bake, save } from "./hiz-terrain.js";

const TILE_TIMEOUT_MS = 30_000;
const TRIES = 3;

const reader = new FileReaderSync();
const bytesOf = (blob) => new Uint8Array(reader.readAsArrayBuffer(blob));

/** A tile's bytes, or nothing if the server has no such tile. */
function fetchNow(url, maxBytes, triesLeft = TRIES) {
  const request = Object.assign(new XMLHttpRequest(), { responseType: "blob", timeout: TILE_TIMEOUT_MS });
  request.open("GET", url, false);
  try {
    request.send();
  } catch {
    // The status is then 0.
  }
  if ([204, 404, 410].includes(request.status)) return undefined;
  if (request.status === 200 && request.response.size > maxBytes) throw new Error("it is too large for a tile");
  if (request.status === 200) return bytesOf(request.response);
  if (triesLeft > 1) return fetchNow(url, maxBytes, triesLeft - 1);
  throw new Error(request.status ? `the server answered ${request.status}` : "the connection failed");
}

const tasks = {
  bake: ({ scene, names, files }) => new Blob([bake(scene, names, files.map(bytesOf))]),

  /** Neither the terrain's blob nor the new file is held in the module's memory, so they may have any size. */
  save({ scene, names, files, blob, changes }) {
    const parts = [];
    page.readNow = (start, end) => bytesOf(blob.slice(start, end));
    page.append = (bytes) => parts.push(new Blob([bytes]));
    save(scene, names, files.map(bytesOf), blob?.size, changes);
    return new Blob(parts);
  },
};

onmessage = async ({ data }) => {
  // The module reports a panic, such as running out of memory, here.
  globalThis.page = { fail: (error) => postMessage({ error }), progress: (fraction) => postMessage({ fraction }), fetchNow };
  try {
    await load({ module_or_path: data.module });
    postMessage({ result: tasks[data.task](data) });
  } catch (error) {
    postMessage({ error: error.message });
  }
};
