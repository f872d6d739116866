// Each body's repetitions, with how like the takes they were.

import { fill, follow, h, icon, sync } from "./dom.js";
import { saveFile } from "./files.js";
import { percent } from "./words.js";

const SHOWN = 12; // of one body and class, as bars
const COLUMNS = ["session", "body", "class", "number", "began", "ended", "seconds", "similarity"];

/** Text is quoted, and no cell is left for a spreadsheet to run as a formula. */
function cell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${/^\s*['=+@-]/.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

function asCsv(session, repetitions) {
  const rows = repetitions.map(({ body, label, number, began, ended, similarity }) => {
    const seconds = began === null ? null : Number((ended - began).toFixed(3));
    return [session, body, label, number, began, ended, seconds, similarity].map(cell);
  });
  return new Blob(["\ufeff", [COLUMNS, ...rows].map((row) => `${row.join(",")}\r\n`).join("")], { type: "text/csv" });
}

function row() {
  const item = h("li");
  item.update = ({ name, own }) => {
    const { number, similarity } = own.at(-1);
    const judged = own.slice(-SHOWN).filter((each) => each.similarity !== null);
    const bars = judged.map((each) => {
      const bar = h("i", { title: `${each.number}: ${percent(each.similarity)}` });
      bar.style.height = percent(each.similarity);
      return bar;
    });
    const last = h("span.muted", { title: "The last one's similarity" }, similarity === null ? "" : percent(similarity));
    fill(item, h("strong", String(number)), h("span.name", { title: name }, name), h("span.bars", bars), last);
  };
  return item;
}

export function counter(feed, signal) {
  const list = h("ul.counts", { ariaLabel: "Repetitions" });
  const download = h(
    "button.quiet",
    { onclick: () => saveFile(asCsv(feed.session, feed.repetitions), "repetitions.csv"), ariaLabel: "Download CSV" },
    icon("download"),
    "CSV",
  );
  const reset = h("button.quiet", { onclick: () => feed.resetCounts() }, "Reset");
  const card = h("section.card.counter", h("header", h("h2", "Repetitions"), h("div.tools", reset, download)), list);

  function draw() {
    const several = new Set(feed.repetitions.map(({ body }) => body)).size > 1;
    const rows = [...feed.counts].map(([id, own]) => {
      const { body, label } = own[0];
      return { id, own, name: several ? `${label} · body ${body}` : label };
    });
    sync(list, rows, row);
    card.hidden = !rows.length;
  }

  follow(feed, "repetitions", signal, draw);
  return card;
}
