// The Teach page: one model's gestures, beside the session that they are recorded from and tried on.

import { camera } from "../state/camera.js";
import { recall, remember } from "../state/choices.js";
import { diagnosis } from "../widgets/diagnosis.js";
import { askModelName, attempt, complain, tell } from "../widgets/dialogs.js";
import { empty, field, fill, follow, h, icon, iconButton, offer } from "../widgets/dom.js";
import { Feed } from "../state/feed.js";
import { dropZone, saveFile } from "../widgets/files.js";
import { gestures } from "../widgets/gestures.js";
import { Lesson } from "../state/lesson.js";
import { recordTakes } from "../widgets/recorder.js";
import { deleteTakes } from "../widgets/revising.js";
import { server } from "../state/server.js";
import { cameraButton, noSessions } from "../widgets/sources.js";
import { stage } from "../widgets/stage.js";
import { training } from "../widgets/training.js";
import { triggers } from "../widgets/triggers.js";
import { addFiles, pickRecordings } from "../widgets/uploads.js";
import { link } from "../widgets/words.js";

const FIRST_MODEL = "gestures";
const RECORDING = { takes: 3, countdown: 5, split: 1 };

const chosen = (key) => Number(recall(key) ?? RECORDING[key]);

function option(label, key, values, unit) {
  const select = h("select", { onchange: () => remember(key, select.value) });
  return field(label, offer(select, values, chosen(key), unit));
}

/** The session in view. Its `feed` is null while there is none. */
function studio(lesson, signal) {
  const select = h("select", { onchange: () => prefer(select.value) });
  const modelOf = () => (lesson.details ? lesson.model : undefined);
  const [screen, fired] = [h("section.screen", noSessions(modelOf, signal)), h("div")];
  const ownCamera = h("div.own-camera", cameraButton("button", modelOf, signal));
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
  const self = { feed: null, element: h("div.studio", screen, options, use, ownCamera, fired), tryIt };
  let life = new AbortController();

  function prefer(session) {
    server.prefer(session);
    draw();
  }

  function watch(session) {
    life.abort();
    life = new AbortController();
    const watching = AbortSignal.any([signal, life.signal]);
    const feed = (self.feed = new Feed(session, watching));
    const reload = attempt(() => lesson.load());
    fill(screen, diagnosis(feed, watching), stage(feed, watching));
    fill(fired, triggers(feed, watching, reload));
  }

  function draw() {
    const wanted = server.choose();
    // A take under way keeps its session, even if that has gone for a moment.
    if (wanted && wanted !== self.feed?.session && !document.querySelector(".recorder")) watch(wanted);
    const status = server.status(self.feed?.session);
    const streaming = server.sessions.filter(({ connected }) => connected).map(({ session }) => session);
    const names = [...streaming, self.feed?.session].filter(Boolean);
    offer(select, names, self.feed?.session);
    options.hidden = ownCamera.hidden = !self.feed;
    fired.hidden = status?.model !== lesson.model;
    use.hidden = !(lesson.details && status?.connected && fired.hidden);
  }

  follow(server, "sessions", signal, draw);
  lesson.addEventListener("change", draw);
  camera.addEventListener("change", () => camera.state === "on" && prefer(camera.session), { signal });
  return self;
}

function heading(lesson, names, signal) {
  const { model } = lesson;
  const open = (name) => name && (location.hash = link("teach", name));
  const select = h("select", { onchange: () => open(select.value) });
  const create = async () => open(await askModelName({ title: "Teach a new model", action: "Start" }));
  const download = attempt(async () =>
    saveFile(await server.examples("GET", model, "/archive"), `${model}-examples.zip`),
  );

  const drawNames = () => offer(select, [...names, model], model);
  const listNames = async () => {
    names = await taughtModels(signal).catch(() => names);
    drawNames();
  };
  select.onfocus = select.onpointerenter = listNames;

  const pick = attempt(() => pickRecordings((files) => addLabelled(lesson, files)));
  const exporting = h("button", { onclick: download }, icon("download"), "Export");
  const clear = iconButton("trash", "Delete all takes", () => lesson.change(() => deleteTakes(lesson)));
  lesson.addEventListener("change", () => {
    exporting.disabled = !lesson.examples.length;
    clear.disabled = !lesson.examples.length && !lesson.plan.gestures.length;
  });
  return h(
    "header.heading",
    h(
      "div.tools",
      field("Model", drawNames()),
      h("button", { onclick: create }, icon("plus"), "New"),
    ),
    h(
      "div.tools",
      h("button", { onclick: pick }, icon("upload"), "Import"),
      exporting,
      clear,
    ),
  );
}

const addLabelled = (lesson, files) => lesson.change(() => addFiles(lesson, files));
const taughtModels = (signal) => server.client.request("GET", "/v1/lessons", { signal });

function workbench(lesson, names, signal) {
  const session = studio(lesson, signal);
  const status = () => server.status(session.feed?.session);
  let noSession = null;
  follow(server, "sessions", signal, () => status()?.connected && noSession?.remove());

  function record(label) {
    if (!status()?.connected) {
      noSession = complain("No session is streaming. Start one, or add files instead.");
      return;
    }
    const recording = Object.fromEntries(Object.keys(RECORDING).map((key) => [key, chosen(key)]));
    return lesson.change(() => recordTakes(session.feed, lesson.model, label, recording));
  }

  // A session that runs another model may be in use, so it changes only when asked. This page's own camera is not.
  const isFree = () => !status().model || (camera.streams(status().session) && status().model !== lesson.model);
  const onDone = () => status()?.connected && isFree() && session.tryIt();
  const parts = [
    heading(lesson, names, signal),
    session.element,
    h("div.lessons", gestures(lesson, record), training(lesson, onDone)),
  ];
  return dropZone(h("div.teach", parts), (files) => addLabelled(lesson, files));
}

export function teachPage(name, signal) {
  const page = h("div");
  let opening = false;

  async function open() {
    if (opening) return;
    opening = true;
    try {
      const names = await taughtModels(signal);
      const known = [recall("model"), server.status(server.choose())?.model].find((model) => names.includes(model));
      const lesson = new Lesson(name ?? known ?? names[0] ?? FIRST_MODEL, signal);
      await lesson.load();
      remember("model", lesson.model);
      fill(page, workbench(lesson, names, signal));
      lesson.dispatchEvent(new Event("change"));
    } catch (error) {
      if (signal.aborted) return;
      if (error.name !== "KinecueError") throw error;
      opening = error.status < 500; // Asking again would only be refused again.
      const title = opening ? "This model cannot be taught" : "The server is not answering";
      fill(page, empty("alert", title, h("p", opening ? error.message : "The takes show as soon as it does.")));
    }
  }

  follow(server, "sessions", signal, open);
  return page;
}
