"""Finding the JSON object in a model's reply."""

import json
import re
from collections.abc import Iterator
from typing import Any

import jsonschema

from spansmith.pipeline.llm.ask import Reply
from spansmith.pipeline.records import Rejection

_UNFINISHED = {
    "cut_off": "the reply was cut off; raise the model's max_tokens",
    "refused": "the model refused",
    "overflow": "the prompt does not fit the model's context window",
}


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """The outermost JSON objects outside <think>, in order."""
    text = re.sub(r"(?s)<think>.*?(</think>|\Z)", "", text)
    decoder = json.JSONDecoder(strict=False)
    position = text.find("{")
    while position >= 0:
        try:
            found, end = decoder.raw_decode(text, position)
            yield found
        except (ValueError, RecursionError):
            end = position + 1
        position = text.find("{", end)


def parse_reply(reply: Reply, schema: dict[str, Any]) -> dict[str, Any] | Rejection:
    """The last object that meets the schema, or a `bad_reply` rejection that says what is wrong."""
    if reply.finish != "stop":
        return Rejection("bad_reply", _UNFINISHED[reply.finish])
    validator = jsonschema.Draft202012Validator(schema)
    problem = ""
    for found in reversed(list(json_objects(reply.text))):
        error = next(validator.iter_errors(found), None)
        if error is None:
            return found
        problem = problem or f"{error.json_path}: {error.message[:200]}"
    return Rejection("bad_reply", problem or "the reply holds no JSON object")
