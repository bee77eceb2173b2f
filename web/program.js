// The WebAssembly module, and the instances of it that the page and its workers run.

import { loading } from "./messages.js";
import { download } from "./server.js";

let module;
let instances = 0;

/** Fetches and compiles it once. It is not streamed, as that needs a host that knows the type of .wasm. */
function compiled() {
  const compile = async (blob) => WebAssembly.compile(await blob.arrayBuffer());
  // A server that compresses gives the length of what it sends, so `scripts/web` writes the true one into the page.
  const length = Number(document.querySelector("meta[name=program-bytes]").content);
  const onProgress = (bytes) => loading("Loading the program", bytes / length);
  module ??= download(new URL("hiz-terrain_bg.wasm", import.meta.url), "the program", onProgress).then(compile);
  module.catch(() => (module = undefined));
  return module;
}

/** The exports of a new instance. One that has failed cannot be used again, and a script's address names one instance. */
export async function instantiate() {
  const module_or_path = await compiled();
  const exports = await import(instances++ ? `./hiz-terrain.js?${instances}` : "./hiz-terrain.js");
  await exports.default({ module_or_path });
  return exports;
}

/** Runs a task of `worker.js`, and resolves with the blob that it makes. */
export async function inWorker(message, signal, onProgress) {
  const module = await compiled();
  signal.throwIfAborted();
  const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
    worker.onerror = () => reject(new Error("the worker that reads and writes files did not start"));
    worker.onmessage = ({ data }) => {
      if ("fraction" in data) onProgress(data.fraction);
      else if ("result" in data) resolve(data.result);
      else reject(new Error(data.error));
    };
    worker.postMessage({ module, ...message });
  }).finally(() => worker.terminate());
}
