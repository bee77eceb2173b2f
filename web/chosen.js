// Turns what the user has dropped or picked into a baked file. Each chosen file is a `{ path, file }`.

import * as files from "./files.js";
import { inWorker } from "./program.js";

// What a worker can hold beside the baked result, in the 4 GiB that it has.
const MAX_BYTES = 2 ** 30;
const SIDECAR = /\.(prj|json|wld|..w|hdr|xml|msk)$/i;

export function picked(list) {
  return [...list].map((file) => ({ path: file.name, file }));
}

async function filesUnder(entry) {
  if (entry.isFile) return [{ path: entry.fullPath.slice(1), file: await new Promise((...ends) => entry.file(...ends)) }];
  const [reader, found] = [entry.createReader(), []];
  // A reader gives a folder's entries in batches, and then an empty one.
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length > 0; ) {
    for (const child of batch) if (!child.name.startsWith(".")) found.push(...(await filesUnder(child)));
  }
  return found;
}

/** The files of a drop, with all those in its folders. A browser gives them only while the event is being handled. */
export async function dropped(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map(async (item) => {
    const entry = item.webkitGetAsEntry();
    if (!entry?.isDirectory) return picked([item.getAsFile()]);
    const inside = await filesUnder(entry);
    if (inside.length === 0) throw new Error(`${entry.name}: the folder is empty`);
    return inside;
  });
  return (await Promise.all(found)).flat();
}

/** Resolves with the name of the baked file. */
export async function bake(chosen, signal) {
  const loose = (pattern) => chosen.find(({ path }) => !path.includes("/") && pattern.test(path));
  const [baked, other] = [loose(/\.hzt$/i), loose(/\.(toml|vox|glb|gltf)$/i)];
  if (other) throw new Error(`${other.path}: the page opens no scenes or models; the desktop program does`);
  if (baked && chosen.length > 1) throw new Error(`${baked.path}: a baked file opens on its own`);
  if (chosen.length === 1 && /\.hzt$/i.test(chosen[0].path)) return files.add(chosen[0].file, chosen[0].file.name);

  const main = loose(/\.vrt$/i) ?? chosen.find(({ path }) => !SIDECAR.test(path)) ?? chosen[0];
  const title = main.path.split("/")[0];
  if (chosen.reduce((sum, { file }) => sum + file.size, 0) > MAX_BYTES) {
    throw new Error(`${title}: past the page's limit of 1 GiB; \`hiz-terrain bake\` writes a .hzt that opens at any size`);
  }
  const task = { task: "bake", names: chosen.map(({ path }) => path), files: chosen.map(({ file }) => file) };
  return files.add(await inWorker(task, signal), title);
}
