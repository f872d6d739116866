// The Teach page: one model's gestures, beside the session that they are recorded from and tried on.

import { diagnosis } from "../widgets/diagnosis.js";
import { askModelName, attempt, complain, confirm, tell } from "../widgets/dialogs.js";
import { field, fill, follow, h, icon, iconButton, offer } from "../widgets/dom.js";
import { Feed } from "../state/feed.js";
import { dropZone, pickFiles, saveFile } from "../widgets/files.js";
import { gestures } from "../widgets/gestures.js";
import { Lesson } from "../state/lesson.js";
import { noSessions } from "./live.js";
import { recordTakes } from "../widgets/recorder.js";
import { server } from "../state/server.js";
import { stage } from "../widgets/stage.js";
import { training } from "../widgets/training.js";
import { triggers } from "../widgets/triggers.js";
import { addFiles } from "../widgets/uploads.js";
import { count, link } from "../widgets/words.js";

const FIRST_MODEL = "gestures";
const recording = { takes: 3, countdown: 5, split: 1 };
let lastModel = null;

function option(label, key, values, unit) {
  const select = h("select", { onchange: () => (recording[key] = Number(select.value)) });
  return field(label, offer(select, values, recording[key], unit));
}

/** The session in view. Its `feed` is null while there is none. */
function studio(lesson, signal) {
  const select = h("select", { onchange: () => watch(select.value) });
  const [screen, fired] = [h("section.screen", noSessions()), h("div")];
  const tryIt = attempt(async () => {
    await server.giveModel(self.feed.session, lesson.model);
    tell(`“${self.feed.session}” now uses this model. Try a gesture.`);
  });
  const use = h("button.primary.try", { onclick: tryIt }, icon("bolt"), "Try the model on this session");
  const options = h(
    "div.options",
    field("Session", select),
    option("Takes", "takes", [1, 3, 5], String),
    option("Countdown", "countdown", [1, 3, 5, 10], (value) => `${value} s`),
    option("Between takes", "split", [1, 0], (value) => (value ? "No pause" : "Countdown")),
  );
  const self = { feed: null, element: h("div.studio", screen, options, use, fired), tryIt };
  let life = new AbortController();

  function watch(session) {
    life.abort();
    life = new AbortController();
    const watching = AbortSignal.any([signal, life.signal]);
    const feed = (self.feed = new Feed(server.choose(session), watching));
    fill(screen, diagnosis(feed, watching), stage(feed, watching));
    fill(
      fired,
      triggers(
        feed,
        watching,
        attempt(() => lesson.load()),
      ),
    );
    draw();
  }

  function draw() {
    if (!self.feed && server.choose()) return watch(server.choose());
    const status = server.status(self.feed?.session);
    const names = [...server.sessions.map(({ session }) => session), self.feed?.session].filter(Boolean);
    offer(select, names, self.feed?.session);
    options.hidden = !self.feed;
    fired.hidden = status?.model !== lesson.model;
    use.hidden = !(lesson.details && status?.connected && fired.hidden);
  }

  follow(server, "sessions", signal, draw);
  lesson.addEventListener("change", draw);
  return self;
}

function heading(lesson, names) {
  const { model } = lesson;
  const open = (name) => name && (location.hash = link("teach", name));
  const select = h("select", { onchange: () => open(select.value) });
  const create = async () => open(await askModelName({ title: "Teach a new model", action: "Start" }));
  const download = attempt(async () =>
    saveFile(await server.examples("GET", model, "/archive"), `${model}-examples.zip`),
  );

  async function clear() {
    const text = `Its ${count(lesson.examples.length, "take")} cannot be brought back. A trained model stays.`;
    if (!(await confirm({ title: `Delete all takes of “${model}”?`, text, action: "Delete", danger: true }))) return;
    lesson.examples = [];
    lesson.named.clear();
    await lesson.change(() => server.examples("DELETE", model));
  }

  const needTakes = [
    h("button", { onclick: download }, icon("download"), "Export"),
    iconButton("trash", "Delete all takes", clear),
  ];
  lesson.addEventListener("change", () => needTakes.forEach((button) => (button.disabled = !lesson.examples.length)));
  return h(
    "header.heading",
    h(
      "div.tools",
      field("Model", offer(select, [...names, model], model)),
      h("button", { onclick: create }, icon("plus"), "New"),
    ),
    h(
      "div.tools",
      h("button", { onclick: () => pickFiles(true, (files) => addLabelled(lesson, files)) }, icon("upload"), "Import"),
      needTakes,
    ),
  );
}

const addLabelled = (lesson, files) => lesson.change(() => addFiles(lesson.model, files));

function workbench(lesson, names, signal) {
  const session = studio(lesson, signal);
  const status = () => server.status(session.feed?.session);

  function record(label) {
    if (!status()?.connected) return complain("No session is streaming. Start one, or add files instead.");
    return lesson.change(() => recordTakes(session.feed, lesson.model, label, recording));
  }

  // A session that runs another model may be in use, so it changes only when asked.
  const onDone = () => status()?.connected && !status().model && session.tryIt();
  const parts = [
    heading(lesson, names),
    session.element,
    h("div.lessons", gestures(lesson, record), training(lesson, signal, onDone)),
  ];
  return dropZone(h("div.teach", parts), (files) => addLabelled(lesson, files));
}

export function teachPage(name, signal) {
  const page = h("div");
  let lesson = null;
  const load = attempt(async () => {
    if (!lesson) {
      const names = (await server.client.request("GET", "/v1/examples", { signal })).map(({ model }) => model);
      const inUse = server.status(server.choose())?.model;
      lesson = new Lesson(
        (lastModel = name ?? (names.includes(inUse) ? inUse : (lastModel ?? names[0] ?? FIRST_MODEL))),
      );
      fill(page, workbench(lesson, names, signal));
      lesson.dispatchEvent(new Event("change"));
    }
    await lesson.load();
  });
  follow(server, "back", signal, load);
  return page;
}
