// The right of the page: the context, the files at the base commit, the gold answer, the metadata.

import { get } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { layered } from "./text.js";

const LONG_REQUEST = 400; // characters; a longer one is hard to read in its small box

let tabs = [];
let open = 0;

export function showSource(row, activeSpan) {
  const { files, base_commit: commit } = row.metadata;
  tabs = [
    ["Context", () => context(row, activeSpan)],
    ...(commit && Array.isArray(files) ? files : []).map((path) => [
      `${path.split("/").at(-1)} @ ${commit.slice(0, 7)}`,
      () => baseFile(row, path),
    ]),
    row.question?.length > LONG_REQUEST && ["Request", () => text("prose", row.question)],
    row.changes.length && ["Gold answer", () => goldAnswer(row)],
    ["Metadata", () => text("code", JSON.stringify({ group: row.group, ...row.metadata }, null, 2))],
  ].filter(Boolean);
  return openTab(0);
}

export function clearSource() {
  tabs = [];
  fill(byId("source-tabs"));
  fill(byId("source-text"));
}

export const nextTab = () => tabs.length && openTab((open + 1) % tabs.length);

async function openTab(index) {
  const opened = tabs;
  open = index;
  const button = ([name], at) => el("button", { ariaPressed: at === index, onclick: () => openTab(at) }, name);
  fill(byId("source-tabs"), tabs.map(button));
  const content = await tabs[index][1]();
  if (opened !== tabs || open !== index) return; // the reviewer has moved on
  fill(byId("source-text"), content).scrollTop = 0;
  const evidence = content.querySelector("mark.closest") ?? content.querySelector("mark");
  evidence?.scrollIntoView({ block: "center" });
}

const text = (kind, content) => el("div", { className: `text ${kind}` }, content);

function context(row, activeSpan) {
  const mark = (className, title) => ([start, end]) => ({ start, end, className, title });
  const closest = [row.closest[activeSpan] ?? row.closest[0]].filter(Boolean);
  const marks = [
    ...row.quotes.map(mark("quote", "Quoted as evidence by a model")),
    ...closest.map(mark("closest", "Shares the most words with this part of the answer")),
  ];
  return text(row.context_modality, layered(row.context, row.context_colours, marks));
}

function goldAnswer(row) {
  const marks = row.changes.map(({ in_gold: [start, end] }) => ({ start, end, className: "quote" }));
  return text(row.context_modality, layered(row.gold_answer, row.gold_colours, marks));
}

async function baseFile(row, path) {
  try {
    const file = await get("file", { id: row.id, path });
    const marks = file.closest ? [{ start: file.closest[0], end: file.closest[1], className: "closest" }] : [];
    return text("code", layered(file.text, file.colours, marks));
  } catch (error) {
    return el("p.bad", error.message);
  }
}
