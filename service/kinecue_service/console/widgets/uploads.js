// Adding recordings as examples: asking for what a file does not say, and telling what became of each file.

import { confirm, meanwhile, show, tell } from "./dialogs.js";
import { field, h, icon, offer } from "./dom.js";
import { pickFiles } from "./files.js";
import { server } from "../state/server.js";
import { className, count, listed, plainly } from "./words.js";

const FRAME_FILE = /_?\d+_keypoints\.json$/;

const stemOf = ({ name }) => name.replace(/\.[^.]*$/, "");

let formats = null;

/** The `extensions` that the server reads, and the `companions` that hold another file's labels. */
async function knownFormats() {
  return (formats ??= await server.client.request("GET", "/v1/formats"));
}

export async function pickRecordings(onFiles) {
  const { extensions, companions } = await knownFormats();
  const accepted = new Set([...extensions, ...companions.map((ending) => ending.slice(ending.lastIndexOf(".")))]);
  pickFiles({ multiple: true, accept: [...accepted].join(",") }, onFiles);
}

/** OpenPose writes a file for each frame. Together, in the order of their names, they are one recording. */
function joinFrames(files) {
  const frames = files.filter(({ name }) => FRAME_FILE.test(name)).sort((a, b) => a.name.localeCompare(b.name));
  const videos = Map.groupBy(frames, ({ name }) => name.replace(FRAME_FILE, ""));
  const joined = [...videos].map(([video, own]) => {
    const parts = own.flatMap((frame, index) => [index ? "," : "[", frame]);
    return new File([...parts, "]"], `${video || "frames"}.json`);
  });
  return [...files.filter(({ name }) => !FRAME_FILE.test(name)), ...joined];
}

/** Resolves to the answer, or to null if the user skips the file. */
async function askAbout(file, { title, text, choices, typed }) {
  const values = Object.keys(choices);
  const select = offer(h("select"), values, values[0], (value) => choices[value]);
  const input = h("input", { required: !values.length, autocomplete: "off" });
  const controls = [
    values.length > 0 && field(title, select),
    typed && field(values.length ? "Or type another" : title, input),
  ];
  const question = { title: file.name, text: plainly(text), action: "Add", cancel: "Skip this file", controls };
  return (await confirm(question)) ? input.value.trim() || select.value : null;
}

/** Resolves to a tone and words for what became of the file. Answers that helped join `shared`, for the later files. */
async function addFile(model, file, companion, shared, progress) {
  const query = new URLSearchParams({ ...shared, name: file.name });
  if (companion) query.set("companion", companion.name);
  if (companion) query.set("companion_bytes", companion.size);
  const [body, answers] = [companion ? new Blob([file, companion]) : file, {}];
  for (;;) {
    const upload = server.lesson("POST", model, "/uploads", { body, query });
    const { question, ...outcome } = await meanwhile(progress, upload);
    if (!question) {
      if (!outcome.problems.length) Object.assign(shared, answers);
      return account(outcome);
    }
    const { option } = question;
    const answer = await askAbout(file, question);
    if (answer === null) return { tone: "idle", added: [], text: "Skipped." };
    if (option === "columns") query.append(option, answer);
    else query.set(option, answer);
    // What its labels mean is asked for each file, since a wrong guess teaches the opposite.
    if (option !== "labels") answers[option] = answer;
  }
}

function account({ added, known = 0, problems = [], notes = [] }) {
  const classes = [...new Set(added.map(({ label }) => `“${className(label)}”`))];
  const sentences = [
    added.length > 0 && `Added ${count(added.length, "take")} to ${listed(classes)}.`,
    known > 0 && `Left out ${count(known, "take")} that the model already has.`,
    ...[...problems, ...notes].map(plainly),
  ];
  const tone = problems.length ? "bad" : known || notes.length ? "idle" : "good";
  return { tone, added, text: sentences.filter(Boolean).join(" ") };
}

function showOutcomes(outcomes) {
  const row = ({ file, tone, text }) =>
    h(
      "li.verdict",
      { "data-tone": tone },
      icon(tone === "good" ? "check" : "alert"),
      h("div", h("strong", file.name), h("p.muted", text)),
    );
  const title = outcomes.length > 1 ? `What became of the ${outcomes.length} files` : "What became of the file";
  const done = h("footer", h("button.primary", { autofocus: true, onclick: () => dialog.close() }, "Close"));
  const dialog = h("dialog.outcomes", { ariaLabel: title }, h("h2", title), h("ul", outcomes.map(row)), done);
  show(dialog);
}

/** Without `label`, the files must have labels of their own. */
export async function addFiles(lesson, files, label) {
  const { companions } = await knownFormats();
  const endingOf = ({ name }) => companions.find((ending) => name.toLowerCase().endsWith(ending));
  const belong = (labels, recording) => labels.name.slice(0, -endingOf(labels).length) === stemOf(recording);
  const labelFiles = files.filter(endingOf);
  const recordings = joinFrames(files.filter((file) => !labelFiles.includes(file)));
  const [shared, outcomes] = [label ? { label } : {}, []];
  for (const file of recordings) {
    const companion = labelFiles.find((labels) => belong(labels, file));
    const progress = `Adding file ${outcomes.length + 1} of ${recordings.length}…`;
    try {
      outcomes.push({ file, ...(await addFile(lesson.model, file, companion, shared, progress)) });
    } catch (error) {
      if (error.name !== "KinecueError") throw error;
      outcomes.push({ file, tone: "bad", added: [], text: plainly(error.message) });
    }
  }
  for (const file of labelFiles.filter((labels) => !recordings.some((recording) => belong(labels, recording))))
    outcomes.push({ file, tone: "bad", added: [], text: "It holds only labels. Add it together with its recording." });
  if (outcomes.some(({ tone }) => tone !== "good")) return showOutcomes(outcomes);
  const added = outcomes.flatMap((outcome) => outcome.added);
  const undo = () =>
    lesson.change(async () => {
      for (const { id } of added) await server.examples("DELETE", lesson.model, `/${id}`);
    });
  const cut = label && added.length > recordings.length ? " Open a take to change its cut." : "";
  if (added.length) tell(`${account({ added }).text}${cut}`, undo);
}
