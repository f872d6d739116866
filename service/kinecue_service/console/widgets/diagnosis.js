// What a session is doing, or why nothing is firing.

import { camera } from "../state/camera.js";
import { every, fill, h, icon, setText } from "./dom.js";
import { framingAdvice } from "./mirror.js";
import { server } from "../state/server.js";
import { percent, plainly } from "./words.js";

const SILENT_AFTER_S = 1.5;
const SLOW_RATE = 8; // Frames a second. At fewer, a punch can fall between two.
const NEAR = 0.6; // The share of its threshold from which a score is worth telling.
const REMEMBERED_S = 4;
const UNDECIDED_S = 0.6; // A score this new may yet trigger, and one this soon after an action belongs to it.

/** The score that came nearest to triggering, since the last action and within the last seconds. */
function nearMiss(feed, id) {
  const { t: now, classes, model } = feed.view;
  let [best, after] = [null, -Infinity];
  for (const view of feed.since(now - REMEMBERED_S - UNDECIDED_S)) {
    const body = view.model === model && view.bodies.find((each) => each.id === id);
    if (!body) continue;
    if (body.action) [best, after] = [null, view.t + UNDECIDED_S];
    if (view.t < Math.max(after, now - REMEMBERED_S) || view.t > now - UNDECIDED_S) continue;
    body.scores.forEach((score, index) => {
      const threshold = body.thresholds[index];
      if (score / threshold > (best ? best.score / best.threshold : NEAR))
        best = { label: classes[index], score, threshold };
    });
  }
  return best;
}

function hiddenJoints({ unseen }) {
  const names = unseen.slice(0, 4).map((joint) => joint.replace("_", " "));
  return `The sensor cannot see: ${names.join(", ")}${unseen.length > 4 ? ` and ${unseen.length - 4} more` : ""}.`;
}

/** Its tone, a title and advice. */
function diagnose(feed) {
  const { view, body, refusal } = feed;
  if (!server.online) return ["bad", "The server is not answering", "The console reconnects by itself."];
  if (refusal) return ["bad", "This session cannot be watched", refusal.message];
  if (!view || feed.silence > SILENT_AFTER_S) {
    const status = server.status(feed.session);
    if (!status?.connected) return ["bad", "Not connected", "It shows here as soon as its producer connects."];
    if (status.refused) return ["bad", "Its frames are refused", plainly(status.refused)];
    if (feed.silence < SILENT_AFTER_S) return ["idle", "Waiting for frames", ""];
    return ["bad", "No frames", "The producer is connected, but sends nothing. Check the sensor."];
  }
  const doubts = (view.warnings ?? []).map(({ message }) => plainly(message));
  if (doubts.length) return ["bad", "These frames cannot be right", doubts.join(" ")];
  const own = camera.streams(feed.session);
  if (!body && own) return ["warn", "Nobody in view", "Step back from the camera, and put some light on yourself."];
  if (!body) return ["warn", "Nobody in view", "Frames arrive, but the tracker finds no body in them."];
  const cropped = own && camera.landmarks && framingAdvice(camera.landmarks);
  if (!body.pose && cropped) return ["warn", ...cropped];
  if (!body.pose)
    return ["warn", "Too little of the body is in view", "Step back, until at least the head and both shoulders show."];
  if (body.action) return ["good", body.action, "Triggered, and still going on."];
  if (own && feed.rate < SLOW_RATE)
    return ["warn", "The tracking is slow", "Quick gestures will be missed. Add light, or close other programs."];
  const miss = nearMiss(feed, body.id);
  const hidden = body.unseen.length ? hiddenJoints(body) : "";
  if (miss) {
    const why = miss.score < miss.threshold ? `and needs ${percent(miss.threshold)}` : "but too briefly";
    return [
      "warn",
      `Almost “${miss.label}”`,
      `It reached ${percent(miss.score)}, ${why}. ${hidden || "Add a take, or raise the sensitivity."}`,
    ];
  }
  if (cropped) return ["warn", ...cropped];
  if (hidden) return ["warn", "Some joints are hidden", hidden];
  if (!view.model) return ["idle", "No model yet", "The body is followed, and ready for teaching."];
  return ["idle", "Watching", "The body is in full view."];
}

export function diagnosis(feed, signal) {
  const [emblem, title, advice] = [h("span.emblem"), h("strong"), h("span")];
  const element = h("div.diagnosis", emblem, h("div", h("div", { role: "status" }, title), advice));

  function draw() {
    const [tone, ...texts] = diagnose(feed);
    if (element.dataset.tone !== tone) fill(emblem, icon({ good: "bolt", idle: "eye" }[tone] ?? "alert"));
    element.dataset.tone = tone;
    setText(title, texts[0]);
    setText(advice, texts[1]);
  }

  every(0.15, signal, draw);
  draw();
  return element;
}
