// Sends one session's frames, and gets each of their transitions once.

import { LowerBound, now, running } from "./clocks.js";
import { KinecueError, Link, call } from "./link.js";

const BUFFER_BYTES = 16 * 2 ** 20;
const MOST_WAITING = 50_000;
const MAX_COORDINATE = 1e6;
const MAX_MESSAGE_BYTES = 2 ** 20;
const LEAST_VISIBILITY = 0.5; // Below it, MediaPipe has made the joint up.
const HELD_FROM_S = 0.05;
const CLOSE_PATIENCE_S = 30;
const WARN_EVERY_S = 10;
const DONE = 1000;

/** Tells new answers from repeated ones. They come in the order of `seq`, and several may share one. */
class Repeats {
  #seq = -1;
  #keys = new Set();

  isNew(seq, key) {
    if (seq > this.#seq) {
      this.#seq = seq;
      this.#keys.clear();
    }
    if (seq < this.#seq || this.#keys.has(key)) return false;
    this.#keys.add(key);
    return true;
  }
}

export class Producer extends Link {
  dropped = 0;
  _greetedBy = "welcome";
  _patience = 10;
  #hello;
  #limit;
  #serverClock = null;
  /** By `seq`, from `#oldest` to before `#next`, the frames that the server has not saved. */
  #frames = new Map();
  #oldest = 0;
  #next = 0;
  #size = 0;
  #sentUntil = 0;
  #transitions = new Repeats();
  #labels = new Repeats();
  #actions = new Map();
  #saved = false;
  #finishing = false;
  #quietUntil = new Map();

  constructor(url, token, options) {
    super(url, options);
    this.#hello = { type: "hello", model: options.model, layout: options.layout, token, resume: false, heartbeat: true };
    this.#limit = options.bufferBytes ?? BUFFER_BYTES;
  }

