"""What a trained folder says about itself."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from spansmith.evaluation.metrics.predictions import first_error
from spansmith.pipeline.errors import SpansmithError

FORMAT_VERSION = 1
FILE = "spansmith.json"

Kind = Literal["encoder", "typer", "generative", "selfrag"]


class Saved(BaseModel):
    format_version: int = FORMAT_VERSION
    kind: Kind
    max_length: int
    windows: int | None = None
    threshold: float = 0.5
    prompt_hash: str | None = None
    training: dict[str, Any] = {}  # a record for people: the settings, the data and what it scored

    def write(self, folder: Path) -> None:
        (folder / FILE).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


class _Version(BaseModel):
    format_version: int


def read_saved(folder: Path) -> Saved | None:
    """None for a model that spansmith did not train."""
    path = folder / FILE
    if not path.is_file():
        return None
    try:
        version = _Version.model_validate_json(path.read_bytes()).format_version
        if version > FORMAT_VERSION:
            raise SpansmithError(f"{folder} has format version {version}. Upgrade spansmith.")
        return Saved.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise SpansmithError(f"{path} is damaged ({first_error(error)}). Train again.") from None
