// The middle of the page: a row with its spans and verdicts, or a rejected item.

import { byId, card, el, fill, typeChip, words } from "./dom.js";
import { layered, slice } from "./text.js";

const DECIDED = { accept: "accepted", fix: "fixed", drop: "dropped", dispute: "disputed" };

const touch = (one, other) => one.start <= other.end && other.start <= one.end;

/** `on` has the handlers `span(index)`, which picks a span, and `adopt(opinion)`. */
export function showRow(row, on) {
  const marks = row.spans.map(({ start, end, category }, index) => ({
    start,
    end,
    className: `span ${category || "untyped"}`,
    onclick: () => on.span(index),
  }));
  const className = row.context_modality === "code" ? "text code" : "text";
  const answer = el("div", { id: "answer", className }, layered(row.answer, row.answer_colours, marks));
  const unlabelled = row.changes.filter((it) => !row.spans.some((span) => touch(it, span)));
  const verdicts = row.verdicts.length && card("Verdicts", row.verdicts.map((it) => verdictBlock(row, it, on)));
  fill(
    byId("item"),
    heading(row),
    row.question && card("Request", el("div.text.request", row.question)),
    card("Answer", answer),
    el(
      "div.details",
      row.verdict?.decision === "dispute" && verdicts,
      row.spans.map((span, index) => spanCard(row, span, () => on.span(index))),
      !row.spans.length && el("p.soft.hint", "No spans. If the answer has an error, select it and press t."),
      unlabelled.length && card("Changed from the gold answer, with no span", unlabelled.map(changeLine)),
      verification(row.metadata.verification),
      row.verdict?.decision !== "dispute" && verdicts,
    ),
  );
}

export function activateSpan(index) {
  for (const selector of ["mark.span", ".card.span"]) {
    document.querySelectorAll(selector).forEach((node, at) => node.classList.toggle("active", at === index));
  }
  document.querySelector("mark.span.active")?.scrollIntoView({ block: "nearest" });
  if (index > 0) document.querySelector(".card.span.active").scrollIntoView({ block: "nearest" });
  else document.querySelector(".details").scrollTop = 0;
}

function heading({ id, split, language, verdict, tags, spans, metadata }) {
  const maker = metadata.edits_by && `edits by ${metadata.edits_by}`;
  const facts = [split, language, spans.length ? maker : "clean"].filter(Boolean);
  return el(
    "div.heading",
    el("code.grow", { id: "row-id" }, id),
    facts.map((fact) => el("span.chip", fact)),
    tags.includes("stale") && el("span.chip.warn", "changed since its verdict"),
    verdict && el(`span.chip.${verdict.decision}`, { id: "ruling" }, `${DECIDED[verdict.decision]} by ${verdict.by}`),
  );
}

function spanCard(row, span, onclick) {
  const changes = row.changes.filter((change) => touch(change, span));
  return el(
    "section",
    { className: `card span ${span.category || "untyped"}`, onclick },
    el("div.heading", typeChip(span), el("span.grow"), el("code.soft", `${span.start}–${span.end}`)),
    changes.length ? changes.map(changeLine) : el("div.text.change", slice(row.answer, span.start, span.end)),
    span.explanation && el("p.text", span.explanation),
  );
}

function changeLine({ before, was, now, after }) {
  return el(
    "div.text.change",
    el("span.soft", before),
    was && el("del", { title: "in the gold answer" }, was),
    was && now && el("span.arrow", "→"),
    now && el("ins", { title: "in this answer" }, now),
    el("span.soft", after),
  );
}

function verdictBlock(row, verdict, on) {
  const name = verdict.kind === "model" ? `${verdict.by} (model)` : verdict.by;
  const passes = verdict.passes.map((it, at) => opinionBlock(row, it, `${at ? "Second" : "First"} pass`, on));
  return [opinionBlock(row, verdict, name, on), passes.length && el("div.passes", passes)];
}

function opinionBlock(row, opinion, name, on) {
  const spanLine = (span) => el("p", typeChip(span), " ", el("code", slice(row.answer, span.start, span.end)));
  return el(
    "div.opinion",
    el(
      "div.heading",
      el("b", name),
      el(`span.chip.${opinion.decision}`, DECIDED[opinion.decision]),
      el("span.grow"),
      opinion.decision !== "dispute" && el("button", { onclick: () => on.adopt(opinion) }, "Use this"),
    ),
    opinion.note && el("p.text", opinion.note),
    opinion.spans.map(spanLine),
    opinion.quotes.map((quote) => el("blockquote.text", quote)),
  );
}

function verification(checks) {
  if (!Array.isArray(checks) || !checks.length) return null;
  const answered = ({ question, answer, quote }) => [
    el("p.text", el("b", question), " ", answer),
    quote && el("blockquote.text", quote),
  ];
  const block = (check) =>
    el(
      "div.opinion",
      changeLine({ was: check.original, now: check.hallucinated }),
      el("p.soft", check.kept ? "Confirmed" : "Not kept", check.reason && `: ${check.reason}`),
      check.questions?.map(answered),
    );
  return card("The verifier's evidence", checks.map(block));
}

export function showRejection(rejection, restore) {
  const attempt = (edit) =>
    el(
      "div.opinion",
      el("div.heading", el("span.chip.drop", edit.reason), edit.category && typeChip(edit)),
      edit.original && changeLine({ was: edit.original, now: edit.hallucinated }),
      el("p.text", edit.detail),
      el("p.text.soft", edit.explanation),
    );
  const undone = rejection.stage === "review" && !rejection.dropped;
  fill(
    byId("item"),
    el("div.heading", el("code.grow", rejection.id), el("span.chip", `stage: ${rejection.stage}`)),
    card(
      words(rejection.reason),
      el("p.text", rejection.detail),
      rejection.dropped && el("button", { onclick: restore }, "Restore this row"),
      undone && el("p.good", "No verdict drops this row any more. The next build brings it back."),
    ),
    rejection.question && card("Request", el("div.text.request", rejection.question)),
    rejection.answer && card("Answer", el("div.text", rejection.answer)),
    rejection.edits.length && card("Attempted edits", rejection.edits.map(attempt)),
  );
}
