// The Models page: upload, inspect, adjust, download and delete.

import { askModelName, attempt, confirm, meanwhile, tell } from "../widgets/dialogs.js";
import { breakable, empty, fill, follow, h, icon, iconButton, setText } from "../widgets/dom.js";
import { dropZone, pickFiles, saveFile } from "../widgets/files.js";
import { HELD_BACK, outcome } from "../widgets/forecast.js";
import { server } from "../state/server.js";
import { showStarterGestures } from "../widgets/starter.js";
import { classSensitivity, keepingClasses, tuning } from "../widgets/tuning.js";
import { STARTER, bytes, count, date, link } from "../widgets/words.js";

const usersOf = (name) =>
  server.sessions.filter(({ model, connected }) => connected && model === name).map(({ session }) => session);
const written = (value) => (typeof value === "string" || value instanceof Node ? value : JSON.stringify(value));
const facts = (pairs) =>
  h(
    "dl.facts",
    pairs.map(([name, value]) => h("div", h("dt", name), h("dd", written(value)))),
  );

async function upload([file], load) {
  const name = await askModelName({
    title: `Upload ${file.name}`,
    value: file.name.replace(/\.[^.]*$/, ""),
    action: "Upload",
  });
  if (!name) return;
  const taken = (await server.client.models()).some((model) => model.name === name);
  const question = {
    title: `Replace “${name}”?`,
    text: "Sessions that use it move to the new one.",
    action: "Replace",
    danger: true,
  };
  if (taken && !(await confirm(question))) return;
  await meanwhile(`Uploading “${name}”…`, server.client.uploadModel(name, file));
  tell(`Uploaded “${name}”.`);
  if (location.hash === link("models", name)) await load();
  else location.hash = link("models", name);
}

function classTable(description, adjust) {
  const columns = [
    ["Examples", (label) => String(description.examples[label])],
    description.forecast.length > 0 && [
      HELD_BACK,
      (label) => outcome(description, label) ?? h("span.muted", "Too few examples"),
    ],
    classSensitivity(description, adjust),
  ].filter(Boolean);
  const heads = ["Gesture", ...columns.map(([head]) => head)].map((head) => h("th", { scope: "col" }, head));
  const row = (label) =>
    h(
      "tr",
      h("th", { scope: "row" }, breakable(label)),
      columns.map(([, cell]) => h("td", cell(label))),
    );
  return h("table", h("thead", h("tr", heads)), h("tbody", description.classes.map(row)));
}

function inspector({ name, method, size, uploaded, digest, description, built_in: builtIn }, users, adjust) {
  const download = attempt(async () => saveFile(await server.client.downloadModel(name), `${name}.kinecue`));
  const remove = attempt(async () => {
    const text =
      name === STARTER
        ? "The built-in model of this name comes back, with its own settings."
        : "Sessions that use it go on with it, but new ones cannot. Its takes stay on the Teach page.";
    if (!(await confirm({ title: `Delete “${name}”?`, text, action: "Delete", danger: true }))) return;
    await server.client.deleteModel(name);
    tell(`Deleted “${name}”.`);
    history.replaceState(null, "", "#/models");
    dispatchEvent(new Event("hashchange"));
  });
  const tools = [
    name === STARTER && h("button", { onclick: attempt(showStarterGestures) }, icon("play"), "How to do them"),
    h("a.button", { href: name === STARTER ? "#/teach" : link("teach", name) }, "Teach"),
    h("button", { onclick: download }, icon("download"), "Download"),
    !builtIn && iconButton("trash", `Delete ${name}`, remove),
  ];
  const about = [
    ["Method", method],
    ["Frames", description.depth ? "3D only" : "2D or 3D"],
    ["Joints read", description.joints.length],
    ["Size", bytes(size)],
    ["In use by", users],
    ["SHA-256", digest.slice(0, 12)],
  ];
  return h(
    "div.model",
    h("header.heading", h("div", h("h2", name), h("p.muted", builtIn ? "Built in" : `Changed ${date(uploaded)}`)), h("div.tools", tools)),
    h("div.side", tuning(description, adjust), h("section.card", h("h2", "Gestures"), classTable(description, adjust))),
    h(
      "section.card",
      h("h2", "About"),
      facts(about),
      h(
        "details",
        h("summary", "Settings and details"),
        facts(Object.entries({ ...description.settings, ...description.details })),
      ),
    ),
  );
}

