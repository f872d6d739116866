// The chosen body's score for each class, against the score that would trigger it.

import { field, follow, h, offer, setText, sync } from "./dom.js";
import { percent } from "./words.js";

function meter(name) {
  const [bar, mark, value] = [h("span.bar"), h("span.mark"), h("span.value")];
  const track = h("span.track", { role: "meter", ariaLabel: name }, bar, mark);
  const row = h("li.meter", h("span.name", { title: name }, name), value, track);
  row.update = ({ score, threshold, active }) => {
    const text = score === null ? "–" : percent(score);
    row.classList.toggle("active", active);
    mark.hidden = !threshold;
    mark.style.left = percent(threshold ?? 0);
    if (value.textContent === text) return;
    setText(value, text);
    track.ariaValueNow = Math.round(100 * score);
    bar.style.transform = `scaleX(${score ?? 0})`;
  };
  return row;
}

/** Of many classes, the likeliest must be in sight, unless the user is looking through them. */
function reveal(list, row) {
  if (!row || list.matches(":hover, :focus")) return;
  const below = row.offsetTop - list.scrollTop;
  if (below < 0 || below + row.offsetHeight > list.clientHeight) list.scrollTop = row.offsetTop - list.clientHeight / 2;
}

export function scores(feed, signal) {
  const list = h("ul.meters", { tabIndex: 0, ariaLabel: "Scores" });
  const progress = meter("Progress");
  const bodies = h("select", { onchange: () => (feed.chosen = bodies.value) });
  const picker = field("Body", bodies);
  const legend = h("span.legend", h("span.mark"), "threshold");
  const nothing = h("p.muted", "Scores show here once the session has a model and sends frames.");
  const footer = h("ul.meters.progress", progress);
  let shown;

  follow(feed, "view", signal, () => {
    const { view, body } = feed;
    const rows = (view?.classes ?? []).map((id, index) => ({
      id,
      score: body?.scores[index] ?? null,
      threshold: body?.thresholds[index],
      active: body?.action === id,
    }));
    const ids = (view?.bodies ?? []).map(({ id }) => id);
    sync(list, rows, ({ id }) => meter(id));
    if (body?.label !== shown) reveal(list, list.children[rows.findIndex(({ id }) => id === body?.label)]);
    shown = body?.label;
    progress.update({ score: body?.progress ?? null, active: false });
    offer(bodies, ids, body?.id);
    picker.hidden = bodies.length < 2;
    list.hidden = legend.hidden = footer.hidden = !rows.length;
    nothing.hidden = rows.length > 0;
  });
  return h("section.card.scores", h("header", h("h2", "Confidence"), legend), picker, nothing, list, footer);
}
