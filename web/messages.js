// What the page says itself: messages, lines about what is under way, and how far it has loaded.

const MAX_MESSAGES = 20;
// A message that only says what has been opened goes after this time. Others stay until they are dismissed.
const BRIEF_MS = 4000;

const list = document.querySelector("#messages");
const statuses = document.querySelector("#statuses");

function paragraph(text) {
  return Object.assign(document.createElement("p"), { textContent: text });
}

export function say(text) {
  [...list.children].find((other) => other.textContent === text)?.remove();
  const line = list.appendChild(paragraph(text));
  if (text.startsWith("opened ")) setTimeout(() => line.remove(), BRIEF_MS);
  if (list.children.length > MAX_MESSAGES) list.firstChild.remove();
  list.lastChild.scrollIntoView();
}

/** Shows on the cover how far something has loaded. Without a fraction the bar only moves. */
export function loading(what, fraction) {
  if (document.body.dataset.state !== "loading") return;
  const [bar, isKnown] = [document.querySelector("progress"), Number.isFinite(fraction)];
  document.querySelector("#message").textContent = isKnown ? `${what}: ${Math.floor(100 * fraction)}%` : `${what}…`;
  if (isKnown) bar.value = fraction;
  else bar.removeAttribute("value");
}

/** Shows an error, and logs it as the viewer logs its own. */
export function report(text) {
  console.info(`error: ${text}`);
  say(`error: ${text}`);
}

export function dismiss() {
  list.replaceChildren();
}

/** Shows what one kind of work is doing. Without a text, the line goes. */
export function status(kind, text) {
  [...statuses.children].find((line) => line.dataset.kind === kind)?.remove();
  if (text) statuses.appendChild(paragraph(text)).dataset.kind = kind;
}
