// What is being taught to one model: its examples, its latest job, and the choices for the next one.

import { attempt } from "../widgets/dialogs.js";
import { server } from "./server.js";
import { NONE } from "../widgets/words.js";

/** By model. Gestures without takes are not on the server, and should survive a visit to another page. */
const named = new Map();

const orNull = (error) => {
  if (error.status === 404) return null;
  throw error;
};

/** Tells `change` whenever it has heard from the server. */
export class Lesson extends EventTarget {
  examples = [];
  job = null;
  /** The model that serves under this name, if there is one. */
  details = null;
  mirror = new Set();
  body = "whole";
  #loads = 0;

  constructor(model) {
    super();
    this.model = model;
    this.named = named.get(model) ?? new Set();
    named.set(model, this.named);
  }

  /** The gestures in the order in which they came, and then `none`. */
  get labels() {
    for (const { label } of this.examples) this.named.add(label);
    return [...[...this.named].filter((label) => label !== NONE), NONE];
  }

  get taught() {
    return this.labels.filter((label) => label !== NONE && this.takesOf(label).length);
  }

  get training() {
    return ["queued", "running", "saving"].includes(this.job?.state);
  }

  takesOf(label) {
    return this.examples.filter((example) => example.label === label);
  }

  async load() {
    const load = ++this.#loads;
    const job = await server.job("GET", this.model).catch(orNull);
    const [examples, details] = await Promise.all([
      server.examples("GET", this.model),
      server.client.model(this.model).catch(orNull),
    ]);
    if (load !== this.#loads) return;
    if (job && job.id !== this.job?.id)
      [this.mirror, this.body] = [new Set(job.settings.mirror), job.settings.body ?? "whole"];
    Object.assign(this, { examples, job, details });
    this.dispatchEvent(new Event("change"));
  }

  /** Asks only how the job is doing, unless that has ended. */
  async followJob() {
    const job = await server.job("GET", this.model);
    if (job.state !== this.job.state) return this.load();
    this.job = job;
    this.dispatchEvent(new Event("change"));
  }

  /** Does some work on the server, and then shows what came of it, even if it failed halfway. */
  async change(work) {
    await attempt(work)();
    await attempt(() => this.load())();
  }
}
