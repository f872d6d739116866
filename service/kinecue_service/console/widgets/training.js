// Starting a training job, and following it.

import { confirm } from "./dialogs.js";
import { field, fill, h, icon, offer, setText } from "./dom.js";
import { summary } from "./forecast.js";
import { server } from "../state/server.js";
import { count, plainly } from "./words.js";

const BODIES = { whole: "Whole body", upper: "Upper body" };

/** A job's end is news only until the takes or the choices change. */
function news({ job, details, taught, examples, outdated, foreign }) {
  const kept = details ? " The earlier model is still serving." : "";
  if (job?.state === "failed" && !outdated) return ["bad", `Training failed. ${plainly(job.error)}${kept}`];
  if (job?.state === "cancelled" && !outdated) return ["idle", `Training was cancelled.${kept}`];
  if (details && foreign) return ["warn", "A model of this name was made elsewhere. Training here replaces it."];
  if (details && job && outdated) return ["warn", "The takes or choices have changed since the last training."];
  if (details && job) {
    const { weak, next } = summary(details.description);
    if (weak.length) return ["warn", `Trained, but see the advice on ${count(weak.length, "gesture")}. ${next}`];
    return ["good", `Trained on these takes. ${next}`];
  }
  if (!taught.length) return ["idle", "Nothing to learn yet."];
  return ["idle", `Ready to learn ${count(taught.length, "gesture")} from ${count(examples.length, "take")}.`];
}

async function start(lesson) {
  await lesson.load();
  if (lesson.training) return;
  const { model, taught, plan, foreign, details } = lesson;
  if (foreign) {
    const text =
      `It knows ${count(details.classes.length, "gesture")}, and was not trained here. The new model will know only ` +
      `the ${count(taught.length, "gesture")} on this page. To keep the old one, download it first.`;
    if (!(await confirm({ title: `Replace the model “${model}”?`, text, action: "Replace", danger: true }))) return;
  }
  const settings = { body: plan.body, mirror: taught.filter((label) => plan.mirror.includes(label)) };
  await server.job("POST", model, { settings, replace: foreign });
}

/** `onDone` is called when a job that was seen running succeeds. */
export function training(lesson, onDone) {
  const [status, bar] = [h("p.news", { role: "status" }), h("progress", { ariaLabel: "Progress" })];
  const body = h("select", { onchange: () => lesson.change(() => lesson.choose({ body: body.value })) });
  const text = h("span");
  let [busy, wasTraining] = [false, false];

  async function onclick(event) {
    // The second half of a double click would cancel the job that the first began.
    if (busy || event.detail > 1) return;
    busy = true;
    await lesson.change(() => (lesson.training ? server.job("DELETE", lesson.model) : start(lesson)));
    busy = false;
  }

  const button = h("button", { onclick });
  lesson.addEventListener("change", () => {
    const { job, training } = lesson;
    const [tone, message] = training ? ["idle", `${job.stage || "Waiting"}…`] : news(lesson);
    if (status.dataset.tone !== tone) fill(status, tone !== "idle" && icon(tone === "good" ? "check" : "alert"), text);
    status.dataset.tone = tone;
    setText(text, message);
    setText(button, training ? "Cancel" : "Train");
    Object.assign(button, { className: training ? "" : "primary", disabled: !training && !lesson.taught.length });
    Object.assign(bar, { hidden: !training, value: job?.progress ?? 0 });
    offer(body, Object.keys(BODIES), lesson.plan.body, (value) => BODIES[value]).disabled = training;
    if (wasTraining && job?.state === "done") onDone();
    wasTraining = training;
  });
  return h(
    "section.card.training",
    { ariaLabel: "Training" },
    status,
    h("div.tools", field("Reads", body), button),
    bar,
  );
}
