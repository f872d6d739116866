// Follows sessions' transitions: each once and in order, or with word of a gap.

import { LowerBound, now } from "./clocks.js";
import { Link, call } from "./link.js";

const MOST_WAITING = 10_000;
const STATUS_EVERY_S = 0.5;
const STREAMING_S = 0.75;
const LATELY_S = 60;
const PING_EVERY_S = 2;

const keyOf = ({ session, body }) => JSON.stringify([session, body]);
const warnOfGap = () => console.warn("Some transitions may have been missed, and the server cannot replay them.");

/** Puts a whole status together, from a server that has many sessions and lists only some in each. */
class Statuses {
  #listed = new Map();

  /** `sent` is when it left the server. */
  completed(status, sent) {
    if (status.complete !== false) this.#listed.clear();
    for (const session of status.sessions) this.#listed.set(session.session, [sent, session]);
    if (status.complete !== false) return status;
    const sessions = [];
    for (const [name, [listed, session]] of this.#listed) {
      if (listed === sent) sessions.push(session);
      else if (session.connected && session.idle < STREAMING_S) sessions.push({ ...session, idle: STREAMING_S });
      else if (session.connected || sent - listed < LATELY_S)
        sessions.push({ ...session, idle: session.idle + sent - listed });
      else this.#listed.delete(name);
    }
    return { ...status, sessions, complete: true };
  }
}

export class Subscriber extends Link {
  status = null;
  _greetedBy = "subscribed";
  _patience = 3;
  #request;
  #cursor;
  #actions = new Map();
  #statuses = new Statuses();
  /** From the server's clock to ours, on this connection. */
  #left = null;
  #greeted;
  #pinged;
  /** When the last message with a clock, and the last status, left the server at the earliest. */
  #sent;
  #statusSent;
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
    return (this.status.sessions.find((each) => each.session === session)?.idle ?? Infinity) + now() - this.#statusSent;
  }

  _greeting() {
    [this.#left, this.#pinged] = [null, -Infinity];
    this.#greeted = this.#sent = now();
    return this.#request;
  }

  _hear({ clock, ...message }) {
    if (Number.isFinite(clock)) {
      this.#left ??= new LowerBound(clock, this.#greeted);
      if (message.type === "pong") this.#left.note(clock, message.echo);
      this.#sent = Math.min(this.#left.at(clock), now());
      if (now() - this.#pinged > PING_EVERY_S)
        this._socket.send(JSON.stringify({ type: "ping", echo: (this.#pinged = now()) }));
    }
    if (["transition", "status", "subscribed"].includes(message.type)) this.#request.after = message.cursor;
    if (message.type === "subscribed") this.status = null;
    if (message.type === "transition" || (message.type === "subscribed" && !message.recovered)) {
      this._put({ message, sent: this.#sent });
      // While the user's code takes nothing, the server's log is a better place for events than our memory.
      if ((this.#paused = this._inbox.length >= MOST_WAITING)) this._hangUp();
    } else if (message.type === "label") {
      call(this._options.onLabel, message);
    } else if (message.type === "measures") {
      // They carry no clock, but they left before the next status was due.
      const age = now() - this.#sent - STATUS_EVERY_S;
      if (age <= (this._options.maxAge ?? Infinity)) call(this._options.onMeasures, message);
    } else if (message.type === "status") {
      this.#statusSent = this.#sent;
      call(this._options.onStatus, (this.status = this.#statuses.completed(message, this.#sent)));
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
