// Recording a series of takes with nobody at the keyboard: the whole window, large words, and a sound for each step.

import { complain, show, tell } from "./dialogs.js";
import { h, pause, setText } from "./dom.js";
import { server } from "../state/server.js";
import { play } from "./sound.js";
import { stage } from "./stage.js";
import { NONE, className, plainly } from "./words.js";

const ATTEMPTS = 3;
const BETWEEN_TAKES_S = 3;
const TAKE_S = 10;
const NONE_S = 15;

/** `countdown` is the time to walk from the keyboard, so the later takes need less. Unless `split`, each has its own. */
export async function recordTakes(feed, model, label, { takes, countdown, split }) {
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

  /** Resolves to the server's account of the takes that it cut. */
  async function go(wait, count) {
    for (let left = wait; left > 0; left--) {
      say("tick", String(left), "Stand at rest.");
      await pause(1);
    }
    const asked = count > 1 ? `Do it ${count} times. You need not pause.` : "Do it once, then keep still.";
    say("go", "Go", label === NONE ? `For ${NONE_S} seconds, do anything but the gestures.` : asked);
    const json = { session: feed.session, label, seconds: label === NONE ? NONE_S : TAKE_S, count, split: Boolean(split) };
    return server.examples("POST", model, "/series", { json, signal });
  }

  const wanted = label === NONE ? 1 : takes;
  try {
    for (let saved = 0, failed = 0; saved < wanted;) {
      const count = split ? wanted - saved : 1;
      setText(step, count > 1 ? `Takes ${saved + 1} to ${wanted}` : `Take ${saved + 1} of ${wanted}`);
      try {
        const { examples, cuts } = await go(saved + failed ? Math.min(countdown, BETWEEN_TAKES_S) : countdown, count);
        [saved, failed] = [saved + examples.length, 0];
        const more = saved < wanted;
        say(more ? "saved" : "finished", "Saved", more ? "Go back to rest." : "That was the last.");
        if (count > 1) tell(`Cut at ${cuts}. Open a take to change its cut.`);
        await pause(1);
      } catch (error) {
        if (error.code !== "bad_request" || ++failed === ATTEMPTS) throw error;
        say("failed", "Again", plainly(error.message));
        await pause(BETWEEN_TAKES_S);
      }
    }
  } catch (error) {
    if (signal.aborted) return;
    play("failed");
    const outage = error.code === "unreachable";
    complain(outage ? "The server stopped answering, so this take was not saved. Record it again." : error.message);
  } finally {
    dialog.close();
  }
}
