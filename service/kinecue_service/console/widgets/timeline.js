// The last seconds of the chosen body, scrolling: its best score as a curve, and its actions as blocks.

import { every, follow, h } from "./dom.js";
import { INK, font, shortened, surface, trace } from "./figure.js";

const PIXELS_PER_S = 36;
const [BLOCKS_TOP, BLOCK_HEIGHT, CURVE_TOP, CURVE_BOTTOM, MARGIN] = [12, 24, 44, 78, 20];

export function timeline(feed, signal) {
  const canvas = h("canvas.timeline", { role: "img", ariaLabel: "A timeline of the triggers, which are also listed" });

  function draw() {
    const [pen, width, height] = surface(canvas);
    const [now, id] = [feed.view?.t ?? 0, feed.body?.id];
    const at = (t) => width - MARGIN - (now - t) * PIXELS_PER_S;
    Object.assign(pen, { font: font(11), textAlign: "center" });
    for (let ago = 0; at(now - ago) > MARGIN; ago += 5) {
      pen.fillStyle = "#ffffff14";
      pen.fillRect(at(now - ago), BLOCKS_TOP, 1, CURVE_BOTTOM - BLOCKS_TOP);
      pen.fillStyle = INK.muted;
      pen.fillText(ago ? `−${ago} s` : "now", at(now - ago), height - 14);
    }

    const curve = feed.since(now - width / PIXELS_PER_S).map(({ t, bodies }) => {
      const best = Math.max(0, ...(bodies.find((body) => body.id === id)?.scores ?? []));
      return [at(t), CURVE_BOTTOM - best * (CURVE_BOTTOM - CURVE_TOP)];
    });
    trace(pen, [[curve[0]?.[0] ?? at(now), CURVE_BOTTOM], ...curve, [at(now), CURVE_BOTTOM]]);
    Object.assign(pen, { fillStyle: `${INK.active}1f`, strokeStyle: `${INK.active}99`, lineWidth: 1.25 });
    pen.fill();
    pen.stroke();

    Object.assign(pen, { font: font(12), textAlign: "left" });
    let nextLeft = width;
    for (const { body, label, start, end, run } of feed.actions) {
      if (run !== feed.run || (id && body !== id)) continue;
      const [left, length] = [at(start), Math.max(at(end ?? now) - at(start) - 2, 3)];
      pen.beginPath();
      pen.roundRect(left, BLOCKS_TOP, length, BLOCK_HEIGHT, 4);
      pen.fillStyle = `${INK.active}33`;
      pen.fill();
      pen.fillStyle = INK.active;
      pen.fillRect(left, BLOCKS_TOP, 2, CURVE_BOTTOM - BLOCKS_TOP);
      pen.fillStyle = "#fff";
      pen.fillText(shortened(pen, label, nextLeft - left - 12), left + 7, BLOCKS_TOP + BLOCK_HEIGHT / 2);
      nextLeft = left;
    }
  }

  follow(feed, "view", signal, draw);
  every(1, signal, () => feed.silence > 1 && draw());
  return canvas;
}
