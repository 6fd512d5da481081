"""Recognising a repository's licence from its licence files."""

import re

from spansmith.sources.code.repository import Snapshot

_FILE = re.compile(r"(?i)(un)?licen[cs]e([-_.][\w.-]+)?|copying(\.\w+)?")
_BSD = "redistribution and use in source and binary forms"
# Licence files quote each other, so the phrase that comes first decides.
_PHRASES = {
    "apache license,? version 2": "Apache-2.0",
    "permission is hereby granted, free of charge": "MIT",
    _BSD: "BSD",
    "gnu affero general public license version 3": "AGPL-3.0",
    "gnu lesser general public license version 3": "LGPL-3.0",
    "gnu lesser general public license version 2.1": "LGPL-2.1",
    "gnu general public license version 3": "GPL-3.0",
    "gnu general public license version 2": "GPL-2.0",
    "mozilla public license,? v(ersion|\\.) 2": "MPL-2.0",
    "eclipse public license - v 2": "EPL-2.0",
    "permission to use, copy, modify, and(/or)? distribute this software for any": "ISC",
    "free and unencumbered software released into the public domain": "Unlicense",
    "cc0 1.0 universal": "CC0-1.0",
    "boost software license": "BSL-1.0",
    "python software foundation license": "PSF-2.0",
}


class Licenses:
    def __init__(self) -> None:
        self._by_blob: dict[str, str | None] = {}

    def of(self, base: Snapshot) -> str:
        """SPDX names for the licence files at the top of a commit, or `unknown`."""
        found = set()
        for path, blob in base.files.items():
            if "/" in path:  # a snapshot lists the top folder first
                break
            if _FILE.fullmatch(path):
                if blob not in self._by_blob:
                    self._by_blob[blob] = license_in(base.text(path))
                found.add(self._by_blob[blob])
        return ", ".join(sorted(filter(None, found))) or "unknown"


def license_in(text: str) -> str | None:
    if tag := re.search(r"SPDX-License-Identifier: *([\w.+-]+)", text[:500]):
        return tag[1]
    text = " ".join(text.lower().split())
    hits = [(m.start(), name) for p, name in _PHRASES.items() if (m := re.search(p, text))]
    if not hits:
        return None
    start, name = min(hits)
    if name == "BSD":
        return "BSD-3-Clause" if "endorse" in text[start : start + 1200] else "BSD-2-Clause"
    return name
