"""Scans inside Polars and DuckDB, and the way into the tests on Ray."""

import json
import os
import pickle
import random

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rowcast as rc
from engine_cases import SCHEMA, predicate, write_days
from helpers import ID, bytes_read, numbered, python, run_with_servers


@pytest.mark.timeout(900)
@pytest.mark.integration
def test_on_a_ray_cluster(tmp_path):
    run_with_servers("check_ray.py", tmp_path)


@pytest.mark.parametrize("format", ["csv", "jsonl"])
@pytest.mark.parametrize("schema", [None, SCHEMA], ids=["inferred", "given"])
def test_polars_queries_equal_those_on_a_table(schema, format, tmp_path):
    options = write_days(tmp_path / "log", format)
    table = rc.table(tmp_path / "log", schema, **options).to_polars()
    lazy = rc.scan(tmp_path / "log", schema, **options).to_polars()
    assert_frame_equal(lazy.collect(), table)
    rng = random.Random(0)
    for _ in range(150):
        test, columns = predicate(rng, pl.col), rng.sample(table.columns, rng.randint(1, 3))
        query = rng.choice(
            [
                lambda frame, test, columns: frame.filter(test).select(columns),
                lambda frame, test, columns: frame.filter(test).head(7),
                lambda frame, test, columns: frame.head(150).filter(test).select(columns),
                lambda frame, test, columns: frame.filter(
                    test, pl.col("i").is_between(0, 1)
                ).select(pl.len()),
            ]
        )
        expected = query(table, test, columns)
        assert_frame_equal(query(lazy, test, columns).collect(), expected, check_exact=True)
    unoptimised = query(lazy, test, columns).collect(optimizations=pl.QueryOptFlags.none())
    assert_frame_equal(unoptimised, expected)
    assert_frame_equal(query(lazy, test, columns).collect(engine="streaming"), expected)


def test_polars_decodes_only_what_a_query_needs(write, tmp_path):
    schema = rc.Schema({name: rc.Number(name, "int64") for name in "abc"})
    path = write("a,b,c\n" + "1,2,3\n" * 100_000 + "4,bad,6\n")
    lazy = rc.scan(path, schema).to_polars()
    assert lazy.select(pl.col("c", "a").sum()).collect().row(0) == (300_006, 100_004)
    assert len(lazy.head(5).collect()) == 5
    assert len(lazy.filter(pl.col("a") < 4).collect()) == 100_000
    assert lazy.filter(pl.col("a") == 99).collect().shape == (0, 3)
    with pytest.raises(rc.DecodeError) as caught:
        lazy.collect()
    assert (caught.value.path, caught.value.line) == (path, 100_002)

    large = rc.scan(write(numbered(3_000_000)), ID, threads=1).to_polars()
    before = bytes_read()
    assert len(large.head(3).collect()) == 3 and bytes_read() - before < 3 << 20

    options = write_days(tmp_path / "log", "csv")
    days = rc.scan(tmp_path / "log", **options).to_polars()
    (tmp_path / "log/day=c/rows.csv").write_bytes(b"\x1f\x8b\x08 is never opened")
    for test in (pl.col("day") < "c", pl.col("day").is_in(["a", "d"])):
        assert len(days.filter(test).collect()) == 200
    assert len(days.filter(pl.col("day") == "z").collect()) == 0


def test_polars_keeps_the_result_when_a_predicate_cannot_be_read(write, monkeypatch):
    lazy = rc.scan(write(numbered(99)), ID).to_polars()
    seen = []

    def garbled(text, loads=json.loads):
        seen.append(text)
        return loads(text.replace("BinaryExpr", "Other"))

    monkeypatch.setattr(json, "loads", garbled)
    assert len(lazy.filter(pl.col("id") < 5).collect()) == 5
    assert any("BinaryExpr" in text for text in seen)


@pytest.mark.filterwarnings("ignore:rowcast")
@pytest.mark.parametrize(
    "options",
    [
        {"on_error": "skip"},
        {"on_error": "mask"},
        {"limit": 50},
        {"split": (0.1, 0.4)},
        {"filters": [[("a", "<", 9)], [("a", "==", 40)]]},
    ],
    ids=str,
)
def test_a_query_comes_after_the_scans_own_options(options, write):
    path = write("a,b\n" + "".join(f"{i},{'bad' if i == 70 else i}\n" for i in range(99)))
    schema = rc.Schema({"a": rc.Number("a", "int64"), "b": rc.Number("b")})
    frames = (
        rc.scan(path, schema, **options).to_polars(),
        rc.table(path, schema, **options).to_polars().lazy(),
    )
    assert_frame_equal(*(frame.filter(pl.col("a") != 3).select("a").collect() for frame in frames))


def test_each_column_of_any_shape_is_selected_alone(write):
    nested = {
        "k": 1,
        "k_1": 2,
        "u": {"a": 1, "b": [{"c": 2, "d": None}]},
        "m": [{"x": [1], "y": "s"}],
    }
    ragged = rc.Schema(
        {"x": rc.List(rc.Number([0, 1]), "|"), "y": rc.Number([2, 3]), "z": rc.Hash(4, 9)}
    )
    for path, schema in (
        (write(json.dumps(nested) + "\n"), None),
        (write("[1, 2, 3]\n[4, 5, 6]\n"), None),
        (write("1 qid:2 3:4 # note\n0 qid:2 1:1\n"), None),
        (
            write("1 3:4\n0 1:1\n"),
            rc.Schema({"y": rc.Number("label"), "x": rc.Pairs(rc.Number("features", "int32"))}),
        ),
        (write("1|2,3,4,5,a\n"), ragged),
        (write("1,2,a\n3,4,b\n"), None),
    ):
        table, lazy = rc.table(path, schema).to_polars(), rc.scan(path, schema).to_polars()
        for name in table.columns:
            assert_frame_equal(
                pickle.loads(pickle.dumps(lazy)).select(name).collect(), table.select(name)
            )


def test_a_key_that_the_sample_missed_is_an_error_in_a_selected_column(write):
    usual = '{"k": 1, "m": [{"x": 1}]}\n' * 300_000
    lazy = rc.scan(
        write(usual + '{"k": 1, "m": [{"x": 1, "y": 2}]}\n' + usual + usual[:26_000])
    ).to_polars()
    assert len(lazy.select("k").collect()) == 601_001
    with pytest.raises(rc.DecodeError, match="line 300001.*sample"):
        lazy.select("m").collect()


def test_duckdb_makes_one_pass(write, tmp_path):
    path = write(numbered(2_000_000))
    scan = rc.scan(path, ID)  # noqa: F841
    duckdb.sql("select count(*) from scan limit 0").fetchall()
    before = bytes_read()
    assert duckdb.sql("select count(*), max(id) from scan where note = 'c'").fetchall() == [
        (1_600_000, 1_999_999)
    ]
    assert bytes_read() - before < 1.1 * os.path.getsize(path)

    options = write_days(tmp_path / "log", "csv")
    lazy, table = rc.scan(tmp_path / "log", **options), rc.table(tmp_path / "log", **options)  # noqa: F841
    query = "select s, count(i), min(d) from {} where day > 'a' and f < 1 group by s order by s"
    assert (
        duckdb.sql(query.format("lazy")).fetchall()
        == duckdb.sql(query.format('"table"')).fetchall()
    )


def test_engines_are_imported_only_when_used(write):
    code = """
        import sys, rowcast as rc
        rc.scan(sys.argv[1]).shards(2)
        assert not {"ray", "polars", "dask", "pyarrow"} & set(sys.modules)
    """
    python(code, write("a\n1\n"))
