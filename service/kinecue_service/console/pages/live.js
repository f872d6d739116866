// The Live page: the sessions, and one of them in full.

import { counter } from "../widgets/counter.js";
import { diagnosis } from "../widgets/diagnosis.js";
import { attempt } from "../widgets/dialogs.js";
import { empty, field, fill, follow, h, offer, setText, sync } from "../widgets/dom.js";
import { Feed } from "../state/feed.js";
import { scores } from "../widgets/scores.js";
import { server } from "../state/server.js";
import { stage } from "../widgets/stage.js";
import { timeline } from "../widgets/timeline.js";
import { triggers } from "../widgets/triggers.js";
import { count, link } from "../widgets/words.js";

const SILENT_AFTER_S = 2;

export function noSessions() {
  const command = (text, what) => h("div", h("dt", what), h("dd", h("code", text)));
  return empty(
    "person",
    "No session is streaming",
    h("p", "Send frames from a sensor or a file, and they show here at once. No model is needed."),
    h("dl.commands", command("kinecue capture webcam", "A camera"), command("kinecue replay recording.npz", "A file")),
  );
}

function sessionRow(name, chosen) {
  const [state, doing] = [h("span.state"), h("span.muted")];
  const row = h(
    "li",
    h(
      "a",
      { href: link("live", name), ariaCurrent: name === chosen },
      h("strong", { title: name }, name),
      h("span", state, doing),
    ),
  );
  row.update = ({ connected, idle, bodies }) => {
    const [tone, text] = !connected ? ["bad", "Gone"] : idle > SILENT_AFTER_S ? ["warn", "Silent"] : ["good", "Live"];
    state.dataset.tone = server.online ? tone : "bad";
    setText(state, server.online ? text : "Unknown");
    setText(doing, server.online && tone === "good" ? ` · ${count(bodies.length, "body", "bodies")}` : "");
  };
  return row;
}

function modelPicker(session, signal) {
  const select = h("select", {
    disabled: !server.can("manage"),
    onchange: attempt(() => server.giveModel(session, select.value || null)),
  });
  let names = [];

  function draw() {
    const model = server.status(session)?.model ?? "";
    offer(select, ["", ...names, model], model, (name) => name || "No model");
  }

  const load = async () => {
    names = (await server.client.models().catch(() => [])).map(({ name }) => name);
    draw();
  };
  select.onfocus = load;
  follow(server, "back", signal, load);
  follow(server, "sessions", signal, draw);
  return field("Model", select);
}

function watched(session, signal) {
  const feed = new Feed(session, signal);
  const facts = h("p.muted");
  follow(server, "sessions", signal, () => {
    const frames = feed.silence < SILENT_AFTER_S ? feed.since(feed.view?.t - 2) : [];
    const rate = (frames.length - 1) / (frames.at(-1)?.t - frames[0]?.t);
    setText(
      facts,
      [server.status(session)?.layout, Number.isFinite(rate) && `${Math.round(rate)} frames a second`]
        .filter(Boolean)
        .join(" · "),
    );
  });
  return [
    h("header.heading", h("div", h("h2", session), facts), modelPicker(session, signal)),
    h("section.screen", diagnosis(feed, signal), stage(feed, signal), timeline(feed, signal)),
    h("div.side", scores(feed, signal), counter(feed, signal), triggers(feed, signal)),
  ];
}

export function livePage(name, signal) {
  const page = fill(h("div"), noSessions());
  const list = h("ul");
  let chosen = null;

  follow(server, "sessions", signal, () => {
    if (!chosen && (chosen = server.choose(name))) {
      page.className = "split";
      fill(
        page,
        h("nav.list", { ariaLabel: "Sessions" }, h("h2", "Sessions"), list),
        h("div.live", watched(chosen, signal)),
      );
    }
    const unlisted = chosen && !server.status(chosen) ? [{ session: chosen }] : [];
    const rows = [...server.sessions, ...unlisted].map((status) => ({ id: status.session, ...status }));
    sync(list, rows, ({ id }) => sessionRow(id, chosen));
  });
  return page;
}
