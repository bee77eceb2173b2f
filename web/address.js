// Keeps the address in step with the view, so that a copy of it gives the same picture.

// Browsers limit how often the address may change.
const INTERVAL_MS = 500;

export const parameters = new URLSearchParams(location.search);
/** The baked scene that `scripts/web` has published with the page, if any. */
export const published = document.querySelector("meta[name=terrain]").content;

let [timer, writtenAt] = [undefined, -Infinity];

function write() {
  [timer, writtenAt] = [undefined, performance.now()];
  const pairs = [...parameters].map((pair) => (pair[1] ? pair : pair.slice(0, 1)).map(encodeURIComponent).join("="));
  history.replaceState(null, "", `?${pairs.join("&").replace(/%2C|%3A|%2F/g, decodeURIComponent)}${location.hash}`);
}

function writeSoon() {
  timer ??= setTimeout(write, writtenAt + INTERVAL_MS - performance.now());
}

/** Replaces the parameters that have one of `keys` by a list of keys and values. */
export function follow(keys, list) {
  for (const key of keys) parameters.delete(key);
  for (let at = 0; at < list.length; at += 2) parameters.append(list[at], list[at + 1]);
  writeSoon();
}

/** Names what is on show: a file of this site by its address, one of the user's by its name, or with neither the demo. */
export function setTerrain(url, ownName) {
  const terrain = ownName ? undefined : (url ?? (published && "demo"));
  const named = { terrain: terrain === published ? undefined : terrain, file: ownName };
  follow(Object.keys(named), Object.entries(named).filter(([, value]) => value).flat());
}
