// Building elements. Text only ever enters the page as text nodes and properties, never as markup.

const ICONS = {
  alert: "M12 4 2.5 20h19zM12 10v4.5M12 17.2v.1",
  bolt: "M13 3 5 13.5h6L10 21l8-10.5h-6z",
  box: "M12 3 4 7.5v9l8 4.5 8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  camera: "M3.5 7h12v10h-12zM15.5 10.5l5-3v9l-5-3",
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6 6 18",
  download: "M12 4v11m-4.5-4.5L12 15l4.5-4.5M5 19.5h14",
  edit: "M4 20l1-4.5L16 4.5 19.5 8l-11 11zM13.5 7l3.5 3.5",
  eye: "M2.5 12S6 5.5 12 5.5 21.5 12 21.5 12 18 18.5 12 18.5 2.5 12 2.5 12zM12 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z",
  lock: "M5.5 11h13v9h-13zM8.5 11V7.5a3.5 3.5 0 0 1 7 0V11",
  pause: "M8.5 5.5v13M15.5 5.5v13",
  person: "M12 3a2 2 0 1 0 0 4 2 2 0 0 0 0-4zM12 9.5V15m0 0-3 6m3-6 3 6M6.5 13 12 9.5l5-1 1.5-4",
  play: "M8 5.5v13l10.5-6.5z",
  plus: "M12 5v14M5 12h14",
  record: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zM12 10a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
  trash: "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l1 13h9l1-13",
  upload: "M12 15V4M7.5 8.5 12 4l4.5 4.5M5 19.5h14",
};

/** `h("button.primary", { onclick }, "Save")`. Keys with a hyphen are attributes, and the others properties. */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (properties?.constructor === Object) {
    for (const [key, value] of Object.entries(properties)) {
      if (key.includes("-")) element.setAttribute(key, value);
      else element[key] = value;
    }
  } else {
    children.unshift(properties);
  }
  return fill(element, ...children);
}

/** Replaces the children. Lists are flattened, and whatever is false or missing is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter((child) => child || child === 0));
  return element;
}

/** A name that may wrap after its underscores, and so need not break in mid-word. */
export const breakable = (name) => name.split(/(?<=_)/).flatMap((part) => [part, h("wbr")]);

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Keeps one child for each item, by its `id` or, if it has none, by the item itself.
 * A child that stays is told by its `update`, and so keeps the focus.
 */
export function sync(parent, items, build) {
  const known = new Map([...parent.children].map((child) => [child.key, child]));
  const wanted = new Map(items.map((item) => [item.id ?? item, item]));
  for (const [key, child] of known) if (!wanted.has(key)) child.remove();
  let next = parent.firstElementChild;
  for (const [key, item] of wanted) {
    const child = known.get(key) ?? Object.assign(build(item), { key });
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
    child.update?.(item);
  }
}

/** Gives a select its options, without closing it if it is open. `textOf` gives the words for a value. */
export function offer(select, values, chosen, textOf = String) {
  sync(select, [...new Set(values)], (value) => h("option", { value }, textOf(value)));
  if (select.value !== String(chosen)) select.value = chosen;
  return select;
}

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export const iconButton = (name, label, onclick) =>
  h("button.quiet.square", { onclick, title: label, ariaLabel: label }, icon(name));

export const field = (label, control) =>
  h("label.field", h("span", label), Object.assign(control, { ariaLabel: label }));

export const empty = (name, title, ...advice) =>
  h("section.empty", h("span.emblem", icon(name)), h("h2", title), advice);

/** Calls `draw` now and at each of the target's events, until the signal ends. */
export function follow(target, type, signal, draw) {
  target.addEventListener(type, draw, { signal });
  draw();
}

export function every(seconds, signal, work) {
  const timer = setInterval(work, seconds * 1000);
  signal.addEventListener("abort", () => clearInterval(timer));
}

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
