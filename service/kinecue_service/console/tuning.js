// The settings that can change on a trained model. `adjust` takes the changes.

import { h, offer } from "./dom.js";

const LEVELS = new Map([
  ["strict", ["Strict", "Waits until it is sure."]],
  ["balanced", ["Balanced", "Right for most uses."]],
  ["eager", ["Eager", "Fires soonest."]],
]);

const hasDial = ({ settings }) => LEVELS.has(settings.sensitivity);

function dial({ settings }, adjust) {
  const stop = ([value, [title, text]]) => {
    const input = h("input", { type: "radio", name: "sensitivity", value, checked: value === settings.sensitivity });
    input.onchange = () => adjust({ sensitivity: value });
    return h("label", input, h("strong", title), h("small", text));
  };
  return h("div.dial", { role: "radiogroup", ariaLabel: "Sensitivity" }, [...LEVELS].map(stop));
}

export function tuning(description, adjust) {
  const others = Object.keys(description.adjustable).filter((key) => !(key === "sensitivity" && hasDial(description)));
  const setting = (key) => {
    const input = h("input", {
      name: key,
      value: description.settings[key],
      onchange: () => adjust({ [key]: input.value }),
    });
    return h("label.setting", h("span", h("code", key), h("small", description.adjustable[key])), input);
  };
  const header = h("header", h("h2", "Sensitivity"), h("span.muted", "Applies at once, without training"));
  return h("section.card", header, hasDial(description) && dial(description, adjust), others.map(setting));
}

/** A column for `classTable`, where the method can set each class apart. */
export function classSensitivity({ method, settings }, adjust) {
  const cell = (label) => {
    const key = `sensitivity.${label}`;
    const select = h("select", {
      name: key,
      ariaLabel: `Sensitivity of ${label}`,
      onchange: () => adjust({ [key]: select.value }),
    });
    return offer(select, LEVELS.keys(), settings[key] ?? settings.sensitivity, (level) => LEVELS.get(level)[0]);
  };
  return method === "multiscale" ? ["Sensitivity", cell] : null;
}
