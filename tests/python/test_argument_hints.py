"""An argument of pandas is answered with rowcast's way to do the same."""

import inspect

import pytest

import rowcast as rc

SCHEMA = rc.Schema({"a": rc.Text("a")})
CALLS = {
    "read": lambda path, **given: rc.read(path, **given),
    "read with a schema": lambda path, **given: rc.read(path, SCHEMA, **given),
    "table": lambda path, **given: rc.table(path, **given),
    "scan": lambda path, **given: rc.scan(path, **given),
    "infer": lambda path, **given: rc.infer(path, **given),
    "Reader": lambda path, **given: rc.Reader(path, SCHEMA, batch_size=1, **given),
    "stats": lambda path, **given: rc.stats(path, SCHEMA, **given),
    "vocabulary": lambda path, **given: rc.vocabulary(path, SCHEMA, "a", **given),
    "Schema": lambda path, **given: rc.Schema(SCHEMA.fields, **given),
    "replace": lambda path, **given: SCHEMA.replace(**given),
}
WAYS = {
    "sep": "delimiter=",
    "usecols": "columns=",
    "nrows": "limit=",
    "skiprows": "skip_rows=",
    "dtype": "types=",
    "na_values": "na=",
    "chunksize": "batch_size=",
    "on_bad_lines": "on_error=",
}


@pytest.mark.parametrize("call", CALLS)
def test_every_entry_point_names_rowcasts_way(call, write):
    path = write("a,b\n1,2\n")
    for name, way in WAYS.items():
        with pytest.raises(TypeError, match=f"for pandas' {name}=, [^;]*{way}"):
            CALLS[call](path, **{name: 1})


@pytest.mark.parametrize("call", ["read", "Reader", "Schema"])
def test_one_error_answers_every_name(call, write):
    with pytest.raises(TypeError, match="pandas' sep=.*pandas' nrows="):
        CALLS[call](write("a,b\n1,2\n"), sep=",", nrows=1)


def test_chunksize_is_answered_though_batch_size_is_missing(write):
    with pytest.raises(TypeError, match="for pandas' chunksize=, use batch_size="):
        rc.Reader(write("a\n1\n"), SCHEMA, chunksize=2)


def test_names_that_rowcast_has_too(write):
    path = write("1,2\n3,4\n")
    assert rc.read(path, names=["a", "b"])["b"].tolist() == [2, 4]
    with pytest.raises(TypeError, match="set names= on the schema$"):
        rc.Reader(path, SCHEMA, batch_size=1, names=["a", "b"])
    assert len(rc.table(path, names=["a", "b"], parse_dates=True)) == 2
    with pytest.raises(TypeError, match="parse_dates=True with rc.table"):
        rc.read(path, parse_dates=True)


def test_other_names_get_no_hint(write):
    for call in CALLS.values():
        with pytest.raises(TypeError, match="'colour'") as caught:
            call(write("a\n1\n"), colour=1)
        assert "pandas" not in str(caught.value)


def test_a_schema_keeps_its_signature():
    assert list(inspect.signature(rc.Schema).parameters)[:2] == ["fields", "delimiter"]


def test_an_option_of_batches_points_to_reader(write):
    with pytest.raises(TypeError, match="'shuffle'; for batches, use rc.Reader"):
        rc.read(write("a\n1\n"), shuffle=True)


def test_the_names_of_frameworks(write):
    with pytest.raises(TypeError, match=r"for world_size=, use shard=\(rank, world\)"):
        CALLS["Reader"](write("a\n1\n"), world_size=2)
    with pytest.raises(TypeError, match="for field_delim=, use the schema option delimiter="):
        rc.Schema(SCHEMA.fields, field_delim=";")


def test_other_habits(write):
    path = write("a,b\n1,2\n,4\n")
    with pytest.raises(TypeError, match="use json.loads"):
        CALLS["Reader"](path).load_state_dict("{}")
    with pytest.raises(TypeError, match="rc.Time in a schema"):
        rc.table(path, types={"a": rc.Time("a")})
    with pytest.raises(rc.DecodeError, match="a float dtype in types="):
        rc.read(path, types={"a": "int32"})
    with pytest.raises(rc.DecodeError, match="check the key's spelling"):
        rc.decode(['{"A": 1}'], rc.Schema({"a": rc.Number("a")}, format="jsonl"))
    with pytest.raises(ValueError, match='no field named "b"; its fields are "a"'):
        SCHEMA.without("b")


def test_a_request_that_still_has_its_label_is_shown_the_columns(write):
    schema = rc.Schema({"y": rc.Number("y"), "a": rc.Number("a")})
    requests = schema.resolve(write("id,y,a\n1,0,2.5\n")).without("y")
    with pytest.raises(rc.DecodeError, match='the columns are "id", "a"'):
        rc.decode(["7,1,2.5"], requests)
