// A worker that bakes heightmaps, or writes a terrain with its edits, so that the page flies on meanwhile.

import load, { bake, save } from "./hiz-terrain.js";

const tasks = {
  async bake({ names, files }) {
    const contents = await Promise.all(files.map(async (file) => new Uint8Array(await file.arrayBuffer())));
    return new Blob([bake(names, contents)]);
  },

  /** Without a blob it writes the demo. Neither file is held in the module's memory, so they may have any size. */
  save({ name, blob, edits }) {
    const [parts, reader] = [[], new FileReaderSync()];
    page.readNow = (start, end) => new Uint8Array(reader.readAsArrayBuffer(blob.slice(start, end)));
    page.append = (bytes) => parts.push(new Blob([bytes]));
    page.progress = (fraction) => postMessage({ fraction });
    save(name, blob?.size ?? 0, edits);
    return new Blob(parts);
  },
};

onmessage = async ({ data }) => {
  // The module reports a panic, such as running out of memory, here.
  globalThis.page = { fail: (error) => postMessage({ error }) };
  try {
    await load({ module_or_path: data.module });
    postMessage({ result: await tasks[data.task](data) });
  } catch (error) {
    postMessage({ error: error.message });
  }
};
