"""Real builds, in processes of their own, that are interrupted."""

import os
import random
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.fake_server import FakeServer, Fault, Raw, error
from tests.runs.project import data_of, play, write_project

pytestmark = pytest.mark.slow

FAULTS = [
    error(429, "slow down", {"retry-after-ms": "20"}),
    error(500, "oops"),
    error(503, "overloaded"),
    error(200, "Provider returned error", code=502),
    Raw(200, '{"choices": [{"mess'),
    Raw(200, "<html>Please wait</html>"),
    *map(Fault, ["reset", "torn", "hang", "trickle"]),
]


@contextmanager
def started(*command, **options):
    """A process that is killed at the end of the block, with all that it started."""
    process = psutil.Popen(list(map(str, command)), start_new_session=True, **options)
    try:
        yield process
    finally:
        kill_tree(process)
        process.wait()


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()


def building(config, out, *flags, **options):
    command = [sys.executable, "-m", "spansmith.pipeline.cli.main", "build", config, "--out", out]
    return started(*command, *flags, **options)


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def wait_for_requests(server, count, build):
    wait_until(lambda: len(server.requests) >= count or build.poll() is not None)
    assert build.poll() is None


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_faults_and_five_kills_give_the_files_of_a_calm_run(tmp_path, cli):
    rng, answered = random.Random(0), []

    def unreliable(body):
        if rng.random() < 0.15:
            return rng.choice(FAULTS)
        answered.append(body)
        return play(body)

    with FakeServer(play) as calm, FakeServer(unreliable, delay=0.01) as stormy:
        config = write_project(tmp_path, 60, {"base_url": calm.base_url}, run={"workers": 0})
        assert cli("build", config, "--out", tmp_path / "calm").status == 0
        model = {"base_url": stormy.base_url, "concurrency": 8, "timeout": 1}
        config = write_project(tmp_path, 60, model, run={"workers": 2})
        for kill in range(1, 6):
            with building(config, tmp_path / "stormy") as build:
                wait_for_requests(stormy, kill * len(calm.requests) // 7, build)
                children = build.children(recursive=True)
                build.kill()
                assert children
                wait_until(lambda: all(map(has_ended, children)))  # noqa: B023
        with building(config, tmp_path / "stormy") as build:
            assert build.wait() == 0

    assert data_of(tmp_path / "stormy") == data_of(tmp_path / "calm")
    assert len(answered) <= len(calm.requests) + 5 * 8


def test_ctrl_c_is_quiet_and_the_same_command_goes_on(tmp_path, cli):
    with FakeServer(play, delay=0.05) as server:
        config = write_project(tmp_path, 30, {"base_url": server.base_url}, run={"workers": 2})
        with building(config, tmp_path / "out", stderr=subprocess.PIPE, text=True) as build:
            wait_for_requests(server, 60, build)
            os.killpg(build.pid, signal.SIGINT)  # a terminal signals the workers too
            _, said = build.communicate()
        assert build.returncode == 130
        assert "Traceback" not in said
        assert cli("build", config, "--out", tmp_path / "out").status == 0
    assert len(server.requests) - len(set(map(str, server.requests))) <= 16


@pytest.fixture
def ray_environment():
    ray_command = Path(sys.executable).with_name("ray")
    if not ray_command.exists():
        pytest.skip("Ray is not installed")
    with tempfile.TemporaryDirectory() as folder:  # short, as the paths of sockets must be
        yield {name: value for name, value in os.environ.items() if name != "RAY_ADDRESS"} | {
            "RAY_TMPDIR": folder,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # keeps Ray on the loopback
        }


def test_ray_starts_a_cluster_of_its_own(tmp_path, cli, ray_environment):
    with FakeServer(play) as server:
        config = write_project(
            tmp_path, 10, {"base_url": server.base_url}, run={"ray_address": "local"}
        )
        with building(config, tmp_path / "ray", "--executor", "ray", env=ray_environment) as build:
            assert build.wait() == 0
        cli("build", config, "--out", tmp_path / "local")
    assert data_of(tmp_path / "ray") == data_of(tmp_path / "local")


def run_in_a_private_network(test):
    """A Ray node that joins another listens on the outer network, whatever its flags say."""
    private = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    if not shutil.which("unshare") or subprocess.call([*private, "true"]):
        pytest.skip("this system cannot make a network namespace")
    again = [sys.executable, "-m", "pytest", "-m", "slow", f"{test.path}::{test.name}"]
    return subprocess.call([*private, *again], env=os.environ | {"PRIVATE_NETWORK": "1"})


# A filter runs in the workers. On the doomed node it says so, and holds its shard until the kill.
STALLING_FILTER = """
import os, pathlib, time

def stall(gold, applied):
    if "DOOMED_NODE" in os.environ:
        pathlib.Path(os.environ["DOOMED_NODE"]).touch()
        time.sleep(600)
"""


def test_two_ray_nodes_with_one_killed_give_the_local_files(
    tmp_path, cli, ray_environment, request
):
    if "PRIVATE_NETWORK" not in os.environ:
        assert run_in_a_private_network(request.node) == 0
        return
    (tmp_path / "stalling.py").write_text(STALLING_FILTER)
    # Without this file a Ray head asks cloud metadata servers where it runs.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    env = ray_environment | {"HOME": str(tmp_path), "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    address, is_busy = "127.0.0.1:6379", tmp_path / "busy"
    node = [Path(sys.executable).with_name("ray"), "start", "--block", "--num-cpus=1"]
    node += ["--node-ip-address=127.0.0.1", "--object-store-memory=100000000"]
    node += ["--disable-usage-stats", "--dashboard-agent-listen-port=0"]
    node += ["--min-worker-port=0", "--max-worker-port=0"]
    head = ["--head", "--port=6379", "--include-dashboard=false"]

    def raylet_runs(process):
        assert process.poll() is None
        return any(child.name() == "raylet" for child in process.children())

    with FakeServer(play) as server, started(*node, *head, env=env) as first:
        settings = {"filters": ["stalling:stall"], "run": {"ray_address": address, "workers": 2}}
        config = write_project(tmp_path, 80, {"base_url": server.base_url}, **settings)
        wait_until(lambda: raylet_runs(first))
        doomed_env = env | {"DOOMED_NODE": str(is_busy), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"}
        with started(*node, f"--address={address}", env=doomed_env) as second:
            wait_until(lambda: raylet_runs(second))
            with building(config, tmp_path / "ray", "--executor", "ray", env=env) as build:
                wait_until(lambda: is_busy.exists() or build.poll() is not None)
                assert is_busy.exists()
                kill_tree(second)
                assert build.wait(180) == 0
        assert cli("build", config, "--out", tmp_path / "local").status == 0
    assert data_of(tmp_path / "ray") == data_of(tmp_path / "local")
