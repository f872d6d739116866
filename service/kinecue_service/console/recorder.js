// Recording a series of takes with nobody at the keyboard: the whole window, large words, and a sound for each step.

import { complain, show } from "./dialogs.js";
import { h, pause, setText } from "./dom.js";
import { server } from "./server.js";
import { play } from "./sound.js";
import { stage } from "./stage.js";
import { NONE, className } from "./words.js";

const ATTEMPTS = 3;
const BETWEEN_TAKES_S = 3;
const TAKE_S = 10;
const NONE_S = 15;

/** `countdown` is the time to walk from the keyboard, so the later takes need less. */
export async function recordTakes(feed, model, label, { takes, countdown }) {
  const [step, cue, hint] = [h("p.step"), h("p.cue", { role: "status" }), h("p.hint")];
  const stop = h("button", { onclick: () => dialog.close() }, "Stop", h("kbd", "Esc"));
  const dialog = h(
    "dialog.recorder",
    { ariaLabel: "Recording" },
    h("div.prompt", h("h2", className(label)), step, cue, hint),
    stop,
  );
  const signal = show(dialog);
  dialog.prepend(stage(feed, signal, { labels: false }));

  function say(sound, word, advice) {
    signal.throwIfAborted();
    play(sound);
    dialog.dataset.phase = sound;
    setText(cue, word);
    setText(hint, advice);
  }

  async function take(wait) {
    for (let left = wait; left > 0; left--) {
      say("tick", String(left), "Stand at rest.");
      await pause(1);
    }
    say(
      "go",
      "Go",
      label === NONE ? `For ${NONE_S} seconds, do anything but the gestures.` : "Do it once, then keep still.",
    );
    const json = { session: feed.session, label, seconds: label === NONE ? NONE_S : TAKE_S };
    await server.examples("POST", model, "/takes", { json, signal });
  }

  const wanted = label === NONE ? 1 : takes;
  try {
    for (let saved = 0, failed = 0; saved < wanted;) {
      setText(step, `Take ${saved + 1} of ${wanted}`);
      try {
        await take(saved + failed ? Math.min(countdown, BETWEEN_TAKES_S) : countdown);
        failed = 0;
        say(
          ++saved < wanted ? "saved" : "finished",
          "Saved",
          saved < wanted ? "Go back to rest." : "That was the last.",
        );
        await pause(1);
      } catch (error) {
        if (error.code !== "bad_request" || ++failed === ATTEMPTS) throw error;
        say("failed", "Again", error.message);
        await pause(BETWEEN_TAKES_S);
      }
    }
  } catch (error) {
    if (signal.aborted) return;
    play("failed");
    complain(error.message);
  } finally {
    dialog.close();
  }
}
