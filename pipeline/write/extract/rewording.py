"""Small departures from the source, so that differing from it does not mark an edited answer."""

import re
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from spansmith.pipeline.records import Gold
from spansmith.pipeline.seeds import draws
from spansmith.pipeline.text.sentences import sentence_ranges
from spansmith.pipeline.text.words import size
from spansmith.pipeline.write.draft import Draft
from spansmith.pipeline.write.extract.passage import read_parts
from spansmith.pipeline.write.extract.rewrites import Rewrite, phrasing, rewrites
from spansmith.pipeline.write.extract.statements import leans_back
from spansmith.pipeline.write.extract.tables import readable_rows

_COUNTS = (1, 2, 3, 4, 6, 8)  # the most rewrites in an answer, drawn evenly
_CREDITED = 0.7  # the share of answers that may name their source
_SHORTEST_CREDITED = 25
_OWN_OPENINGS = ("The documentation gives", "The table gives")

_LITERAL = re.compile(
    r"(?ms:^ *(`{3,}|~{3,}).*?(?:^ *\1|\Z))|(?m:^ *\|.*)|``.+?``|`[^`]+`|https?://\S+"
    r"|[\"“„][^\"“”]*[\"“”]|(?<!\w)['‘‚].+?['’‘](?!\w)|[«»].*?[«»]|「.*?」|『.*?』|《.*?》"
)
_EMPHASISED = re.compile(r"(?<!\w)[*_]+([^\s*_][^*_\n]{3,80})[*_]")
_COMMON_OPENER = re.compile(
    r"(?:The|A|An|In|On|At|By|For|From|With|After|Before|During|When|If|To|As|Some|Many|Most|Each"
    r"|All|There|This|These|It|Its|He|His|She|Her|They|Their|You) (?![A-Z])"
    r"|(?:In|On|For|After|During) [A-Z]\w*(?: \d+)?,"
)
# A full stop after a short word or a short name may belong to an abbreviation.
_PLAIN_END = re.compile(r"(?:\b[^\W\dA-ZА-Я]{4,}|[^\W\d]{7}|\d{3}|[`)%])\.\Z|。\Z")


def reworded(draft: Draft, gold: Gold, seed: int) -> Draft:
    """The draft with a drawn number of rewrites, which its metadata lists."""
    rng = draws(seed, gold.id, "reword")
    answer = draft.answer
    literal = [found.span() for found in _LITERAL.finditer(answer)]
    fixed = [*literal, *_fixed_phrases(answer, gold)]
    possible = [
        Rewrite(start + one.start, start + one.end, one.options)
        for start, end in sentence_ranges(answer)
        for one in rewrites(answer[start:end], gold.language)
    ]
    possible = [one for one in possible if not _touches(one, fixed)]
    rng.shuffle(possible)
    credits = [one for one in _credits(answer, gold, rng) if not _touches(one, literal)]
    if credits and rng.random() < _CREDITED:
        possible.insert(0, rng.choice(credits))

    chosen: list[Rewrite] = []
    for one in possible:
        # Each rewrite was judged by its neighbours as they stood, so these must stay.
        if not _touches(one, [(other.start - 8, other.end + 8) for other in chosen]):
            chosen.append(one)
    made: list[dict[str, str]] = []
    for one in sorted(chosen[: rng.choice(_COUNTS)], key=lambda one: -one.start):
        new = rng.choice(one.options)
        made.insert(0, {"from": answer[one.start : one.end], "to": new})
        answer = answer[: one.start] + new + answer[one.end :]
    metadata = {**draft.metadata, "reworded": made} if made else draft.metadata
    return replace(draft, answer=answer, metadata=metadata)


def _touches(rewrite: Rewrite, ranges: list[tuple[int, int]]) -> bool:
    return any(start < rewrite.end and rewrite.start < end for start, end in ranges)


def _fixed_phrases(answer: str, gold: Gold) -> Iterator[tuple[int, int]]:
    """The title, the known answer, what was in italics, and table rows that are read out."""
    known = [str(gold.metadata.get(key) or "") for key in ("title", "reference_answer")]
    patterns = [re.escape(text) for text in (*known, *_EMPHASISED.findall(gold.context)) if text]
    for part in read_parts(gold.context) if "|" in gold.context else ():
        labels = [re.escape(row.label) for row in readable_rows(part.rows)] if part.rows else []
        patterns += [f"(?:For {label},|{label}:) .*" for label in labels]
    for pattern in patterns:
        yield from (found.span() for found in re.finditer(pattern, answer))


def _credits(answer: str, gold: Gold, rng: Random) -> Iterator[Rewrite]:
    """The places for a phrase such as "according to the passage"."""
    words = phrasing(gold.language)
    # Where the context speaks of a text, "the text" could be taken for that one.
    context = gold.context.lower()
    names = [name for word, name in words.get("sources", {}).items() if word.lower() not in context]
    if not names:
        return
    name = rng.choice(names)
    opening, closing, heading = (
        [form.format(name) for form in words.get(key, ())]
        for key in ("opening", "closing", "heading")
    )
    if heading and answer.startswith("- "):
        yield Rewrite(0, 0, tuple(f"{form}\n\n" for form in heading))
    paragraph = "" if answer.startswith("- ") else answer.partition("\n")[0]
    for start, end in sentence_ranges(paragraph):
        sentence = paragraph[start:end]
        if size(sentence) < _SHORTEST_CREDITED or re.search("(?i)according to|based on", sentence):
            continue
        if closing and _PLAIN_END.search(sentence):
            yield Rewrite(end - 1, end - 1, tuple(closing))
        is_sure_start = not start or _PLAIN_END.search(paragraph[:start].rstrip())
        if not opening or not is_sure_start or sentence.startswith(_OWN_OPENINGS):
            continue
        if gold.language == "en" and _COMMON_OPENER.match(sentence):
            yield Rewrite(start, start + 1, tuple(form + sentence[0].lower() for form in opening))
        elif not leans_back(sentence, gold.language) and _keeps_its_case(sentence, gold):
            yield Rewrite(start, start, tuple(opening))


def _keeps_its_case(sentence: str, gold: Gold) -> bool:
    """In English, only code and words that the context capitalises in mid-sentence do."""
    first = sentence.partition(" ")[0]
    if gold.language != "en" or first.startswith("`"):
        return True
    is_common = re.search(rf"\b{re.escape(first.lower())}\b", gold.context) or len(first) < 4
    return not is_common and bool(re.search(rf"[a-z,] {re.escape(first)}\b", gold.context))
