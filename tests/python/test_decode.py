import csv
import io
import os
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rowcast as rc
from helpers import SIMD_TARGETS, environment_for, plain, python


def one(field, lines, **options):
    return plain(rc.decode(lines, rc.Schema({"x": field}, **options)))["x"]


def test_shapes_orders_and_dtypes():
    fields = {
        "one": rc.Number(0, "int8"),
        "list": rc.Number([2, 0], "float16"),
        "slice": rc.Number(slice(2, None, -1), "uint64"),
        "bits": rc.Digits(3, 4, bool),
        "text": rc.Text([-1]),
        "raw": rc.Text(-1, bytes),
    }
    schema = rc.Schema(fields, width=6)
    batch = rc.decode(["1,2,3,0110,not a number,é\r\n"], schema)
    assert plain(batch) == {
        "one": [1],
        "list": [[3, 1]],
        "slice": [[3, 2, 1]],
        "bits": [[False, True, True, False]],
        "text": [["é"]],
        "raw": ["é".encode()],
    }
    assert [array.dtype for array in batch.values()] == ["i1", "f2", "u8", "?", "O", "O"]
    assert batch["list"].flags.writeable
    assert rc.decode([], schema)["slice"].shape == (0, 3)


@given(st.lists(st.lists(st.text(), min_size=3, max_size=3)), st.sampled_from(",\t;| \x01"))
def test_reads_what_pythons_csv_writes(rows, delimiter):
    lines = []
    for row in rows:
        csv.writer(line := io.StringIO(), delimiter=delimiter).writerow(row)
        lines.append(line.getvalue())
    assert one(rc.Text(range(3)), lines, delimiter=delimiter) == rows


@pytest.mark.parametrize("target", SIMD_TARGETS)
def test_each_target_makes_the_same_python_strings(target):
    code = """
        import random, rowcast as rc
        random.seed(0)
        letters = "az\\x7f\\x80éÿĀߺࠀ很\\uffff😀"
        texts = ["".join(random.choices(letters[: 1 + i % 12], k=i // 12)) for i in range(1500)]
        found = rc.decode(texts, rc.Schema({"x": rc.Text(0)}))["x"].tolist()
        assert found == texts and list(map(hash, found)) == list(map(hash, texts))
    """
    python(code, env=environment_for(target))


def test_missing_values():
    usual = ["", " ", "NA", "n/a", "NULL", "None", "?", "#N/A", '""']
    assert one(rc.Number(0, default=7), usual * 50) == [7] * 450
    assert one(rc.Number(0, default=7, na=["-999"]), ["-999", "", "-99"] * 50) == [7, 7, -99] * 50
    assert one(rc.Number(range(40), default=7, na="9"), [",".join("19" * 20)]) == [[1, 7] * 20]
    with pytest.raises(rc.DecodeError, match='found "NA"'):
        one(rc.Number(0, default=7, na=["-999"]), ["NA"])


@pytest.mark.parametrize(
    ("field", "cell", "message"),
    [
        (rc.Number(1), "", "set default="),
        (rc.Number(1), "oops", 'expected float32, found "oops"'),
        (rc.Number(1), '"1,234.5"', "grouped digits"),
        (rc.Number(1), '"1,5"', 'decimal=","'),
        (rc.Number(1), "12%", "percent"),
        (rc.Number(1), "<=50K", "Lookup if it is a label"),
        (rc.Number(1), "true", 'dtype="bool"'),
        (rc.Number(1), "1e39", "out of range"),
        (rc.Number(1, "int32"), "2.5", "not a whole number"),
        (rc.Number(1, "uint8"), "-1", "out of range"),
        (rc.Digits(1, 4), "011", "expected 4 digits"),
        (rc.Digits(1, 4), "01x1", "offset 2"),
        (rc.Text(1), '"open', "never closed"),
        (rc.Text(1), '"a"b', "after the closing quote"),
        (rc.Vocab(1, ["1"], oov_buckets=0), "b", "vocabulary"),
        (rc.List(rc.Number(1), "|"), "1|x", "item 1"),
    ],
)
def test_an_error_says_where_what_and_how_to_mend(field, cell, message):
    good = "0,0110" if isinstance(field, rc.Digits) else "0,1"
    with pytest.raises(rc.DecodeError, match=message) as caught:
        one(field, [good, good, f"0,{cell}", "also,bad,row"])
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.path, error.line, error.column) == (None, 3, 1)
    assert error.text in cell
    assert "record 2" in str(error)


