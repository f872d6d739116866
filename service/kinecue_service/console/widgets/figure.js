// Drawing poses: the 20 joints of kinecue.skeleton, of which any may be null. People see themselves as in a mirror.

export const INK = { figure: "#dce6f0", active: "#5eead4", hidden: "#fbbf24", muted: "#8fa1b5", ground: "#0d151e" };
export const JOINTS = [
  ...["hips", "spine", "neck", "head"],
  ...["left", "right"].flatMap((side) => ["shoulder", "elbow", "wrist", "hand"].map((part) => `${side}_${part}`)),
  ...["left", "right"].flatMap((side) => ["hip", "knee", "ankle", "foot"].map((part) => `${side}_${part}`)),
];
export const HEAD = 3;
export const TIPS = [7, 11, 15, 19];

const PARENTS = [0, 0, 1, 2, 2, 4, 5, 6, 2, 8, 9, 10, 0, 12, 13, 14, 0, 16, 17, 18];
const TORSO = [4, 2, 8, 16, 12];
/** The joints at the ends of the long bones, and those bones' lengths on an adult. */
const BONES = [
  [5, 0.275],
  [6, 0.243],
  [9, 0.275],
  [10, 0.243],
  [13, 0.45],
  [14, 0.38],
  [17, 0.45],
  [18, 0.38],
];
const TURN = 0.42; // Seen straight on, a punch or a bow hardly shows.
const TILT = 0.16;
const DISTANCE = 5;

const sum = (values) => values.reduce((total, value) => total + value, 0);
export const gap = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);

/** The canvas's context, cleared and in CSS pixels, with its width and height. */
export function surface(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const pixels = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { lineCap: "round", lineJoin: "round", textBaseline: "middle" });
  return [pen, width, height];
}

export const font = (size) => `600 ${size}px Inter, system-ui, sans-serif`;

export function shortened(pen, text, width) {
  const letters = [...text];
  const fitting = Math.floor((letters.length * width) / pen.measureText(text).width);
  return fitting >= letters.length ? text : fitting > 2 ? `${letters.slice(0, fitting - 2).join("")}…` : "";
}

/** Where some poses stand, their size against an adult's, and how far they spread. Null if nothing shows. */
export function framing(poses) {
  const bones = poses.flatMap((pose) =>
    BONES.filter(([end]) => pose[end] && pose[PARENTS[end]]).map(([end, usual]) => [
      gap(pose[end], pose[PARENTS[end]]),
      usual,
    ]),
  );
  const size = sum(bones.map(([length]) => length)) / sum(bones.map(([, usual]) => usual));
  if (!(size > 0)) return null;
  const hips = poses.map((pose) => pose[0] ?? pose.find(Boolean)).filter(Boolean);
  const [x, z] = [0, 2].map((axis) => sum(hips.map((hip) => hip[axis])) / hips.length);
  const floor = poses.flat().reduce((lowest, joint) => Math.min(lowest, joint?.[1] ?? Infinity), Infinity);
  return { x, z, floor, size, spread: Math.max(...hips.map((hip) => Math.hypot(hip[0] - x, hip[2] - z))) / size };
}

/** From a point to its place on the canvas, and the pixels that a metre of an adult takes there. */
export function lens({ x, z, floor, size, spread }, width, height) {
  const zoom = Math.min(height / (2.5 + 0.4 * spread), width / (1.7 + 2 * spread));
  return (point) => {
    const [right, up, away] = [(point[0] - x) / size, (point[1] - floor) / size - 0.96, (point[2] - z) / size];
    const depth = away * Math.cos(TURN) + right * Math.sin(TURN);
    const metre = (zoom * DISTANCE) / Math.max(DISTANCE + depth, 1);
    return [
      width / 2 + metre * (right * Math.cos(TURN) - away * Math.sin(TURN)),
      height / 2 - metre * (up + TILT * depth),
      metre,
    ];
  };
}

export function trace(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

function disc(pen, [x, y], radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

/** A pool of light under the middle of the view, which gives the floor and the sense of depth. */
export function drawFloor(pen, project, { x, z, floor }) {
  const [left, top, metre] = project([x, floor, z]);
  const light = pen.createRadialGradient(0, 0, 0, 0, 0, 1);
  light.addColorStop(0, `${INK.muted}40`);
  light.addColorStop(1, `${INK.muted}00`);
  pen.save();
  pen.transform(0.85 * metre, 0, 0, 0.27 * metre, left, top);
  pen.fillStyle = light;
  pen.fillRect(-1, -1, 2, 2);
  pen.restore();
}

/** A hidden joint is a ring on a dashed bone. */
export function drawFigure(pen, project, pose, colour, unseen = []) {
  const points = pose.map((joint) => joint && project(joint));
  const metre = points.find(Boolean)?.[2];
  const hidden = JOINTS.map((joint) => unseen.includes(joint));
  pen.save();
  pen.fillStyle = colour;
  if (TORSO.every((joint) => points[joint])) {
    const alpha = pen.globalAlpha;
    trace(
      pen,
      TORSO.map((joint) => points[joint]),
    );
    pen.globalAlpha *= 0.13;
    pen.fill();
    pen.globalAlpha = alpha;
  }
  points.forEach((point, joint) => {
    if (!point || !points[PARENTS[joint]]) return;
    Object.assign(pen, {
      strokeStyle: hidden[joint] ? INK.hidden : colour,
      lineWidth: Math.max(metre * (hidden[joint] ? 0.012 : 0.034), 1.5),
    });
    pen.setLineDash(hidden[joint] ? [1, 7] : []);
    trace(pen, [points[PARENTS[joint]], point]);
    pen.stroke();
  });
  pen.setLineDash([]);
  points.forEach((point, joint) => {
    if (!point || (joint !== HEAD && metre < 60)) return;
    Object.assign(pen, { strokeStyle: hidden[joint] ? INK.hidden : colour, lineWidth: metre * 0.013 });
    pen.fillStyle = joint === HEAD && !hidden[joint] ? colour : INK.ground;
    disc(pen, point, metre * (joint === HEAD ? 0.085 : 0.021));
    pen.fill();
    pen.stroke();
  });
  pen.restore();
}

/** The paths of the hands and feet through these poses. */
export function drawTrails(pen, project, poses) {
  pen.save();
  Object.assign(pen, { strokeStyle: INK.active, globalAlpha: 0.45, lineWidth: 2 });
  for (const tip of TIPS) {
    trace(
      pen,
      poses.filter((pose) => pose[tip]).map((pose) => project(pose[tip])),
    );
    pen.stroke();
  }
  pen.restore();
}
