// One take: its picture in the list, and the dialog that replays, trims, moves and deletes it.

import { attempt, confirm, show } from "./dialogs.js";
import { field, fill, h, icon, iconButton, offer, setText } from "./dom.js";
import { INK, TIPS, drawFigure, drawFloor, drawTrails, framing, gap, lens, surface, trace } from "./figure.js";
import { server } from "../state/server.js";
import { className, plainly, seconds } from "./words.js";

const THUMBNAIL_POSES = 48;
const SHORTEST_S = 0.2;

const load = (model, { id }, query) => server.examples("GET", model, `/${id}/poses`, { query });
const between = ({ t, poses }, start, end) => poses.filter((_, row) => start <= t[row] && t[row] <= end);
/** How far the hands and feet of two poses are apart. */
const apart = (a, b) => TIPS.reduce((total, tip) => total + (a[tip] && b[tip] ? gap(a[tip], b[tip]) : 0), 0);

/** The pose that is farthest from the first, behind the paths that led there. It loads once it scrolls into view. */
export function thumbnail(model, example) {
  const canvas = h("canvas");
  const sight = new IntersectionObserver(async (entries) => {
    if (!entries.at(-1).isIntersecting) return;
    sight.disconnect();
    const whole = await load(model, example, { most: THUMBNAIL_POSES }).catch(() => null);
    const poses = whole ? between(whole, example.start, example.end) : [];
    const camera = framing(poses);
    if (!camera) return;
    const [pen, width, height] = surface(canvas);
    const project = lens(camera, width, height);
    drawTrails(pen, project, poses);
    drawFigure(
      pen,
      project,
      poses.reduce((best, pose) => (apart(pose, poses[0]) > apart(best, poses[0]) ? pose : best)),
      INK.figure,
    );
  });
  sight.observe(canvas);
  return canvas;
}

/** The speed of the hands and feet over the whole take, bright within the trim. */
function drawSpeed(canvas, { t, poses }, start, end, now) {
  const [pen, width, height] = surface(canvas);
  const at = (time) => (width * time) / t.at(-1);
  const speeds = poses.map((_, row) => apart(poses[Math.max(row - 2, 0)], poses[Math.min(row + 2, poses.length - 1)]));
  const fastest = Math.max(...speeds) || 1;
  trace(pen, [
    [0, height],
    ...speeds.map((speed, row) => [at(t[row]), height - 2 - ((height - 10) * speed) / fastest]),
    [width, height],
  ]);
  pen.fillStyle = `${INK.active}88`;
  pen.fill();
  pen.fillStyle = `${INK.ground}bb`;
  pen.fillRect(0, 0, at(start), height);
  pen.fillRect(at(end), 0, width, height);
  pen.fillStyle = "#fff";
  pen.fillRect(at(now) - 1, 0, 2, height);
}

export async function editTake(model, example, title, labels, onChange) {
  const whole = await load(model, example);
  const camera = framing(whole.poses);
  const [picture, speed, kept] = [
    h("canvas.figures", { role: "img", ariaLabel: "The take's replay" }),
    h("canvas"),
    h("span.kept"),
  ];
  const problem = h("p.problem", { role: "alert" });
  const label = offer(h("select"), labels, example.label, className);
  const trim = { start: example.start, end: example.end };
  let [now, playing, last] = [trim.start, false, null];

  function handle(edge, ariaLabel, bounded) {
    const input = h("input", { type: "range", max: example.seconds, step: "any", value: trim[edge], ariaLabel });
    input.oninput = () => {
      input.value = now = trim[edge] = Math.min(Math.max(bounded(input.valueAsNumber), 0), example.seconds);
      setPlaying(false);
    };
    return input;
  }

  function setPlaying(value) {
    playing = value;
    fill(toggle, icon(playing ? "pause" : "play")).ariaLabel = playing ? "Pause" : "Play";
  }

  function draw(time) {
    if (!dialog.open) return;
    now += playing ? (time - (last ?? time)) / 1000 : 0;
    [now, last] = [now > trim.end ? trim.start : now, time];
    const [pen, width, height] = surface(picture);
    if (camera) {
      const project = lens(camera, width, height);
      drawFloor(pen, project, camera);
      drawTrails(pen, project, between(whole, trim.start, now));
      drawFigure(pen, project, whole.poses[whole.t.findLastIndex((t) => t <= now)], INK.figure);
    }
    drawSpeed(speed, whole, trim.start, trim.end, now);
    setText(kept, `Keeps ${seconds(trim.end - trim.start)} of ${seconds(example.seconds)}`);
    requestAnimationFrame(draw);
  }

  const send = attempt(async (method, json) => {
    try {
      await server.examples(method, model, `/${example.id}`, { json });
    } catch (error) {
      return setText(problem, plainly(error.message));
    }
    dialog.close();
    await onChange();
  });

  async function remove() {
    if (
      await confirm({ title: "Delete this take?", text: "It cannot be brought back.", action: "Delete", danger: true })
    )
      await send("DELETE");
  }

  const toggle = h("button.square", { autofocus: true, onclick: () => setPlaying(!playing) });
  const handles = [
    handle("start", "Start", (value) => Math.min(value, trim.end - SHORTEST_S)),
    handle("end", "End", (value) => Math.max(value, trim.start + SHORTEST_S)),
  ];
  const dialog = h(
    "dialog.editor",
    { ariaLabel: title },
    h(
      "header",
      h("div", h("h2", title), h("p.muted", `From ${example.source} · ${example.layout}`)),
      iconButton("close", "Close", () => dialog.close()),
    ),
    h("div.screen", kept, picture, h("div.transport", toggle, h("div.trim", speed, handles))),
    problem,
    h(
      "footer",
      field("Shows", label),
      h("button.quiet.warning", { onclick: remove }, icon("trash"), "Delete"),
      h("button.primary", { onclick: () => send("PATCH", { ...trim, label: label.value }) }, "Save"),
    ),
  );
  setPlaying(!matchMedia("(prefers-reduced-motion)").matches);
  show(dialog);
  requestAnimationFrame(draw);
}
