// The dialog in which a text is typed. The viewer's canvas has no keyboard on a phone, and takes no pasted text.

const dialog = document.querySelector("#field");
const [label, input] = [dialog.querySelector("h2"), dialog.querySelector("input")];

// The last answer, until the viewer takes it: `{ name, text }`.
let answer;

export function askFor(name, shown) {
  [label.textContent, input.value] = [name, shown];
  // The dialog takes the focus from the canvas, which the viewer must hear of only once it has returned.
  queueMicrotask(() => {
    dialog.showModal();
    input.select();
  });
}

export function takeAnswer(name) {
  const text = answer?.name === name ? answer.text : undefined;
  if (text !== undefined) answer = undefined;
  return text;
}

dialog.querySelector("form").onsubmit = () => void (answer = { name: label.textContent, text: input.value });
dialog.querySelector("[type=button]").onclick = () => dialog.close();
