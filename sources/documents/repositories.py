"""The `owner/name` of a repository, from its URL or its clone."""

import re
from functools import lru_cache
from pathlib import Path

_HOSTED = re.compile(
    r"(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)[:/]([\w.-]+/[\w.-]+?)"
    r"(?:\.git)?(?:[/#?]|$)"
)


def repository_in_url(url: str) -> str:
    found = _HOSTED.search(url.strip())
    return found[1] if found else ""


def is_clone(folder: Path) -> bool:
    return (folder / ".git").exists() or (
        (folder / "HEAD").is_file() and (folder / "refs").is_dir()
    )


@lru_cache(maxsize=256)
def repository_at(folder: Path) -> str:
    """Empty unless the folder is a clone, or is named `owner__name`."""
    if is_clone(folder):
        # The code sources' own name for it, so that its code and its docs share a split.
        from spansmith.sources.code.git import repository_name

        return repository_name(folder)
    named = re.fullmatch(r"([^\W_][\w.-]*?)__([\w.-]+)", folder.name)
    return f"{named[1]}/{named[2]}" if named else ""
