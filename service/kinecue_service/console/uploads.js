// Adding recordings as examples, and asking for what a file does not say about itself.

import { ask, complain, tell } from "./dialogs.js";
import { server } from "./server.js";
import { count } from "./words.js";

/** The server's refusal names the option of `kinecue train` that would help. */
const OPTIONS = {
  "--layout": "Layout",
  "--fps": "Frames a second",
  "--time-unit": "Time unit",
  "--length-unit": "Length unit",
};

/** An answer holds for the rest of the files too. Without `label`, the files must have labels of their own. */
export async function addFiles(model, files, label) {
  const query = label ? { label } : {};
  let added = 0;
  for (let index = 0; index < files.length; index++) {
    const file = files[index];
    try {
      added += (await server.examples("POST", model, "/files", { body: file, query: { ...query, name: file.name } }))
        .length;
    } catch ({ message }) {
      const option = Object.keys(OPTIONS).find((flag) => message.includes(flag));
      const key = option?.slice(2).replace("-", "_");
      const value =
        option &&
        (await ask({
          title: "About this file",
          text: message,
          label: OPTIONS[option],
          value: query[key],
          action: "Add",
        }));
      if (value) [query[key], index] = [value, index - 1];
      else if (option) break;
      else complain(message.includes(file.name) ? message : `${file.name}: ${message}`);
    }
  }
  if (added) tell(`Added ${count(added, "example")}.`);
}
