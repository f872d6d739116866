// A model's gestures, each with its takes and the ways to add more.

import { ask, attempt, confirm, nameInput } from "./dialogs.js";
import { fill, h, icon, iconButton, setText, sync } from "./dom.js";
import { editTake, thumbnail } from "./editor.js";
import { dropZone, pickFiles } from "./files.js";
import { outcome } from "./forecast.js";
import { server } from "../state/server.js";
import { addFiles } from "./uploads.js";
import { NONE, className, count, seconds } from "./words.js";

const ENOUGH = 3;
const STEPS = [
  ["Name a gesture", "Then add the others."],
  ["Record three takes", "A countdown and sounds guide you from across the room."],
  ["Train, and try it", "If it fires wrongly, one click makes that an example."],
];

const tidy = (name) => (name.trim().toLowerCase() === NONE ? NONE : name.normalize().trim());

/** The button outlives a trim, so that the focus returns to it. */
function takeButton(lesson) {
  const button = h("button.take");
  let drawn = null;

  function update(example) {
    const { label, number, start, end } = example;
    const title = `${className(label)}, take ${number}`;
    button.ariaLabel = `${title}, ${seconds(end - start)}`;
    button.onclick = attempt(() => editTake(lesson.model, example, title, lesson.labels, () => lesson.load()));
    if (start !== drawn?.start || end !== drawn.end)
      fill(button, thumbnail(lesson.model, example), h("span", seconds(end - start)));
    drawn = example;
  }

  return Object.assign(h("li", button), { update });
}

function advice(label, takes) {
  if (label === NONE) return takes ? count(takes, "take") : "Optional. Everyday movement that must not trigger.";
  return takes < ENOUGH ? `${takes} of ${ENOUGH} takes` : count(takes, "take");
}

function card(lesson, label, record) {
  const [takes, summary, verdict] = [h("ul.takes"), h("p.muted"), h("p.tested")];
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
    if (lesson.mirror.delete(label)) lesson.mirror.add(tidy(name));
    await forEach("PATCH", { label: name });
  }

  async function remove() {
    const held = lesson.takesOf(label).length;
    const question = {
      title: `Delete “${label}”?`,
      text: `Its ${count(held, "take")} cannot be brought back.`,
      action: "Delete",
      danger: true,
    };
    if (!held || (await confirm(question))) await forEach("DELETE");
  }

  const mirror = h("input", {
    type: "checkbox",
    onchange: () => lesson.mirror[mirror.checked ? "add" : "delete"](label),
  });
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
    h(
      "button.record",
      { onclick: () => record(label), ariaLabel: `Record ${className(label)}` },
      icon("record"),
      "Record",
    ),
    h(
      "button",
      { onclick: () => pickFiles(true, upload), ariaLabel: `Add files to ${className(label)}` },
      icon("upload"),
      "Files",
    ),
  );
  const element = h(
    "li.card.gesture",
    h("header", h("div", h("h2", className(label)), summary), tools),
    h("div.strip", takes, adding),
    verdict,
  );
  element.update = () => {
    const examples = lesson.takesOf(label).map((example, index) => ({ ...example, number: index + 1 }));
    const slots = Array.from({ length: label === NONE ? 0 : ENOUGH }, (_, id) => ({ id })).slice(examples.length);
    const build = ({ number }) => (number ? takeButton(lesson) : h("li.slot", { ariaHidden: true }));
    sync(takes, [...examples, ...slots], build);
    const tested = lesson.job && lesson.details && outcome(lesson.details.description, label);
    fill(verdict, tested && [h("span.muted", "Held-back test"), tested]);
    setText(summary, advice(label, examples.length));
    mirror.checked = lesson.mirror.has(label);
  };
  return dropZone(element, upload);
}

export function gestures(lesson, record) {
  const list = h("ul.gestures");
  const input = nameInput({ placeholder: "Name a gesture, such as wave", ariaLabel: "New gesture" });
  const guide = h(
    "ol.card.guide",
    STEPS.map(([step, how]) => h("li", h("strong", step), h("span.muted", how))),
  );

  function draw() {
    sync(list, lesson.labels, (label) => card(lesson, label, record));
    guide.hidden = lesson.labels.length > 1;
  }

  function onsubmit(event) {
    event.preventDefault();
    const label = tidy(input.value);
    lesson.named.add(label);
    input.value = "";
    draw();
    list.children[lesson.labels.indexOf(label)].querySelector(".record").focus();
  }

  lesson.addEventListener("change", draw);
  return [h("form.naming", { onsubmit }, input, h("button", icon("plus"), "Add")), guide, list];
}
