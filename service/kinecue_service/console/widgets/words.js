// How numbers and names are written.

export const NONE = "none";

export const percent = (share) => `${Math.round(100 * share)}%`;
export const count = (number, one, many = `${one}s`) => `${number} ${number === 1 ? one : many}`;
export const seconds = (value) => `${value.toFixed(1)} s`;
export const bytes = (size) =>
  size < 2 ** 20 ? `${Math.ceil(size / 2 ** 10)} KiB` : `${(size / 2 ** 20).toFixed(1)} MiB`;
export const date = (time) => new Date(time * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const className = (label) => (label === NONE ? "None of these" : label);
export const link = (page, name) => `#/${page}/${encodeURIComponent(name)}`;
