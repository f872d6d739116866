// Renaming and deleting gestures. Each starts from what the server has now, and asks before anything is lost.

import { confirm, tell } from "./dialogs.js";
import { server } from "../state/server.js";
import { NONE, className, count } from "./words.js";

async function relabel(lesson, examples, label) {
  for (const { id } of examples) await server.examples("PATCH", lesson.model, `/${id}`, { json: { label } });
}

/** To a name that is taken, this is a merge. */
export async function renameGesture(lesson, label, name) {
  await lesson.load();
  const [takes, merging] = [lesson.takesOf(label), lesson.labels.includes(name)];
  const mirrored = lesson.plan.mirror.includes(label);
  if (merging) {
    const fate = name === NONE ? "will teach what must not trigger" : `will join those of “${name}”`;
    const text = `That name is taken. The ${count(takes.length, "take")} of “${label}” ${fate}.`;
    if (!(await confirm({ title: `Merge into “${className(name)}”?`, text, action: "Merge", danger: true }))) return;
  }
  await relabel(lesson, takes, name);
  await lesson.choose({ add: [name], remove: [label], mirror: merging ? {} : { [name]: mirrored } });
  if (!merging) return;
  const undo = async () => {
    await relabel(lesson, takes, label);
    await lesson.choose({ add: [label], mirror: { [label]: mirrored } });
  };
  tell(`Merged “${label}” into “${className(name)}”.`, () => lesson.change(undo));
}

/** Deletes one gesture or, without `label`, everything. If takes come while the user decides, they are asked again. */
export async function deleteTakes(lesson, label) {
  for (;;) {
    await lesson.load();
    const held = (label ? lesson.takesOf(label) : lesson.examples).length;
    const title = label ? `Delete “${label}”?` : `Delete all takes of “${lesson.model}”?`;
    const text = `Its ${count(held, "take")} cannot be brought back. A trained model stays as it is.`;
    if (held && !(await confirm({ title, text, action: "Delete", danger: true }))) return;
    try {
      return await server.lesson("DELETE", lesson.model, "", { query: { takes: held, ...(label && { label }) } });
    } catch (error) {
      if (error.code !== "conflict") throw error;
    }
  }
}
