// One session as it is watched: its newest view, its actions, and the frames of the last minutes, kept only here.

import { server } from "./server.js";

const KEPT_S = 90;
const MOST_FRAMES = 6000;
const MOST_ACTIONS = 50;
const RATE_S = 2;
const LEAD_S = 2; // A movement has begun some time before it triggers.
const TAIL_S = 0.7;
const LONGEST_CLIP_S = 8;

const clock = () => performance.now() / 1000;

/** Tells `view` at most once for each frame of the screen, `actions` at each transition, and `repetitions` at each that is counted. */
export class Feed extends EventTarget {
  view = null;
  /** The views, oldest first. When capture time goes back, they start afresh in a new run. */
  history = [];
  run = 0;
  /** Newest first: `{ id, body, label, confidence, start, end, when, run }`. `end` is null while open. */
  actions = [];
  /** Oldest first: `{ body, label, number, began, ended, similarity }`. The last three may be null. */
  repetitions = [];
  /** The same, in a list for each body and class. */
  counts = new Map();
  /** The id of the body whose scores are shown. */
  chosen = null;
  /** Why the server has refused to show the session, if it has. */
  refusal = null;
  #heard = clock();
  #drawing = false;
  #counted = new Set();

  constructor(session, signal) {
    super();
    this.session = session;
    const onError = (error) => (this.refusal = error);
    const onTransition = (event) => this.#transition(event, this.run);
    const links = [server.client.watch(session, { onView: (view) => this.#see(view), onError })];
    if (server.can("subscribe")) {
      const subscriber = server.client.subscribe({ sessions: session, onTransition, onError, onGap() {} });
      links.push(subscriber);
      this.#recall(subscriber, signal);
    }
    signal.addEventListener("abort", () => links.forEach((link) => link.close()));
  }

  get body() {
    const bodies = this.view?.bodies ?? [];
    return bodies.find(({ id }) => id === this.chosen) ?? bodies.find(({ pose }) => pose) ?? bodies[0];
  }

  /** Seconds since the last view. */
  get silence() {
    return clock() - this.#heard;
  }

  /** Views a second, lately. Not finite until there are two. */
  get rate() {
    const frames = this.since(this.view?.t - RATE_S);
    return (frames.length - 1) / (frames.at(-1)?.t - frames[0]?.t);
  }

  since(t) {
    return this.history.slice(this.history.findLastIndex((view) => view.t < t) + 1);
  }

  holds(action) {
    return action.run === this.run && this.history[0]?.t < action.start;
  }

  /** The frames around an action, short of its neighbours, as the body of a new example. */
  clipOf(action) {
    const own = this.actions.filter(({ body, run }) => body === action.body && run === action.run);
    const index = own.indexOf(action);
    const [next, previous] = [own[index - 1], own[index + 1]];
    const start = Math.max(action.start - LEAD_S, Math.min(previous?.end ?? -Infinity, action.start - TAIL_S));
    const end = Math.min((action.end ?? Infinity) + TAIL_S, (next?.start ?? Infinity) - TAIL_S, start + LONGEST_CLIP_S);
    return this.clip(action.body, start, Math.max(end, action.start));
  }

  clip(id, start, end) {
    const frames = this.since(start).filter(({ t }) => t <= end);
    const seen = frames.flatMap(({ t, bodies }) =>
      bodies.filter((body) => body.id === id).map(({ joints }) => ({ t, joints })),
    );
    return {
      name: this.session,
      layout: this.view.layout,
      t: seen.map(({ t }) => t),
      joints: seen.map(({ joints }) => joints),
    };
  }

  resetCounts() {
    [this.repetitions, this.counts] = [[], new Map()];
    this.dispatchEvent(new Event("repetitions"));
  }

  /** The last few come again with each view, since a slow page misses some views. */
  #count({ body, from: label, seq, t, performance }) {
    const key = JSON.stringify([body, seq, t]);
    if (this.#counted.has(key)) return;
    this.#counted.add(key);
    const id = JSON.stringify([body, label]);
    const own = this.counts.get(id) ?? this.counts.set(id, []).get(id);
    const { began, ended, similarity } = performance ?? { began: null, ended: null, similarity: null };
    own.push({ body, label, number: own.length + 1, began, ended, similarity });
    this.repetitions.push(own.at(-1));
    this.dispatchEvent(new Event("repetitions"));
  }

  #see(view) {
    if (view.t < this.view?.t || view.seq < this.view?.seq)
      [this.history, this.run, this.#counted] = [[], this.run + 1, new Set()];
    this.history.push((this.view = view));
    while (this.history.length > MOST_FRAMES || this.history[0].t < view.t - KEPT_S) this.history.shift();
    this.#heard = clock();
    for (const closing of view.repetitions ?? []) this.#count(closing);
    if (this.#drawing) return;
    this.#drawing = true;
    requestAnimationFrame(() => {
      this.#drawing = false;
      this.dispatchEvent(new Event("view"));
    });
  }

  /** Adds the triggers from before the page opened. They are asked for after subscribing, so that none falls between. */
  async #recall(subscriber, signal) {
    const earlier = await subscriber
      .ready()
      .then(() => server.recentTransitions(this.session, signal))
      .catch(() => []); // The live ones still come, and the top bar tells of an outage.
    const later = this.actions;
    this.actions = [];
    // They belong to no run, since their frames are gone.
    for (const event of earlier) if (!later.some(({ id }) => id === event.cursor)) this.#transition(event, null);
    this.actions = [...later, ...this.actions].slice(0, MOST_ACTIONS);
    this.dispatchEvent(new Event("actions"));
  }

  #transition({ body, to, t, confidence, cursor, age }, run) {
    const open = this.actions.find((action) => action.body === body && action.end === null);
    if (open) open.end = Math.max(t, open.start);
    if (to !== null && !this.actions.some(({ id }) => id === cursor)) {
      const about = { id: cursor, when: new Date(Date.now() - 1000 * age), run };
      this.actions = [
        { ...about, body, label: to, confidence, start: t, end: null },
        ...this.actions.slice(0, MOST_ACTIONS - 1),
      ];
    }
    if (run !== null) this.dispatchEvent(new Event("actions"));
  }
}
