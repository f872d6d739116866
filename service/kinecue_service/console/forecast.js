// How each class of a model did on examples that training held back.

import { h, icon } from "./dom.js";
import { count } from "./words.js";

export const isWeak = ({ tried, found, false_triggers }) => found < 0.9 * tried || false_triggers > 0.1 * tried;

/** Null if training held back no example of the class. */
export function outcome({ forecast }, label) {
  const test = forecast.find((each) => each.label === label);
  if (!test?.tried) return null;
  const others = Object.entries(test.confused_with).map(([other, times]) => `${other} (${times}×)`);
  const findings = [
    `Found ${test.found} of ${test.tried}`,
    others.length > 0 && `Confused with ${others.join(", ")}`,
    test.false_triggers > 0 && count(test.false_triggers, "false trigger"),
  ];
  const [tone, sign] = isWeak(test) ? ["warn", "alert"] : ["good", "check"];
  return h("span.verdict", { "data-tone": tone }, icon(sign), findings.filter(Boolean).join(" · "));
}
