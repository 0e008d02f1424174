import datetime
import gzip
import io
import pickle

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rowcast as rc
from helpers import bytes_read, flat, ids, plain, warns_once

ID = rc.Schema({"id": rc.Number("id", "int64")})


def kept(path, schema=ID, **options):
    return rc.read(path, schema, **options)["id"].tolist()


@pytest.fixture
def days(write):
    return write("id,day\n" + "".join(f"{i},{i // 20_000}\n" for i in range(600_000)))


@pytest.mark.parametrize(
    "filters",
    [
        [("n", ">", 1)],
        [("n", "=", 2), ("t", "!=", "a")],
        [[("x", "<=", 0.5)], [("t", "in", ["a", "c"])]],
        [("n", "<", 2.5), ("x", ">", 0)],
        [("ok", "==", True)],
        [("at", ">=", datetime.date(2024, 1, 3))],
        [("big", "==", 2**62 + 1)],
    ],
)
def test_as_pyarrow_filters(write, filters):
    path = write(
        "id,n,x,t,ok,at,big\n"
        f"0,1,0.5,a,true,2024-01-02,{2**62}\n"
        f"1,2,1.5,b,false,2024-01-03,{2**62 + 1}\n"
        "2,,-1,,,,\n"
        "3,3,,c,true,2024-02-01,5\n"
    )
    everything = rc.table(path, parse_dates=True).to_arrow()
    expected = everything.filter(pq.filters_to_expression(filters))["id"].to_pylist()
    assert expected and kept(path, filters=filters) == expected
    assert kept(path, None, filters=filters) == expected
    assert pa.table(rc.scan(path, filters=filters))["id"].to_pylist() == expected


def test_a_field_is_tested_by_its_decoded_value(write):
    path = write("id,x,t,w\n0,0.1,2024-01-01T10:00:00,a\n1,,2024-01-02T00:00:00,b\n2,NA,,c\n")
    schema = ID.replace(
        {
            "x": rc.Number("x", "float32", default=-1),
            "t": rc.Time("t", unit="D", default=0),
            "word": rc.Vocab("w", ["b"]),
        }
    )
    assert kept(path, schema, filters=[("x", "==", 0.1)]) == [0]
    assert kept(path, schema, filters=[("x", "==", -1)]) == [1, 2]
    assert kept(path, schema, filters=[("t", ">=", "2024-01-01T12:00")]) == [1]
    assert kept(path, schema, filters=[("t", "==", np.datetime64("2024-01-01"))]) == [0]
    assert kept(path, schema, filters=[("word", "==", 0)]) == [0, 2]
    assert kept(path, schema, filters=[("w", "==", "c")]) == [2]


@pytest.mark.parametrize("field", [None, rc.Number("x"), rc.Number("x", default=float("nan"))])
@pytest.mark.parametrize("condition", [("x", "!=", 5), ("x", "not in", [5])])
def test_a_missing_value_passes_nothing(write, field, condition):
    schema = ID if field is None else ID.replace({"x": field})
    assert kept(write("id,x\n0,1\n1,\n2,NA\n3,5\n"), schema, filters=[condition]) == [0]


def test_rows_that_are_dropped_are_not_converted(write):
    path = write("id,y\n1,1\njunk,0\n3,1\n")
    assert kept(path, filters=[("y", "==", 1)]) == [1, 3]


@pytest.mark.parametrize("schema", [ID, ID.replace({"y": rc.Number("y", "int64")})])
@pytest.mark.parametrize("indexed", [{}, {"shard": (0, 1)}])
def test_a_bad_cell_follows_on_error(write, schema, indexed):
    path = write("id,y\n0,1\n1,oops\n2,0\n3\n4,1\n")

    def reader(**options):
        return rc.Reader(path, schema, batch_size=9, filters=[("y", "==", 1)], **indexed, **options)

    with pytest.raises(rc.DecodeError, match=r'line 3, column 1 "y".*"oops"'):
        list(reader())
    with warns_once("skipped 2 bad records"):
        assert ids(reader(on_error="skip")) == [[0, 4]]
    with warns_once("masked 2 bad records"):
        (batch,) = reader(on_error="mask")
    assert batch["valid"].tolist() == [True, False, False, True]


