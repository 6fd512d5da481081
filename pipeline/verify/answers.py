"""Verifying a whole answer: a model-written gold answer, or any answer for the `cove` detector."""

from dataclasses import asdict, dataclass, replace

from spansmith.pipeline.llm.ask import Asker
from spansmith.pipeline.records import Gold, Rejected, Rejection
from spansmith.pipeline.settings import VerifyMode
from spansmith.pipeline.verify.steps import (
    Entry,
    Evidence,
    Unverifiable,
    answer_blind,
    compare,
    evidence_in,
    step,
    take,
)

MOST_CLAIMS = 8


@dataclass(frozen=True)
class Finding:
    """Characters of the answer that the evidence does not support."""

    start: int
    end: int
    category: str
    evidence: str


@dataclass(frozen=True)
class Claim:
    text: str
    evidence: Evidence
    verdict: Entry


def check_answer(gold: Gold, mode: VerifyMode, ask: Asker) -> list[Finding] | Rejection:
    try:
        return _findings(gold.answer, _claims(gold, mode, ask))
    except Unverifiable as error:
        return Rejection("unverified", str(error))


def confirm_gold(gold: Gold, mode: VerifyMode, ask: Asker) -> Gold | Rejected:
    """An answer that fails is revised once, and the revision is checked like the first draft."""
    checked = gold
    try:
        claims = _claims(gold, mode, ask)
        if findings := _findings(gold.answer, claims):
            (revised,) = take([step("revise", gold, findings=findings)], ask)
            if not revised.strip():
                return _rejected(gold, "unsupported", findings[0].evidence)
            checked = replace(gold, answer=revised.strip())
            claims = _claims(checked, mode, ask)
    except Unverifiable as error:
        return _rejected(gold, "unverified", str(error))
    if findings := _findings(checked.answer, claims):
        return _rejected(checked, "unsupported", findings[0].evidence)
    if not claims:
        return _rejected(checked, "unverified", "the verifier found no claim to check")
    record = {
        "by": ask.model_name("verifier"),
        "revised_from": None if checked is gold else gold.answer,
        "claims": [{"claim": claim.text, **asdict(claim.evidence)} for claim in claims],
    }
    return replace(checked, metadata={**gold.metadata, "gold_verification": record})


def _rejected(gold: Gold, reason: str, detail: str) -> Rejected:
    return Rejected(gold.id, "verify", reason, detail, question=gold.question, answer=gold.answer)


def _claims(gold: Gold, mode: VerifyMode, ask: Asker) -> list[Claim]:
    name = "joint_claims" if mode == "joint" else "plan_claims"
    (planned,) = take([step(name, gold, most=MOST_CLAIMS)], ask)
    if mode == "joint" or not planned:
        return [Claim(entry["claim"], evidence_in(entry, gold), entry) for entry in planned]
    texts = [entry["claim"] for entry in planned]
    evidence = answer_blind(gold, [entry["question"] for entry in planned], mode, ask)
    return list(map(Claim, texts, evidence, compare("claims", texts, evidence, gold, mode, ask)))


def _findings(answer: str, claims: list[Claim]) -> list[Finding]:
    return [
        Finding(*_place(answer, claim), _category(claim.verdict), claim.evidence.answer)
        for claim in claims
        if claim.verdict["standing"] != "supported"
    ]


def _place(answer: str, claim: Claim) -> tuple[int, int]:
    """The words at fault, else their claim, else the whole answer: a failed claim is never lost."""
    text, words = claim.text.strip(), claim.verdict["words"].strip()
    start = answer.find(text) if text else -1
    start, end = (0, len(answer)) if start < 0 else (start, start + len(text))
    inner = answer.find(words, start, end) if words else -1
    return (start, end) if inner < 0 else (inner, inner + len(words))


def _category(verdict: Entry) -> str:
    if verdict["invented_name"]:
        return "fabricated_reference"
    return "contradiction" if verdict["standing"] == "contradicted" else "unsupported_addition"