function modelList(models, chosen, uploadButton) {
  const row = ({ name, classes }) =>
    h(
      "li",
      h(
        "a",
        { href: link("models", name), ariaCurrent: name === chosen },
        h("strong", { title: name }, name),
        h("span.muted", count(classes.length, "gesture")),
      ),
    );
  return h("nav.list", { ariaLabel: "Models" }, h("h2", "Models"), h("ul", models.map(row)), uploadButton);
}

/** Builds the page anew, and leaves the user where they were in it. */
function rebuild(page, content) {
  const controls = () => [...page.querySelectorAll("a, button, input, select, summary")];
  const identity = (control) => [control.tagName, control.name || control.ariaLabel || control.textContent].join();
  const focused = page.contains(document.activeElement) && identity(document.activeElement);
  const open = page.querySelector("details")?.open;
  fill(page, content);
  if (open) page.querySelector("details")?.setAttribute("open", "");
  const current = page.querySelector('[aria-current="true"]')?.parentElement;
  current?.parentElement.scrollTo(current.offsetLeft, current.offsetTop);
  const same = controls().filter((control) => identity(control) === focused);
  (same.find(({ checked }) => checked) ?? same[0])?.focus({ preventScroll: true });
}

export function modelsPage(name, signal) {
  const [page, users] = [h("div"), h("span")];
  const add = attempt((files) => upload(files, load));
  const uploadButton = () => h("button", { onclick: () => pickFiles({}, add) }, icon("upload"), "Upload");
  /** As the server last told them. `models` is null until it has. */
  let [models, details] = [null, null];
  let [adjustments, waiting, loads] = [Promise.resolve(), 0, 0];

  // One at a time, since arrow keys turn the dial faster than the server answers.
  async function adjust(key, value) {
    const send = attempt(async () => {
      const { description } = await server.client.model(details.name);
      details = await server.client.adjustModel(details.name, keepingClasses(description.settings, key, value));
    });
    waiting++;
    loads++;
    await (adjustments = adjustments.then(send));
    if (--waiting === 0) draw(); // Which also turns the dial back if the server did not take the change.
  }

  function content() {
    if (!models) return empty("alert", "The server is not answering", h("p", "The models show as soon as it does."));
    const missing = () => empty("box", `There is no model “${name}”`, h("p", "It may have been deleted."));
    const shown = details ? inspector(details, users, adjust) : missing();
    return h("div.split", modelList(models, details?.name, uploadButton()), shown);
  }

  const drawUsers = () => setText(users, usersOf(details?.name).join(", ") || "No session");
  const outline = () => JSON.stringify([models?.map(({ name, classes }) => [name, classes]), details?.digest]);

  function draw() {
    drawUsers();
    rebuild(page, content());
  }

  async function load() {
    const [turn, before] = [++loads, outline()];
    try {
      const listed = await server.client.models();
      // Once a model is shown, no other takes its place under the user's hand.
      name ??= (listed.find((model) => model.name !== STARTER) ?? listed[0])?.name ?? null;
      const chosen = listed.find((model) => model.name === name);
      const fresh = chosen && (chosen.digest === details?.digest ? details : await server.client.model(name));
      if (turn !== loads || waiting) return;
      [models, details] = [listed, fresh];
    } catch (error) {
      if (error.name !== "KinecueError") throw error;
    }
    if (outline() !== before || !page.firstChild) draw();
  }

  let loading = null;
  follow(server, "sessions", signal, () => {
    drawUsers();
    loading ??= load().finally(() => (loading = null));
  });
  return dropZone(page, add);
}
