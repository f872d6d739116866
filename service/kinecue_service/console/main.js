// Shows the page that the address names, once the server has said what the token allows.

import { camera } from "./state/camera.js";
import { forgetComplaints } from "./widgets/dialogs.js";
import { empty, field, fill, h, setText } from "./widgets/dom.js";
import { livePage } from "./pages/live.js";
import { modelsPage } from "./pages/models.js";
import { server } from "./state/server.js";
import { teachPage } from "./pages/teach.js";

const PAGES = new Map([
  ["live", { title: "Live", build: livePage, scopes: ["watch"] }],
  ["teach", { title: "Teach", build: teachPage, scopes: ["manage", "watch"] }],
  ["models", { title: "Models", build: modelsPage, scopes: ["manage"] }],
]);

const [main, connection, signOut, cameraOn] = ["main", "#connection", "#sign-out", "#camera-on"].map((selector) =>
  document.querySelector(selector),
);
let life = new AbortController();

function tokenPrompt() {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const problem = h("p.problem", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      await server.signIn(input.value);
    } catch (error) {
      setText(problem, error.code === "unauthorized" ? "The server does not know this token." : error.message);
      input.select();
    }
  };
  queueMicrotask(() => input.focus());
  const form = h("form.sign-in", { onsubmit }, field("Token", input), problem, h("button.primary", "Sign in"));
  return empty("lock", "This server needs a token", h("p", "It is kept only in this tab, until you close it."), form);
}

const opens = ({ scopes }) => scopes.every((scope) => server.can(scope));
const firstOpen = () => [...PAGES.keys()].find((key) => opens(PAGES.get(key)));

function address() {
  const [, key, name] = location.hash.split("/");
  const home = firstOpen() ?? "live";
  try {
    return PAGES.has(key) ? [key, name ? decodeURIComponent(name) : null] : [home, null];
  } catch {
    return [home, null];
  }
}

function content({ title, build, scopes }, name) {
  if (!server.scopes.length) return tokenPrompt();
  const lacking = scopes.filter((scope) => !server.can(scope));
  if (!lacking.length) return build(name, life.signal);
  const other = firstOpen();
  return empty(
    "lock",
    `This token cannot open ${title}`,
    h("p", `Sign in with one that has the scope ${lacking.join(" and ")}.`),
    other && h("a.button", { href: `#/${other}` }, `Open ${PAGES.get(other).title}`),
  );
}

function route() {
  if (!server.scopes) return;
  const [key, name] = address();
  const page = PAGES.get(key);
  life.abort();
  life = new AbortController();
  const hadFocus = document.activeElement !== document.body && !document.activeElement.closest(".top");
  forgetComplaints();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  for (const tab of document.querySelectorAll(".top nav a")) tab.ariaCurrent = tab.hash === `#/${key}` ? "page" : null;
  document.title = `${page.title} · Kinecue`;
  signOut.hidden = !(server.token && server.scopes.length);
  const heading = h("h1.unseen", { tabIndex: -1 }, page.title);
  fill(main, heading, content(page, name));
  if (hadFocus) heading.focus();
}

signOut.onclick = () => server.signOut();
addEventListener("hashchange", route);
// A file that misses its drop zone must not replace the console.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
server.addEventListener("access", route);
server.addEventListener("back", forgetComplaints);
// The camera goes on streaming on every page, so every page says so.
cameraOn.onclick = () => camera.stop();
camera.addEventListener("change", () => {
  cameraOn.hidden = camera.state !== "on";
  if (camera.state !== "off") forgetComplaints();
});
server.addEventListener("sessions", () => {
  connection.dataset.tone = server.online ? "good" : "bad";
  setText(connection, server.online ? "Connected" : "Reconnecting");
});
server.run();
