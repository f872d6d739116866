// The latest triggers, and turning a wrong one, or one that never came, into an example with one click.

import { attempt, tell } from "./dialogs.js";
import { every, fill, follow, h, setText, sync } from "./dom.js";
import { Lesson } from "../state/lesson.js";
import { server } from "../state/server.js";
import { NONE, STARTER, className, percent } from "./words.js";

const MISSED_S = 4;

/** Gives the lesson of whichever model the session has at the time, or null. */
function lessonFollower(feed, signal, onChange) {
  let [lesson, life] = [null, new AbortController()];
  return () => {
    const model = server.can("manage") ? feed.view?.model : null;
    if (model === lesson?.model) return lesson;
    life.abort();
    life = new AbortController();
    lesson = model ? new Lesson(model, AbortSignal.any([signal, life.signal])) : null;
    lesson?.addEventListener("change", onChange, { signal });
    return lesson;
  };
}

function whyUncorrectable({ model }) {
  if (model === STARTER) return ["To correct it, keep its gestures in a model of your own on ", teachLink(), "."];
  return ["This model was not taught here, so a correction cannot help it. Teach your own on ", teachLink(), "."];
}

const teachLink = () => h("a", { href: "#/teach" }, "Teach");

/** `onExample` is called when a correction has been saved or taken back. */
export function triggers(feed, signal, onExample = () => {}) {
  const rows = h("ol.trigger-list", { ariaLabel: "Triggers", tabIndex: -1 });
  const nothing = h(
    "p.muted",
    server.can("subscribe") ? "Nothing has triggered yet." : "Triggers need a token with the scope subscribe.",
  );
  const [question, choices, why] = [h("p"), h("div.chips"), h("p.muted.why")];
  const correction = h("div.correction", { role: "group", ariaLabel: "Correct a trigger" }, question, choices);
  const missed = h("button.quiet", { onclick: pickMissed }, "Missed one?");
  const lessonNow = lessonFollower(feed, signal, () => draw());
  /** What the user has chosen to correct: an action, or the `clip` of a miss. Until they do, it is the newest trigger. */
  let picked = null;
  let target = null;
  let saving = false;

  function pick(choice) {
    picked = picked === choice ? null : choice;
    draw();
  }

  /** The frames are taken now, since the user may do anything while they look for the class. */
  function pickMissed() {
    const { t } = feed.view;
    pick(picked?.clip ? null : { clip: feed.clip(feed.body?.id, t - MISSED_S, t) });
  }

  const save = attempt(async (label) => {
    const [wrong, lesson] = [target, lessonNow()];
    picked = null;
    const json = { ...(wrong.clip ?? feed.clipOf(wrong)), label };
    const { id } = await server.examples("POST", lesson.model, "", { json });
    await lesson.load();
    wrong.example = id;
    onExample();
    tell(`Saved as an example of “${className(label)}”. Train again to use it.`, async () => {
      await lesson.change(() => server.examples("DELETE", lesson.model, `/${id}`));
      onExample();
    });
  });

  /** The example that an action was saved as, as long as the server has it. */
  const correctionOf = (action) => lessonNow()?.examples.find(({ id }) => id === action.example);

  function row(action) {
    const note = h("span.note");
    const time = h("time", action.when.toLocaleTimeString([], { hour12: false }));
    const name = h("span.name", { title: action.label }, action.label);
    const who = feed.view?.bodies.length > 1 ? `body ${action.body} · ` : "";
    const button = h("button", { onclick: () => pick(action) }, time, name, note);
    const update = () => {
      const unlearned = lessonNow()?.outdated && correctionOf(action);
      button.disabled = !correctable(action);
      button.ariaPressed = action === target;
      setText(note, who + (unlearned ? `saved as ${className(unlearned.label)}` : percent(action.confidence)));
    };
    return Object.assign(h("li", button), { update });
  }

  function chip(label) {
    const onclick = async () => {
      if (saving) return;
      saving = true;
      await save(label);
      saving = false;
      const hadFocus = correction.contains(document.activeElement);
      draw();
      if (hadFocus && !correction.checkVisibility()) missed.focus();
    };
    return h("button.chip", { onclick }, className(label));
  }

  const teaches = () => Boolean(lessonNow()?.loaded && !lessonNow().foreign);
  const correctable = (action) => teaches() && feed.holds(action) && !correctionOf(action);

  function draw() {
    if (saving) return;
    // A new trigger must not take the place of the one that a hand is about to correct.
    const aimed = correction.matches(":hover, :has(:focus-visible)") && !target?.clip && target;
    target = picked ?? (aimed || feed.actions[0]);
    if (target && !(target.clip ? teaches() : correctable(target))) target = picked = null;
    sync(rows, feed.actions, row);
    nothing.hidden = feed.actions.length > 0;
    missed.hidden = !teaches();
    missed.ariaPressed = Boolean(target?.clip);
    why.hidden = !(lessonNow()?.foreign && feed.actions.length);
    if (!why.hidden && why.model !== feed.view.model) fill(why, whyUncorrectable(feed.view)).model = feed.view.model;
    correction.hidden = !target;
    if (!target) return;
    const { classes } = feed.view;
    const asked = target.clip
      ? `Save the ${MISSED_S} seconds before you pressed as an example of:`
      : `Not “${target.label}”? Save it as an example of:`;
    setText(question, asked);
    sync(choices, target.clip ? classes : [NONE, ...classes.filter((label) => label !== target.label)], chip);
  }

  follow(feed, "actions", signal, draw);
  every(1, signal, draw);
  return h("section.card.triggers", h("header", h("h2", "Triggers"), missed), nothing, rows, correction, why);
}
