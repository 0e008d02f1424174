"""The real Lightning and Accelerate, on two gloo ranks."""

import json
import os
import sys

import pytest

from helpers import PROGRAMS, loopback_only, numbered, run

pytestmark = pytest.mark.integration


def train(trainer, path, folder, save_at):
    """The steps that both ranks logged, and what they warned of."""
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", 2]
    done = run(
        *loopback_only(),
        *torchrun,
        *("--master-addr", "127.0.0.1", "--master-port", 29500),
        *(PROGRAMS / "trainers.py", trainer, path, folder, save_at),
        env={**os.environ, "GLOO_SOCKET_IFNAME": "lo"},
        status=1 if save_at else 0,
    )
    steps = []
    for log in folder.glob("*.log"):
        steps += map(json.loads, log.read_text().splitlines())
        log.unlink()
    return steps, done.stderr


def rows_by_epoch(steps):
    return [
        sorted(row for _, at, rows in steps if at == epoch for row in rows) for epoch in range(3)
    ]


@pytest.mark.parametrize(
    ("trainer", "save_at"), [("lightning", 14), ("lightning", 11), ("accelerate", 14)]
)
def test_a_killed_run_trains_on_each_row_once_an_epoch(write, tmp_path, trainer, save_at):
    path = write(numbered(2101))
    before, _ = train(trainer, path, tmp_path, save_at)
    assert max(step for step, _, _ in before) == save_at + 2
    after, _ = train(trainer, path, tmp_path, 0)
    kept = [step for step in before if step[0] <= save_at]
    assert rows_by_epoch(kept + after) == [list(range(2101))] * 3


def test_a_loader_that_accelerate_prepares_still_has_every_row(write, tmp_path):
    steps, warned = train("prepared", write(numbered(2100)), tmp_path, 0)
    assert rows_by_epoch(steps) == [list(range(2100))] * 3
    assert "leave the loader out of prepare" in warned
