"""Chosen rows in the frameworks, on the command line, and in what is stored."""

import json
import os
import shutil

import numpy as np
import pytest
import tensorflow as tf
import torch

import rowcast as rc
import rowcast.tensorflow as rtf
import rowcast.torch
from frozen import digest
from helpers import FIXTURES, cli, flat, ids, plain

SCHEMA = rc.Schema({"id": rc.Number("id", "int64"), "day": rc.Number("day", "int32")})
FILTERS = [("day", "!=", 1), ("y", ">", 0)]
# Their orders are frozen.
CHOICES = {
    "filter": {"filters": FILTERS, "limit": 2500},
    "sample": {"sample": ("y", {0: 0.1, 1: 0.5}), "seed": 4},
    "groups": {"filters": FILTERS, "group": "q", "shuffle": True, "sample": 0.5, "shard": (1, 2)},
    "lists": {"group": "q", "group_length": 7, "split": (0.2, 1), "split_by": "q", "split_seed": 2},
}


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for day in range(3):
        os.makedirs(f"log/day={day}")
        with open(f"log/day={day}/p.csv", "w") as file:
            file.write("id,q,y,note\n")
            file.writelines(
                f"{i},{i // 7},{i % 3},{'x' * (i % 50)}\n"
                for i in range(day * 3000, day * 3000 + 3000)
            )
    return "log"


@pytest.mark.parametrize("name", CHOICES)
def test_one_order_in_every_framework(log, name):
    options = {"batch_size": 40, "file_column": "path", **CHOICES[name]}
    reader = rc.Reader(log, SCHEMA, **options)
    epochs = [list(map(plain, reader)) for _ in range(2)]
    dataset = rowcast.torch.Dataset(log, SCHEMA, **options)
    loader = torch.utils.data.DataLoader(dataset, batch_size=None, num_workers=2)
    assert [list(map(plain, loader)) for _ in range(2)] == epochs
    for epoch, expected in enumerate(epochs):
        for batch in expected:
            batch["path"] = np.char.encode(batch["path"]).tolist()
        assert list(map(plain, rtf.dataset(log, SCHEMA, epoch=epoch, **options))) == expected

    dataset = rtf.dataset(log, SCHEMA, **options)
    iterator = iter(dataset)
    next(iterator)
    saved = tf.train.Checkpoint(iterator=iterator).save("saved")
    tf.train.Checkpoint(iterator=(resumed := iter(dataset))).restore(saved)
    assert ids(resumed) == ids(iterator) == [batch["id"] for batch in epochs[0][1:]]
    assert (ids(dataset) != ids(dataset)) == ("sample" in options)
    dataset = rtf.dataset(log, SCHEMA, state=reader.state_at(1, 3), **options)
    assert ids(dataset) == [batch["id"] for batch in epochs[1][3:]]


def test_static_shapes_of_groups(log):
    def shapes(**options):
        dataset = rtf.dataset(log, SCHEMA, batch_size=4, group="q", drop_remainder=True, **options)
        return {name: spec.shape.as_list() for name, spec in dataset.element_spec.items()}

    assert shapes() == {"id": [None], "day": [None], "group_splits": [5]}
    assert shapes(group_length=9) == {"id": [4, 9], "day": [4, 9], "group_mask": [4, 9]}


@pytest.mark.parametrize("name", CHOICES)
def test_frozen_states_and_marks(log, name, tmp_path):
    folder = shutil.copytree(FIXTURES / "index-with-marks-v1", tmp_path / "index")
    frozen = json.loads((FIXTURES / "states-of-choices-v2.json").read_text())[name]
    reader = rc.Reader(log, SCHEMA, batch_size=40, index=folder, **CHOICES[name])
    reader.num_batches()
    reader.load_state_dict(frozen["state"])
    assert digest(reader) == frozen["rest"]
    assert sorted(os.listdir(folder)) == sorted(os.listdir(FIXTURES / "index-with-marks-v1"))


def test_the_command_line(log):
    def command(*arguments, **options):
        return cli(*arguments, log, "--partitions", **options)

    flags = "--filter", "day in 0,2", "--filter", "y>0"
    kept = rc.read(log, SCHEMA, filters=FILTERS, group="q")
    assert json.loads(command("check", "--json", *flags).stdout)["rows"] == len(kept["id"])
    assert "6001" in command("head", "--filter", "[('day', '==', 2), ('y', '>', 0)]").stdout
    groups = len(kept["group_splits"]) - 1
    assert f"{groups:,} groups in 2 files" in command("index", *flags, "--group", "q").stdout
    command("convert", "-o", "all", *flags, "--group", "q")
    assert all((np.load(f"all/{name}.npy") == kept[name]).all() for name in kept)
    command(
        "convert", "-o", "some", "--sample", "y:0=0.1", "--split", "0,0.5", "--file-column", "f"
    )
    drawn = rc.Reader(log, SCHEMA, batch_size=99, sample=("y", {0: 0.1}), split=(0, 0.5))
    assert np.load("some/id.npy").tolist() == flat(ids(drawn))
    assert np.load("some/f.npy")[0] == "log/day=0/p.csv"
    assert "day>=" in command("head", "--filter", "day", status=2).stderr
    assert "Repeat it" in command("head", "--filter", "day!=1 and y==1", status=2).stderr
