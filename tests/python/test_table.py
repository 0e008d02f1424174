"""Arrow columns, as pyarrow, Polars and DuckDB take them."""

import csv
import gc
import io
import random

import duckdb
import polars as pl
import pyarrow as pa
import pytest

import rowcast as rc
from helpers import python


def columns_of(table):
    arrow = pa.table(table)
    arrow.validate(full=True)
    assert pl.DataFrame(table).to_dict(as_series=False) == arrow.to_pydict()
    return arrow.to_pydict()


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("rows", [5, 20_000])
def test_inferred_columns_have_real_nulls(write, rows, threads):
    rng = random.Random(rows)
    makers = {
        **{f"i{i}": lambda: rng.randrange(-(2**63), 2**63) for i in range(9)},
        "f": lambda: round(rng.random(), 3),
        "b": lambda: rng.random() < 0.5,
        "s": lambda: "x" + "".join(rng.choices('ab"é,', k=rng.randrange(20))),
    }
    expected = {
        name: [make(), *(make() if rng.random() < 0.8 else None for _ in range(rows))]
        for name, make in makers.items()
    }
    csv.writer(out := io.StringIO()).writerows(
        [list(expected), *zip(*expected.values(), strict=True)]
    )
    table = rc.table(write(out.getvalue().replace("\r\n,", "\r\nNA,")), threads=threads)
    assert columns_of(table) == expected
    assert list(map(str, pa.table(table).schema.types[8:])) == [
        "int64",
        "double",
        "bool",
        "string_view",
    ]
    assert duckdb.sql('select count(i0), max(s) from "table"').fetchall()[0] == (
        sum(i is not None for i in expected["i0"]),
        max(filter(None, expected["s"]), key=str.encode),
    )


def test_a_gap_among_many_digits_and_a_late_one(write):
    row = ",".join("1" * 40) + "\n"
    found = columns_of(rc.table(write(row * 5000 + row[1:] + "1.5" + row[1:] + "1," + row[3:])))
    assert (found["column_0"][-3:], found["column_1"][-3:]) == ([None, 1.5, 1], [1, 1, None])


@pytest.mark.filterwarnings("ignore:rowcast.*bad record")
@pytest.mark.parametrize("on_error", ["skip", "mask"])
def test_a_given_schema_with_lists(write, on_error):
    fields = {
        "n": rc.Number([0, 1], "int8"),
        "filled": rc.Number(1, default=9),
        "when": rc.Time(2, unit="D"),
        "words": rc.List(rc.Text(3), "|"),
        "two": rc.List(rc.Text([3, 2]), "|"),
        "ids": rc.List(rc.Vocab(3, ["a"]), "|", length=2),
    }
    path = write("1,,1970-01-02,a|a word that is long\nx,,,\n,2,,\n")
    found = columns_of(rc.table(path, rc.Schema(fields, header=False), on_error=on_error))
    assert {
        name: column[:: len(column) - 1] for name, column in found.items() if name != "valid"
    } == {
        "n": [[1, None], [None, 2]],
        "filled": [9, 2],
        "when": [1, None],
        "words": [["a", "a word that is long"], []],
        "two_0": [["a", "a word that is long"], []],
        "two_1": [["1970-01-02"], []],
        "ids": [[1, 0], [-1, -1]],
    }
    assert found.get("valid", [True, False, True]) == [True, False, True]


def test_columns_outlive_their_table_and_are_not_copied(write):
    table = rc.table(write("a,b\n1,a word that is long\n"))
    first, second = pa.table(table), pa.table(table)
    assert first["a"].chunk(0).buffers()[1].address == second["a"].chunk(0).buffers()[1].address
    kept = first["b"]
    del table, first, second
    gc.collect()
    rc.table(write("a,b\n2,some other long text\n"))
    assert kept.to_pylist() == ["a word that is long"]
    assert columns_of(rc.table(write("a,b\n"))) == {"a": [], "b": []}


def test_pyarrow_is_not_needed(write):
    code = "import sys; sys.modules['pyarrow'] = None; import polars, rowcast; print(polars.DataFrame(rowcast.table(sys.argv[1])).rows())"
    assert python(code, write("a,b\n1,x\n,y\n")).stdout == "[(1, 'x'), (None, 'y')]\n"
