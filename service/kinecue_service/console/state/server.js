// The server: its client, what the token allows, and which sessions it has.

import { Client, segment } from "../../client/kinecue.js";
import { recall, remember } from "./choices.js";
import { pause } from "../widgets/dom.js";

const TOKEN = "kinecue-token";
const POLL_S = 1;
const PATIENCE_MS = 5000;

/** Tells `access` when the scopes change, `sessions` once a second, and `back` when an outage is over. */
class Server extends EventTarget {
  client = new Client({ token: this.token });
  /** Null until the server has first answered. Empty while it wants a token. */
  scopes = null;
  online = true;
  sessions = [];
  #shown = null;

  get token() {
    return sessionStorage.getItem(TOKEN);
  }

  can(scope) {
    return this.scopes.includes(scope);
  }

  /** Throws if the server refuses the token. */
  async signIn(token) {
    const client = new Client({ token });
    await client.request("GET", "/v1/access");
    sessionStorage.setItem(TOKEN, token);
    this.client = client;
    await this.#poll();
  }

  signOut() {
    sessionStorage.removeItem(TOKEN);
    location.reload();
  }

  /** The user has asked for this session. */
  prefer(name) {
    remember("session", name);
  }

  /** The session to show: the user's choice while it streams, or else one that does, or else one that did. */
  choose() {
    const wanted = [recall("session"), this.#shown].map((name) => this.status(name)).filter(Boolean);
    const candidates = [...wanted, ...this.sessions];
    this.#shown = (candidates.find(({ connected }) => connected) ?? candidates[0])?.session ?? null;
    return this.#shown;
  }

  status(name) {
    return this.sessions.find(({ session }) => session === name);
  }

  giveModel(session, model) {
    return this.client.request("PUT", `/v1/sessions/${segment(session)}/model`, { json: { model } });
  }

  examples(method, model, rest = "", options = {}) {
    return this.client.request(method, `/v1/examples/${segment(model)}${rest}`, options);
  }

  lesson(method, model, rest = "", options = {}) {
    return this.client.request(method, `/v1/lessons/${segment(model)}${rest}`, options);
  }

  recentTransitions(session, signal) {
    return this.client.request("GET", `/v1/sessions/${segment(session)}/transitions`, { signal });
  }

  job(method, model, json) {
    return this.client.request(method, `/v1/jobs/${segment(model)}`, { json });
  }

  async run() {
    for (;;) {
      if (!document.hidden || !this.scopes) await this.#poll();
      await pause(POLL_S);
    }
  }

  async #poll() {
    const { client, online, scopes } = this;
    const get = (path) => client.request("GET", path, { signal: AbortSignal.timeout(PATIENCE_MS) });
    let news;
    try {
      const held = online && scopes?.length ? scopes : (await get("/v1/access")).scopes;
      const sessions = held.some((scope) => scope !== "send") ? await get("/v1/sessions") : [];
      news = { online: true, scopes: held, sessions: sessions.sort((a, b) => a.session.localeCompare(b.session)) };
    } catch ({ code }) {
      news = code === "unauthorized" ? { online: true, scopes: [], sessions: [] } : { online: false };
    }
    if (client !== this.client) return;
    Object.assign(this, news);
    if (JSON.stringify(scopes) !== JSON.stringify(this.scopes)) this.dispatchEvent(new Event("access"));
    else if (this.online && !online) this.dispatchEvent(new Event("back"));
    this.dispatchEvent(new Event("sessions"));
  }
}

export const server = new Server();
