// Getting files from the user, and giving files to them.

import { h } from "./dom.js";

/** `rules` are properties of a file input, such as `multiple` and `accept`. */
export function pickFiles(rules, onFiles) {
  const input = h("input", { type: "file", ...rules, onchange: () => onFiles([...input.files]) });
  input.click();
}

/** Makes the element take dropped files. The innermost such element gets them. */
export function dropZone(element, onFiles) {
  const hovering = (over) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    element.classList.toggle("dropping", over);
    if (event.type === "drop") onFiles([...event.dataTransfer.files]);
  };
  return Object.assign(element, { ondragover: hovering(true), ondragleave: hovering(false), ondrop: hovering(false) });
}

export function saveFile(blob, download) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
