// The JavaScript half of clients.py. Reads a job as JSON, and prints the seconds that each measurement took.

import { text } from "node:stream/consumers";

import { Client } from "../clients/js/kinecue_js/kinecue.js";

const { url, layout, poses, bodies, count, trips } = JSON.parse(await text(process.stdin));
const ids = Array.from({ length: bodies }, (_, id) => String(id));

async function ours(count, inTurn) {
  let answered;
  const onLabel = inTurn ? (label) => label.body === ids.at(-1) && answered() : undefined;
  const producer = new Client({ url }).produce("node", { model: "moves", layout, onLabel });
  await producer.ready();
  const start = performance.now();
  for (let seq = 0; seq < count; seq++) {
    producer.send(Object.fromEntries(ids.map((id) => [id, poses[seq % poses.length]])), seq / 30);
    await (inTurn ? new Promise((resolve) => (answered = resolve)) : producer.drain());
  }
  await producer.close();
  return (performance.now() - start) / 1000 / count;
}

async function bare(count, inTurn) {
  let answered;
  const socket = new WebSocket(`${url.replace("http", "ws")}/v1/sessions/node/frames`);
  const answer = () => new Promise((resolve) => (answered = resolve));
  socket.onopen = () => socket.send(JSON.stringify({ type: "hello", model: "moves", layout }));
  socket.onclose = () => answered();
  socket.onmessage = ({ data }) => {
    const { type, body } = JSON.parse(data);
    if (type === "welcome" || (inTurn && type === "label" && body === ids.at(-1))) answered();
  };
  await answer();
  const start = performance.now();
  for (let seq = 0; seq < count; seq++) {
    const listed = ids.map((id) => ({ id, joints: poses[seq % poses.length] }));
    socket.send(JSON.stringify({ type: "frame", seq, t: seq / 30, bodies: listed }));
    if (inTurn) await answer();
  }
  socket.send('{"type":"bye"}');
  await answer();
  return (performance.now() - start) / 1000 / count;
}

const best = async (run) => Math.min(await run(), await run());
const measure = async (run) => [await best(() => run(count, false)), await best(() => run(trips, true))];
console.log(JSON.stringify([await measure(ours), await measure(bare)]));
