// What is being taught to one model. All of it lives on the server, and this copy follows changes made anywhere.

import { attempt } from "../widgets/dialogs.js";
import { pause } from "../widgets/dom.js";
import { server } from "./server.js";
import { NONE } from "../widgets/words.js";

const FOLLOW_S = 1.5;
const FOLLOW_JOB_S = 0.4; // Often enough for the progress bar to move smoothly.

/** Tells `change` whenever the server's account has changed. */
export class Lesson extends EventTarget {
  examples = [];
  plan = { gestures: [], mirror: [], body: "whole" };
  job = null;
  /** Whether the examples or the plan have changed since that job. */
  outdated = false;
  /** Whether a model of this name was made elsewhere, so that training here would replace all that it knows. */
  foreign = false;
  /** The model that serves under this name, if there is one. */
  details = null;
  loaded = false;
  #known = "";
  #asked = 0;
  #shown = 0;

  /** It follows the server until the signal ends. */
  constructor(model, signal) {
    super();
    this.model = model;
    this.#follow(signal);
  }

  /** The gestures in the order in which they came, and then `none`. */
  get labels() {
    const named = new Set([...this.plan.gestures, ...this.examples.map(({ label }) => label)]);
    named.delete(NONE);
    return [...named, NONE];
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
    const turn = ++this.#asked;
    const { digest, ...lesson } = await server.lesson("GET", this.model);
    let details = null;
    if (digest) details = digest === this.details?.digest ? this.details : await server.client.model(this.model);
    if (turn < this.#shown) return;
    this.#shown = turn;
    const known = JSON.stringify([lesson, digest]);
    if (known === this.#known) return;
    this.#known = known;
    Object.assign(this, lesson, { details, loaded: true });
    this.dispatchEvent(new Event("change"));
  }

  /** Changes the plan. The gestures that exist are named too, so that they keep their order and outlive their takes. */
  choose({ add = [], ...choices }) {
    return server.lesson("PATCH", this.model, "", { json: { add: [...this.labels, ...add], ...choices } });
  }

  /** Does some work on the server, and then shows what is true, even if the work failed halfway. */
  async change(work) {
    await attempt(work)();
    await this.#refresh();
    this.dispatchEvent(new Event("change"));
  }

  /** The top bar tells of an outage, so this need not. */
  async #refresh() {
    try {
      await this.load();
    } catch (error) {
      if (error.name !== "KinecueError") throw error;
    }
  }

  async #follow(signal) {
    let last = -Infinity;
    while (!signal.aborted) {
      const due = this.training || performance.now() - last > 1000 * FOLLOW_S;
      if (due && (!document.hidden || this.training || !this.loaded)) {
        await this.#refresh();
        last = performance.now();
      }
      await pause(FOLLOW_JOB_S);
    }
  }
}
