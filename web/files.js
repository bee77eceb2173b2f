// Baked files by name, read by ranges of bytes: from a server, or from what is on this machine.

const LONGEST_PAUSE_MS = 8000;
// A file that does not answer at all is reported. Once it has, its tiles are asked for until they come.
const TRIES_TO_OPEN = 4;

const blobs = new Map();
let count = 0;

class Refusal extends Error {}

/** Returns the name under which a blob can be read. */
export function keep(blob, name) {
  const key = `blob:${++count}/${name}`;
  blobs.set(key, blob);
  return key;
}

/** Lets go of every blob but one. */
export function forgetOthers(name) {
  for (const key of blobs.keys()) if (key !== name) blobs.delete(key);
}

function isLocal(name) {
  return name.startsWith("blob:");
}

async function ask(name, start, end) {
  const response = await fetch(name, { headers: { Range: `bytes=${start}-${end - 1}` }, signal: AbortSignal.timeout(120_000) });
  if (!response.ok) {
    const mayPass = response.status >= 500 || [408, 429].includes(response.status);
    throw new (mayPass ? Error : Refusal)(`the server answered ${response.status}`);
  }
  const body = await response.blob();
  if (response.status === 206) return { body, length: Number(response.headers.get("Content-Range")?.split("/")[1]) };
  // A server without ranges sends the whole file.
  blobs.set(name, body);
  return { body: body.slice(start, end), length: body.size };
}

async function patiently(tries, attempt) {
  for (let tried = 1; ; tried++) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof Refusal || tried >= tries) throw error;
      await new Promise((resume) => setTimeout(resume, Math.min(125 * 2 ** tried, LONGEST_PAUSE_MS)));
    }
  }
}

export async function length(name) {
  const bytes = blobs.get(name)?.size ?? (await patiently(TRIES_TO_OPEN, () => ask(name, 0, 1))).length;
  if (Number.isNaN(bytes)) throw new Error("the server does not show the header Content-Range");
  return bytes;
}

export async function read(name, start, end) {
  if (isLocal(name) && !blobs.has(name)) throw new Error("it has been closed");
  const body = blobs.get(name)?.slice(start, end) ?? (await patiently(Infinity, () => ask(name, start, end))).body;
  return new Uint8Array(await body.arrayBuffer());
}
