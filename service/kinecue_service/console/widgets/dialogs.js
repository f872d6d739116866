// Questions, and news that passes.

import { field, h, icon, iconButton } from "./dom.js";
import { plainly } from "./words.js";

const NEWS_S = 8;
const MOST_TOASTS = 3;

/** Shows a modal dialog. The signal ends when it closes. */
export function show(dialog) {
  const life = new AbortController();
  dialog.addEventListener("close", () => {
    life.abort();
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  return life.signal;
}

/** Resolves to whether the user agreed. */
export function confirm({ title, text, action, cancel = "Cancel", danger = false, kind = "question", controls = [] }) {
  const decline = h("button", { type: "button", autofocus: danger, onclick: () => dialog.close() }, cancel);
  const onsubmit = (event) => {
    event.preventDefault();
    dialog.close("yes");
  };
  const buttons = h("footer", decline, h(danger ? "button.danger" : "button.primary", action));
  const dialog = h(
    `dialog.${kind}`,
    { ariaLabel: title },
    h("form", { onsubmit }, h("h2", title), text && h("p.muted", text), controls, buttons),
  );
  return new Promise((resolve) => (show(dialog).onabort = () => resolve(dialog.returnValue === "yes")));
}

export const nameInput = (properties) =>
  h("input", { required: true, maxLength: 128, pattern: ".*\\S.*", autocomplete: "off", ...properties });

/** Resolves to the text that the user typed, or to null. */
export async function ask({ label, value = "", rule = {}, ...question }) {
  const input = nameInput({ value, ...rule });
  const agreed = confirm({ ...question, controls: [field(label, input)] });
  input.select();
  return (await agreed) ? input.value.trim() : null;
}

export const askModelName = (question) =>
  ask({ label: "Name", rule: { pattern: "\\s*[^\\s\\/][^\\/]*", title: "A name without a slash" }, ...question });

function toast(kind, name, text, ...extras) {
  const element = h(
    `div.toast.${kind}`,
    icon(name),
    h("span", text),
    extras,
    iconButton("close", "Dismiss", () => element.remove()),
  );
  const toasts = document.querySelector("#toasts");
  toasts.append(element);
  if (toasts.children.length > MOST_TOASTS) toasts.firstChild.remove();
  return element;
}

export function tell(text, undo) {
  const onclick = attempt(() => {
    element.remove();
    return undo();
  });
  const element = toast("good", "check", text, undo && h("button", { onclick }, "Undo"));
  setTimeout(() => element.remove(), NEWS_S * 1000);
}

/** Stays until the upload settles, and gives its result. */
export function meanwhile(text, upload) {
  const element = toast("busy", "upload", text);
  return upload.finally(() => element.remove());
}

/** An error is about the last thing that was tried. It goes when the user tries something else, or an outage ends. */
export function forgetComplaints() {
  for (const element of document.querySelectorAll(".toast.bad")) element.remove();
}

/** Gives the message's element, for a caller who can tell when its cause is gone. */
export function complain(text) {
  forgetComplaints();
  return Object.assign(toast("bad", "alert", plainly(text)), { role: "alert" });
}

/** The same work, as something that the user does: it shows the server's refusal rather than throwing it. */
export function attempt(work) {
  return async (...values) => {
    forgetComplaints();
    try {
      await work(...values);
    } catch (error) {
      if (error.code === "unreachable") complain("The server is not answering, so that was not done.");
      else if (error.name === "KinecueError") complain(error.message);
      else if (error.name !== "AbortError") throw error;
    }
  };
}
