import copy
import pickle

import numpy as np
import pytest

import rowcast as rc
from helpers import FIXTURES, plain

EVERYTHING = rc.Schema.from_json((FIXTURES / "schema-v1.json").read_text())


def test_survives_json_pickle_copy_and_its_own_printing():
    for again in (
        rc.Schema.from_json(EVERYTHING.to_json()),
        pickle.loads(pickle.dumps(EVERYTHING)),
        copy.deepcopy(EVERYTHING),
        eval(repr(EVERYTHING)),
    ):
        assert again == EVERYTHING
        assert hash(again) == hash(EVERYTHING)
    assert EVERYTHING.delimiter == ";"
    assert rc.Schema({"x": rc.Number(0)}).delimiter is None
    with pytest.raises(AttributeError, match="immutable"):
        EVERYTHING.delimiter = ","


def test_spellings_of_one_schema_are_equal():
    field = rc.Number(range(4), default=0)
    other = rc.Number(np.arange(4), np.float32, default=np.float32(0))
    assert field == other == rc.Schema({"x": field}).fields["x"]
    assert rc.Schema({"x": field}) == rc.Schema({"x": other}) != rc.Schema({"y": field})


@pytest.mark.parametrize(
    ("field", "options", "message"),
    [
        (rc.Number([]), {}, "no columns"),
        (rc.Number(0, "complex64"), {}, "dtype must be"),
        (rc.Number(0, str), {}, "not a number type"),
        (rc.Number(0, "uint8", default=256), {}, "default is not a value of uint8"),
        (rc.Number(0, "int32", default=0.5), {}, "default"),
        (rc.Number(0, "int32", default=float("nan")), {}, "default"),
        (rc.Number([0, 1.5]), {}, "an integer"),
        (rc.Number(slice(0, 4, 0)), {}, "step"),
        (rc.Number(10**6), {}, "1,000,000"),
        (rc.Number(3), {"width": 3}, "needs 4 columns"),
        (rc.Number("b"), {"names": ["a"]}, 'no one column is named "b"'),
        (rc.Digits(0, 0), {}, "width"),
        (rc.Digits([0, 1], 2), {}, "one column"),
        (rc.Text(0, "int32"), {}, "str or bytes"),
        (rc.Hash(0, 0), {}, "buckets"),
        (rc.Hash([0, 1], [3, 4, 5]), {}, "one for each column"),
        (rc.Vocab(0, []), {}, "empty"),
        (rc.Vocab(0, ["a", "a"]), {}, 'repeats "a"'),
        (rc.List(rc.Number(0), "||"), {}, "one byte"),
        (rc.List(rc.Number(0), "."), {}, "decimal mark"),
        (rc.List(rc.Number(0), "|", pad=1), {}, "pad needs length"),
        (rc.List(rc.Text(0), "|", length=2, pad=1), {}, "a string"),
        (rc.Number(0), {"delimiter": ""}, "1 to 16 bytes"),
        (rc.Number(0), {"delimiter": "\n"}, "line end"),
        (rc.Number(0), {"delimiter": '"'}, "must differ"),
        (rc.Number(0), {"decimal": ";"}, "decimal"),
        (rc.Number(0), {"header": 0}, "true or false"),
        (rc.Number(0), {"skip_rows": -1}, "non-negative"),
        (rc.Number(0), {"names": ["a", "a"]}, "repeats"),
        (rc.Number(0), {"names": ["a"], "width": 2}, "differs"),
        (rc.Number(0), {"encoding": "klingon"}, "unknown encoding"),
    ],
)
def test_an_invalid_schema_fails_when_it_is_made(field, options, message):
    with pytest.raises(ValueError, match=message):
        rc.Schema({"x": field}, **options)


def test_other_refusals():
    with pytest.raises(ValueError, match="1,000,000"):
        rc.Number(range(10**18))
    with pytest.raises(ValueError, match="reserved"):
        rc.Schema({"valid": rc.Number(0)})
    with pytest.raises(ValueError, match="at least one"):
        rc.Schema({})
    with pytest.raises(TypeError, match="List holds"):
        rc.List(rc.Digits(0, 2), "|")
    with pytest.raises(ValueError, match="upgrade"):
        rc.Schema.from_json('{"version": 2, "fields": []}')
    with pytest.raises(ValueError, match="unknown key"):
        rc.Schema.from_json(EVERYTHING.to_json().replace("default", "defualt"))


@pytest.mark.parametrize(
    ("schema", "line"),
    [
        (rc.Schema({"y": rc.Number(0), "x": rc.Number([1, 3])}), "1,0,2"),
        (rc.Schema({"y": rc.Number(4), "x": rc.Number([0, 1])}), "1,2,0,0"),
        (rc.Schema({"y": rc.Number(1), "x": rc.Number([0, -1])}, width=3), "1,2"),
        (rc.Schema({"y": rc.Number("b"), "x": rc.Number(["c", "a"])}, names=list("abc")), "2,1"),
    ],
)
def test_without_takes_lines_that_lack_the_field(schema, line):
    assert plain(rc.decode([line], schema.without("y"))) == {"x": [[1, 2]]}


def test_without_refuses_what_it_cannot_do():
    schema = rc.Schema({"y": rc.Number(0), "x": rc.Number([0, 1])})
    with pytest.raises(ValueError, match="needs a column"):
        schema.without("y")
    with pytest.raises(ValueError, match="no field"):
        schema.without("z")


def test_without_still_knows_which_field_has_no_dtype(write):
    fields = {"y": rc.Number("y", "int64"), "a": rc.Number("a"), "b": rc.Number("b", "int64")}
    with pytest.warns(UserWarning, match='field "a" is float32'):
        rc.read(write("a,b\n123456789,123456789\n"), rc.Schema(fields).without("y"))


@pytest.mark.parametrize(
    ("dropped", "options"),
    [(rc.Text("path"), {"width": 2, "file_column": "path"}), (rc.Number(["y", "y"]), {"width": 3})],
)
def test_without_lowers_the_width_by_the_cells_that_go(write, dropped, options):
    schema = rc.Schema({"x": rc.Number(["a", "b"]), "gone": dropped}, **options).without("gone")
    assert rc.read(write("a,b\n1,2\n"), schema)["x"].tolist() == [[1, 2]]
