"""Real processes on this machine."""

import json
import os
import re
import sys

import pytest

import rowcast as rc
from helpers import ID, PROGRAMS, flat, ids, loopback_only, numbered, run

pytestmark = pytest.mark.integration


def test_the_data_service_delivers_each_row_once(write):
    path = write(numbered(20_001))
    printed = run(*loopback_only(), sys.executable, PROGRAMS / "service_client.py", path).stdout
    for line, epoch in zip(printed.splitlines(), (None, 0, 3), strict=True):
        reader = rc.Reader(path, ID, batch_size=100, shuffle=epoch is not None)
        reader.set_epoch(epoch or 0)
        assert sorted(json.loads(line)) == sorted(ids(reader))


def test_two_mirrored_workers_train_on_each_row_once(write, tmp_path):
    program = PROGRAMS / "mirrored_workers.py"
    run(*loopback_only(), sys.executable, program, write(numbered(2001)), tmp_path)
    first, second = (json.loads((tmp_path / f"rank{rank}").read_text()) for rank in range(2))
    for mine, other in zip(first["epochs"], second["epochs"], strict=True):
        assert sorted(flat(mine + other)) == list(range(2001))
    assert first["epochs"][0] != first["epochs"][1]
    assert first["weight"] == second["weight"] == 3 * 2001


@pytest.mark.parametrize("framework", ["tensorflow", "torch"])
def test_a_killed_run_goes_on_as_if_unbroken(write, tmp_path, framework):
    def train(folder, kill_at, status=0):
        (tmp_path / folder).mkdir(exist_ok=True)
        command = [PROGRAMS / "killed_training.py", framework, path, tmp_path / folder, kill_at]
        return run(sys.executable, *command, status=status).stdout.splitlines()

    path = write(numbered(1150))
    unbroken = train("unbroken", 0)
    assert len(unbroken) == 36
    assert train("broken", 18, status=-9) == unbroken[:18]
    assert train("broken", 0) == unbroken[15:]


def test_ranks_that_hold_parts_of_one_model_get_the_same_rows(write, tmp_path):
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node", 4, "--master-addr", "127.0.0.1"]
    path = write("".join(f"{row}\n" for row in range(1000)))
    run(
        *loopback_only(),
        sys.executable,
        *launcher,
        PROGRAMS / "parallel_ranks.py",
        path,
        tmp_path,
        env={**os.environ, "GLOO_SOCKET_IFNAME": "lo"},
    )
    ranks = [json.loads((tmp_path / f"rank{rank}").read_text()) for rank in range(4)]
    assert ranks[0] == ranks[1] == [ranks[0][0]] * 3 and ranks[2] == ranks[3] == [ranks[2][0]] * 3
    assert sorted(ranks[0][0] + ranks[2][0]) == list(range(1000))


def test_ranks_that_lightning_starts_divide_the_cores(write):
    program = PROGRAMS / "launched_by_lightning.py", write("1\n" * 4_000_000)
    said = run(
        *loopback_only(), sys.executable, *program, env={**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
    ).stdout
    # The caller's thread is one of a rank's.
    most = max(len(os.sched_getaffinity(0)) // 2 - 1, 0)
    assert [int(count) <= most for count in re.findall(r"threads: (\d+)", said)] == [True, True]


def test_keras_does_not_shard_a_shard(write):
    both = '"$@" 0 & first=$!; "$@" 1 && wait $first'
    program = sys.executable, PROGRAMS / "keras_hosts.py", write("1\n" * 1000)
    said = run(
        *loopback_only(),
        "sh",
        "-c",
        both,
        "sh",
        *program,
        env={**os.environ, "KERAS_BACKEND": "jax"},
        timeout=200,
    ).stdout
    assert re.findall(r"rows: (\d+)", said) == ["1000", "1000"]