  send(bodies, t, places) {
    if (this._over || this.#finishing) throw this.error ?? new KinecueError("This producer is closed.", "closed");
    const fields = encode(bodies, t, places);
    while (this.#size + fields.length > this.#limit && this.#frames.size) {
      this.#forgetBefore(this.#oldest + 1);
      this.dropped++;
      this.#warn("The buffer is full of frames that the server has not saved, so the oldest are dropped.");
    }
    const seq = this.#next++;
    this.#frames.set(seq, { made: now(), fields });
    this.#size += fields.length;
    // A socket queues without bound, so a stalled one is given up for another, which starts from what is kept.
    if (this.connected && this._socket.bufferedAmount > 2 * this.#limit + MAX_MESSAGE_BYTES) this._reconnect();
    if (this.connected) this.#transmit(seq);
    return seq;
  }

  async drain() {
    await this._until(() => this.#size <= this.#limit / 2);
  }

  async close() {
    if (!this.#finishing && this.connected) this.#bye();
    this.#finishing = true;
    if (!(this.connected || this.#frames.size || this.#actions.size)) this._end(null);
    const progress = () => `${this.connected && this._heard} ${this.#frames.size}`;
    let before = progress();
    const patience = setInterval(() => {
      const problem = `The server stopped answering before the session's end, with ${this.#frames.size} frames unsaved.`;
      if (before === (before = progress())) this._end(new KinecueError(problem, "unreachable"));
    }, CLOSE_PATIENCE_S * 1000);
    await this._until(() => false);
    clearInterval(patience);
    if (this.error) throw this.error;
  }

  _greeting() {
    return this.#hello;
  }

  _greeted() {
    for (const seq of this.#frames.keys()) this.#transmit(seq);
    if (this.#finishing) this.#bye();
  }

  _again(code) {
    return !(this.#finishing && this.connected && code === DONE);
  }

  _hear(message) {
    if (message.type === "label") {
      if (this._options.onLabel && this.#labels.isNew(message.seq, message.body)) call(this._options.onLabel, message);
    } else if (message.type === "transition") {
      this.#passOn(message);
    } else if (message.type === "saved") {
      this.#saved = true;
      this.#forgetBefore(message.seq + 1);
      this._changed();
    } else if (message.type === "heartbeat") {
      this.#serverClock?.note(running(), message.clock);
    } else if (message.type === "welcome") {
      this.#welcomed(message);
    } else if (message.type === "warning") {
      this.#warn(message.message, message.code);
    } else if (message.type === "error" && ["bad_frame", "too_many_bodies"].includes(message.code)) {
      this.#warn(message.message);
    }
  }

  #welcomed({ resumed, next_seq: nextSeq, recent, proof, clock }) {
    this.#hello.proof = proof;
    this.#serverClock = Number.isFinite(clock) ? new LowerBound(running(), clock) : null;
    // A state that is ahead of all we sent cannot be ours, so the session must start afresh.
    const ours = nextSeq <= this.#sentUntil;
    if (this.#saved && !(ours && resumed)) {
      for (const start of this.#actions.values())
        this._put({ ...start, from: start.to, to: null, reason: "reset", performance: null });
      this.#actions.clear();
      this.#saved = false;
    }
    this.#hello.resume = ours;
    if (!ours) return this._reconnect();
    for (const missed of recent ?? []) this.#passOn(missed);
    this.#forgetBefore(nextSeq);
  }

  #passOn(transition) {
    if (!this.#transitions.isNew(transition.seq, JSON.stringify([transition.body, transition.to]))) return;
    if (transition.to === null) this.#actions.delete(transition.body);
    else this.#actions.set(transition.body, transition);
    if (this._inbox.length >= MOST_WAITING) this._inbox.shift();
    this._put(transition);
  }

  #transmit(seq) {
    const { made, fields } = this.#frames.get(seq);
    const held = now() - made;
    const waited = held > HELD_FROM_S ? `"held":${held.toFixed(3)},` : "";
    const left = this.#serverClock ? `"clock":${this.#serverClock.at(running()).toFixed(4)},` : "";
    this._socket.send(`{"type":"frame","seq":${seq},${waited}${left}${fields}`);
    this.#sentUntil = Math.max(this.#sentUntil, seq + 1);
  }

  #bye() {
    this._socket.send('{"type":"bye"}');
  }

  #forgetBefore(seq) {
    for (; this.#oldest < Math.min(seq, this.#next); this.#oldest++) {
      this.#size -= this.#frames.get(this.#oldest).fields.length;
      this.#frames.delete(this.#oldest);
    }
  }

  #warn(text, kind = "") {
    if (now() < (this.#quietUntil.get(kind) ?? 0)) return;
    this.#quietUntil.set(kind, now() + WARN_EVERY_S);
    call(this._options.onWarning ?? console.warn, text);
  }
}

/** The end of a frame's JSON, from `t` on. */
function encode(bodies, t, places) {
  if (!Number.isFinite(t)) throw new KinecueError("t must be a finite number of seconds.", "bad_frame");
  const listed = Array.isArray(bodies) ? [["0", bodies]] : bodies instanceof Map ? [...bodies] : Object.entries(bodies);
  const fields = JSON.stringify({
    t,
    bodies: listed.map(([id, joints]) => ({ id: String(id), joints: joints.map(checked), place: places?.[id] })),
  });
  if (fields.length > MAX_MESSAGE_BYTES - 2 ** 15) {
    throw new KinecueError("The frame is over the limit of 1 MiB. Send fewer bodies.", "bad_frame");
  }
  return fields.slice(1);
}

const inRange = (value) => typeof value === "number" && Math.abs(value) <= MAX_COORDINATE;

function checked(joint) {
  if (joint === null || joint === undefined || joint.visibility < LEAST_VISIBILITY) return null;
  const listed = Array.isArray(joint) ? joint : joint.length ? Array.from(joint) : [joint.x, joint.y, joint.z];
  if (listed.length === 3 && inRange(listed[0]) && inRange(listed[1]) && inRange(listed[2])) return listed;
  if (listed.length === 3 && listed.some(Number.isNaN)) return null;
  throw new KinecueError("Each joint must be three numbers within ±1e6, or null if it is not seen.", "bad_frame");
}
