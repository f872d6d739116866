// The client of Kinecue for browsers and Node. kinecue.d.ts describes every call.

import { KinecueError, Link, call } from "./link.js";
import { Producer } from "./producer.js";
import { Subscriber } from "./subscriber.js";

export { KinecueError };

const DEFAULT_URL = "http://127.0.0.1:8000";

class Viewer extends Link {
  _greetedBy = "watching";
  _patience = null; // Nothing is owed while the session sends no frames.
  #token;

  constructor(url, token, options) {
    super(url, options);
    this.#token = token;
  }

  _greeting() {
    return { type: "watch", token: this.#token };
  }

  _hear(message) {
    if (message.type === "view") call(this._options.onView, message);
  }
}

export class Client {
  #token;

  constructor({ url, token } = {}) {
    const env = globalThis.process?.env ?? {};
    const given = String(url || env.KINECUE_URL || (servedBy() ?? DEFAULT_URL)).trim();
    const full = (given.includes("://") ? given : `http://${given}`).replace(/^ws/, "http");
    const parts = URL.canParse(full) && new URL(full);
    if (!/^https?:$/.test(parts.protocol) || parts.username || parts.password || parts.search || parts.hash) {
      throw new KinecueError(`A server's address looks like ${DEFAULT_URL}. A token is given apart.`, "bad_request");
    }
    this.url = parts.href.replace(/\/+$/, "");
    this.#token = (token || env.KINECUE_TOKEN || "").trim() || undefined;
    if (/[^ -~]/.test(this.#token ?? "")) {
      throw new KinecueError("The token may hold only printable ASCII characters.", "unauthorized");
    }
  }

  produce(session, options) {
    return new Producer(this.#socket(`/v1/sessions/${segment(session)}/frames`), this.#token, options);
  }

  subscribe(options = {}) {
    return new Subscriber(this.#socket("/v1/events"), this.#token, options);
  }

  watch(session, options) {
    return new Viewer(this.#socket(`/v1/sessions/${segment(session)}/watch`), this.#token, options);
  }

  async models() {
    return this.request("GET", "/v1/models");
  }

  async model(name) {
    return this.request("GET", modelPath(name));
  }

  async uploadModel(name, body) {
    return this.request("PUT", modelPath(name), { body });
  }

  async downloadModel(name) {
    return this.request("GET", `${modelPath(name)}/file`);
  }

  async adjustModel(name, settings) {
    return this.request("PATCH", modelPath(name), { json: { settings } });
  }

  async deleteModel(name) {
    await this.request("DELETE", modelPath(name));
  }

  async sessions() {
    return this.request("GET", "/v1/sessions");
  }

  async request(method, path, { json, body, query, signal } = {}) {
    const headers = this.#token ? { Authorization: `Bearer ${this.#token}` } : {};
    if (json !== undefined) [headers["Content-Type"], body] = ["application/json", JSON.stringify(json)];
    const url = `${this.url}/${path.replace(/^\/+/, "")}${query ? `?${new URLSearchParams(query)}` : ""}`;
    let response, answer;
    try {
      response = await fetch(url, { method, headers, body, signal });
      const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
      answer = response.status === 204 ? null : await (isJson ? response.json() : response.blob());
    } catch (error) {
      throw signal?.aborted ? error : new KinecueError(`No server answers at ${this.url}.`, "unreachable");
    }
    if (response.ok) return answer;
    const message = answer?.message ?? `${this.url} answered ${method} with HTTP ${response.status}.`;
    throw new KinecueError(
      message,
      answer?.code ?? (response.status < 500 ? "bad_request" : "unreachable"),
      response.status,
    );
  }

  #socket(path) {
    return this.url.replace(/^http/, "ws") + path;
  }
}

/** The server that this file came from, if it came from one. */
function servedBy() {
  return import.meta.url.match(/^(https?:.+)\/client\/kinecue\.js$/)?.[1];
}

/** A name as one step of a path. */
export function segment(name) {
  if (["", ".", ".."].includes(name))
    throw new KinecueError(`"${name}" cannot be a name. Choose another.`, "bad_request");
  return encodeURIComponent(name);
}

function modelPath(name) {
  if (name.includes("/")) throw new KinecueError("A model's name cannot hold a slash. Choose another.", "bad_request");
  return `/v1/models/${segment(name)}`;
}
