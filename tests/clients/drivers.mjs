// The twins of the jobs in drivers.py, for the JavaScript client. They run in Node and in a browser.

import { Client } from "../../clients/js/kinecue_js/kinecue.js";

async function until(condition) {
  while (!condition()) await new Promise((resolve) => setTimeout(resolve, 10));
}

export async function through_a_break({ url, session, frames, cut }) {
  const client = new Client({ url });
  const [answers, events] = [[], []];
  const subscriber = client.subscribe({ sessions: session, onGap: () => events.push({ type: "gap" }) });
  await subscriber.ready();
  const keep = (message) => answers.push(message);
  const producer = client.produce(session, { model: "moves", layout: "kinect_v1", onLabel: keep, onTransition: keep });
  await producer.ready();
  for (const [t, joints] of frames.slice(0, cut)) producer.send(joints, t);
  await until(() => !producer.connected);
  for (const [t, joints] of frames.slice(cut)) producer.send(joints, t);
  await producer.close();
  for await (const event of subscriber) if (events.push(event) && event.reason === "stream_ended") break;
  subscriber.close();
  return { answers, events };
}

export async function produce({ url, frames, buffer_bytes: bufferBytes }) {
  const options = { layout: "kinect_v1", bufferBytes, onError() {}, onWarning() {} };
  const producer = new Client({ url }).produce("hall", options);
  for (const [t, joints] of frames) producer.send(joints, t);
  try {
    await producer.close();
  } catch (error) {
    return { error: error.message };
  }
  return { answers: producer.poll(), dropped: producer.dropped };
}

export async function subscribe({ url, max_age: maxAge }) {
  const events = [];
  const onGap = () => events.push({ type: "gap" });
  const subscriber = new Client({ url }).subscribe({ maxAge, onGap, onError() {} });
  try {
    for await (const event of subscriber) events.push(event);
  } catch (error) {
    return { events, error: error.message, actions: subscriber.actions.map((start) => start.to) };
  }
}

export async function manage({ url, token }) {
  const client = new Client({ url, token });
  const name = "a b?#%é";
  const { digest } = await client.uploadModel(name, await client.downloadModel("moves"));
  const listed = (await client.models()).some((model) => model.name === name);
  await client.adjustModel(name, { sensitivity: "strict" });
  const { sensitivity } = (await client.model(name)).description.settings;
  await client.deleteModel(name);
  const gone = await client.model(name).catch((error) => error.code);
  const refused = await new Client({ url, token: "wrong" }).models().catch((error) => error.code);
  return { digest, listed, sensitivity, gone, refused };
}

export async function view({ url, token, frames }) {
  const client = new Client({ url, token });
  const views = [];
  const viewer = client.watch("stage/left", { onView: (seen) => views.push(seen) });
  await viewer.ready();
  const producer = client.produce("stage/left", { model: "moves", layout: "kinect_v1" });
  const [t, joints] = frames[0];
  producer.send({ 7: joints.map(([x, y, z], joint) => ({ x: joint === 7 ? NaN : x, y, z })) }, t);
  await until(() => views.length);
  await producer.close();
  viewer.close();
  return views[0];
}

export async function doubted({ url, token, frames }) {
  const client = new Client({ url, token });
  const [warnings, measures] = [[], []];
  const subscriber = client.subscribe({ sessions: "askew", onMeasures: (each) => measures.push(each) });
  await subscriber.ready();
  const producer = client.produce("askew", { layout: "kinect_v1", onWarning: (text) => warnings.push(text) });
  for (const [t, joints] of frames) producer.send(joints, t);
  await until(() => warnings.length && measures.length);
  await producer.close();
  subscriber.close();
  return { warnings, measures: measures[0] };
}

if (globalThis.process) {
  const { text } = await import("node:stream/consumers");
  const { job, ...given } = JSON.parse(await text(process.stdin));
  console.log(JSON.stringify(await { through_a_break, produce, subscribe, manage, view, doubted }[job](given)));
}
