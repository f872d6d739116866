// How each class of a model did on examples that training held back.

import { h, icon } from "./dom.js";
import { count } from "./words.js";

function outcome(forecast) {
  if (!forecast?.tried) return h("span.muted", "Not tested");
  const { tried, found, false_triggers: wrong, confused_with: confused } = forecast;
  const others = Object.entries(confused).map(([label, times]) => `${label} (${times}×)`);
  const problems = [others.length > 0 && `Confused with ${others.join(", ")}`, wrong > 0 && count(wrong, "false trigger")].filter(Boolean);
  const good = found >= 0.9 * tried && wrong <= 0.1 * tried;
  const verdict = h("span.verdict", { "data-tone": good ? "good" : "warn" }, icon(good ? "check" : "alert"), `Found ${found} of ${tried}`);
  return [verdict, problems.map((problem) => h("small", problem))];
}

/** `extra` is one more column: its heading, and a function that gives a class's cell. */
export function classTable({ classes, examples, forecast }, extra) {
  const heads = ["Gesture", "Examples", "Held-back test", extra?.[0]].filter(Boolean);
  const row = (label) => {
    const cells = [String(examples[label]), outcome(forecast.find((each) => each.label === label)), extra?.[1](label)];
    return h("tr", h("th", { scope: "row" }, label), cells.filter(Boolean).map((cell) => h("td", cell)));
  };
  return h("table", h("thead", h("tr", heads.map((head) => h("th", { scope: "col" }, head)))), h("tbody", classes.map(row)));
}
