"""Pushing a dataset folder to the Hugging Face Hub in one commit."""

import hashlib
import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import httpx2
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, RepoFile, get_token
from huggingface_hub.errors import HfHubHTTPError, RepositoryNotFoundError

from spansmith.pipeline.build.folder import MANIFEST, file_hash, read_manifest
from spansmith.pipeline.build.staging import hold
from spansmith.pipeline.build.validate import problems_in
from spansmith.pipeline.errors import ConfigError, SpansmithError

_OUR_FILE = re.compile(
    r"data/(?P<source>[^/]+)/(train|validation|test)-\d{5}\.parquet"
    r"|(rejections|index)/(?P<listed>[^/]+)\.parquet"
)
_REMEDIES = {
    401: "The token is not valid. Set HF_TOKEN, or run `hf auth login`.",
    403: "The token may not write there. Use one with write access to that owner.",
    412: "Someone else pushed meanwhile, and nothing was changed. Push again.",
}


@dataclass(frozen=True)
class Changes:
    add: list[str]
    update: list[str]
    delete: list[str]
    url: str | None = None  # of the commit, where one was made


@dataclass(frozen=True)
class _Remote:
    head: str | None
    files: dict[str, RepoFile]
    sources: set[str]  # of the dataset that was pushed there before
    private: bool | None = None


def push(folder: Path, repo: str, *, private: bool = False, dry_run: bool = False) -> Changes:
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repo, re.ASCII):
        raise ConfigError(f"{repo!r} is not a Hub repository. Write it as owner/name.")
    read_manifest(folder)
    with hold(folder):
        if problem := next(problems_in(folder), None):
            raise SpansmithError(
                f"Nothing was pushed: {problem}. See `spansmith validate {folder}`."
            )
        if not dry_run and not get_token():
            raise SpansmithError(
                "Pushing needs a Hugging Face token with write access. "
                "Set HF_TOKEN, or run `hf auth login`."
            )
        try:
            return _push(HfApi(), folder, repo, private, dry_run)
        except HfHubHTTPError as error:
            remedy = _REMEDIES.get(error.response.status_code, "Try again later.")
            raise SpansmithError(f"The Hub refused the push to {repo}. {remedy}\n{error}") from None
        except httpx2.TransportError as error:
            raise SpansmithError(f"Cannot reach the Hub: {error}. Check the network.") from None
        except ValueError as error:
            raise SpansmithError(f"The Hub refused the name or the card: {error}") from None


def _push(api: HfApi, folder: Path, repo: str, private: bool, dry_run: bool) -> Changes:
    remote = _remote(api, repo)
    if private and remote.private is False:
        raise SpansmithError(
            f"{repo} exists and is public. Make it private there, or push without --private."
        )
    changes = _changes(folder, remote)
    if dry_run or not (changes.add or changes.update or changes.delete):
        return changes
    if remote.head is None:
        api.create_repo(repo, repo_type="dataset", private=private, exist_ok=True)
    uploads = [CommitOperationAdd(name, folder / name) for name in (*changes.add, *changes.update)]
    commit = api.create_commit(
        repo,
        [*uploads, *map(CommitOperationDelete, changes.delete)],
        repo_type="dataset",
        commit_message="Update the dataset",
        parent_commit=remote.head,
    )
    return Changes(changes.add, changes.update, changes.delete, commit.commit_url)


def _remote(api: HfApi, repo: str) -> _Remote:
    try:
        info = api.dataset_info(repo, revision="main")
    except RepositoryNotFoundError:
        return _Remote(None, {}, set())
    except HfHubHTTPError as error:
        if error.response.status_code != 404:
            raise
        return _Remote(None, {}, set())
    tree = api.list_repo_tree(repo, repo_type="dataset", revision=info.sha, recursive=True)
    files = {entry.path: entry for entry in tree if isinstance(entry, RepoFile)}
    sources = _pushed_sources(api, repo, info.sha) if MANIFEST in files else set()
    return _Remote(info.sha, files, sources, info.private)


def _pushed_sources(api: HfApi, repo: str, revision: str | None) -> set[str]:
    with tempfile.TemporaryDirectory() as cache:
        path = api.hf_hub_download(
            repo, MANIFEST, repo_type="dataset", revision=revision, cache_dir=cache
        )
        try:
            return set(json.loads(Path(path).read_bytes())["sources"])
        except (ValueError, KeyError, TypeError):
            return set()


def _changes(folder: Path, remote: _Remote) -> Changes:
    manifest = read_manifest(folder)
    local = ["README.md", MANIFEST, *manifest["files"]]
    local += ["report.html"] if (folder / "report.html").is_file() else []
    ours = remote.sources | manifest["sources"].keys()
    return Changes(
        add=[name for name in local if name not in remote.files],
        update=[n for n in local if n in remote.files and not _same(folder / n, remote.files[n])],
        delete=sorted(name for name in remote.files.keys() - local if _source_of(name) in ours),
    )


def _source_of(name: str) -> str | None:
    match = _OUR_FILE.fullmatch(name)
    return match["source"] or match["listed"] if match else None


def _same(path: Path, remote: RepoFile) -> bool:
    if remote.lfs:
        return remote.lfs.sha256 == file_hash(path)
    blob = hashlib.sha1(b"blob %d\0" % path.stat().st_size, usedforsecurity=False)
    with path.open("rb") as file:
        return remote.blob_id == hashlib.file_digest(file, lambda: blob).hexdigest()
