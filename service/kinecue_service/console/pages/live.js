// The Live page: the sessions, and one of them in full.

import { camera } from "../state/camera.js";
import { counter } from "../widgets/counter.js";
import { diagnosis } from "../widgets/diagnosis.js";
import { attempt } from "../widgets/dialogs.js";
import { field, fill, follow, h, icon, offer, setText, sync } from "../widgets/dom.js";
import { Feed } from "../state/feed.js";
import { keys } from "../widgets/keys.js";
import { scores } from "../widgets/scores.js";
import { server } from "../state/server.js";
import { cameraButton, noSessions } from "../widgets/sources.js";
import { stage } from "../widgets/stage.js";
import { showStarterGestures } from "../widgets/starter.js";
import { timeline } from "../widgets/timeline.js";
import { triggers } from "../widgets/triggers.js";
import { STARTER, count, link } from "../widgets/words.js";

const SILENT_AFTER_S = 2;

const starter = () => STARTER;

function sessionRow(name) {
  const [state, doing] = [h("span.state"), h("span.muted")];
  const anchor = h("a", { href: link("live", name) }, h("strong", { title: name }, name), h("span", state, doing));
  const row = h("li", anchor);
  row.update = ({ connected, idle, bodies, chosen }) => {
    anchor.ariaCurrent = chosen;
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
  const how = h("button", { onclick: attempt(showStarterGestures) }, icon("play"), "How to do them");
  let names = [];

  function draw() {
    const model = server.status(session)?.model ?? "";
    offer(select, ["", ...names, model], model, (name) => name || "No model");
    how.hidden = model !== STARTER;
  }

  const load = async () => {
    names = (await server.client.models().catch(() => null))?.map(({ name }) => name) ?? names;
    draw();
  };
  follow(server, "sessions", signal, load);
  draw();
  return h("div.tools", how, field("Model", select));
}

function watched(session, signal) {
  const feed = new Feed(session, signal);
  const facts = h("p.muted");
  follow(server, "sessions", signal, () => {
    const rate = feed.silence < SILENT_AFTER_S ? feed.rate : NaN;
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
    h("div.side", scores(feed, signal), triggers(feed, signal), counter(feed, signal), keys(feed, signal)),
  ];
}

/** Without a name, it shows whichever session is streaming. */
export function livePage(name, signal) {
  const page = fill(h("div"), noSessions(starter, signal));
  const [list, live] = [h("ul"), h("div.live")];
  const sources = h("nav.list", { ariaLabel: "Sessions" }, h("h2", "Sessions"), list, cameraButton("button", starter, signal));
  let [shown, life] = [null, new AbortController()];
  if (name) server.prefer(name);

  function draw() {
    const wanted = name ?? server.choose() ?? shown;
    if (wanted !== shown) {
      life.abort();
      life = new AbortController();
      if (!shown) fill(page, sources, live).className = "split";
      shown = wanted;
      fill(live, watched(shown, AbortSignal.any([signal, life.signal])));
    }
    const unlisted = shown && !server.status(shown) ? [{ session: shown }] : [];
    const rows = [...server.sessions, ...unlisted].map((status) => ({
      ...status,
      id: status.session,
      chosen: status.session === shown,
    }));
    sync(list, rows, ({ id }) => sessionRow(id));
  }

  const showCamera = () => camera.state === "on" && (location.hash = link("live", camera.session));
  camera.addEventListener("change", showCamera, { signal });
  follow(server, "sessions", signal, draw);
  return page;
}
