// How each class of a model did on examples and footage that training held back.

import { h, icon } from "./dom.js";
import { count } from "./words.js";

export const isWeak = ({ tried, found, false_triggers, confused_with, odd_examples }) =>
  found < 0.9 * tried ||
  false_triggers > 0 ||
  odd_examples.length > 0 ||
  Object.values(confused_with).some((times) => times > 0.1 * tried);

/** Null if training held back no example of the class. */
export function outcome({ forecast }, label) {
  const test = forecast.find((each) => each.label === label);
  if (!test?.tried) return null;
  const others = Object.entries(test.confused_with).map(([other, times]) => `${other} (${times}×)`);
  const findings = [
    `Found ${test.found} of ${test.tried}`,
    others.length > 0 && `Confused with ${others.join(", ")}`,
    test.false_triggers !== null && `${count(test.false_triggers, "false trigger")} in ${Math.round(test.none_s)} s`,
    ...test.odd_examples.map((name) => `${name} is unlike the others`),
  ];
  const [tone, sign] = isWeak(test) ? ["warn", "alert"] : ["good", "check"];
  return h("span.verdict", { "data-tone": tone }, icon(sign), findings.filter(Boolean).join(" · "));
}

/** What to record next, where the forecast as a whole calls for something. */
export function nextStep({ forecast }) {
  if (!forecast.length) return "";
  if (forecast.every(({ false_triggers }) => false_triggers === null))
    return "No other activity was tried, so false triggers are unknown. Record a minute of “None of these”.";
  if (forecast.every(({ people }) => people === 1)) return "For other players, add takes by a second person.";
  return "";
}
