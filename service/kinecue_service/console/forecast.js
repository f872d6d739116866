// How each class of a model did on examples that training held back.

import { h, icon } from "./dom.js";
import { count } from "./words.js";

/** Null if training held back no example of the class. */
export function outcome({ forecast }, label) {
  const {
    tried,
    found,
    false_triggers: wrong,
    confused_with: confused,
  } = forecast.find((each) => each.label === label) ?? {};
  if (!tried) return null;
  const others = Object.entries(confused).map(([label, times]) => `${label} (${times}×)`);
  const problems = [
    others.length > 0 && `Confused with ${others.join(", ")}`,
    wrong > 0 && count(wrong, "false trigger"),
  ].filter(Boolean);
  const good = found >= 0.9 * tried && wrong <= 0.1 * tried;
  const text = [`Found ${found} of ${tried}`, ...problems].join(" · ");
  return h("span.verdict", { "data-tone": good ? "good" : "warn" }, icon(good ? "check" : "alert"), text);
}