@pytest.mark.parametrize(
    ("options", "error", "said"),
    [
        ({"filters": [("nope", "==", 1)]}, ValueError, 'no field, column.*"nope".*"id", "t"'),
        ({"group": "nope"}, ValueError, 'no field, column.*"nope"'),
        ({"filters": [("id", "==", "1")]}, ValueError, '"id" holds int64, so give a number'),
        ({"filters": [("t", "==", 1)]}, ValueError, '"t" holds text, so give a string'),
        ({"filters": [("both", "==", 1)]}, ValueError, "several values"),
        ({"filters": [("id", ">", 9)]}, ValueError, r'keep no rows.*\("id", ">", 9\)'),
        ({"filters": [("id", ">", 9)], "shuffle": True}, ValueError, "keep no rows"),
        ({"filters": ("id", ">", 9)}, TypeError, "is a list such as"),
        ({"filters": [("id", "~", 9)]}, ValueError, "the tests are"),
        ({"filters": [("id", "in", 9)]}, TypeError, "list of values"),
        ({"filters": [("id", "in", [1, "2"])]}, TypeError, "one type"),
        ({"filters": [("id", "==", None)]}, ValueError, "missing value"),
        ({"filters": [[]]}, ValueError, "needs a condition"),
        ({"limit": -1}, ValueError, "limit"),
        ({"sample": 0}, ValueError, "above 0"),
        ({"sample": 2}, ValueError, "from 0 to 1"),
        ({"sample": ("id", {1: 0.5}), "group": "t"}, ValueError, "sample by value"),
        ({"split_by": "t"}, ValueError, "needs split"),
        ({"group_length": 3}, ValueError, "needs group"),
    ],
)
def test_refusals(write, options, error, said):
    schema = ID.replace({"t": rc.Text("t"), "both": rc.Number(["id", "id"])})
    with pytest.raises(error, match=said):
        list(rc.Reader(write("id,t\n1,a\n"), schema, batch_size=1, **options))


def test_with_no_schema(write):
    path = write("id,zip,y\n9,12345,0\n10,54321,1\n")
    assert kept(path, None, filters=[("zip", "==", "12345")]) == [9]
    assert plain(rc.read(path, label="y", filters=[("label", "==", 1)]))["label"] == [1]
    assert plain(rc.read(path, columns=["id"], filters=[("y", "==", 1)])) == {"id": [10]}
    with pytest.raises(ValueError, match="give a number"):
        kept(path, None, filters=[("id", ">", "9")])


def test_other_formats(write):
    document = write('[{"id": 1, "u": {"bot": true}},\n {"id": 2, "u": {"bot": false}}]', "a.json")
    assert kept(document, filters=[("u.bot", "==", False)]) == [2]
    with pytest.raises(ValueError, match='"usr".*check its spelling'):
        kept(document, group="usr")
    labels = rc.Schema({"id": rc.Number("label", "int64")})
    assert kept(write("1 qid:1 3:1\n2 qid:2 4:1\n"), labels, filters=[("qid", ">", 1)]) == [2]


def test_in_order_it_needs_no_index(days, cache):
    pipe = io.BufferedReader(io.BytesIO(b"id,y\n1,0\n2,1\n"))
    pipe.seekable = lambda: False
    assert kept(pipe, filters=[("y", "==", 1)]) == [2]

    def reader():
        return rc.Reader(days, ID, batch_size=7000, filters=[("day", "in", [3, 20])], limit=30_000)

    first = reader()
    batches = iter(first)
    before = ids([next(batches) for _ in range(3)])
    resumed = reader()
    resumed.load_state_dict(first.state_dict())
    assert flat(before + ids(resumed)) == [*range(60_000, 80_000), *range(400_000, 410_000)]
    assert not cache.exists()


def test_the_index_spares_blocks_and_is_shared(days, cache):
    def size():
        return sum(path.stat().st_size for path in cache.glob("*.rowcast-index"))

    rc.Reader(days, ID, batch_size=1).num_batches()
    plain_size = size()
    filters = [("day", "==", 7)]
    assert rc.Reader(days, ID, batch_size=1000, filters=filters).num_batches() == 20
    assert plain_size < size() < plain_size + 600_000 * 1.1 / 8
    other = ID.replace({"more": rc.Text("id")})
    before = bytes_read()
    assert kept(days, other, filters=filters) == list(range(140_000, 160_000))
    assert bytes_read() - before < 1_500_000
    assert kept(days, filters=[("day", "==", 8)], split=(0, 0.5)) == list(range(160_000, 170_000))


def test_an_index_of_one_default_does_not_serve_another(write):
    path = write("id,y\n0,\n1,1\n")
    for default, expected in ((0, [1]), (1, [0, 1])):
        schema = ID.replace({"y": rc.Number("y", default=default)})
        assert kept(path, schema, filters=[("y", "==", 1)], split=(0, 1)) == expected


@pytest.mark.parametrize("options", [{}, {"shuffle": True}])
def test_a_limit_reads_no_further(write, options):
    text = "id\n" + "".join(f"{i:099}\n" for i in range(700_000))
    files = [write(text), write(gzip.compress(text[:9_000_000].encode(), 1)[:-99])]
    before = bytes_read()
    assert sorted(flat(ids(rc.Reader(files, ID, batch_size=4, limit=10, **options)))) == [
        *range(10)
    ]
    assert bytes_read() - before < 30_000_000
    assert kept(files, limit=0) == []