@given(st.binary(max_size=400))
def test_a_message_is_short_and_printable_whatever_the_bytes(junk):
    with pytest.raises(rc.DecodeError) as caught:
        one(rc.Number(0), [b"x" + junk])
    assert not set(str(caught.value)) & set(map(chr, [*range(32), *range(127, 160)]))
    assert len(str(caught.value)) < 600


def test_the_width_of_lines():
    with pytest.raises(rc.DecodeError, match="expected 1 field, found 3.*width=3"):
        one(rc.Number(0), ["1,2,3"])
    assert one(rc.Number(0), ["1,2,3"], width=3) == [1]
    with pytest.raises(ValueError, match="width="):
        one(rc.Number(-1), ["1"])
    with pytest.raises(ValueError, match="resolve"):
        one(rc.Number("a"), ["1"])


def test_file_options_never_apply_to_lines():
    options = {"header": True, "skip_rows": 1, "skip_blank": True, "comment": "#"}
    assert one(rc.Text(0), ["a", "", "#b"], **options) == ["a", "", "#b"]


def test_skip_and_mask():
    schema = rc.Schema({"n": rc.Number(0), "t": rc.Text(1), "l": rc.List(rc.Number(2), "|")})
    lines = ["1,a,1|2", "oops,b,3", "3", "4,d,4|x", "5,e,5"]
    with pytest.warns(UserWarning, match="skipped 3 bad records; the first: record 1"):
        skipped = rc.decode(lines, schema, on_error="skip")
    assert plain(skipped) == {"n": [1, 5], "t": ["a", "e"], "l": [[1, 2], [5]]}
    assert plain(rc.decode(lines, schema, on_error="mask")) == {
        "n": [1, 0, 0, 0, 5],
        "t": ["a", "", "", "", "e"],
        "l": [[1, 2], [], [], [], [5]],
        "valid": [True, False, False, False, True],
    }


def test_encoding_applies_to_bytes_only():
    for line in ("é", b"\xe9"):
        assert one(rc.Text(0), [line], encoding="latin-1") == ["é"]
    assert one(rc.Text(0), np.array(["a", "b"])) == ["a", "b"]
    with pytest.raises(TypeError, match="list of lines"):
        one(rc.Text(0), "a")
    with pytest.raises(TypeError, match="item 1 is int"):
        one(rc.Text(0), ["a", 1])


@pytest.mark.parametrize(
    ("field", "cells", "expected"),
    [
        (rc.List(rc.Number(0, "int64"), "|"), ["4|9|2", "", " "], [[4, 9, 2], [], []]),
        (rc.List(rc.Number(0), ","), ["[8, 1, 6]", "[]", "7"], [[8, 1, 6], [], [7]]),
        (rc.List(rc.Number(0), " "), ["[ 0.5  -1 ]", "1 2 "], [[0.5, -1], [1, 2]]),
        (rc.List(rc.Number(0, default=9), "|"), ["1||NA|"], [[1, 9, 9, 9]]),
        (rc.List(rc.Number(0), "|", length=2), ["1|2|3", "4", ""], [[1, 2], [4, 0], [0, 0]]),
        (rc.List(rc.Text(0), ","), ["['a b', 'c']", "[x],[y]"], [["a b", "c"], ["[x]", "[y]"]]),
        (rc.List(rc.Text(0), " "), ["[CLS] a [SEP]"], [["[CLS]", "a", "[SEP]"]]),
        (rc.List(rc.Text(0), "|", length=3, pad="-"), ["a|"], [["a", "", "-"]]),
        (rc.List(rc.Vocab(0, ["a", "b"]), "|", length=3), ["b|z"], [[2, 0, -1]]),
        (rc.List(rc.Hash([0, 0], [1, 1]), "|", length=2), ["a"], [[[0, -1], [0, -1]]]),
    ],
)
def test_lists(field, cells, expected):
    assert one(field, cells * 300, delimiter="\t") == expected * 300


def test_a_vocabulary_file_is_read_into_the_schema(write):
    path = write("b\r\né\r\n")
    schema = rc.Schema({"x": rc.Vocab(0, path)})
    os.remove(path)
    again = rc.Schema.from_json(schema.to_json())
    assert plain(rc.decode(["é", "b", "z"], again)) == {"x": [2, 1, 0]}


def test_importing_rowcast_imports_no_framework():
    code = "import sys, rowcast; print({'tensorflow', 'torch', 'keras', 'rich'} & set(sys.modules))"
    assert python(code).stdout == "set()\n"
