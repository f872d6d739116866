// This browser's camera as a session. The pictures stay in the page: a worker finds the skeleton, and only that is sent.

import { server } from "./server.js";

const NAME = "camera";
const PICTURE = { width: { ideal: 640 }, height: { ideal: 480 }, frameRate: { ideal: 30 }, facingMode: "user" };
const HIPS = [23, 24];

const NO_CAMERA = "No camera was found. Plug one in, or lift its privacy switch, and try again.";
const IN_USE = "The camera cannot be opened. Close the other programs that use it, and try again.";
/** By the names of the errors of getUserMedia. */
const REFUSALS = {
  NotAllowedError:
    "This page may not use the camera. Allow it with the icon beside the address, and in the system's privacy settings.",
  NotFoundError: NO_CAMERA,
  OverconstrainedError: NO_CAMERA,
  NotReadableError: IN_USE,
  AbortError: IN_USE,
};
const INSECURE =
  "Browsers give the camera only to pages from this computer, or over HTTPS. " +
  "Open the console on the server's own computer as localhost, or give the server a certificate.";

// The page's policy lets no text become a script's address, other than through this one.
const rules = { createScriptURL: () => new URL("../tracking/worker.js", import.meta.url).href };
const workerAddress = globalThis.trustedTypes?.createPolicy("tracker", rules) ?? rules;

/** A name that no other camera is streaming under, since a producer takes a session over from the one before. */
function freeName() {
  for (let number = 1; ; number++) {
    const name = number > 1 ? `${NAME}-${number}` : NAME;
    if (!server.status(name)?.connected) return name;
  }
}

/** Tells `change` when its state does, and `picture` for each one that has been tracked. It outlives a change of page. */
class Camera extends EventTarget {
  /** `off`, `asking` for the permission, `loading` the tracker, or `on`. */
  state = "off";
  /** Why it is off, if the user did not turn it off. */
  problem = null;
  session = null;
  /** The last picture that was tracked, and the person's 33 landmarks in it, if there is one. */
  picture = null;
  landmarks = null;
  #life = null;

  streams(session) {
    return this.state === "on" && session === this.session;
  }

  /** The session asks for `model`, if one is given. */
  async start(model) {
    if (this.state !== "off") return;
    if (!isSecureContext) return this.stop(INSECURE);
    const { signal } = (this.#life = new AbortController());
    try {
      this.#enter("asking");
      const video = await this.#open(signal);
      this.#enter("loading");
      const worker = new Worker(workerAddress.createScriptURL(""));
      signal.addEventListener("abort", () => worker.terminate());
      worker.onerror = () => this.stop("The tracker cannot start in this browser. Update it, or use another.");
      worker.onmessage = this.#tracking(video, worker, model, signal);
    } catch (error) {
      if (!signal.aborted) this.stop(REFUSALS[error.name] ?? `The camera cannot start: ${error.message}`);
    }
  }

  stop(problem = null) {
    this.#life?.abort();
    this.picture?.close();
    Object.assign(this, { problem, picture: null, landmarks: null });
    this.#enter("off");
  }

  #enter(state) {
    this.state = state;
    if (state !== "off") this.problem = null;
    this.dispatchEvent(new Event("change"));
  }

  async #open(signal) {
    const stream = await navigator.mediaDevices.getUserMedia({ video: PICTURE });
    const [track] = stream.getVideoTracks();
    if (signal.aborted) track.stop();
    signal.throwIfAborted();
    signal.addEventListener("abort", () => track.stop());
    track.onended = () => this.stop("The camera has stopped. Check its cable, and turn it on again.");
    const video = Object.assign(document.createElement("video"), { muted: true, playsInline: true, srcObject: stream });
    await video.play();
    signal.throwIfAborted();
    return video;
  }

  /** The handler of the worker's messages. One picture is on its way at a time, so a slow tracker skips and never lags. */
  #tracking(video, worker, model, signal) {
    let [producer, busy] = [null, true];

    const grab = async () => {
      if (busy || signal.aborted) return;
      busy = true;
      // With the clock's origin, so that time goes on rising after a reload.
      const t = (performance.timeOrigin + performance.now()) / 1000;
      try {
        const picture = await createImageBitmap(video);
        worker.postMessage({ picture, t }, [picture]);
      } catch {
        busy = false; // The camera has no picture just now.
      }
    };
    const onFrame = () => {
      grab();
      if (!signal.aborted) video.requestVideoFrameCallback(onFrame);
    };

    const handlers = {
      ready: () => {
        this.session = freeName();
        const onError = ({ message }) => signal.aborted || this.stop(message);
        producer = server.client.produce(this.session, { layout: "mediapipe", model, onError, onTransition() {} });
        signal.addEventListener("abort", () => producer.close().catch(() => {})); // Nobody waits for the last frames.
        busy = false;
        this.#enter("on");
        onFrame();
      },
      // A hidden tab gets no frame callbacks, and the game in front of it still needs the skeleton.
      tick: () => document.hidden && grab(),
      tracked: ({ picture, t, landmarks, world }) => {
        busy = false;
        const hips = landmarks && ["x", "y"].map((axis) => (landmarks[HIPS[0]][axis] + landmarks[HIPS[1]][axis]) / 2);
        producer.send(world ? { 0: world } : {}, t, hips ? { 0: hips } : {});
        this.picture?.close();
        Object.assign(this, { picture, landmarks });
        this.dispatchEvent(new Event("picture"));
      },
      failed: ({ message }) => this.stop(message),
    };
    return ({ data }) => signal.aborted || handlers[data.type](data);
  }
}

export const camera = new Camera();
