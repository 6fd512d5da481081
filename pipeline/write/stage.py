"""The writing stage: whatever question, answer or request an item still lacks."""

from dataclasses import replace

from spansmith.pipeline.llm.ask import Asker
from spansmith.pipeline.records import Gold, Rejected, Rejection
from spansmith.pipeline.settings import Settings
from spansmith.pipeline.text.values import unsupported_values
from spansmith.pipeline.write.beam import write_with_beam
from spansmith.pipeline.write.critique import criticise
from spansmith.pipeline.write.direct import write_directly
from spansmith.pipeline.write.draft import WRITER, Draft, turned_down
from spansmith.pipeline.write.extract import extract
from spansmith.pipeline.write.request import rewrite_request


def write_gold(gold: Gold, settings: Settings, ask: Asker) -> Gold | Rejected:
    """The item with its question and answer. The context is never touched."""
    by_model = ask.has(WRITER) and settings.write.method != "extract"
    writes_answer = gold.to_write in ("answer", "question_and_answer")
    draft = _draft(gold, settings, ask, by_model)
    if isinstance(draft, Rejection):
        return turned_down(gold, "write", draft)

    author = ask.model_name(WRITER) if by_model else "rules"
    metadata = {"answer_by": "input", **gold.metadata, **draft.metadata}
    if writes_answer:
        metadata["answer_by"] = author
    if draft.question != gold.question:
        metadata["question_by"] = author
    written = replace(
        gold, question=draft.question, answer=draft.answer, to_write="nothing", metadata=metadata
    )

    if numbers := _unsupported_numbers(written):
        if settings.write.unsupported_numbers == "reject":
            detail = f"the context lacks {', '.join(numbers)}"
            return turned_down(written, "write", Rejection("unsupported_number", detail))
        metadata["unsupported_numbers"] = numbers
    if settings.critique and by_model and writes_answer:
        return criticise(written, settings.write.min_usefulness, ask)
    return written


def _draft(gold: Gold, settings: Settings, ask: Asker, by_model: bool) -> Draft | Rejection:
    if gold.to_write == "request" and by_model:
        return rewrite_request(gold, settings, ask)
    if gold.to_write in ("nothing", "request"):
        return Draft(gold.question, gold.answer)
    if not by_model:
        return extract(gold, settings)
    if settings.write.method == "self_rag":
        return write_with_beam(gold, settings, ask)
    return write_directly(gold, settings, ask)


def _unsupported_numbers(gold: Gold) -> list[str]:
    """A patch is free to bring new numbers, and an imported answer is not a gold one."""
    if gold.modality == "code" or gold.labels is not None:
        return []
    # A question written along with the answer is no evidence for it.
    asked = "" if "question_by" in gold.metadata else gold.question
    values = unsupported_values(gold.answer, f"{asked}\n{gold.context}", gold.language)
    return list(dict.fromkeys(value.text for value in values))
