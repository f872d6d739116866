// How each class of a model did on examples and footage that training held back. The advice is the server's.

import { h, icon } from "./dom.js";
import { levelName } from "./tuning.js";
import { count, plainly } from "./words.js";

export const HELD_BACK = "Held-back test";

/** The server's advice names the class that it is about, at the start of a sentence or at the end of one. */
const isAbout = (line, label) =>
  ["is", "has", "fired"].some((verb) => line.startsWith(`${label} ${verb} `)) || line.includes(` rest of ${label}. `);

/** Null if the model has no test of the class. */
export function outcome({ forecast, advice }, label) {
  const test = forecast.find((each) => each.label === label);
  if (!test) return null;
  const others = Object.entries(test.confused_with).map(([other, times]) => `${other} (${times}×)`);
  const findings = [
    test.tried > 0 ? `Found ${test.found} of ${test.tried}` : "Not tested",
    others.length > 0 && `Confused with ${others.join(", ")}`,
    test.false_triggers !== null && `${count(test.false_triggers, "false trigger")} in ${Math.round(test.none_s)} s`,
    // Training tests the model once, so the figures do not follow the dial.
    test.tried > 0 && `Sensitivity ${Number.isFinite(test.sensitivity) ? levelName(test.sensitivity) : "as trained"}`,
  ];
  const own = advice.filter((line) => isAbout(line, label));
  const [tone, sign] = own.length ? ["warn", "alert"] : ["good", "check"];
  const words = h("span", findings.filter(Boolean).join(" · "), own.map((line) => h("small", plainly(line))));
  return h("span.verdict", { "data-tone": tone }, icon(sign), words);
}

/** The classes that the server has advice on, and its advice on the model as a whole. */
export function summary({ classes, advice }) {
  const weak = classes.filter((label) => advice.some((line) => isAbout(line, label)));
  const general = advice.filter((line) => !weak.some((label) => isAbout(line, label)));
  return { weak, next: plainly(general[0] ?? "") };
}
