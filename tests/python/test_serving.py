"""Every host decodes a request as training read it."""

import random

import pytest

import rowcast as rc
import rowcast.torch
from helpers import plain
from serving_cases import check_every_host, decode_in_c


def test_every_host_gives_the_tensors_that_training_read(write, tmp_path):
    rng = random.Random(0)
    notes = ["plain", '"a, ""b"""', "é", ""]
    rows = (
        f"{rng.gauss(0, 9)!r},{rng.choice(['', 'NA', '7'])},{rng.choice(notes)},{i % 3}|{i}\r\n"
        for i in range(300)
    )
    fields = {
        "x": rc.Number("x"),
        "n": rc.Number("n", "int32", default=-1),
        "note": rc.Text("note"),
    }
    fields |= {
        "id": rc.Hash("note", 99),
        "tags": rc.List(rc.Number("tags", "int64"), "|", length=3),
    }
    check_every_host(write("x,n,note,tags\r\n" + "".join(rows)), rc.Schema(fields), tmp_path)


def test_c_gives_lists_and_pairs_as_arrow_does():
    fields = {"a": rc.List(rc.Text([0, 1]), "|"), "p": rc.Pairs(rc.Number(2, "int32"))}
    assert decode_in_c(["x|y,,3:0.5"], rc.Schema(fields)).to_pylist() == [
        {"a_0": ["x", "y"], "a_1": [], "p": [{"index": 3, "value": 0.5}]}
    ]


def test_torch_decodes_lines_to_tensors():
    import torch

    schema = rc.Schema({"x": rc.Number(0), "l": rc.List(rc.Number(1, "int64"), "|")})
    batch = rowcast.torch.decode(["1,2|3", "bad"], schema, on_error="mask")
    assert isinstance(batch["l"].values, torch.Tensor) and batch["valid"].dtype == torch.bool
    assert plain(batch) == {"x": [1, 0], "l": [[2, 3], []], "valid": [True, False]}


@pytest.mark.parametrize("columns", [["a.b", "c"], [1, 2]], ids=str)
def test_a_schema_for_csv_takes_json_requests(columns, write):
    path = write("title\n\ny;a.b;c;tags;é\n1;0,5;2;7|8;ü\n".encode("latin-1"))
    fields = {"y": rc.Number("y"), "x": rc.Number(columns), "tags": rc.List(rc.Number("tags"), "|")}
    schema = rc.Schema(fields | {"s": rc.Text("é")}, encoding="latin-1", skip_rows=2).resolve(path)
    trained = plain(rc.read(path, schema.replace({"y": None})))
    requests = schema.without("y").replace(format="jsonl")
    for tags in ("[7, 8]", '"7|8"'):
        line = f'{{"c": 2, "a.b": 0.5, "tags": {tags}, "é": "ü", "other": 1}}'
        assert plain(rc.decode([line.encode()], requests)) == trained
    with pytest.raises(ValueError, match="quote= is for CSV"):
        schema.replace(format="jsonl", quote="'")


def test_json_requests_must_not_miss_a_key_that_csv_found_in_another_case(write):
    schema = rc.Schema({"x": rc.Number("age", default=0)}).resolve(write("y,Age\n1,31\n"))
    with pytest.raises(ValueError, match="'age', which the header spells 'Age'"):
        schema.replace(format="jsonl")
    assert plain(rc.decode(['{"age": 31}'], schema.replace(format="jsonl", names=None))) == {
        "x": [31]
    }
