// The starter gestures: how each is done, and keeping some of them in a model of one's own.

import { confirm, meanwhile, show, tell } from "./dialogs.js";
import { h } from "./dom.js";
import { INK, drawFigure, drawFloor, drawTrails, framing, lens, surface } from "./figure.js";
import { server } from "../state/server.js";
import { count } from "./words.js";

const TRAIL_POSES = 10;

const load = () => server.client.request("GET", "/v1/starter");

/** Plays in a loop for as long as it is in the page. For those who want less motion, it shows the path instead. */
function demonstration({ name, demonstration: { t, poses } }) {
  const canvas = h("canvas", { role: "img", ariaLabel: `How ${name} is done` });
  const view = framing(poses);
  const still = matchMedia("(prefers-reduced-motion)").matches;

  function draw(time) {
    if (!canvas.isConnected) return;
    const now = still ? t.at(-1) / 2 : (time / 1000) % t.at(-1);
    const row = t.findLastIndex((moment) => moment <= now);
    const [pen, width, height] = surface(canvas);
    const project = lens(view, width, height);
    drawFloor(pen, project, view);
    drawTrails(pen, project, still ? poses : poses.slice(Math.max(row - TRAIL_POSES, 0), row + 1));
    drawFigure(pen, project, poses[row], INK.figure);
    if (!still) requestAnimationFrame(draw);
  }

  requestAnimationFrame(draw);
  return canvas;
}

const tile = (tag, gesture, box) =>
  h("li", h(tag, demonstration(gesture), h("strong", box, gesture.name), h("small", gesture.how)));

export async function showStarterGestures() {
  const tiles = (await load()).map((gesture) => tile("div", gesture));
  const title = "How the starter gestures are done";
  const close = h("footer", h("button.primary", { autofocus: true }, "Close"));
  const onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
  };
  const text = h("p.muted", "The figures are shown as in a mirror, so move as they do.");
  const form = h("form", { onsubmit }, h("h2", title), text, h("ul", tiles), close);
  const dialog = h("dialog.starter", { ariaLabel: title }, form);
  show(dialog);
}

/** Their takes join the lesson, so that training learns them together with the user's own. */
export async function keepStarterGestures(lesson) {
  const gestures = await load();
  const boxes = gestures.map(({ name }) => h("input", { type: "checkbox", value: name, ariaLabel: name }));
  const tiles = gestures.map((gesture, index) => tile("label", gesture, boxes[index]));
  const text = "They come with takes by synthetic people. Add takes of your own to any of them, and train on both.";
  const question = { title: "Keep starter gestures", text, action: "Keep", kind: "starter", controls: [h("ul", tiles)] };
  if (!(await confirm(question))) return;
  const names = boxes.filter(({ checked }) => checked).map(({ value }) => value);
  if (!names.length) return tell("No gesture was ticked, so nothing was added.");
  const adding = server.lesson("POST", lesson.model, "/starter", { json: { gestures: names } });
  const added = await meanwhile("Adding their takes…", adding);
  tell(added.length ? `Added ${count(added.length, "take")}. Train to use them.` : "The model already has their takes.");
}
