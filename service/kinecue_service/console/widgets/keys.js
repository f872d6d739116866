// How to make a session's gestures press keys. A page cannot do that for other programs, so this gives the command.

import { command } from "./command.js";
import { fill, follow, h } from "./dom.js";

export function keys(feed, signal) {
  const line = h("p");
  const how = h("p.muted", "Run this on the computer with the game. Add a --key for each gesture.");
  const card = h("section.card.keys", h("h2", "Press keys"), line, how);
  let shown = null;

  function draw() {
    const gesture = feed.actions[0]?.label ?? feed.view?.classes[0];
    card.hidden = !gesture;
    // Text that is selected is about to be copied.
    if (!gesture || gesture === shown || getSelection().containsNode(line, true)) return;
    shown = gesture;
    // Commands take a word that starts with a hyphen for an option.
    const session = feed.session.startsWith("-") ? null : feed.session;
    if (session) fill(line, command("kinecue", "watch", session, "--key", `${gesture}=space`));
    else fill(line, "Give the session a name that does not start with a hyphen.");
  }

  follow(feed, "view", signal, draw);
  return card;
}
