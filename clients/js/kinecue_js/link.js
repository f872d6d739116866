// One WebSocket that is opened again whenever it breaks. What is said on it is up to a subclass.

import { now } from "./clocks.js";

const FIRST_RETRY_S = 0.05;
const LAST_RETRY_S = 2;
const OPEN_PATIENCE_S = 5;
const GREETING_PATIENCE_S = 60; // A server may have to compile a method before it can answer.
const TOO_LARGE = 1009;
const TAKEN_OVER = 4409;

export class KinecueError extends Error {
  name = "KinecueError";

  constructor(message, code, status) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

/** Runs the user's callback. What it throws is reported as uncaught, and leaves the client whole. */
export function call(callback, value) {
  try {
    callback?.(value);
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}

/**
 * A subclass gives `_greeting()`, `_hear(message)`, `_greetedBy` (the type of the message that accepts the greeting)
 * and `_patience` (the seconds after which a silent server is taken for dead, if it is ever).
 */
export class Link {
  connected = false;
  error = null;
  _over = false;
  _heard = 0;
  _socket = null;
  _inbox = [];
  #url;
  #Socket;
  #timer;
  #delay = FIRST_RETRY_S;
  #since = Infinity;
  #refusal = null;
  #waiters = [];

  constructor(url, options) {
    this.#url = url;
    this._options = options;
    this.#start().catch((error) =>
      this._end(new KinecueError(`No WebSocket can be opened: ${error.message}`, "bad_request")),
    );
  }

  async ready() {
    await this._until(() => this.connected);
    if (this.error) throw this.error;
  }

  close() {
    this._end(null);
  }

  poll() {
    const transitions = [...this.#take()];
    if (this.error && !transitions.length) throw this.error;
    return transitions;
  }

  async *[Symbol.asyncIterator]() {
    do {
      await this._until(() => this._inbox.length);
      yield* this.#take();
    } while (!this._over || this._inbox.length);
    if (this.error) throw this.error;
  }

  /** What the user gets for an entry of the inbox, if anything. */
  _deliver(waiting) {
    return waiting;
  }

  /** The user has taken something from the inbox. */
  _taken() {}

  /** Whether another connection is wanted now, after one that closed with this code. */
  _again() {
    return true;
  }

  /** Hands an entry to `onTransition` at once, or else keeps it for `poll` and `for await`. */
  _put(waiting) {
    this._inbox.push(waiting);
    const { onTransition } = this._options;
    if (onTransition) for (const transition of this.#take()) call(onTransition, transition);
    this._changed();
  }

  async _until(condition) {
    while (!condition() && !this._over) await new Promise((resolve) => this.#waiters.push(resolve));
  }

  _changed() {
    for (const resolve of this.#waiters.splice(0)) resolve();
  }

  _end(error) {
    if (this._over) return;
    this._over = true;
    this.error = error;
    this._hangUp();
    this._changed();
    // Whoever only listens through callbacks would otherwise never learn of it.
    if (error) call(this._options.onError ?? console.error, error);
  }

  _hangUp() {
    const socket = this._socket;
    clearTimeout(this.#timer);
    this._socket = null;
    if (socket) {
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.onerror = () => {};
      if (socket.terminate) socket.terminate();
      else socket.close();
    }
    if (this.connected) call(this._options.onConnection, (this.connected = false));
  }

  _reconnect() {
    if (now() - this.#since > LAST_RETRY_S) this.#delay = FIRST_RETRY_S;
    this.#since = Infinity;
    this._hangUp();
    this.#after(this.#delay * (0.5 + Math.random() / 2), () => this.#connect());
    this.#delay = Math.min(2 * this.#delay, LAST_RETRY_S);
  }

  *#take() {
    while (this._inbox.length) {
      const transition = this._deliver(this._inbox.shift());
      this._taken();
      if (transition) yield transition;
    }
  }

  async #start() {
    // Node has a WebSocket of its own from version 22. The wait also lets a subclass finish its constructor.
    this.#Socket = await (globalThis.WebSocket ?? import("ws").then((ws) => ws.WebSocket));
    if (!this._over) this.#connect();
  }

  #after(seconds, action) {
    clearTimeout(this.#timer);
    if (!this._over) this.#timer = setTimeout(action, seconds * 1000);
  }

  #connect() {
    const socket = (this._socket = new this.#Socket(this.#url));
    this.#refusal = null;
    this.#after(OPEN_PATIENCE_S, () => this._reconnect());
    socket.onopen = () => {
      socket.onerror = () => {};
      socket.send(JSON.stringify(this._greeting()));
      this.#after(GREETING_PATIENCE_S, () => this._reconnect());
    };
    socket.onerror = () => this._reconnect(); // Node sends no close after a failure to open.
    socket.onmessage = ({ data }) => this.#read(data);
    socket.onclose = ({ code, reason }) => this.#closed(code, reason);
  }

  #read(data) {
    const socket = this._socket;
    let message;
    try {
      message = JSON.parse(data);
      this.#refusal = message.type === "error" ? message : null;
    } catch {
      return this._end(
        new KinecueError(`What answers at ${this.#url} does not speak Kinecue's protocol.`, "bad_request"),
      );
    }
    const greeted = !this.connected && message.type === this._greetedBy;
    this._heard++;
    this._hear(message);
    if (greeted && socket === this._socket) {
      this.connected = true;
      this.#since = now();
      this.#guard();
      this._greeted?.();
      this._changed();
      call(this._options.onConnection, true);
    }
  }

  #guard() {
    if (!this._patience) return clearTimeout(this.#timer);
    const heard = this._heard;
    this.#after(this._patience, () => (heard === this._heard ? this._reconnect() : this.#guard()));
  }

  #closed(code, reason) {
    if (code === TAKEN_OVER) {
      this._end(new KinecueError("Another producer has taken over this session. Give each its own name.", "conflict"));
    } else if (code === TOO_LARGE || (code >= 4400 && code < 4500)) {
      const message = this.#refusal?.message || reason || `The server closed the connection with code ${code}.`;
      this._end(new KinecueError(message, this.#refusal?.code ?? "bad_request"));
    } else if (this._again(code)) {
      this._reconnect();
    } else {
      this._end(null);
    }
  }
}
