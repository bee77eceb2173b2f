// The baked files that are open, by the names that the viewer knows them by: blobs on this machine, or on the server.

import { ServerFile } from "./server.js";

const PIECE_BYTES = 8 << 20;

const open = new Map();
let count = 0;

/** Returns the name under which a blob or a `ServerFile` can be read. */
export function add(file, title) {
  const name = `${++count}/${title}`;
  open.set(name, file);
  return name;
}

/** What the user calls a file. */
export function titleOf(name) {
  return name.slice(name.indexOf("/") + 1);
}

export function close(name) {
  open.get(name)?.close?.();
  open.delete(name);
}

export function isRemote(name) {
  return open.get(name) instanceof ServerFile;
}

function get(name) {
  if (!open.has(name)) throw new Error("it has been closed");
  return open.get(name);
}

export async function length(name) {
  return isRemote(name) ? get(name).length() : get(name).size;
}

export async function read(name, start, end) {
  const bytes = await get(name).slice(start, end);
  return new Uint8Array(await bytes.arrayBuffer());
}

/** All of a file, as a blob. From the server it is the version that is there now, since an older one is gone. */
export async function whole(name, signal, onProgress) {
  if (!isRemote(name)) return get(name);
  const [file, parts] = [new ServerFile(get(name).url, titleOf(name)), []];
  signal.addEventListener("abort", () => file.close());
  const bytes = await file.length();
  for (let start = 0; start < bytes; start += PIECE_BYTES) {
    onProgress(start / bytes);
    parts.push(await file.slice(start, Math.min(start + PIECE_BYTES, bytes)));
  }
  return new Blob(parts);
}
