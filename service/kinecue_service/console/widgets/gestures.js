// A model's gestures, each with its takes and the ways to add more.

import { ask, attempt, complain, nameInput } from "./dialogs.js";
import { breakable, fill, h, icon, iconButton, setText, sync } from "./dom.js";
import { editTake, thumbnail } from "./editor.js";
import { dropZone } from "./files.js";
import { HELD_BACK, outcome } from "./forecast.js";
import { deleteTakes, renameGesture } from "./revising.js";
import { keepStarterGestures } from "./starter.js";
import { addFiles, pickRecordings } from "./uploads.js";
import { NONE, classNamed, className, count, seconds } from "./words.js";

const ENOUGH = 3;
const STEPS = [
  ["Name a gesture", "Then add the others, or keep some of the starter gestures."],
  ["Record three takes", "A countdown and sounds guide you from across the room."],
  ["Train, and try it", "If it fires wrongly, one click makes that an example."],
];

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
  const upload = (files) => lesson.change(() => addFiles(lesson, files, label));

  /** The card goes with its gesture, so the focus must be given another place. */
  async function replacing(work) {
    const list = element.parentElement;
    await lesson.change(work);
    if (!element.isConnected) list.querySelector(".record").focus();
  }

  async function rename() {
    const name = await ask({ title: `Rename “${label}”`, label: "Name", value: label, action: "Rename" });
    if (name && classNamed(name) !== label) await replacing(() => renameGesture(lesson, label, classNamed(name)));
  }

  const remove = () => replacing(() => deleteTakes(lesson, label));
  const mirror = h("input", {
    type: "checkbox",
    onchange: () => lesson.change(() => lesson.choose({ mirror: { [label]: mirror.checked } })),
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
      { onclick: attempt(() => pickRecordings(upload)), ariaLabel: `Add files to ${className(label)}` },
      icon("upload"),
      "Files",
    ),
  );
  const element = h(
    "li.card.gesture",
    h("header", h("div", h("h2", breakable(className(label))), summary), tools),
    h("div.strip", takes, adding),
    verdict,
  );
  element.update = () => {
    const examples = lesson.takesOf(label).map((example, index) => ({ ...example, number: index + 1 }));
    const slots = Array.from({ length: label === NONE ? 0 : ENOUGH }, (_, id) => ({ id })).slice(examples.length);
    const build = ({ number }) => (number ? takeButton(lesson) : h("li.slot", { ariaHidden: true }));
    sync(takes, [...examples, ...slots], build);
    const tested = !lesson.foreign && lesson.details && outcome(lesson.details.description, label);
    fill(verdict, tested && [h("span.muted", HELD_BACK), tested]);
    setText(summary, advice(label, examples.length));
    mirror.checked = lesson.plan.mirror.includes(label);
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

  async function onsubmit(event) {
    event.preventDefault();
    const label = classNamed(input.value);
    if (label === NONE) return complain(`“${className(NONE)}” is for what must not trigger. Choose another name.`);
    await lesson.change(() => lesson.choose({ add: [label] }));
    const added = list.children[lesson.labels.indexOf(label)];
    if (!added) return;
    input.value = "";
    added.querySelector(".record").focus();
  }

  const starter = h(
    "button",
    { type: "button", onclick: () => lesson.change(() => keepStarterGestures(lesson)) },
    icon("person"),
    "Starter gestures",
  );
  lesson.addEventListener("change", draw);
  return [h("form.naming", { onsubmit }, input, h("button", icon("plus"), "Add"), starter), guide, list];
}
