// A worker that turns heightmaps into a baked file, so that the page flies on meanwhile.

import load, { bake } from "./hiz-terrain.js";

onmessage = async ({ data: { module, files } }) => {
  // The module reports a panic, such as running out of memory, here.
  globalThis.page = { fail: (error) => postMessage({ error }) };
  try {
    await load({ module_or_path: module });
    const contents = await Promise.all(files.map(async (file) => new Uint8Array(await file.arrayBuffer())));
    postMessage({ baked: new Blob([bake(files.map((file) => file.name), contents)]) });
  } catch (error) {
    postMessage({ error: error.message });
  }
};
