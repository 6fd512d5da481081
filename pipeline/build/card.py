"""The dataset card: what the Hub loads, and what a reader must know about the labels."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import jinja2
import yaml

from spansmith.pipeline.config import CardOptions
from spansmith.pipeline.records import SPLITS

Sources = dict[str, dict[str, Any]]


def card_text(manifest: dict[str, Any], options: CardOptions) -> str:
    sources: Sources = manifest["sources"]
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(text=_as_text, listed=_listed, number="{:,}".format)
    template = environment.from_string(Path(__file__).with_name("card.md").read_text("utf-8"))
    body = template.render(
        card=options,
        version=manifest["spansmith"],
        sources=sources,
        splits=SPLITS,
        categories=_summed(sources, "categories"),
    )
    header = yaml.safe_dump(_header(sources, options), sort_keys=False, allow_unicode=True)
    return f"---\n{header}---\n\n{body}\n"


def _header(sources: Sources, options: CardOptions) -> dict[str, Any]:
    languages = sorted(_summed(sources, "languages"))
    return {
        "pretty_name": options.title,
        "license": options.license,
        "language": [code for code in languages if re.fullmatch("[a-z]{2,3}", code)],
        "task_categories": ["token-classification"],
        "tags": ["hallucination-detection", "spansmith"],
        "configs": [
            {"config_name": "default", "default": True, "data_files": _data_files(sources)},
            *(
                {"config_name": name, "data_files": _data_files({name: source})}
                for name, source in sources.items()
            ),
        ],
    }


def _data_files(sources: Sources) -> list[dict[str, Any]]:
    """A split with no rows is left out, because it would stop the whole dataset from loading."""
    paths = {
        split: [
            f"data/{name}/{split}-*.parquet" for name in sources if split in sources[name]["splits"]
        ]
        for split in SPLITS
    }
    return [{"split": split, "path": found} for split, found in paths.items() if found]


def _summed(sources: Sources, key: str) -> Counter[str]:
    return sum((Counter(source[key]) for source in sources.values()), Counter())


def _as_text(value: object) -> str:
    return re.sub(r"([\\`*\[\]<>|&]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(str(value).split()))


def _listed(counts: dict[str, int], most: int = 12) -> str:
    names = [f"{_as_text(name)} ({count:,})" for name, count in Counter(counts).most_common(most)]
    rest = len(counts) - len(names)
    return ", ".join(names) + (f" and {rest:,} more, named in each row's metadata" if rest else "")
