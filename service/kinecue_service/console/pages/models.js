// The Models page: upload, inspect, adjust, download and delete.

import { askModelName, attempt, confirm, meanwhile, tell } from "../widgets/dialogs.js";
import { empty, fill, follow, h, icon, iconButton } from "../widgets/dom.js";
import { dropZone, pickFiles, saveFile } from "../widgets/files.js";
import { outcome } from "../widgets/forecast.js";
import { server } from "../state/server.js";
import { classSensitivity, tuning } from "../widgets/tuning.js";
import { bytes, count, date, link } from "../widgets/words.js";

const usersOf = (name) =>
  server.sessions.filter(({ model, connected }) => connected && model === name).map(({ session }) => session);
const written = (value) => (typeof value === "string" ? value : JSON.stringify(value));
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
      "Held-back test",
      (label) => outcome(description, label) ?? h("span.muted", "Too few examples"),
    ],
    classSensitivity(description, adjust),
  ].filter(Boolean);
  const heads = ["Gesture", ...columns.map(([head]) => head)].map((head) => h("th", { scope: "col" }, head));
  const row = (label) =>
    h(
      "tr",
      h("th", { scope: "row" }, label),
      columns.map(([, cell]) => h("td", cell(label))),
    );
  return h("table", h("thead", h("tr", heads)), h("tbody", description.classes.map(row)));
}

function inspector({ name, method, size, uploaded, digest, description }, adjust, load) {
  const download = attempt(async () => saveFile(await server.client.downloadModel(name), `${name}.kinecue`));
  const remove = attempt(async () => {
    const text = "Sessions that use it go on with it, but new ones cannot. Its takes stay on the Teach page.";
    if (!(await confirm({ title: `Delete “${name}”?`, text, action: "Delete", danger: true }))) return;
    await server.client.deleteModel(name);
    tell(`Deleted “${name}”.`);
    await load();
  });
  const tools = [
    h("a.button", { href: link("teach", name) }, "Teach"),
    h("button", { onclick: download }, icon("download"), "Download"),
    iconButton("trash", `Delete ${name}`, remove),
  ];
  const about = [
    ["Method", method],
    ["Frames", description.depth ? "3D only" : "2D or 3D"],
    ["Joints read", description.joints.length],
    ["Size", bytes(size)],
    ["In use by", usersOf(name).join(", ") || "No session"],
    ["SHA-256", digest.slice(0, 12)],
  ];
  return h(
    "div.model",
    h("header.heading", h("div", h("h2", name), h("p.muted", `Changed ${date(uploaded)}`)), h("div.tools", tools)),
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

export function modelsPage(name, signal) {
  const page = h("div");
  const add = attempt((files) => upload(files, load));
  const uploadButton = (selector) => h(selector, { onclick: () => pickFiles(false, add) }, icon("upload"), "Upload");
  let adjustments = Promise.resolve();

  function show(models, details) {
    const row = ({ name, classes }) =>
      h(
        "li",
        h(
          "a",
          { href: link("models", name), ariaCurrent: name === details.name },
          h("strong", { title: name }, name),
          h("span.muted", count(classes.length, "gesture")),
        ),
      );
    // One at a time, since arrow keys turn the dial faster than the server answers.
    const adjust = (settings) => {
      const last = (adjustments = adjustments.then(attempt(() => server.client.adjustModel(details.name, settings))));
      last.then(() => last === adjustments && load());
    };
    const focused = document.activeElement.name;
    fill(
      page,
      h(
        "div.split",
        h("nav.list", { ariaLabel: "Models" }, h("h2", "Models"), h("ul", models.map(row)), uploadButton("button")),
        inspector(details, adjust, load),
      ),
    );
    const current = page.querySelector('[aria-current="true"]').parentElement;
    current.parentElement.scrollTo(current.offsetLeft, current.offsetTop);
    if (focused)
      [...page.querySelectorAll("select, input:checked, input:not([type])")]
        .find((control) => control.name === focused)
        ?.focus();
  }

  const load = attempt(async () => {
    const models = await server.client.models();
    const chosen = models.find((model) => model.name === name) ?? models[0];
    if (chosen) return show(models, await server.client.model(chosen.name));
    const ways = h("div.tools", h("a.button.primary", { href: "#/teach" }, "Teach one"), uploadButton("button"));
    return fill(
      page,
      empty(
        "box",
        "No models yet",
        h("p", "Teach one from a live session, or drop in a file that ", h("code", "kinecue train"), " wrote."),
        ways,
      ),
    );
  });
  follow(server, "back", signal, load);
  return dropZone(page, add);
}
