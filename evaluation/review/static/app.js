// What the keys and buttons do.

import { get, post } from "./api.js";
import { pickType, showAgreement, showHelp } from "./dialogs.js";
import { byId, el, fill, say, words } from "./dom.js";
import { activateSpan, showRejection, showRow } from "./item.js";
import { List } from "./list.js";
import { clearSource, nextTab, showSource } from "./source.js";
import { selectionIn, slice } from "./text.js";

const SHORTCUTS = [
  { key: "j", action: "next", help: "Next row", repeats: true },
  { key: "k", action: "previous", help: "Previous row", repeats: true },
  { key: "a", action: "accept", help: "Accept the row as it is shown, and go on" },
  { key: "x", action: "dropRow", help: "Drop the row, and go on" },
  { key: "f", action: "dispute", help: "Unsure: queue the row as a dispute, and go on" },
  { key: "n", action: "nextSpan", help: "Next span" },
  { key: "p", action: "previousSpan", help: "Previous span" },
  { key: "d", action: "dropSpan", help: "Drop the span. An edited answer goes with its last span" },
  { key: "r", action: "retype", help: "Give the span another type" },
  { key: "t", action: "useSelection", help: "Tighten a span to the selected text, or add one there" },
  { key: "u", action: "undo", help: "Undo your last verdict" },
  { key: "c", action: "note", help: "Write a note for the next verdict" },
  { key: "b", action: "nextTab", help: "Context, files at the base commit, gold answer, metadata" },
  { key: "/", action: "search", help: "Search" },
  { key: "?", action: "help", help: "This list" },
];

const filters = byId("filters");
const list = new List((item) => inTurn(() => open(item)));
let session;
let row = null;
let active = 0;
let queue = Promise.resolve();

/** Actions run one after another, so that a quick key acts on what the one before it left. */
function inTurn(action) {
  queue = queue.then(action).catch((error) => say(error.message, true));
}

async function open(item) {
  if (item && list.mode === "rows") {
    await load(item.id);
  } else {
    const rejection = item && (await get("rejection", { at: item.at }));
    row = null;
    clearSource();
    if (item) showRejection(rejection, () => inTurn(() => restore(item)));
    else fill(byId("item"), el("p.soft.hint", "Nothing matches these filters."));
  }
  list.select(item);
  byId("item").scrollTop = 0;
}

async function load(id, activeStart = null) {
  row = await get("row", { id });
  showRow(row, { span: chooseSpan, adopt: (opinion) => inTurn(() => adopt(opinion)) });
  chooseSpan(Math.max(row.spans.findIndex((span) => span.start === activeStart), 0));
  byId("selected").hidden = true;
  remember();
}

function chooseSpan(index) {
  active = row.spans.length ? (index + row.spans.length) % row.spans.length : 0;
  activateSpan(active);
  showSource(row, active);
}

async function move(step) {
  const item = await list.neighbour(step);
  if (item) await open(item);
  else if (step > 0) say("That was the last row of this list.");
}

async function give(choice, activeStart = null) {
  const { id, content } = row;
  await post("verdict", { id, content, note: byId("note").value, ...choice });
  byId("note").value = "";
  await load(id, activeStart);
  await list.retag(id, row.tags);
  const emptied = row.verdict.decision === "drop" && !choice.drop;
  say(emptied ? "Saved. With no span left, an edited row is dropped." : `Saved: ${row.verdict.decision} ${id}`);
}

async function giveAndGoOn(choice) {
  await give(choice);
  await move(1);
}

function adopt({ decision, spans }) {
  if (decision === "drop") return giveAndGoOn({ drop: true });
  return giveAndGoOn({ spans: decision === "fix" ? spans : row.built_spans });
}

async function restore(item) {
  await post("restore", { id: item.id });
  await open(item);
  say("Restored. After the next build it waits under Disputed.");
}

const spansUnder = ({ start, end }) => row.spans.filter((span) => span.start < end && start < span.end);

const rowActions = {
  accept() {
    const saved = row.verdict?.kind === "person" && row.verdict.by === session.reviewer;
    const same = saved && ["accept", "fix"].includes(row.verdict.decision) && !byId("note").value;
    return same ? move(1) : giveAndGoOn({ spans: row.spans });
  },
  dropRow: () => giveAndGoOn({ drop: true }),
  dispute: () => giveAndGoOn({ dispute: true }),
  nextSpan: () => chooseSpan(active + 1),
  previousSpan: () => chooseSpan(active - 1),
  dropSpan: () => row.spans.length && give({ spans: row.spans.toSpliced(active, 1) }),
  async retype() {
    const span = row.spans[active];
    const type = span && (await pickType(session.taxonomy, slice(row.answer, span.start, span.end)));
    if (type) await give({ spans: row.spans.with(active, { ...span, ...type }) }, span.start);
  },
  async useSelection() {
    const selection = selectionIn(byId("answer"));
    if (!selection) return say("Select text in the answer first.", true);
    const { start, end } = selection;
    const under = spansUnder(selection);
    const type = under[0] ?? (await pickType(session.taxonomy, slice(row.answer, start, end)));
    if (!type) return;
    const others = row.spans.filter((span) => !under.includes(span));
    await give({ spans: [...others, { explanation: byId("note").value, ...type, start, end }] }, start);
  },
  note: () => byId("note").focus(),
  nextTab,
};

