"""Telling the common licences from their text."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

LICENCE_FILE = re.compile(r"(?i)(un)?(licen[cs]e|copying)([-._][\w.-]+)?")

# The first that matches wins. Titles count only near the top, since licences name each other.
_SIGNS = {
    "AGPL-3.0": r"^.{0,300}gnu affero general public license version 3",
    "LGPL-3.0": r"^.{0,300}gnu lesser general public license version 3",
    "LGPL-2.1": r"^.{0,300}gnu lesser general public license version 2 1",
    "GPL-3.0": r"^.{0,300}gnu general public license version 3",
    "GPL-2.0": r"^.{0,300}gnu general public license version 2",
    "MPL-2.0": r"^.{0,300}mozilla public license version 2 0",
    "Apache-2.0": r"^.{0,300}apache license version 2 0",
    "CC0-1.0": r"^.{0,300}cc0 1 0 universal",
    "CC-BY-SA-4.0": r"^.{0,300}attribution sharealike 4 0 international",
    "CC-BY-4.0": r"^.{0,300}attribution 4 0 international",
    "MIT": r"^.{0,600}permission is hereby granted free of charge to any person obtaining a copy",
    "ISC": r"^.{0,600}distribute this software for any purpose with or without fee .{0,30}provided",
    "BSD-4-Clause": r"^.{0,600}redistribution and use in source and binary .{0,800}all advertising",
    "BSD-3-Clause": r"^.{0,600}redistribution and use in source and binary .{0,900}to endorse or",
    "BSD-2-Clause": r"^.{0,600}redistribution and use in source and binary ",
    "Unlicense": r"^.{0,300}free and unencumbered software released into the public domain",
}


def identify(texts: Iterable[str]) -> str:
    """The SPDX names of a project's licence files. Whether all apply, or one, is not judged."""
    return ", ".join(sorted({name for name in map(_identify, texts) if name}))


def _identify(text: str) -> str:
    if stated := re.search(r"SPDX-License-Identifier: *([\w.+() -]+)", text[:1000]):
        return stated[1].strip()
    words = " ".join(re.findall(r"[a-z0-9]+", text[:5000].lower()))
    if "commons clause" in words:  # a restriction put on top of an open licence
        return ""
    return next((name for name, sign in _SIGNS.items() if re.search(sign, words)), "")


@lru_cache(maxsize=256)
def licence_at(folder: Path) -> str:
    files = (path for path in folder.iterdir() if LICENCE_FILE.fullmatch(path.name))
    return identify(path.read_text("utf-8", "replace") for path in files if path.is_file())
