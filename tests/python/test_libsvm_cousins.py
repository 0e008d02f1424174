"""Extreme classification, libffm and LETOR."""

import random

import pytest

import rowcast as rc
from helpers import plain

PAIRS = {"x": rc.Pairs(rc.Number("features", "int32")), "y": rc.Number("label")}
FFM = rc.Schema({**PAIRS, "fields": rc.List(rc.Number("fields", "int16"))})


@pytest.mark.parametrize("options", [{}, {"format": "libsvm"}, {"schema": rc.Schema(PAIRS)}])
def test_a_first_line_of_counts(write, options):
    path = write("3 9 5\n1 2:0.5 4:1\n0 1:1\n2 3:1\n")
    with pytest.warns(UserWarning, match='line 1: passed over "3 9 5".*skip_rows=1') as caught:
        batch = rc.read(path, **options)
    assert len(caught) == 1 and batch.get("label", batch.get("y")).tolist() == [1, 0, 2]
    assert rc.read(path, skip_rows=1)["label"].tolist() == [1, 0, 2]


@pytest.mark.parametrize("usual", [1, 50_000])
def test_a_line_with_no_label(write, usual):
    path = write("1 1:1\n" * usual + "2:0.5 4:1\n0 3:1\n")
    with pytest.warns(UserWarning, match=f"line {usual + 1}.*names="):
        rc.read(path)
    with pytest.raises(rc.DecodeError, match=f"line {usual + 1}.*names="):
        rc.read(path, rc.Schema(PAIRS))
    assert (
        rc.read(path, format="libsvm", names=["label", "weight", "qid", "features"])["weight"][-2]
        == 0.5
    )


def test_labels_with_a_space(write):
    assert rc.read(write("3, 7 1:1\n2 2:1\n"))["label"].to_list() == [[3, 7], [2]]


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64"])
def test_a_negative_index(write, dtype):
    path = write("0 3:1\n" * 40 + "1 -2:1 3:1\n")
    for schema in (None, rc.Schema({"x": rc.Pairs(rc.Number("features", dtype))})):
        with pytest.raises(rc.DecodeError, match='line 41.*index of 0 or more, found "-2"'):
            rc.read(path, schema)
    with pytest.raises(rc.DecodeError, match='line 1.*"-2"'):
        rc.read(write("1 -2:1 3:1\n0 3:1\n"))


def test_libffm(write):
    rng = random.Random(1)
    rows = [
        [
            (rng.randrange(40), rng.randrange(10**6), rng.randrange(9) / 4)
            for _ in range(rng.randrange(60))
        ]
        for _ in range(900)
    ]
    lines = [
        f"{at % 2} " + rng.choice([" ", "  ", "\t"]).join("{}:{}:{}".format(*item) for item in row)
        for at, row in enumerate(rows)
    ]
    path = write("\n".join(lines))
    pairs = [[item[1:] for item in row] for row in rows]
    fields = [[item[0] for item in row] for row in rows]
    assert plain(rc.read(path)) == {"label": [0, 1] * 450, "features": pairs, "fields": fields}
    for batch in (rc.read(path, FFM), rc.decode(lines, FFM.replace(format="libsvm"))):
        assert (batch["x"].to_list(), batch["fields"].to_list()) == (pairs, fields)
    assert rc.read(path, rc.Schema(PAIRS))["x"].to_list() == pairs
    assert rc.read(path, rc.infer(path))["fields"].to_list() == fields
    assert rc.table(path).to_arrow()["fields"].to_pylist() == fields


@pytest.mark.parametrize(
    "items", ["0:1:2 3:4", "0:1:2 3:4:5:6", "0:1:2 :4:5", "0::2", "3:4", "0:1:2 7 1:2:3:4:5"]
)
def test_broken_triples(write, items):
    with pytest.raises(rc.DecodeError, match="line 3"):
        rc.read(write(f"1 0:3:1\n0 1:2:1\n1 {items}\n"), FFM)


def test_times_of_day_are_no_triples(write):
    assert "features" not in rc.read(write("1 12:30:45\n2 9:05:00.5\n"), header=False)
    assert "features" not in rc.read(write("1\t12:30:45\n2\t9:05:00\n"))


def test_a_comment_is_a_column_only_where_it_is_asked_for(write):
    path = write("2 qid:1 1:0.5 #docid = G7\tx\n1 qid:1 1:2\n")
    assert list(rc.read(path)) == ["label", "qid", "features"]
    for options in (
        {"columns": ["label", "comment"]},
        {"schema": rc.Schema({"comment": rc.Text("comment")})},
    ):
        assert rc.read(path, **options)["comment"].tolist() == ["docid = G7\tx", ""]
