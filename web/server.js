// Requests to the server. Each answer is checked, and a request that fails is sent again.

import { status } from "./messages.js";

const LONGEST_PAUSE_MS = 8000;
// A download may take any time, so long as no gap between its bytes is this long.
const STALL_MS = 30_000;
// A file that the server has never delivered, and keeps refusing, is reported after so many tries.
const TRIES_IF_REFUSED = 5;
const MAGIC = "137,72,90,84,13,10,26,10";

/** An answer that may be the server's last word, as a 404 may. */
class Refusal extends Error {}

let failing = 0;

/** Resolves with a response and its whole body. */
async function request(url, options, signal, onProgress) {
  const stall = new AbortController();
  let timer;
  const rearm = () => {
    clearTimeout(timer);
    timer = setTimeout(() => stall.abort(new Error("the server has stopped sending")), STALL_MS);
  };
  try {
    rearm();
    const response = await fetch(url, { ...options, signal: AbortSignal.any([signal, stall.signal]) });
    let bytes = 0;
    const transform = (chunk, output) => {
      rearm();
      onProgress?.((bytes += chunk.length), Number(response.headers.get("Content-Length")));
      output.enqueue(chunk);
    };
    const watch = new TransformStream({ transform });
    return { response, body: await new Response(response.body?.pipeThrough(watch)).blob() };
  } catch {
    throw stall.signal.reason ?? new Error("the connection failed");
  } finally {
    clearTimeout(timer);
  }
}

function checkStatus(response) {
  const isBusy = response.status >= 500 || [408, 429].includes(response.status);
  if (!response.ok) throw new (isBusy ? Error : Refusal)(`the server answered ${response.status}`);
}

function pause(milliseconds, signal) {
  return new Promise((resume) => {
    const end = () => (signal.removeEventListener("abort", end), resume());
    signal.addEventListener("abort", end);
    setTimeout(end, milliseconds);
  });
}

/** Repeats an attempt, and says so, until it succeeds, is aborted or has been refused `maxRefusals` times. */
async function retry(name, maxRefusals, signal, attempt) {
  let [failures, refusals] = [0, 0];
  try {
    for (;;) {
      try {
        signal.throwIfAborted();
        return await attempt();
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof Refusal && ++refusals >= maxRefusals) throw error;
        if (failures++ === 0) failing++;
        status("server", `${name}: ${error.message}; trying again`);
        await pause(Math.min(125 * 2 ** failures, LONGEST_PAUSE_MS), signal);
      }
    }
  } finally {
    if (failures > 0 && --failing === 0) status("server");
  }
}

/** A whole file, as a blob. `onProgress` is told the bytes so far, and the length that the server gave, if any. */
export function download(url, name, onProgress) {
  const { signal } = new AbortController();
  const attempt = async () => {
    const { response, body } = await request(url, {}, signal, onProgress);
    checkStatus(response);
    return body;
  };
  return retry(name, TRIES_IF_REFUSED, signal, attempt).catch((error) => {
    throw new Error(`${error.message} for ${name}`);
  });
}

/** A baked file starts and ends with the same eight bytes, which an error page or half a download does not. */
async function isBaked(blob) {
  const ends = await Promise.all([blob.slice(0, 8), blob.slice(-8)].map((end) => end.arrayBuffer()));
  return ends.every((end) => new Uint8Array(end).join() === MAGIC);
}

/** One version of a baked file on the server. Once the server has another, every read fails. */
export class ServerFile {
  #closing = new AbortController();
  #onReplaced;
  /** Its length, ETag and date, from the first good answer. */
  #version;
  /** All of it, if the server has no ranges. */
  #whole;

  constructor(url, name, onReplaced) {
    [this.url, this.name, this.#onReplaced] = [url, name, onReplaced];
  }

  close(reason = "it has been closed") {
    this.#closing.abort(new Error(reason));
  }

  async length() {
    if (!this.#version) await this.slice(0, 1);
    return this.#version.length;
  }

  /** Resolves with exactly these bytes, as a blob. A server may send less than was asked for, and then the rest follows. */
  async slice(start, end) {
    const parts = [];
    for (let at = start; at < end; at += parts.at(-1).size) {
      const maxRefusals = this.#version ? Infinity : TRIES_IF_REFUSED;
      parts.push(await retry(this.name, maxRefusals, this.#closing.signal, () => this.#ask(at, end)));
    }
    return new Blob(parts);
  }

  /** Resolves with at least the first of these bytes. */
  async #ask(start, end) {
    if (this.#whole) return this.#whole.slice(start, end);
    // The browser's cache would keep an error page, or ranges of an older version.
    const options = { headers: { Range: `bytes=${start}-${end - 1}` }, cache: "no-store" };
    const { response, body } = await request(this.url, options, this.#closing.signal);
    if (response.status === 416 && this.#version) this.#replaced();
    checkStatus(response);
    if (response.status !== 206) {
      if (!(await isBaked(body))) throw new Refusal("the server's answer is not a baked terrain");
      this.#checkVersion(response, body.size);
      this.#whole = body;
      return body.slice(start, end);
    }
    const [, first, last, length] = (/^bytes (\d+)-(\d+)\/(\d+)$/.exec(response.headers.get("Content-Range")) ?? []).map(Number);
    if (first !== start || !(last < end) || body.size === 0 || body.size !== last + 1 - first) {
      throw new Refusal("the server's answer is not the range that was asked for");
    }
    this.#checkVersion(response, length);
    return body;
  }

  #checkVersion({ headers }, length) {
    // A proxy may mark an ETag as weak on one answer and not on the next.
    const seen = { length, etag: headers.get("ETag")?.replace(/^W\//, ""), date: headers.get("Last-Modified") };
    const known = (this.#version ??= seen);
    const mark = known.etag && seen.etag ? "etag" : "date";
    if (known.length !== length || (known[mark] && seen[mark] && known[mark] !== seen[mark])) this.#replaced();
  }

  #replaced() {
    if (!this.#closing.signal.aborted) {
      this.close("it has been replaced on the server");
      this.#onReplaced?.();
    }
    this.#closing.signal.throwIfAborted();
  }
}
