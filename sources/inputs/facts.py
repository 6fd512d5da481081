"""What any row may say about itself: its id, language, origin and licence."""

import re
from dataclasses import dataclass, field

from spansmith.pipeline.text.language import detect_language
from spansmith.sources.base import SourceOptions
from spansmith.sources.inputs.rows import InputRow

_LANGUAGE_CODE = re.compile(r"([a-z]{2,3})([-_]\w+)?")


def language_of(row: InputRow, options: SourceOptions, sample: str) -> str:
    stated = _LANGUAGE_CODE.fullmatch(row.text("language", "lang").strip().lower())
    return stated[1] if stated else options.language or detect_language(sample)


def provenance(row: InputRow, options: SourceOptions, license: str = "unknown") -> dict[str, str]:
    """The line is left out, so that reordering the input changes no example."""
    stated = row.text("license", "licence").strip()
    return {"origin": row.name, "license": stated or options.license or license}


@dataclass
class IdsAcrossFiles:
    """Files often number their rows alike. A later file's repeat becomes `<id>@<file>`."""

    _first_file: dict[str, str] = field(default_factory=dict)

    def __call__(self, id: str, row: InputRow) -> str:
        file = row.name if row.file else row.where.rpartition(":")[0]  # with the Hub's split
        return id if self._first_file.setdefault(id, file) == file else f"{id}@{file}"
