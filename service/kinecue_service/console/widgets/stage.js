// A session's skeletons as they move, each under its label.

import { camera as webcam } from "../state/camera.js";
import { follow, h } from "./dom.js";
import { HEAD, INK, drawFigure, drawFloor, drawTrails, font, framing, lens, shortened, surface } from "./figure.js";
import { drawMirror } from "./mirror.js";

const TRAIL_S = 0.45;
const SETTLES_S = 0.8;
const NOBODY = { x: 0, z: 0, floor: 0, size: 1, spread: 0 };

/** The camera eases after the bodies, so that a step or a jump is seen as one. */
function eased(camera, wanted, dt) {
  if (!camera || !wanted || !(dt >= 0)) return wanted ?? camera;
  const share = 1 - Math.exp(-dt / SETTLES_S);
  return Object.fromEntries(
    Object.entries(wanted).map(([key, value]) => [key, camera[key] + share * (value - camera[key])]),
  );
}

/** Filled once the action has triggered, and hollow while the label is only a guess. */
function drawLabel(pen, [x, top], { id, action, label, progress }, named) {
  const text = [named && id, action ?? (label && `${label}?`)].filter(Boolean).join(" · ");
  if (!text) return;
  pen.font = font(15);
  const shown = shortened(pen, text, 220);
  const width = pen.measureText(shown).width + 28;
  const left = x - width / 2;
  pen.beginPath();
  pen.roundRect(left, top, width, 30, 15);
  pen.fillStyle = action ? INK.active : "#263544";
  pen.fill();
  pen.fillStyle = action ? INK.ground : INK.figure;
  pen.fillText(shown, left + 14, top + 15);
  if (label && progress !== null) {
    pen.fillStyle = action ? INK.active : INK.muted;
    pen.fillRect(left + 12, top + 34, (width - 24) * progress, 3);
  }
}

function overHead(project, pose) {
  const [x, , metre] = project(pose[HEAD]);
  const highest = Math.min(...pose.map((joint) => project(joint)[1]));
  return [x, Math.max(highest - 0.14 * metre - 40, 0)];
}

export function stage(feed, signal, { labels = true } = {}) {
  const canvas = h("canvas.figures", { role: "img", ariaLabel: `The skeletons of ${feed.session}` });
  let camera = null;
  let drawn = NaN;
  const mirrored = () => webcam.streams(feed.session) && webcam.picture;

  function draw() {
    const [pen, width, height] = surface(canvas);
    if (mirrored()) {
      drawMirror(pen, width, height, labels && feed.body?.action ? INK.active : INK.figure);
      if (labels && feed.body) drawLabel(pen, [width / 2, 8], feed.body, false);
      return;
    }
    const bodies = feed.view?.bodies.filter(({ pose }) => pose) ?? [];
    camera = eased(camera, framing(bodies.map(({ pose }) => pose)), feed.view?.t - drawn);
    drawn = feed.view?.t;
    const project = lens(camera ?? NOBODY, width, height);
    drawFloor(pen, project, camera ?? NOBODY);
    const recent = feed.since(drawn - TRAIL_S).flatMap((view) => view.bodies);
    for (const body of bodies.sort((a, b) => b.pose[0][2] - a.pose[0][2])) {
      const trail = recent.filter(({ id, pose }) => id === body.id && pose).map(({ pose }) => pose);
      drawTrails(pen, project, trail);
      drawFigure(pen, project, body.pose, labels && body.action ? INK.active : INK.figure, body.unseen);
    }
    if (labels) for (const body of bodies) drawLabel(pen, overHead(project, body.pose), body, bodies.length > 1);
  }

  const resizes = new ResizeObserver(draw);
  resizes.observe(canvas);
  signal.addEventListener("abort", () => resizes.disconnect());
  follow(feed, "view", signal, () => mirrored() || draw());
  webcam.addEventListener("picture", () => mirrored() && !document.hidden && draw(), { signal });
  webcam.addEventListener("change", draw, { signal });
  return canvas;
}
