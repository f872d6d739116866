// The settings that can change on a trained model. `adjust` takes a key and its new value.

import { h, offer } from "./dom.js";

const LEVELS = new Map([
  ["strict", ["Strict", "Waits until it is sure."]],
  ["balanced", ["Balanced", "Right for most uses."]],
  ["eager", ["Eager", "Fires soonest."]],
]);

const NUMBERS = { strict: 0.25, balanced: 0.5, eager: 0.75 };

export function levelName(number) {
  const level = Object.keys(NUMBERS).find((name) => NUMBERS[name] === number);
  return level ? LEVELS.get(level)[0] : number.toFixed(2);
}

const DIAL = ""; // As a class's own sensitivity, this stands for having none.

/** A setting for all classes drops those for single classes, so a change is sent with the ones that must stay. */
export function keepingClasses(settings, key, value) {
  const [dial] = key.split(".");
  if (key !== dial && value !== DIAL) return { [key]: value };
  const own = Object.entries(settings).filter(([name]) => name.startsWith(`${dial}.`) && name !== key);
  return { [dial]: key === dial ? value : settings[dial], ...Object.fromEntries(own) };
}

const hasDial = ({ adjustable }) => "sensitivity" in adjustable;

function slider({ settings }, adjust) {
  const value = NUMBERS[settings.sensitivity] ?? settings.sensitivity;
  const shown = h("output", value.toFixed(2));
  const input = h("input", { type: "range", min: 0, max: 1, step: 0.05, name: "sensitivity-number" });
  input.value = value;
  input.oninput = () => (shown.value = input.valueAsNumber.toFixed(2));
  input.onchange = () => {
    const name = Object.keys(NUMBERS).find((level) => NUMBERS[level] === input.valueAsNumber);
    adjust("sensitivity", name ?? input.valueAsNumber);
  };
  return h("label.setting", h("span", h("span", "In finer steps: ", shown), h("small", "0 is the surest.")), input);
}

function dial({ settings }, adjust) {
  const stop = ([value, [title, text]]) => {
    const input = h("input", { type: "radio", name: "sensitivity", value, checked: value === settings.sensitivity });
    input.onchange = () => adjust("sensitivity", value);
    return h("label", input, h("strong", title), h("small", text));
  };
  return h("div.dial", { role: "radiogroup", ariaLabel: "Sensitivity" }, [...LEVELS].map(stop));
}

export function tuning(description, adjust) {
  const others = Object.keys(description.adjustable).filter((key) => !(key === "sensitivity" && hasDial(description)));
  const setting = (key) => {
    const value = description.settings[key];
    const state = typeof value === "boolean" ? { type: "checkbox", checked: value } : { value };
    const onchange = () => adjust(key, state.type ? input.checked : input.value);
    const input = h("input", { name: key, ...state, onchange });
    return h("label.setting", h("span", h("code", key), h("small", description.adjustable[key])), input);
  };
  const dials = hasDial(description) ? [dial(description, adjust), slider(description, adjust)] : [];
  const header = h("header", h("h2", "Sensitivity"), h("span.muted", "Applies at once, without training"));
  return h("section.card", header, dials, others.map(setting));
}

/** A column for `classTable`, where the method can set each class apart. */
export function classSensitivity({ method, settings }, adjust) {
  const cell = (label) => {
    const key = `sensitivity.${label}`;
    const select = h("select", {
      name: key,
      ariaLabel: `Sensitivity of ${label}`,
      onchange: () => adjust(key, select.value),
    });
    const value = String(settings[key] ?? DIAL);
    const words = (level) => (level === DIAL ? "As the dial" : (LEVELS.get(level)?.[0] ?? level));
    return offer(select, [DIAL, ...LEVELS.keys(), value], value, words);
  };
  return method === "multiscale" ? ["Sensitivity", cell] : null;
}
