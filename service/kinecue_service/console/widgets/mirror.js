// The camera's own picture, as in a mirror, under the skeleton that was found in it.

import { camera } from "../state/camera.js";
import { INK, trace } from "./figure.js";

const SEEN = 0.5; // The visibility from which the client sends a joint.
/** MediaPipe's landmarks, by their numbers. */
const LIMBS = [
  [19, 15, 13, 11, 12, 14, 16, 20],
  [11, 23, 25, 27, 31],
  [12, 24, 26, 28, 32],
  [23, 24],
];
const [NOSE, HIPS, KNEES] = [[0], [23, 24], [25, 26]];
const SHOULDERS = [11, 12];

const inView = ({ x, y, visibility }) => visibility >= SEEN && x >= 0 && x <= 1 && y >= 0 && y <= 1;

/** A title and advice, if the camera does not have enough of the person in its picture. */
export function framingAdvice(landmarks) {
  const shows = (part) => part.every((index) => inView(landmarks[index]));
  if (!shows(NOSE) || !shows(SHOULDERS)) return ["Step back", "The picture must hold your head and both shoulders."];
  if (!shows(HIPS)) return ["Step back for whole-body gestures", "From here, only those of the arms can be seen."];
  if (!shows(KNEES)) return ["Step back for jumps and kicks", "Your legs are out of the picture."];
  return null;
}

/** The whole picture is shown, so that what is cut off on the screen is cut off for the tracker too. */
export function drawMirror(pen, width, height, colour) {
  const { picture, landmarks } = camera;
  const zoom = Math.min(width / picture.width, height / picture.height);
  const [across, down] = [zoom * picture.width, zoom * picture.height];
  pen.save();
  pen.transform(-1, 0, 0, 1, (width + across) / 2, (height - down) / 2);
  pen.beginPath();
  pen.roundRect(0, 0, across, down, 8);
  pen.clip();
  pen.globalAlpha = 0.75; // Dimmed, so that the skeleton shows against a bright room.
  pen.drawImage(picture, 0, 0, across, down);
  pen.globalAlpha = 1;
  for (const limb of landmarks ? LIMBS : []) {
    for (let end = 1; end < limb.length; end++) {
      const bone = [landmarks[limb[end - 1]], landmarks[limb[end]]];
      const seen = bone.every(({ visibility }) => visibility >= SEEN);
      Object.assign(pen, { strokeStyle: seen ? colour : INK.hidden, lineWidth: Math.max(down / (seen ? 110 : 220), 1.5) });
      pen.setLineDash(seen ? [] : [1, 7]);
      trace(
        pen,
        bone.map(({ x, y }) => [x * across, y * down]),
      );
      pen.stroke();
    }
  }
  pen.restore();
}
