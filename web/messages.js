// The panel above the buttons: messages, which stay until they are dismissed, and lines about what is under way.

const MAX_MESSAGES = 20;

const list = document.querySelector("#messages");
const statuses = document.querySelector("#statuses");

function paragraph(text) {
  return Object.assign(document.createElement("p"), { textContent: text });
}

export function say(text) {
  [...list.children].find((other) => other.textContent === text)?.remove();
  list.append(paragraph(text));
  if (list.children.length > MAX_MESSAGES) list.firstChild.remove();
  list.lastChild.scrollIntoView();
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