const pageActions = {
  next: () => move(1),
  previous: () => move(-1),
  async undo() {
    const { id, built } = await post("undo");
    say(`Undid your verdict on ${id}.${built ? "" : " The next build shows the result."}`);
    if (list.mode !== "rows") return open(list.current);
    if (!built) return;
    await load(id);
    const item = list.items.find((it) => it.id === id);
    if (item) list.select(item);
    await list.retag(id, row.tags);
  },
  search: () => filters.elements.text.focus(),
  help: () => showHelp(SHORTCUTS),
  agreement: async () => showAgreement(await get("agreement")),
};

const act = (name) => inTurn(() => (name in pageActions ? pageActions[name]() : row && rowActions[name]()));

async function applyFilters(wanted = null) {
  await list.reload();
  const item = list.items.find((it) => it.id === wanted);
  if (wanted && !item) await load(wanted).catch(() => open(list.items[0]));
  else await open(item ?? list.items[0]);
  remember();
}

function setMode(mode) {
  list.mode = document.body.dataset.mode = mode;
  for (const button of byId("modes").children) button.ariaPressed = button.dataset.mode === mode;
}

/** The address holds the filters and the row, so that a reload or a link comes back here. */
function remember() {
  const place = { ...list.query, ...(row ? { id: row.id } : { mode: list.mode }) };
  history.replaceState(null, "", `#${new URLSearchParams(place)}`);
}

function recall() {
  const place = new URLSearchParams(location.hash.slice(1));
  setMode(place.get("mode") === "rejections" ? "rejections" : "rows");
  for (const field of filters.querySelectorAll("input, select")) {
    if (field.type === "checkbox") field.checked = place.has(field.name);
    else field.value = place.get(field.name) ?? "";
  }
  return applyFilters(place.get("id"));
}

function onKey(event) {
  if (byId("dialog").open || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input, select")) {
    if (event.key !== "Enter" && event.key !== "Escape") return;
    event.preventDefault();
    return event.target.blur();
  }
  const shortcut = SHORTCUTS.find(({ key }) => key === event.key);
  // A held key must not give verdicts on rows that nobody has seen.
  if (!shortcut || (event.repeat && !shortcut.repeats)) return;
  event.preventDefault();
  act(shortcut.action);
}

function onSelection() {
  const selection = row && selectionIn(byId("answer"));
  const button = Object.assign(byId("selected"), { hidden: !selection });
  if (!selection) return;
  const name = ["Add a span", "Tighten the span"][spansUnder(selection).length] ?? "Merge the spans";
  fill(button, `${name} `, el("kbd", "t"));
  Object.assign(button.style, { left: `${selection.box.left}px`, top: `${selection.box.bottom + 6}px` });
}

function listen() {
  let typing;
  filters.onsubmit = (event) => event.preventDefault();
  filters.oninput = ({ target }) => {
    if (target.name !== "text") target.blur(); // so that the keys work again at once
    clearTimeout(typing);
    typing = setTimeout(() => inTurn(() => applyFilters()), target.name === "text" ? 150 : 0);
  };
  byId("disputes").onclick = () => {
    filters.elements.verdict.value = "dispute";
    inTurn(() => (setMode("rows"), applyFilters()));
  };
  byId("list").onscroll = ({ target }) =>
    inTurn(() => target.scrollHeight - target.scrollTop < 2 * target.clientHeight && list.more());
  byId("selected").onmousedown = (event) => event.preventDefault(); // keeps the selection
  for (const button of document.querySelectorAll("[data-action]")) {
    button.onclick = () => act(button.dataset.action);
  }
  for (const button of byId("modes").children) {
    button.onclick = () => inTurn(() => (setMode(button.dataset.mode), applyFilters()));
  }
  document.addEventListener("keydown", onKey);
  document.addEventListener("selectionchange", onSelection);
  addEventListener("hashchange", () => inTurn(recall));
}

inTurn(async () => {
  session = await get("session");
  byId("name").textContent = session.name;
  byId("reviewer").textContent = session.reviewer + (session.blind ? " · blind" : "");
  const { source, reason, category } = filters.elements;
  source.append(...session.sources.map((name) => new Option(name, name)));
  reason.append(...session.reasons.map((name) => new Option(name, name)));
  category.append(...Object.keys(session.taxonomy).map((name) => new Option(words(name), name)));
  listen();
  await recall();
});
