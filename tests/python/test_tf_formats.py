"""SavedModels and checkpoints of earlier releases. Never edit or regenerate these fixtures."""

import json
import shutil

import pytest
import tensorflow as tf

import frozen
import rowcast.tensorflow as rtf
from helpers import FIXTURES, ID, ids, plain


def test_a_saved_model_with_every_op(monkeypatch):
    monkeypatch.chdir(FIXTURES)
    model = tf.saved_model.load("saved-model-v1")
    assert plain(model.run(["0110,1,5"])) == {
        "decode": [[1, 5]],
        "fextract": [[0, 1, 1, 0]],
        "decode_csv": [110],
        "read": [900_003, 900_004, 900_005],
    }


def test_a_saved_model_with_a_large_vocabulary(tmp_path):
    shutil.unpack_archive(FIXTURES / "saved-model-words-v1.tar.xz", tmp_path)
    model = tf.saved_model.load(str(tmp_path))
    assert plain(model.run(["900002", "x", "904199"])) == {"decode": [3, 0, 4200]}


def test_an_iterator_checkpoint():
    dataset = rtf.dataset(FIXTURES / "rows.csv.gz", ID, batch_size=500, shuffle=True)
    batches = iter(dataset.repeat(2))
    tf.train.Checkpoint(batches=batches).read(str(FIXTURES / "checkpoint-v1" / "saved"))
    expected = json.loads((FIXTURES / "checkpoint-v1" / "rest.json").read_text())
    assert [batch[:3] for batch in ids(batches)] == expected


@pytest.mark.parametrize("name", frozen.SETS)
def test_checkpoints_of_version_1(tmp_path, name):
    paths = frozen.write_set(name, tmp_path)
    shutil.unpack_archive(FIXTURES / "checkpoints-v1.tar.xz", tmp_path)
    cases = json.loads((tmp_path / "cases.json").read_text())
    for case in (case for case in cases if case["files"] == name):
        batches = iter(
            rtf.dataset(paths, frozen.SCHEMA, batch_size=300, **case["options"]).repeat(3)
        )
        tf.train.Checkpoint(batches=batches).read(str(tmp_path / case["name"]))
        rest = list(batches)
        assert frozen.digest(rest[: case["left"]]) == case["rest"], case
        # Later passes of a shuffled shard keep its rows, and only plain files keep their order.
        options = case["options"]
        if "shuffle" not in options or (name == "plain" and "shard" not in options):
            assert frozen.digest(rest[case["left"] :]) == case["later"], case
