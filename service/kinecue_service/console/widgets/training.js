// Starting a training job, and following it.

import { confirm } from "./dialogs.js";
import { field, fill, h, icon, offer, pause, setText } from "./dom.js";
import { isWeak, nextStep } from "./forecast.js";
import { server } from "../state/server.js";
import { count } from "./words.js";

const FOLLOW_S = 0.3;
const BODIES = { whole: "Whole body", upper: "Upper body" };

function news({ job, details, taught, examples }) {
  const kept = details ? " The earlier model is still serving." : "";
  if (job?.state === "failed") return ["bad", `Training failed. ${job.error}${kept}`];
  if (job?.state === "cancelled") return ["idle", `Training was cancelled.${kept}`];
  if (job?.state === "done" && details) {
    if (job.outdated) return ["warn", "The takes have changed since the last training."];
    const weak = details.description.forecast.filter(isWeak).length;
    const next = nextStep(details.description);
    if (weak) return ["warn", `Trained, but ${count(weak, "gesture")} may need more takes. ${next}`];
    return ["good", `Trained on these takes. ${next}`];
  }
  if (!taught.length) return ["idle", "Nothing to learn yet."];
  return ["idle", `Ready to learn ${count(taught.length, "gesture")} from ${count(examples.length, "take")}.`];
}

async function start(lesson) {
  const { model, taught, mirror, body } = lesson;
  const settings = { body, mirror: taught.filter((label) => mirror.has(label)) };
  try {
    await server.job("POST", model, { settings });
  } catch (error) {
    await lesson.load();
    if (error.code !== "conflict" || lesson.training) throw error;
    const text =
      "It was not trained here. The new model will know only the takes on this page. To keep the old one, download it first.";
    if (await confirm({ title: `Replace the model “${model}”?`, text, action: "Replace", danger: true })) {
      await server.job("POST", model, { settings, replace: true });
    }
  }
}

/** `onDone` is called when a job that was seen running succeeds. */
export function training(lesson, signal, onDone) {
  const [status, bar] = [h("p.news", { role: "status" }), h("progress", { ariaLabel: "Progress" })];
  const body = h("select", { onchange: () => (lesson.body = body.value) });
  const button = h("button", {
    onclick: () => lesson.change(() => (lesson.training ? server.job("DELETE", lesson.model) : start(lesson))),
  });
  const text = h("span");
  let following = false;

  async function followJob() {
    following = true;
    while (lesson.training && !signal.aborted) {
      await pause(FOLLOW_S);
      await lesson.followJob().catch(() => pause(1)); // The top bar tells of an outage.
    }
    following = false;
    if (lesson.job?.state === "done" && !signal.aborted) onDone();
  }

  lesson.addEventListener("change", () => {
    const { job, training } = lesson;
    const [tone, message] = training ? ["idle", `${job.stage || "Waiting"}…`] : news(lesson);
    if (status.dataset.tone !== tone) fill(status, tone !== "idle" && icon(tone === "good" ? "check" : "alert"), text);
    status.dataset.tone = tone;
    setText(text, message);
    setText(button, training ? "Cancel" : "Train");
    Object.assign(button, { className: training ? "" : "primary", disabled: !training && !lesson.taught.length });
    Object.assign(bar, { hidden: !training, value: job?.progress ?? 0 });
    offer(body, Object.keys(BODIES), lesson.body, (value) => BODIES[value]).disabled = training;
    if (training && !following) followJob();
  });
  return h(
    "section.card.training",
    { ariaLabel: "Training" },
    status,
    h("div.tools", field("Reads", body), button),
    bar,
  );
}
