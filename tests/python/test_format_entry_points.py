"""JSON Lines and libsvm go wherever CSV does."""

import gzip
import json

import numpy as np
import pytest
import tensorflow as tf
import torch

import rowcast as rc
import rowcast.tensorflow as rtf
import rowcast.torch
from helpers import cli, flat, plain

ROWS = [[(i + key, key + 0.5) for key in range(i % 4)] for i in range(3000)]
LINES = {
    "libsvm": [
        " ".join([str(i), *(f"{key}:{value}" for key, value in row)]) for i, row in enumerate(ROWS)
    ],
    "jsonl": [
        json.dumps({"note": 'a " b', "features": dict(row), "label": i})
        for i, row in enumerate(ROWS)
    ],
}
SCHEMA = rc.Schema(
    {"id": rc.Number("label", "int64"), "x": rc.Pairs(rc.Number("features", "int32"))}
)


@pytest.fixture(params=LINES)
def format(request):
    return request.param


def rows_of(batches):
    def pairs(x):
        if isinstance(x, rc.Sparse):
            return x.to_list()
        return [
            list(zip(*row, strict=True)) for row in zip(x[0].to_list(), x[1].to_list(), strict=True)
        ]

    return flat(zip(plain({"id": b["id"]})["id"], pairs(b["x"]), strict=True) for b in batches)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_shuffling_shards_and_resuming(write, format, pack):
    path = write(pack("\n".join(LINES[format]).encode()))
    options = {"batch_size": 7, "shuffle": True, "seed": 3}
    shards = [rows_of(rc.Reader(path, SCHEMA, shard=(rank, 2), **options)) for rank in range(2)]
    assert sorted(flat(shards)) == list(enumerate(ROWS)) and shards[0] != sorted(shards[0])
    reader = rc.Reader(path, SCHEMA, **options)
    whole = rows_of(reader)
    reader.load_state_dict(reader.state_at(0, 100))
    assert rows_of(reader) == whole[700:]
    assert rows_of(rtf.dataset(path, SCHEMA, **options)) == whole


def test_pytorch_workers(write, format):
    dataset = rowcast.torch.Dataset(write("\n".join(LINES[format])), SCHEMA, batch_size=500)
    batches = list(torch.utils.data.DataLoader(dataset, batch_size=None, num_workers=2))
    assert rows_of(batches) == list(enumerate(ROWS))
    assert batches[0]["x"].to("cpu").indices.dtype == torch.int32


def test_bad_rows_take_their_pairs_with_them(format):
    lines = [LINES[format][3], LINES[format][7].replace("7", "x", 1), LINES[format][2]]
    masked = rtf.decode(lines, SCHEMA.replace(format=format), on_error="mask")
    assert rows_of([masked]) == [(3, ROWS[3]), (0, []), (2, ROWS[2])]


def test_exports(write, format, tmp_path):
    class Model(tf.Module):
        def __call__(self, batch):
            indices, values = batch["x"]
            return tf.reduce_sum(tf.cast(indices, tf.float32) * values, 1)

    schema = SCHEMA.resolve(write("\n".join(LINES[format])))
    with pytest.raises(ValueError, match=f'format="{format}"'):
        rtf.export(Model(), schema, tmp_path / "portable")
    with pytest.raises(ValueError, match="Pairs"):
        rtf.decode([""], rc.Schema({"x": rc.Pairs(rc.Hash(0, 9))}), portable=True)
    rtf.export(Model(), schema, tmp_path / "native", portable=False)
    served = tf.saved_model.load(tmp_path / "native").signatures["serving_default"](
        tf.constant(LINES[format][:4])
    )
    assert served["output_0"].numpy().tolist() == [sum(k * v for k, v in row) for row in ROWS[:4]]
    assert rtf.Decode(schema)(LINES[format][:4])["x"][0].to_list()[2] == [2, 3]


def test_the_command_line(write, format, tmp_path):
    path, schema = write("\n".join(LINES[format])), write(SCHEMA.to_json())

    def command(*arguments):
        return cli(*arguments, path).stdout

    assert (
        "2:0.5 3:1.5" in (head := command("head", "--schema", schema))
        and f"--format {format}" in head
    )
    report = json.loads(command("check", "--json", "--schema", schema, "--format", format))
    assert (report["rows"], report["fields"]["x"]["max"]) == (3000, 2.5)
    assert rc.Schema.from_json(command("infer", "--columns", "label")).format == format
    command("convert", "--schema", schema, "-o", tmp_path / "out")
    parts = (np.load(tmp_path / "out" / f"x{part}.npy") for part in (".indices", "", ".row_splits"))
    assert rc.Sparse(*parts).to_list() == ROWS
