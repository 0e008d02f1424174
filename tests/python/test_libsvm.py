import numpy as np
import polars as pl
import pytest

import rowcast as rc
from helpers import plain

DENSE = rc.Schema(
    {"y": rc.Number("label"), "x": rc.Pairs(rc.Number("features", "int8"), width=4)},
    format="libsvm",
)


def test_every_part_of_a_line(write):
    path = write(
        "# top\n+1:0.5 qid:3 1:0.25 9007199254740993:2 # a: b\n\n-1 qid:4\n1,3 qid:4\t7 0:1e-2\n qid:5 2:1\n"
    )
    expected = {
        "label": [[1], [-1], [1, 3], []],
        "weight": [0.5, 1, 1, 1],
        "qid": [3, 4, 4, 5],
        "features": [
            [(1, 0.25), (2**53 + 1, 2)],
            [],
            [(7, 1), (0, float(np.float32(0.01)))],
            [(2, 1)],
        ],
    }
    schema = rc.infer(path)
    assert schema.format == "libsvm" and eval(repr(schema)) == schema
    assert plain(rc.read(path)) == plain(rc.read(path, schema)) == expected
    assert pl.DataFrame(rc.table(path))["features"].to_list()[2] == [
        {"index": 7, "value": 1},
        {"index": 0, "value": 0.01},
    ]
    assert plain(rc.read(path, rc.infer(path, columns="features"))) == {
        "features": expected["features"]
    }


@pytest.mark.parametrize(
    ("late", "name", "value"),
    [
        ("1:3 1:1", "weight", 3),
        ("1 qid:8", "qid", 8),
        ("1,2 1:1", "label", [1, 2]),
        ("0.5", "label", 0.5),
    ],
)
def test_what_the_sample_missed_is_read(write, late, name, value):
    usual = "1 1:0.5 2:1\n" * 100_003
    assert plain(rc.read(write(f"{usual}{late}\n{usual}")))[name][100_003] == value


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 4:1", 'column 3 "features".*from 0 to 3, found "4"'),
        ("1 -1:1", 'from 0 to 3, found "-1"'),
        ("1 300:1", 'pair 0 "300:1", its key.*wider dtype'),
        ("1 2:1 0:1 2:0", 'each index once.*"2"'),
        ("1 2: 3:1", 'key:value, found "2:"'),
        ("1 :2", 'key:value, found ":2"'),
        ("1 1:2:3", 'found "1:2"'),
        ("1 1:NA", 'its value: expected float32, found "NA"'),
        ("1 qid: 1:1", "a number after qid:"),
        ("1: 1:1", "label:weight"),
        ("1,2 1:1", 'column 0 "label"'),
        (" 1:1", "the value is missing"),
    ],
)
def test_a_bad_line_is_named_and_the_others_survive(write, line, message):
    path = write(f"1 1:2\n{line}\n0 3:4 0:5\n")
    with pytest.raises(rc.DecodeError, match=f"line 2.*{message}"):
        rc.read(path, DENSE)
    with pytest.warns(UserWarning, match="skipped 1 bad record"):
        assert rc.read(path, DENSE, on_error="skip")["x"].tolist() == [[0, 2, 0, 0], [5, 0, 0, 4]]


def test_lines_with_no_label_lose_no_pair(write):
    assert rc.decode(["1:2 3:4"], DENSE.without("y"))["x"].tolist() == [[0, 2, 0, 4]]
    with pytest.raises(rc.DecodeError, match="lines with no label"):
        rc.decode(["1 3:4"], DENSE.without("y"))
    with pytest.raises(rc.DecodeError, match='names=\\["features"\\]'):
        rc.decode(["1:2 3:4"], DENSE.replace({"y": None}))
    with pytest.warns(UserWarning, match="as label:weight"):
        rc.read(write("1:2 3:4\n2:1 5:1\n"))


@pytest.mark.parametrize(
    "text",
    ["5 12:30\n6 9:15\n", "1\t2:1\t1:0\n2\t0:0\t0:0\n", "1\t09:05\t10:15\t11:00\t12:00\n" * 2],
)
def test_tables_with_colons_stay_tables(write, text):
    assert rc.infer(write(text)).format is None


def test_a_tab_after_the_label_is_doubted(write):
    with pytest.warns(UserWarning, match='set format="libsvm" or format="csv"'):
        assert len(rc.read(write("1\t3:0.5 7:1\n0\t2:1\n"))) == 2


@pytest.mark.parametrize("rows", [3, 100_000])
def test_a_line_of_words_is_a_bad_record(write, rows):
    usual = "1 1:1 2:1\n" * rows
    with pytest.warns(UserWarning, match="skipped 1 bad record"):
        labels = rc.read(write(f"{usual}Killed\n{usual}"), on_error="skip")["label"]
    assert labels.dtype == np.int64 and len(labels) == 2 * rows


def test_pairs_in_other_formats(write):
    field = rc.Pairs(rc.Vocab("tags", ["a", "http://b"]), ";", dtype="int32")
    expected = [[(1, 2), (2, 3), (0, 1)], []]
    csv = rc.Schema({"tags": field}, names=["id", "tags"])
    assert rc.decode(["1,a:2; http://b:3;c;", "2,"], csv)["tags"].to_list() == expected
    lines = [
        '{"tags": {"a": 2, "gone": null, "http://b": "3", "c": 1}}',
        "{}",
        '{"tags": "a:2;http://b:3;c"}',
    ]
    found = rc.decode(lines, rc.Schema({"tags": field}, format="jsonl"))["tags"]
    assert found.to_list() == [*expected, expected[0]]
    assert found.to_scipy().toarray().tolist() == [[1, 2, 3], [0, 0, 0], [1, 2, 3]]
    with pytest.raises(ValueError, match="from 0 to 2, and width is 2"):
        found.to_scipy(2)
    assert rc.vocabulary(write("1,b:1;a\n2,b:2\n"), csv.replace(delimiter=","), "tags") == [
        "b",
        "a",
    ]
