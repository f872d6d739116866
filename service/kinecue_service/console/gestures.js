// A model's gestures, each with its takes and the ways to add more.

import { ask, attempt, confirm } from "./dialogs.js";
import { h, icon, iconButton, setText, sync } from "./dom.js";
import { editTake, thumbnail } from "./editor.js";
import { dropZone, pickFiles } from "./files.js";
import { server } from "./server.js";
import { addFiles } from "./uploads.js";
import { NONE, className, count, seconds } from "./words.js";

const ENOUGH = 3;

const tidy = (name) => (name.trim().toLowerCase() === NONE ? NONE : name.normalize().trim());

function takeButton(lesson, example) {
  const title = `${className(example.label)}, take ${example.number}`;
  const onclick = attempt(() => editTake(lesson.model, example, title, lesson.labels, () => lesson.load()));
  return h("li", h("button.take", { onclick, ariaLabel: title }, thumbnail(lesson.model, example), h("span", seconds(example.end - example.start))));
}

function advice(label, takes) {
  if (label === NONE) return takes ? count(takes, "take") : "Optional. Everyday movement that must not trigger.";
  return takes < ENOUGH ? `${takes} of ${ENOUGH} takes` : count(takes, "take");
}

function card(lesson, label, record) {
  const [takes, summary] = [h("ul.takes"), h("p.muted")];
  const upload = (files) => lesson.change(() => addFiles(lesson.model, files, label));
  const forEach = (method, json) =>
    lesson.change(async () => {
      for (const { id } of lesson.takesOf(label)) await server.examples(method, lesson.model, `/${id}`, { json });
      lesson.named.delete(label);
    });

  async function rename() {
    const name = await ask({ title: `Rename “${label}”`, label: "Name", value: label, action: "Rename" });
    if (!name || tidy(name) === label) return;
    lesson.named.add(tidy(name));
    await forEach("PATCH", { label: name });
  }

  async function remove() {
    const held = lesson.takesOf(label).length;
    const question = { title: `Delete “${label}”?`, text: `Its ${count(held, "take")} cannot be brought back.`, action: "Delete", danger: true };
    if (!held || (await confirm(question))) await forEach("DELETE");
  }

  const mirror = h("input", { type: "checkbox", onchange: () => lesson.mirror[mirror.checked ? "add" : "delete"](label) });
  const tools = h(
    "div.tools",
    label !== NONE && [
      h("label.check", { title: "Also accept its mirror image, such as the other hand" }, mirror, "Either side"),
      iconButton("edit", `Rename ${label}`, rename),
      iconButton("trash", `Delete ${label}`, remove),
    ],
  );
  const adding = h(
    "div.adding",
    h("button.record", { onclick: () => record(label), ariaLabel: `Record ${className(label)}` }, icon("record"), "Record"),
    h("button", { onclick: () => pickFiles(true, upload), ariaLabel: `Add files to ${className(label)}` }, icon("upload"), "Files"),
  );
  const element = h("li.card.gesture", h("header", h("div", h("h3", className(label)), summary), tools), h("div.strip", takes, adding));
  element.update = () => {
    const examples = lesson.takesOf(label).map((example, index) => ({ ...example, number: index + 1 }));
    sync(takes, examples, JSON.stringify, (example) => takeButton(lesson, example));
    setText(summary, advice(label, examples.length));
    mirror.checked = lesson.mirror.has(label);
  };
  return dropZone(element, upload);
}

export function gestures(lesson, record) {
  const list = h("ul.gestures");
  const input = h("input", { required: true, maxLength: 128, pattern: ".*\\S.*", placeholder: "Name a gesture, such as wave", ariaLabel: "New gesture" });
  const draw = () => sync(list, lesson.labels, String, (label) => card(lesson, label, record));

  function onsubmit(event) {
    event.preventDefault();
    const label = tidy(input.value);
    lesson.named.add(label);
    input.value = "";
    draw();
    list.children[lesson.labels.indexOf(label)].querySelector(".record").focus();
  }

  lesson.addEventListener("change", draw);
  return [h("form.naming", { onsubmit }, input, h("button", icon("plus"), "Add gesture")), list];
}
