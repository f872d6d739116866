// Follows sessions' transitions: each once and in order, or with word of a gap.

import { Link, call, now } from "./link.js";

const MOST_WAITING = 10_000;
const STATUS_EVERY_S = 0.5;
const STATUS_WITHIN_S = STATUS_EVERY_S + 0.25;

const keyOf = ({ session, body }) => JSON.stringify([session, body]);
const warnOfGap = () => console.warn("Some transitions may have been missed, and the server cannot replay them.");

/**
 * When messages left the server, at the latest. A stalled network or page must not make them look fresh.
 * A status leaves every STATUS_EVERY_S, so whatever comes before the next one left before that was due.
 */
class Pulse {
  /** Of the last status. */
  sent = now();
  #came = now();

  latest() {
    return Math.min(now(), this.sent + STATUS_WITHIN_S);
  }

  beat() {
    const pause = now() - this.#came;
    this.sent = STATUS_EVERY_S / 2 < pause && pause < STATUS_WITHIN_S ? now() : this.latest();
    this.#came = now();
  }
}

export class Subscriber extends Link {
  status = null;
  _greetedBy = "subscribed";
  _patience = 3;
  _owed = true;
  #request;
  #cursor;
  #actions = new Map();
  #pulse = new Pulse();
  #paused = false;

  constructor(url, token, options) {
    super(url, options);
    const sessions = typeof options.sessions === "string" ? [options.sessions] : options.sessions;
    const [labels, measures] = [options.onLabel, options.onMeasures].map(Boolean);
    this.#request = { type: "subscribe", token, sessions, after: options.after, labels, measures };
    this.#cursor = options.after;
  }

  get cursor() {
    return (this._inbox.length ? this.#cursor : this.#request.after) ?? null;
  }

  get actions() {
    return [...this.#actions.values()];
  }

  silence(session) {
    if (!(this.connected && this.status?.store_healthy)) return Infinity;
    return (this.status.sessions.find((each) => each.session === session)?.idle ?? Infinity) + now() - this.#pulse.sent;
  }

  _greeting() {
    return this.#request;
  }

  _hear(message) {
    if (["transition", "status", "subscribed"].includes(message.type)) this.#request.after = message.cursor;
    if (message.type === "subscribed") [this.status, this.#pulse] = [null, new Pulse()];
    if (message.type === "transition" || (message.type === "subscribed" && !message.recovered)) {
      this._put({ message, sent: this.#pulse.latest() });
      // While the user's code takes nothing, the server's log is a better place for events than our memory.
      if ((this.#paused = this._inbox.length >= MOST_WAITING)) this._hangUp();
    } else if (message.type === "label") {
      call(this._options.onLabel, message);
    } else if (message.type === "measures") {
      if (now() - this.#pulse.latest() <= (this._options.maxAge ?? Infinity)) call(this._options.onMeasures, message);
    } else if (message.type === "status") {
      this.#pulse.beat();
      call(this._options.onStatus, (this.status = message));
    }
  }

  _taken() {
    if (this.#paused && this._inbox.length <= MOST_WAITING / 2) {
      this.#paused = false;
      this._reconnect();
    }
  }

  _deliver({ message, sent }) {
    if (message.type === "subscribed") return this.#startFrom(message);
    const event = { ...message, age: message.age + now() - sent };
    const key = keyOf(event);
    this.#cursor = event.cursor;
    if (event.to === null) {
      // An end made up for a gap may come when the body is already in another action.
      if (this.#actions.get(key)?.to === event.from) this.#actions.delete(key);
    } else if (event.age <= (this._options.maxAge ?? Infinity)) {
      this.#actions.set(key, event);
    } else if (event.from === null || event.from === event.to) {
      return null;
    } else {
      // A switch is also an end, and ends are never too old.
      this.#actions.delete(key);
      return { ...event, to: null, reason: "finished" };
    }
    return event;
  }

  /** Takes the server's word for what is open, and ends the actions whose own ends fell into the gap. */
  #startFrom({ cursor, open }) {
    const missed = Boolean(this.#cursor);
    const before = this.actions;
    this.#cursor = cursor;
    this.#actions = new Map((open ?? []).map((start) => [keyOf(start), start]));
    for (const start of before.reverse()) {
      if (this.#actions.get(keyOf(start))?.to === start.to) continue;
      const end = { ...start, from: start.to, to: null, reason: "stream_lost", cursor, replayed: true, age: 0 };
      this._inbox.unshift({ message: { ...end, performance: null }, sent: now() });
    }
    if (missed) call(this._options.onGap ?? warnOfGap, { open: open ?? [] });
    return null;
  }
}