def test_a_state_refuses_another_choice(days):
    given = {"filters": [("day", "<", 3)], "sample": 0.5, "limit": 9000}
    state = rc.Reader(days, ID, batch_size=9, **given).state_at(0, 2)
    for change, said in [
        ({"filters": [("day", "<", 4)]}, "other filters"),
        ({"filters": None}, "other filters"),
        ({"group": "id"}, "another group"),
        ({"sample": 0.4}, "sample"),
        ({"seed": 1}, "seed"),
        ({"limit": 8000}, "limit"),
    ]:
        with pytest.raises(ValueError, match=f"cannot resume.*{said}"):
            rc.Reader(days, ID, batch_size=9, **given | change).load_state_dict(state)


def test_a_sample_is_even_and_new_each_epoch(write):
    path = write("id,tags\n" + "".join(f"{i},{'1|' * 2000}2\n" for i in range(400)))
    schema = ID.replace({"tags": rc.List(rc.Number("tags"), "|")})
    reader = rc.Reader(path, schema, batch_size=3, sample=0.025)
    epochs = [flat(ids(reader)) for _ in range(500)]
    assert {len(epoch) for epoch in epochs} == {10}
    assert all(abs(row - 40 * at - 20) < 32 for epoch in epochs for at, row in enumerate(epoch))
    # A block has eight rows, and so mostly gives none.
    assert set(flat(epochs)) == set(range(400))


def test_a_value_is_on_one_side_however_it_is_read(write):
    path = write("id,user\n" + "".join(f"{i},{i % 1000}\n" for i in range(5000)))
    fields = None, rc.Number("user", "int32"), rc.Number("user", "float64"), rc.Text("user")
    options = {"split": (0, 0.8), "split_by": "user"}
    sides = [kept(path, ID.replace({"user": f}) if f else ID, **options) for f in fields]
    assert all(side == sides[0] for side in sides)
    assert (
        len(sides[0]) == 5 * len({row % 1000 for row in sides[0]}) == pytest.approx(4000, abs=200)
    )
    assert kept(path, **options, split_seed=1) != sides[0]


def test_a_mix_draws_from_what_is_chosen(write):
    a, b = (write("id\n" + "".join(f"{i}\n" for i in range(at, at + 100))) for at in (0, 100))
    filters = [[("id", "<", 10)], [("id", ">=", 160)]]
    mix = rc.Mix({a: 1, b: 1}, rows=40)
    rows = flat(ids(rc.Reader(mix, ID, batch_size=8, shuffle=True, filters=filters, sample=0.5)))
    assert len({row for row in rows if row < 10}) == 5 and sum(row >= 160 for row in rows) == 20
    with pytest.raises(ValueError, match="no rows that are chosen"):
        list(rc.Reader(mix, ID, batch_size=8, shuffle=True, filters=filters[0]))


def test_vocabularies_and_scans(write):
    path = write("id,w\n0,a\n1,b\n2,b\n3,c\n")
    schema = ID.replace({"w": rc.Text("w")})
    assert rc.vocabulary(path, schema, "w", filters=[("id", ">", 0)], limit=2) == ["b"]
    copy = pickle.loads(pickle.dumps(rc.scan(path, filters=[("w", "==", "b")])))
    assert copy.to_arrow()["id"].to_pylist() == [1, 2]


def test_a_string_is_a_time_where_dates_are_parsed(write):
    path = write("id,at\n0,2024-01-01 10:00:00\n1,2024-01-01 08:00:00\n2,NA\n")
    table = rc.table(path, parse_dates=True, filters=[("at", ">=", "2024-01-01T09:00:00")])
    assert table.to_arrow()["id"].to_pylist() == [0]


def test_a_long_literal_suits_an_unsigned_column(write):
    path = write("id\n18446744073709551615\n9007199254740993\n")
    assert kept(path, None, filters=[("id", "==", 2**53 + 1)]) == [2**53 + 1]


def test_a_bad_cell_points_to_the_literal(write):
    with pytest.raises(rc.DecodeError, match=r"rows are chosen by this value.* True or False"):
        rc.table(write("id,bot\n1,true\n2,false\n"), filters=[("bot", "==", 0)])


def test_a_long_literal_is_exact_where_the_sample_gave_floats(write):
    text = "k,id\n1,\n" + "1,5\n" * 600_000 + f"2,{2**53 + 1}\n"
    path = write(gzip.compress(text.encode(), 1))
    assert rc.read(path, columns=["k", "id"], filters=[("id", ">", 2**53)])["k"].tolist() == [2]
