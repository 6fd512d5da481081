"""Taking batch results, in any order or in part, into the reply store."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from spansmith.pipeline.errors import ConfigError
from spansmith.pipeline.llm.ask import Reply, Request
from spansmith.pipeline.llm.bodies import QUIRKS, named_quirk
from spansmith.pipeline.llm.responses import Failure, decode, read_response
from spansmith.pipeline.llm.store import FILE_NAME, ReplyStore
from spansmith.pipeline.run.batch.export import CUSTOM_ID, batch_folder, read_index

_WITH_SCHEMA = Request("", "", "", "", schema={})


@dataclass
class Imported:
    stored: int = 0
    known: int = 0  # in the store already
    failed: Counter[str] = field(default_factory=Counter)  # by error
    absent: int = 0  # in the last export, and neither answered nor failed
    unreadable: list[str] = field(default_factory=list)  # "file:line: cause"
    adapted: set[str] = field(default_factory=set)  # how the next export will differ


def import_results(cache: Path, files: Iterable[Path], key: str = "") -> Imported:
    """Failures are not stored, so the next export has their requests again."""
    if not (cache / FILE_NAME).is_file():
        raise ConfigError(
            f"{cache.parent} has exported no requests. Name the folder that --batch was run on."
        )
    models = {entry.custom_id: entry.model for entry in read_index(batch_folder(cache))}
    report = Imported()
    with closing(ReplyStore(cache)) as store:
        quirks = {model: store.quirks(model) for model in set(models.values())}
        for custom_id, line in _results(files, report):
            model = models.pop(custom_id, None)
            try:
                stored = store.put(custom_id.partition("-")[0], _reply(custom_id, line, key))
            except Failure as failure:
                report.failed[str(failure)] += 1
                quirk = model and named_quirk(str(failure), _WITH_SCHEMA, quirks[model])
                if model and quirk and failure.kind == "bad_request":
                    store.note_quirk(model, quirk)
                    report.adapted.add(f"{model} {QUIRKS[quirk]}")
                continue
            report.stored += stored
            report.known += not stored
        report.absent = sum(not is_answered(store, custom_id) for custom_id in models)
    return report


def is_answered(store: ReplyStore, custom_id: str) -> bool:
    key, max_tokens, window = custom_id.split("-")
    reply = store.get(key)
    if reply is None or reply.finish in ("stop", "refused"):
        return reply is not None
    return (reply.max_tokens, reply.context_window) == (int(max_tokens), int(window))


def _results(files: Iterable[Path], report: Imported) -> Iterator[tuple[str, dict[str, Any]]]:
    for path in files:
        with path.open("rb") as lines:
            for number, raw in enumerate(lines, 1):
                line = decode(raw.removeprefix(b"\xef\xbb\xbf"))
                if raw.strip() and (problem := _problem(line)):
                    report.unreadable.append(f"{path}:{number}: {problem}")
                elif raw.strip():
                    yield line["custom_id"], line


def _problem(line: Any) -> str | None:
    if not isinstance(line, dict):
        return "not a JSON object"
    if not CUSTOM_ID.fullmatch(str(line.get("custom_id"))):
        return "its custom_id is not one that spansmith exports"
    if "response" not in line and "error" not in line:
        return "a request, not a result"
    return None


def _reply(custom_id: str, line: dict[str, Any], key: str) -> Reply:
    response = line["response"] if isinstance(line.get("response"), dict) else {}
    status = response.get("status_code")
    # OpenAI puts an error in the body; vLLM puts it beside a null one.
    body = response.get("body") or {"error": line.get("error") or "no response"}
    reply = read_response(status if isinstance(status, int) else 200, body, key)
    _, max_tokens, window = custom_id.split("-")
    return replace(reply, max_tokens=int(max_tokens), context_window=int(window))
