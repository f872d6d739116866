// Finds a person in each picture with MediaPipe's pose landmarker, away from the page's thread.
// It is a classic worker, since MediaPipe loads its WebAssembly with importScripts.

const TICK_MS = 1000 / 30;
const [BUNDLE, LOADER, BINARY, MODEL] = [
  "vision_bundle.mjs",
  "wasm/vision_wasm_internal.js",
  "wasm/vision_wasm_internal.wasm",
  "pose_landmarker_full.task",
].map((name) => new URL(`../../tracker/${name}`, location.href).href);

class Refusal extends Error {}

/** Fetched by hand first, since a script that fails to load does not tell the server's reason. */
async function fetched(address) {
  const response = await fetch(address).catch(() => {
    throw new Refusal("The server is not answering. Try again when it is back.");
  });
  if (response.ok) return response.arrayBuffer();
  const { message } = await response.json();
  throw new Refusal(`The server lacks the tracker's files. ${message}`);
}

async function load() {
  const files = new Map();
  for (const address of [BUNDLE, LOADER, BINARY, MODEL]) files.set(address, await fetched(address));
  const { PoseLandmarker } = await import(BUNDLE);
  // On the processor, so that the graphics card is left to the game. MediaPipe smooths only a single person.
  const baseOptions = { modelAssetBuffer: new Uint8Array(files.get(MODEL)), delegate: "CPU" };
  const wasm = { wasmLoaderPath: LOADER, wasmBinaryPath: BINARY };
  return PoseLandmarker.createFromOptions(wasm, { baseOptions, runningMode: "VIDEO", numPoses: 1 });
}

function fail(error) {
  const unknown = `The tracker cannot run in this browser (${error.message}). It needs WebAssembly and WebGL 2.`;
  postMessage({ type: "failed", message: error instanceof Refusal ? error.message : unknown });
}

function track(landmarker) {
  let [first, stamp] = [null, -1];
  onmessage = ({ data: { picture, t } }) => {
    first ??= t;
    stamp = Math.max(Math.round(1000 * (t - first)), stamp + 1); // MediaPipe refuses a millisecond that it has had.
    try {
      const { landmarks, worldLandmarks } = landmarker.detectForVideo(picture, stamp);
      postMessage({ type: "tracked", picture, t, landmarks: landmarks[0], world: worldLandmarks[0] }, [picture]);
    } catch (error) {
      fail(error);
    }
  };
  // Browsers slow the timers of a hidden page, but not those of its workers.
  setInterval(() => postMessage({ type: "tick" }), TICK_MS);
  postMessage({ type: "ready" });
}

load().then(track, fail);
