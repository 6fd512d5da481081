"""Reading YAML into config sections, with errors that name the key."""

import difflib
import typing
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from spansmith.pipeline.errors import ConfigError

S = TypeVar("S", bound=BaseModel)


class _Loader(yaml.SafeLoader):
    """YAML lets a repeated key replace the first, which would drop a source without a word."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.tag.endswith(":merge"):
                continue
            if key.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value!r} is repeated", key.start_mark)
            seen.add(key.value)
            key.tag = "tag:yaml.org,2002:str"  # a source may be named 2024 or no
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            document = yaml.load(file, _Loader)
    except OSError as error:
        raise ConfigError(f"Cannot read the config {path}: {error.strerror}.") from None
    except yaml.reader.ReaderError as error:
        raise ConfigError(f"{path} is not UTF-8 text ({error.reason}). Save it as UTF-8.") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise ConfigError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(document, dict):
        raise ConfigError(f"{path} must hold `key: value` lines, with at least `sources`.")
    return document


def parse_section(
    section: type[S], values: object, where: str, folder: Path, also: Iterable[str] = ()
) -> S:
    """`also` names keys that are valid beside the section's own, to suggest them too."""
    try:
        return section.model_validate(values, context={"folder": folder})
    except ValidationError as error:
        # An unknown key comes first: it is often the misspelling of a missing one.
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise ConfigError(_describe(problems[0], section, where, also)) from None


def nearest(word: str, valid: Iterable[str]) -> str:
    match = difflib.get_close_matches(word.lower(), sorted(valid), n=1, cutoff=0)
    return f"The nearest valid one is `{match[0]}`." if match else "Remove it."


def _describe(
    problem: ErrorDetails, section: type[BaseModel], where: str, also: Iterable[str]
) -> str:
    location = [str(part) for part in problem["loc"] if "[" not in str(part)]
    key = ".".join(filter(None, [where, *location]))
    if problem["type"] == "extra_forbidden":
        *parents, unknown = location
        valid = [*_keys_under(section, parents), *(() if parents else also)]
        secret = " Keys come from the environment only." if "key" in unknown.lower() else ""
        return f"Unknown config key `{key}`. {nearest(unknown, valid)}{secret}"
    if problem["type"] == "missing":
        return f"The config lacks `{key}`. Add it."
    if problem["type"] in ("model_type", "dict_type"):
        return f"Config key `{key}` must hold `key: value` lines."
    if problem["type"] in ("tuple_type", "list_type"):
        return f"Config key `{key}` must be a list, as in [one, two]."
    return f"Config key `{key}`: {problem['msg'].removeprefix('Value error, ')}."


def _keys_under(section: type[BaseModel], parents: list[str]) -> list[str]:
    for name in parents:
        if field := section.model_fields.get(name):
            section = next(_sections_in(field.annotation), section)
    return list(section.model_fields)


def _sections_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _sections_in(argument)
