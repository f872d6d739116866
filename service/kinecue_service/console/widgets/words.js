// How numbers, names and the server's sentences are written.

export const NONE = "none";
export const STARTER = "starter";

export const percent = (share) => `${Math.round(100 * share)}%`;
export const count = (number, one, many = `${one}s`) => `${number} ${number === 1 ? one : many}`;
export const seconds = (value) => `${value.toFixed(1)} s`;
export const date = (time) => new Date(time * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const className = (label) => (label === NONE ? "None of these" : label);
export const link = (page, name) => `#/${page}/${encodeURIComponent(name)}`;
export const listed = (names) => new Intl.ListFormat("en-GB").format(names);

export function bytes(size) {
  if (size < 2 ** 20) return `${Math.ceil(size / 2 ** 10)} KiB`;
  return `${Number((size / 2 ** 20).toFixed(1))} MiB`;
}

/** The class that a typed name stands for. Both names of the class of no action are that class. */
export function classNamed(text) {
  const name = text.normalize().trim();
  return [NONE, className(NONE).toLowerCase()].includes(name.toLowerCase()) ? NONE : name;
}

/** A sentence that the server wrote with the command line in mind, in the page's own words. */
export function plainly(message) {
  return message
    .replace(/\b\d{1,3}(,\d{3})+(?= bytes) bytes/g, (size) => bytes(parseInt(size.replaceAll(",", ""))))
    .replaceAll(`\`${NONE}\``, `“${className(NONE)}”`)
    .replace(/`([^`]*)`/g, "“$1”");
}
