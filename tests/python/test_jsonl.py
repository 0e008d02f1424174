import gzip
import json
import sys

import polars as pl
import pytest

import rowcast as rc
from helpers import ROOT, SIMD_TARGETS, environment_for, plain, run

SCHEMA = rc.Schema(
    {"x": rc.Number("x", default=0), "y": rc.Text("a.y"), "ids": rc.List(rc.Number("ids", "int8"))},
    format="jsonl",
)


def lines_of(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("target", SIMD_TARGETS)
def test_both_formats_agree_with_json_and_scikit_learn(target):
    run(sys.executable, ROOT / "tests/python/format_cases.py", env=environment_for(target))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"x": 1, "x": 2}', 'key "x": .* repeated'),
        ('{"a": {"y": ""}, "a": null}', 'key "a": .* repeated'),
        ('{"a": {"y": null}, "a.y": "b"}', 'key "a.y": .* repeated'),
        ('{"x": [1]}', 'key "x": expected one value'),
        ('{"x": "one"}', 'key "x": .*expected float32, found "one"'),
        ('{"ids": 1}', 'key "ids": expected an array'),
        ('{"ids": [[1]]}', 'key "ids": expected items'),
        ('{"ids": [1, 300]}', 'key "ids": .*item 1 .*out of range'),
        ('{"ids": [1, null]}', 'key "ids": .*set default='),
        ('{"ids": [1, 02]}', 'key "ids": expected a number as JSON writes it'),
        ('{"a": 5}', 'key "a": expected an object'),
        ('{"a": {"y": "\\ud83d"}}', 'key "a.y": .*surrogate'),
        ('{"other": {"b": tru}}', 'key "other.b": expected a value, found "tru}}" at byte 17'),
        ('{"x": 1', "found the end of the line"),
        ('{"x": 1} {"x": 2}', "the end of the line after its object"),
        ("{'x': 1}", "a key in double quotes"),
        ("[1]", "an object on each line"),
        ('{"b": "\udce9"}', "encoding="),
        ('{"b": ' + "[" * 100_000, "at most 256 levels"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_bad_line_is_named_and_the_others_survive(write, line, message):
    good = b'{"x": 3, "ids": [4]}\n'
    path = write(good + line.encode(errors="surrogateescape") + b"\n" + good)
    with pytest.raises(rc.DecodeError, match=f"line 2.*{message}") as caught:
        rc.read(path, SCHEMA)
    assert (caught.value.path, caught.value.line) == (path, 2)
    with pytest.warns(UserWarning, match="masked 1 bad record"):
        masked = plain(rc.read(path, SCHEMA, on_error="mask"))
    assert masked["ids"] == [[4], [], [4]] and masked["valid"] == [True, False, True]


def test_numbers_are_rounded_once():
    # Through a double, this would round to a tie and then down.
    assert rc.decode(['{"x": 1.00000005960464477539062500001}'], SCHEMA)["x"][0] > 1


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_inference(write, pack):
    text = lines_of(
        {
            "n": 1,
            "zip": "00501",
            "code": "12",
            "ok": True,
            "user": {"age": 30.5},
            "ids": [1, 2],
            "tags": [],
        },
        {
            "tags": ["a,b", "[c]"],
            "ids": None,
            "user": None,
            "ok": False,
            "code": "",
            "n": 2**40,
            "empty": {},
        },
    )
    path = write(pack(b"\xef\xbb\xbf" + text.replace("\n", "\r\n\r\n").encode()))
    expected = {
        "n": [1, 2**40],
        "zip": ["00501", ""],
        "code": ["12", ""],
        "ok": [True, False],
        "user.age": [30.5, float("nan")],
        "ids": [[1, 2], []],
        "tags": [[], ["a,b", "[c]"]],
    }
    schema = rc.infer(path)
    assert schema.format == "jsonl" and eval(repr(schema)) == schema
    assert repr(plain(rc.read(path))) == repr(plain(rc.read(path, schema))) == repr(expected)
    frame = pl.DataFrame(rc.table(path, columns=["zip", "code", "user.age", "ids"]))
    assert frame.rows() == [("00501", "12", 30.5, [1, 2]), (None, "", None, [])]
    assert list(rc.read(path, label="ok", exclude="n")) == [
        "features",
        "label",
        "zip",
        "code",
        "ids",
        "tags",
    ]


@pytest.mark.parametrize(
    ("late", "name", "value"),
    [
        ({"new": 5}, "new", 5),
        ({"gap": [1.5]}, "gap", [1.5]),
        ({"gap": {"in": "x"}}, "gap.in", "x"),
        ({"empty": {"in": "x"}}, "empty.in", "x"),
        ({"n": "word"}, "n", "word"),
        ({"ids": [0.5]}, "ids", [0.5]),
    ],
)
@pytest.mark.filterwarnings("ignore:rowcast.*is read as text")
def test_what_the_sample_missed_is_read(write, late, name, value):
    usual = lines_of({"n": 1, "gap": None, "empty": {}, "ids": [1]}) * 30_011
    path = write(usual + lines_of(late) + usual)
    assert plain(rc.read(path))[name][30_011] == value
    assert plain(rc.read(path, columns=[name]))[name][30_011] == value


def test_no_key_is_left_out(write):
    path = write(
        lines_of({"n": 1, "talk": [{"role": "a"}], "either": 1}, {"n": 2, "either": {"a": 1}})
    )
    assert list(rc.read(path)) == ["n", "talk[].role", "either"]
    assert plain(rc.read(path, exclude=["talk", "either"])) == {"n": [1, 2]}
    with pytest.raises(rc.DecodeError, match="over 10000 keys"):
        rc.read(write(lines_of(*({f"k{i}": 1} for i in range(50_000)))))


def test_a_misspelt_key_is_doubted(write):
    path, fields = write(lines_of({"user": "a"})), {"user": rc.Hash("User", 9)}
    with pytest.warns(UserWarning, match='has the key "User"'):
        rc.read(path, rc.Schema(fields))
    assert len(rc.read(path, rc.Schema(fields, format="jsonl"))["user"]) == 1


def test_other_json_is_named(write):
    for indent in (None, 2):
        with pytest.raises(rc.DecodeError, match="one JSON array"):
            rc.read(write(json.dumps([{"a": 1}] * 3, indent=indent)), format="jsonl")
    with pytest.raises(rc.DecodeError, match="spread over several lines"):
        rc.read(write(json.dumps({"a": 1}, indent=2)), format="jsonl")


def test_a_line_above_the_objects_is_named(write):
    path = write("// exported today\n" + lines_of({"a": 1, "b": 2}) * 3)
    with pytest.raises(rc.DecodeError, match="line 1: expected an object.*comment="):
        rc.read(path)
    assert rc.read(path, comment="//")["b"].tolist() == [2, 2, 2]


def test_near_misses_name_the_format(write):
    with pytest.raises(rc.DecodeError, match='format="jsonl"'):
        rc.decode(['{"a":1,"b":2}'], rc.Schema({"a": rc.Text([0, 1])}))
    assert rc.read([write('{"a": 1}\n'), write("{}\n")])["a"].shape == (2,)


def test_json_is_still_a_cell_where_the_schema_says_so(write):
    text = '{"a":1}\n{"a":2}\n'
    for options in ({"names": ["x"]}, {}):
        assert (
            rc.read(write(text), rc.Schema({"x": rc.Text(0)}, header=False, **options))["x"][1]
            == '{"a":2}'
        )
    assert len(rc.read(write('{"a":1}\t5\n{"a":2}\t6\n'))) == 2


def test_a_schema_binds_to_csv_and_json_alike(write):
    schema = rc.Schema({"n": rc.Number("n"), "ids": rc.List(rc.Number("ids"), "|")})
    files = [write("ids,n\n1|2,3\n"), write(lines_of({"n": 4, "ids": [5]}, {"n": 6, "ids": "7|8"}))]
    assert plain(rc.read(files, schema)) == {"n": [3, 4, 6], "ids": [[1, 2], [5], [7, 8]]}
    assert (
        "format" not in schema.resolve(files[0]).to_json()
        and schema.resolve(files[1]).format == "jsonl"
    )
    with pytest.raises(rc.DecodeError, match="it is jsonl, and the first file"):
        rc.read(files)


@pytest.mark.parametrize(
    ("fields", "options", "message"),
    [
        ({"a": rc.Number(0)}, {"format": "jsonl"}, "a key, not a position"),
        ({"a": rc.Number("a")}, {"format": "jsonl", "delimiter": ";"}, "delimiter= is for CSV"),
        ({"a": rc.Number("a")}, {"format": "xml"}, "csv, jsonl, libsvm"),
        ({"a": rc.Number("a")}, {"format": "libsvm"}, '"label", "weight", "qid", "features"'),
        ({"a": rc.List(rc.Number(0))}, {}, "needs a separator"),
        ({"a": rc.Pairs(rc.Number(0))}, {}, "integer dtype"),
        ({"a": rc.Pairs(rc.Hash([0, 1], 9))}, {}, "one column"),
    ],
)
def test_schemas_that_cannot_work(fields, options, message):
    with pytest.raises(ValueError, match=message):
        rc.decode([], rc.Schema(fields, **options))
