import json
from pathlib import Path

from spansmith.sources.base import Reading
from spansmith.sources.registry import adapter


def read(kind, path, **options):
    source = adapter(kind)
    return list(source.read(source.options(path=path, **options), Reading("test", 0, Path())))


def write_lines(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path
