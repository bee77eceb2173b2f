// The files that the viewer knows by their paths: the user's own, whose paths start as in `#3/`, and this site's.
import { inWorker } from "./program.js";
import { ServerFile, download } from "./server.js";

const PIECE_BYTES = 8 << 20;
// What a worker can hold beside the baked result, in the 4 GiB that it has.
const MAX_BYTES = 2 ** 30;
const SIDECAR = /\.(prj|json|wld|..w|(tif|png|jpg)w|hdr|xml|msk)$/i;
// Files that name others.
const LIST = /\.(vrt|gltf|glb)$/i;

// Each path's blob, or its address on this site.
const known = new Map();
// The baked files that are being read by ranges: a blob or a `ServerFile` for each handle.
const handles = new Map();
/** Copies of the files that the scene on show names, for saving it. */
export const remembered = new Map();

let count = 0;
// The AbortController of the bake that is under way.
let baking = null;

/** Makes files that were chosen together known, and returns the paths of those files and folders that are in no other. */
export function add(chosen) {
  const start = `#${++count}/`;
  for (const { path, file } of chosen) known.set(start + path, file);
  return [...new Set(chosen.map(({ path }) => start + path.split("/")[0]))];
}

export function isOnSite(url) {
  return URL.canParse(url, location) && new URL(url, location).origin === location.origin;
}

/** Returns the path under which a file of this site is now known. No other site's is. */
export function addOnServer(url) {
  const path = url.split(/[?#]/)[0];
  if (isOnSite(url)) known.set(path, url);
  return path;
}

/** A file's address, unless it is the user's own. */
export function urlOf(path) {
  return typeof known.get(path) === "string" ? known.get(path) : undefined;
}

export function nameOf(path) {
  return path.split(/[/\\]/).at(-1);
}

/** A file and those that were chosen with it. */
function together(path) {
  const start = /^#\d+\//.exec(path)?.[0];
  return [...known.keys()].filter((other) => (start ? other.startsWith(start) : other === path));
}

export function find(path, sceneFile) {
  const all = together(sceneFile);
  if (all.some((other) => other === path || other.startsWith(`${path}/`))) return path;
  // A name that two files have says too little.
  const alike = all.filter((other) => nameOf(other) === nameOf(path));
  return alike.length === 1 ? alike[0] : path;
}

export function withCompanions(path) {
  const isWithin = (other) => other === path || other.startsWith(`${path}/`);
  const all = together(path);
  if (!all.some(isWithin)) throw new Error("the page has no such file; choose it together with its scene, or bake the scene");
  const needed = all.filter((other) => isWithin(other) || SIDECAR.test(other) || LIST.test(path));
  if (needed.reduce((sum, other) => sum + (known.get(other).size ?? 0), 0) > MAX_BYTES) {
    throw new Error("past the page's limit of 1 GiB; `hiz-terrain bake` writes a .hzt that opens at any size");
  }
  return needed;
}

async function blobOf(path, onProgress) {
  const url = urlOf(path);
  return url ? download(url, nameOf(path), (bytes, total) => total && onProgress?.(Math.min(bytes / total, 1))) : known.get(path);
}

export async function whole(path) {
  return new Uint8Array(await (await blobOf(path)).arrayBuffer());
}

export function remember(path, bytes) {
  if (bytes) remembered.set(path, new Blob([bytes]));
  else remembered.delete(path);
}

function handleFor(file) {
  handles.set(++count, file);
  return count;
}

/** Resolves with the handle of a baked file. The latest call wins. */
export async function bake(scene, inputs, tiles, onProgress) {
  if (tiles && !isOnSite(tiles)) throw new Error("`tiles` must be an address on this site");
  baking?.abort();
  const { signal } = (baking = new AbortController());
  const companions = (path) => {
    try {
      return withCompanions(path);
    } catch (error) {
      throw new Error(`${path}: ${error.message}`);
    }
  };
  const names = [...new Set([...inputs.filter((path) => known.has(path)), ...inputs.flatMap(companions)])];
  const files = await Promise.all(names.map((path) => blobOf(path, onProgress)));
  return handleFor(await inWorker({ task: "bake", scene, names, files }, signal, onProgress));
}

/** `onReplaced` is called with the handle if the server gets another version. */
export function open(path, onReplaced) {
  if (!known.has(path)) withCompanions(path);
  const handle = handleFor(urlOf(path) ? new ServerFile(urlOf(path), nameOf(path), () => onReplaced(handle)) : known.get(path));
  return handle;
}

export function close(handle) {
  handles.get(handle)?.close?.();
  handles.delete(handle);
}

export function closeAll() {
  for (const handle of handles.keys()) close(handle);
}

export function get(handle) {
  if (!handles.has(handle)) throw new Error("it has been closed");
  return handles.get(handle);
}

export async function length(handle) {
  return get(handle).size ?? get(handle).length();
}

export async function read(handle, start, end) {
  const bytes = await get(handle).slice(start, end);
  return new Uint8Array(await bytes.arrayBuffer());
}

/** All of a baked file, as a blob. From the server it is the version that is there now, since an older one is gone. */
export async function asBlob(baked, signal, onProgress) {
  if (baked instanceof Blob) return baked;
  const [file, parts] = [new ServerFile(baked.url, baked.name), []];
  signal.addEventListener("abort", () => file.close());
  const bytes = await file.length();
  for (let start = 0; start < bytes; start += PIECE_BYTES) {
    onProgress(start / bytes);
    parts.push(await file.slice(start, Math.min(start + PIECE_BYTES, bytes)));
  }
  return new Blob(parts);
}
