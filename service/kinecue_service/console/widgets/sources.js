// Where skeletons come from: this browser's camera, or a command.

import { camera } from "../state/camera.js";
import { command } from "./command.js";
import { complain } from "./dialogs.js";
import { empty, fill, follow, h, icon } from "./dom.js";
import { server } from "../state/server.js";

const WORDS = {
  off: "Use my camera",
  asking: "Waiting for your permission…",
  loading: "Loading the tracker…",
  on: "Stop my camera",
};

camera.addEventListener("change", () => camera.problem && complain(camera.problem));

/** `modelOf` gives the model that the camera's session starts with, if any. Missing without the scope send. */
export function cameraButton(selector, modelOf, signal) {
  if (!server.can("send")) return null;
  const onclick = () => (camera.state === "off" ? camera.start(modelOf()) : camera.stop());
  const button = h(`${selector}.camera`, { onclick });
  follow(camera, "change", signal, () => fill(button, icon("camera"), WORDS[camera.state]));
  return button;
}

export function noSessions(modelOf, signal) {
  const way = (what, text) => h("div", h("dt", what), h("dd", command(...text.split(" "))));
  const privacy = server.can("send") ? "No picture leaves this page: only the skeleton is sent. " : "";
  const token = server.token ? " Commands read the token from KINECUE_TOKEN." : "";
  return empty(
    "person",
    "No session is streaming",
    cameraButton("button.primary", modelOf, signal),
    h("p", `${privacy}A sensor or a file shows here too, and needs no model.${token}`),
    h("dl.commands", way("A camera", "kinecue capture webcam"), way("A file", "kinecue replay recording.npz")),
  );
}
