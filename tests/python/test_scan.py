"""Arrow streams, through the libraries that take them."""

import io
import json
import pickle

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rowcast as rc
from helpers import python

TEXT = "id,name,score,ok\n" + "".join(
    f"{i},{'name ' * (i % 5)},{i / 4 if i % 3 else ''},{i % 2 == 0}\n" for i in range(5000)
).replace(" ,", ",")


def test_a_scan_has_the_columns_of_a_table(write):
    nested = "".join(
        json.dumps({"m": [{"c": "x" * i, "n": [i]}, None], "k": i}) + "\n" for i in range(99)
    )
    for path in (write(TEXT), write(nested), write("1 qid:2 3:4\n0 qid:2\n")):
        expected = rc.table(path).to_arrow()
        for scan in (
            rc.scan(path),
            rc.scan(path, batch_size=7),
            pickle.loads(pickle.dumps(rc.scan(path))),
        ):
            assert pa.schema(scan) == expected.schema
            for _ in range(2):
                pa.table(scan).validate(full=True)
                assert pa.table(scan) == expected
    assert pa.schema(rc.scan(write(TEXT))).field("name").type == pa.large_string()


def test_a_scan_takes_a_schema_and_the_readers_options(write):
    path = write(TEXT)
    schema = rc.Schema({"id": rc.Number("id", "int32"), "score": rc.Number("score")})
    assert rc.scan(path, schema).to_arrow() == rc.table(path, schema).to_arrow()
    shards = [
        rc.scan(path, shuffle=True, shard=(rank, 2), columns=["id"]).to_arrow()["id"].to_pylist()
        for rank in (0, 1)
    ]
    assert sorted(shards[0] + shards[1]) == list(range(5000)) and shards[0] != sorted(shards[0])
    assert [
        len(batch) for batch in pa.RecordBatchReader.from_stream(rc.scan(path, batch_size=3000))
    ] == [3000, 2000]
    assert len(rc.scan(io.BytesIO(TEXT.encode())).to_pandas()) == 5000
    with pytest.raises(TypeError, match="unknown option 'colums'"):
        rc.scan(path, colums=["id"])


def test_duckdb_and_polars_read_a_scan(write):
    scan = rc.scan(write(TEXT), batch_size=500)
    assert duckdb.sql("select sum(id), count(score) from scan").fetchall() == [(12_497_500, 3333)]
    assert duckdb.sql("select count(*) from scan a join scan b using (id)").fetchall() == [(5000,)]
    assert duckdb.sql("select id from scan limit 1").fetchall() == [(0,)]
    assert pl.DataFrame(scan)["name"].null_count() == 1000


@pytest.mark.parametrize(
    ("usual", "late", "cure"),
    [
        ("1,2", "1,2.5", "types="),
        ('{"a":1}', '{"a":"x"}', "types="),
        ('{"a":1}', '{"a":1,"b":2}', "columns="),
        ('{"a":[{"b":1}]}', '{"a":[{"c":2}]}', "columns="),
        ('{"a":1}', '{"a":[1]}', "columns="),
    ],
)
def test_what_the_sample_missed_is_an_error_with_its_line(write, usual, late, cure):
    path = write(f"{usual}\n" * 1_100_000 + f"{late}\n" + f"{usual}\n" * 5_000_000)
    scan = rc.scan(path)
    for consume in (
        pa.table,
        pl.DataFrame,
        lambda stream: duckdb.from_arrow(stream).aggregate("count(*)").fetchall(),
    ):
        with pytest.raises(Exception, match=f"{path}, line 1100001.*{cure}"):
            consume(scan)


def test_a_reader_is_a_stream_of_its_batches(write):
    schema = rc.Schema({"id": rc.Number("id", "int64"), "words": rc.List(rc.Text("name"), " ")})
    path = write(TEXT)
    reader, twin = (rc.Reader(path, schema, batch_size=64, shuffle=True) for _ in range(2))
    pa.schema(reader)
    for _ in range(2):
        frame, batches = pl.DataFrame(reader), list(twin)
        assert frame["id"].to_list() == [i for batch in batches for i in batch["id"]]
        assert frame["words"].to_list() == [
            row for batch in batches for row in batch["words"].to_list()
        ]
    with pytest.warns(UserWarning, match="skipped 1"):
        assert (
            len(pa.table(rc.Reader(write(TEXT + "x,,,\n"), schema, batch_size=9, on_error="skip")))
            == 5000
        )


def test_the_requested_schema_is_honoured(write):
    path = write('{"t":"a long piece of text","l":["b"]}\n{"l":[]}\n')
    for text, lists in (
        (pa.string(), pa.list_),
        (pa.large_binary(), pa.large_list),
        (pa.string_view(), pa.list_),
    ):
        schema = pa.schema({"t": text, "l": lists(text)})
        for source in (rc.table(path), rc.scan(path)):
            made = pa.RecordBatchReader.from_stream(source, schema=schema).read_all()
            made.validate(full=True)
            assert made.schema == schema
            assert made["t"].cast(pa.string()).to_pylist() == ["a long piece of text", None]
    with pytest.raises(ValueError, match="has 1 field where there are 2"):
        pa.RecordBatchReader.from_stream(rc.table(path), schema=pa.schema({"t": pa.string()}))


def test_a_table_converts_to_what_can_be_computed_on(write):
    table = rc.table(write("n,t,b\n9007199254740993,b,true\n,a,\n"))
    assert table.to_arrow().sort_by("t").take([0])["t"].to_pylist() == ["a"]
    assert table.to_polars().to_dict(as_series=False) == table.to_arrow().to_pydict()
    frame = table.to_pandas()
    assert frame["n"].tolist() == [9007199254740993, pd.NA] and frame["b"].dtype == "boolean"


def test_a_stream_may_be_left_open_at_exit(write):
    script = f"""
import pyarrow as pa, rowcast as rc
stream = pa.RecordBatchReader.from_stream(rc.scan({write(TEXT)!r}, batch_size=5))
print(len(stream.read_next_batch()))
"""
    assert python(script).stdout == "5\n"
