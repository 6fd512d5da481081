"""The real huggingface_hub and datasets clients, against a stand-in for the Hub."""

import json
import subprocess
import sys

import pytest

from spansmith.pipeline.build import shards
from tests.build.conftest import qa_row
from tests.fake_hub import TOKEN, FakeHub

LOAD = """
import datasets, json
datasets.config.USE_PARQUET_EXPORT = False
print(json.dumps([datasets.load_dataset("lab/set", name).num_rows for name in (None, "logs")]))
"""


@pytest.fixture
def hub(project):
    project.source("logs", [qa_row(number, split="train") for number in range(5)])
    with FakeHub() as hub:
        yield hub


def python(hub, home, *arguments, token=TOKEN):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=hub.env(home, token), capture_output=True, text=True)


def push(project, hub, *flags, token=TOKEN):
    command = ("-m", "spansmith.pipeline.cli.main", "push", project.out, "lab/set", *flags)
    return python(hub, project.root / "home", *command, token=token)


def test_a_second_push_deletes_stale_shards_and_nothing_else(project, hub, monkeypatch):
    project.source("gone", [qa_row(20, split="test")])
    with monkeypatch.context() as patch:
        patch.setattr(shards, "SHARD_SIZE", 2500)
        project.build()
    first = push(project, hub, "--private")
    assert first.returncode == 0, first.stderr
    files = hub.repos["lab/set"]
    theirs = {"NOTES.md": b"x", "data/extra/train-00000.parquet": b"x", "data/logs/notes.txt": b"x"}
    files.update(theirs)
    assert "data/logs/train-00001.parquet" in files

    del project.settings["sources"]["gone"]
    project.build("--limit", 4)
    listed = push(project, hub, "--dry-run").stdout
    assert "delete data/logs/train-00001.parquet" in listed
    assert "delete data/gone/test-00000.parquet" in listed
    assert len(hub.commits) == 1
    assert push(project, hub).returncode == 0
    assert "up to date" in push(project, hub).stdout

    assert (len(hub.commits), hub.private["lab/set"]) == (2, True)
    assert files == {".gitattributes": files[".gitattributes"], **theirs, **project.files()}
    loaded = python(hub, project.root / "empty-cache", "-c", LOAD)
    assert json.loads(loaded.stdout) == [{"train": 4}, {"train": 4}], loaded.stderr


def test_a_push_that_cannot_work_says_why_and_changes_nothing(project, hub):
    project.build()
    assert "Set HF_TOKEN" in push(project, hub, token=None).stderr
    assert "token is not valid" in push(project, hub, token="hf_other").stderr
    assert hub.repos == {}

    hub.fail_commit_with = 412
    assert "Someone else pushed" in push(project, hub).stderr
    assert "is public" in push(project, hub, "--private").stderr
    (project.out / "data/logs/train-00000.parquet").unlink()
    assert "Nothing was pushed" in push(project, hub).stderr
    assert hub.commits == []
