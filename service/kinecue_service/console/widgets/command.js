// Commands that work as they are shown.

import { h } from "./dom.js";
import { server } from "../state/server.js";

const USUAL_SERVER = "http://127.0.0.1:8000";

/** A name may hold anything, and a POSIX shell takes nothing between single quotes as code. */
const quoted = (word) => (/^[\w.:/=+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** With `--server`, unless this server is where commands look anyway. A line breaks between words if it can. */
export function command(...words) {
  const { url } = server.client;
  if (url.replace("//localhost", "//127.0.0.1") !== USUAL_SERVER) words.push("--server", url);
  const shown = words.flatMap((word) => [" ", h("span", quoted(word))]);
  return h("code.command", shown.slice(1));
}
