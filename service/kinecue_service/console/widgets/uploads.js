// Adding recordings as examples, and asking for what a file does not say about itself.

import { ask, complain, meanwhile, tell } from "./dialogs.js";
import { server } from "../state/server.js";
import { count } from "./words.js";

/** The server's refusal names the option of `kinecue train` that would help. */
const OPTIONS = {
  "--layout": "Layout",
  "--fps": "Frames a second",
  "--time-unit": "Time unit",
  "--length-unit": "Length unit",
};

/** Resolves to whether the user has put the missing option into `query`. */
async function askFor(option, text, query) {
  const key = option.slice(2).replace("-", "_");
  const value = await ask({ title: "About this file", text, label: OPTIONS[option], value: query[key], action: "Add" });
  if (value) query[key] = value;
  return Boolean(value);
}

/** An answer holds for the rest of the files too. Without `label`, the files must have labels of their own. */
export async function addFiles(model, files, label) {
  const [query, waiting, added] = [label ? { label } : {}, [...files], []];
  while (waiting.length) {
    const body = waiting.shift();
    const upload = server.examples("POST", model, "/files", { body, query: { ...query, name: body.name } });
    try {
      added.push(...(await meanwhile(`Adding file ${files.length - waiting.length} of ${files.length}…`, upload)));
    } catch ({ message }) {
      const option = Object.keys(OPTIONS).find((flag) => message.includes(flag));
      if (!option) complain(message.includes(body.name) ? message : `${body.name}: ${message}`);
      else if (await askFor(option, message, query)) waiting.unshift(body);
      else break;
    }
  }
  const cut = label && added.length > files.length ? " Open a take to change its cut." : "";
  if (added.length) tell(`Added ${count(added.length, "example")}.${cut}`);
}
