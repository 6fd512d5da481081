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


def repository_at(folder: Path) -> str:
    """Empty unless the folder is a clone, or is named `owner__name`."""
    if named := re.fullmatch(r"([^\W_][\w.-]*?)__([\w.-]+?)(?:\.git)?", folder.name):
        return f"{named[1]}/{named[2]}"
    if not is_clone(folder):
        return ""
    remote = re.search(r"[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", _origin(folder))
    return remote[1] if remote else folder.resolve().name


@lru_cache(maxsize=64)
def _origin(clone: Path) -> str:
    import git

    try:
        with git.Repo(clone) as repo:
            url = str(repo.config_reader("repository").get_value('remote "origin"', "url", ""))
    except git.GitError:
        return ""
    return url if "://" in url or "@" in url else ""
