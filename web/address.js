// Keeps the address in step with the view, so that a copy of it gives the same picture.

// Browsers limit how often the address may change.
const INTERVAL_MS = 500;
// Other flags are written only once they have changed, which keeps a link short.
const ALWAYS = ["camera", "cull"];

export const parameters = new URLSearchParams(location.search);
/** The title of the user's own file that is on show, or was before a reload. */
export let ownFile = history.state?.ownFile;

const lastSeen = new Map();
let [isStale, writtenAt] = [false, -Infinity];

function write() {
  [isStale, writtenAt] = [false, performance.now()];
  history.replaceState({ ownFile }, "", `?${parameters}`.replaceAll("%2C", ","));
}

/** Takes the view's flags, as a query. */
export function follow(flags) {
  for (const [key, value] of new URLSearchParams(flags)) {
    const isWanted = ALWAYS.includes(key) || (lastSeen.has(key) && lastSeen.get(key) !== value);
    lastSeen.set(key, value);
    if (!isWanted || parameters.get(key) === (value || null) || (key === "camera" && ownFile)) continue;
    if (value) parameters.set(key, value);
    else parameters.delete(key);
    isStale = true;
  }
  if (isStale && performance.now() >= writtenAt + INTERVAL_MS) write();
}

/** No link leads to a file on the user's machine, so while one is on show the address leads to the demo's start. */
export function setOwnFile(title) {
  ownFile = title;
  if (title) for (const key of ["terrain", "camera"]) parameters.delete(key);
  write();
}
