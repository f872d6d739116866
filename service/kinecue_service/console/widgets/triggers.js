// The latest triggers, and turning a wrong one, or one that never came, into an example with one click.

import { attempt, tell } from "./dialogs.js";
import { every, follow, h, setText, sync } from "./dom.js";
import { server } from "../state/server.js";
import { NONE, className, percent } from "./words.js";

const MISSED = "missed";
const MISSED_S = 4;

export function triggers(feed, signal, onExample = () => {}) {
  const rows = h("ol.trigger-list", { ariaLabel: "Triggers" });
  const nothing = h(
    "p.muted",
    server.can("subscribe") ? "Nothing has triggered yet." : "Triggers need a token with the scope subscribe.",
  );
  const [question, choices] = [h("p"), h("div.chips")];
  const correction = h("div.correction", { role: "group", ariaLabel: "Correct a trigger" }, question, choices);
  const missed = h("button.quiet", { onclick: () => pick(MISSED) }, "Missed one?");
  /** What the user has chosen to correct. Until they do, it is the newest trigger. */
  let picked = null;
  let target = null;

  function pick(choice) {
    picked = picked === choice ? null : choice;
    draw();
  }

  const save = attempt(async (label) => {
    const { t, model } = feed.view;
    const [wrong, clip] = [target, target === MISSED ? feed.clip(feed.body?.id, t - MISSED_S, t) : feed.clipOf(target)];
    const { id } = await server.examples("POST", model, "", { json: { ...clip, label } });
    const changed = (corrected) => {
      if (wrong !== MISSED) wrong.corrected = corrected;
      picked = null;
      draw();
      onExample();
    };
    changed(label);
    tell(`Saved as an example of “${className(label)}”. Train again to use it.`, async () => {
      await server.examples("DELETE", model, `/${id}`);
      changed(null);
    });
  });

  function row(action) {
    const note = h("span.note");
    const time = h("time", action.when.toLocaleTimeString([], { hour12: false }));
    const name = h("span.name", { title: action.label }, action.label);
    const who = feed.view?.bodies.length > 1 ? `body ${action.body} · ` : "";
    const button = h("button", { onclick: () => pick(action) }, time, name, note);
    const update = () => {
      button.disabled = !correctable(action);
      button.ariaPressed = action === target;
      setText(note, who + (action.corrected ? `saved as ${action.corrected}` : percent(action.confidence)));
    };
    return Object.assign(h("li", button), { update });
  }

  function chip(label) {
    const onclick = async () => {
      correction.inert = true;
      await save(label);
      correction.inert = false;
    };
    return h("button.chip", { onclick }, className(label));
  }

  const teaches = () => Boolean(server.can("manage") && feed.view?.model);
  const correctable = (action) => teaches() && feed.holds(action) && !action.corrected;

  function draw() {
    // A new trigger must not take the place of the one that a hand is about to correct.
    const aimed = correction.matches(":hover, :has(:focus-visible)") && target !== MISSED && target;
    target = picked ?? (aimed || feed.actions[0]);
    if (target && !(target === MISSED ? teaches() : correctable(target))) target = picked = null;
    sync(rows, feed.actions, row);
    nothing.hidden = feed.actions.length > 0;
    missed.hidden = !teaches();
    missed.ariaPressed = target === MISSED;
    correction.hidden = !target;
    if (!target) return;
    const labels =
      target === MISSED ? feed.view.classes : [NONE, ...feed.view.classes.filter((label) => label !== target.label)];
    setText(
      question,
      target === MISSED
        ? `Save the last ${MISSED_S} seconds as an example of:`
        : `Not “${target.label}”? Save it as an example of:`,
    );
    sync(choices, labels, chip);
  }

  follow(feed, "actions", signal, draw);
  every(1, signal, draw);
  return h("section.card.triggers", h("header", h("h2", "Triggers"), missed), nothing, rows, correction);
}
