"""Arrow columns, as pyarrow, Polars and DuckDB take them."""

import csv
import datetime
import gc
import gzip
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
    assert found.get("valid") == ([True, False, True] if on_error == "mask" else None)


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


def test_length_and_preview(write):
    rows = "".join(f'{{"n": {i}, "<b>": "<i>\\u001b$x$", "l": [[1.5], null]}}\n' for i in range(7))
    table = rc.table(write(rows, "a.jsonl"))
    assert len(table) == 7
    lines = repr(table).splitlines()
    assert lines[0] == "<rowcast table of 7 rows and 3 columns>" and len(lines) == 9
    assert lines[2].split() == ["int64", "str", "float64[][]"]
    assert (
        lines[3].startswith("0") and lines[3].endswith("[[1.5], null]") and "\x1b" not in lines[3]
    )
    shown = table._repr_html_()
    assert (
        "&lt;b&gt;" in shown and "&lt;i&gt;" in shown and "<b>" not in shown and "<i>" not in shown
    )
    wide = rc.table(write(",".join("1" * 999) + "\n"), header=False)
    assert len(repr(wide)) < 600 and len(wide._repr_html_()) < 3000


@pytest.mark.parametrize("read", [rc.table, rc.scan])
def test_parse_dates(write, read):
    path = write(
        "d,t,z,mixed,fine,n\n"
        "2024-02-29,2024-01-01,2024-01-01T02:00+02:00,2024-01-01T00:00Z,2024-01-01T00:00:00.1234567,20240101\n"
        "NA,1969-12-31 23:59:59.5,,2024-01-01T00:00,,20240102\n"
    )
    found = read(path, parse_dates=True).to_arrow()
    found.validate(full=True)
    times = [pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC")]
    assert found.schema.types == [*times, pa.large_string(), pa.large_string(), pa.int64()]
    assert found["d"].to_pylist() == [datetime.date(2024, 2, 29), None]
    assert found["t"][1].as_py() == datetime.datetime(1969, 12, 31, 23, 59, 59, 500_000)
    assert found["z"].cast(pa.int64()).to_pylist() == [1_704_067_200_000_000, None]
    schema = rc.Schema({"d": rc.Time("d", unit="D"), "t": rc.Time("t", unit="ms")})
    assert read(path, schema, parse_dates=True).to_arrow().schema.types == [
        times[0],
        pa.timestamp("ms"),
    ]
    assert read(path, schema).to_arrow().schema.types == [pa.int64()] * 2
    with pytest.raises(TypeError, match="parse_dates is True or False"):
        read(path, parse_dates=["d"])


@pytest.mark.parametrize(
    ("late", "expected"), [("2024-01-01T09:00", pa.timestamp("us")), ("soon", pa.large_string())]
)
def test_a_late_cell_widens_dates(write, late, expected):
    rows = ["2024-01-01"] * 900_000
    rows[90_000] = late
    for path in (write("\n".join(["d", *rows])), write("".join(f'{{"d":"{d}"}}\n' for d in rows))):
        assert rc.table(path, parse_dates=True).to_arrow().schema.types == [expected]
    with pytest.raises(Exception, match="line 90001.*types="):
        rc.scan(path, parse_dates=True).to_arrow()


def test_columns_that_are_blank_in_the_sample_get_their_own_types(write):
    late = ["3", "", "2.5", "true"] * 5
    text = ",".join(f"c{i}" for i in range(21)) + "\n" + ("1" + "," * 20 + "\n") * 200_000
    table = rc.table(write(gzip.compress(f"{text}1,{','.join(late)}\n".encode(), 1))).to_arrow()
    assert list(map(str, table.schema.types[1:])) == ["int64", "double", "double", "bool"] * 5
    assert [column[-1].as_py() for column in table.columns[1:]] == [3, None, 2.5, True] * 5
