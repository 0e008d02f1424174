"""Real processes on this machine."""

import json
import sys

import pytest

import rowcast as rc
from helpers import ID, PROGRAMS, flat, ids, loopback_only, numbered, run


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
