"""Nested JSON values, against Python's json and pyarrow."""

import json
import math
import random

import numpy as np
import pyarrow as pa
import pytest

import rowcast as rc
from rowcast import Json, List, Number, Text

CHAT = [
    {"id": 1, "m": [{"r": "u", "c": "hi"}, {"r": "a", "c": "a long answer\nof two lines"}]},
    {"id": 2, "m": []},
    {"id": 3, "m": [None, {"r": "u"}]},
    {"id": 4},
]


def lines_of(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def decode(rows, field, **options):
    schema = rc.Schema({"x": field}, format="jsonl")
    return rc.decode(lines_of(rows).splitlines(), schema, **options)["x"]


def arrow(table):
    made = pa.table(table)
    made.validate(full=True)
    return made


def test_paths_go_through_arrays():
    assert decode(CHAT, List(Text("m[].r"))).to_list() == [["u", "a"], [], ["", "u"], []]
    assert decode(CHAT, Text("m[1].r")).tolist() == ["a", "", "u", ""]
    rows = [{"a": [{"b": [{"c": 1}, {"c": 2}]}, {"b": [{"c": 3}]}]}]
    assert decode(rows, List(List(Number("a[].b[].c")))).to_list() == [[[1, 2], [3]]]
    assert decode(rows, List(Number("a[].b[0].c"))).to_list() == [[1, 3]]


def test_fields_may_take_one_value_in_several_ways():
    fields = {
        "all": List(Text("m[].c")),
        "hashed": List(rc.Hash("m[].c", 1)),
        "second": Text("m[1].c"),
        "raw": Json("m"),
        "each": List(Json("m[]")),
    }
    batch = rc.decode([json.dumps(CHAT[0])], rc.Schema(fields, format="jsonl"))
    turns = CHAT[0]["m"]
    assert batch["all"].to_list() == [[turn["c"] for turn in turns]]
    assert batch["hashed"].to_list() == [[0, 0]]
    assert batch["second"][0] == turns[1]["c"]
    assert batch["raw"][0] == json.dumps(turns)
    assert batch["each"].to_list() == [list(map(json.dumps, turns))]


def test_a_key_with_brackets_matches_as_itself():
    assert decode([{"a[]": 5}], Number("a[]")).tolist() == [5]
    assert decode([{"a": "x", "a[0]": 5}], Number("a[0]")).tolist() == [5]
    rows = [{"m[].c": [1, 2]}, {"m": [{"c": 3}]}, {"m": [{"c": 4}], "m[].c": [5]}]
    assert decode(rows, List(Number("m[].c"))).to_list() == [[1, 2], [3], [5]]
    with pytest.raises(rc.DecodeError, match=r"each \[\] in a path needs a List"):
        decode(CHAT, Text("m[].c"))


@pytest.mark.parametrize(
    ("outer", "inner", "expected"),
    [
        ({}, {}, [[[1, 2, 3], [4]], [], [[], [5], [6]]]),
        ({}, {"length": 2}, [[[1, 2], [4, 0]], [], [[0, 0], [5, 0], [6, 0]]]),
        ({"length": 2}, {}, [[[1, 2, 3], [4]], [[], []], [[], [5]]]),
        (
            {"length": 2, "keep": "last", "pad": 9},
            {"length": 2, "pad_side": "left", "keep": "last"},
            [[[2, 3], [0, 4]], [[9, 9], [9, 9]], [[0, 5], [0, 6]]],
        ),
        (
            {"length": 3, "pad_side": "left"},
            {"length": 1, "pad": -1},
            [[[-1], [1], [4]], [[-1]] * 3, [[-1], [5], [6]]],
        ),
    ],
)
def test_lists_of_lists(outer, inner, expected):
    def values(array):
        return array.to_list() if isinstance(array, rc.Ragged) else array.tolist()

    rows = [{"b": [[1, 2, 3], [4]]}, {"b": None}, {"b": [[], [5], [6]]}]
    field = List(List(Number("b", "int32"), **inner), **outer)
    assert values(decode(rows, field)) == expected
    schema = rc.Schema({"x": field}, format="jsonl")
    assert rc.Schema.from_json(schema.to_json()).fields["x"] == field == eval(repr(field))

    in_cells = rc.Schema(
        {"x": List(List(Number(0, "int32"), ",", **inner), ",", **outer)}, delimiter="\t"
    )
    assert values(rc.decode(["[[1, 2, 3], [4]]", "", "[[], [5], [6]]"], in_cells)["x"]) == expected


def test_lists_of_lists_with_two_separators():
    schema = rc.Schema({"x": List(List(Text(0), "|"), ";")})
    assert rc.decode(["a|b;c", ";d"], schema)["x"].to_list() == [[["a", "b"], ["c"]], [[], ["d"]]]


def test_several_columns_of_lists_of_lists_in_small_batches(write):
    rows = [{"a": [[i], [i, i]], "b": [[-i]]} for i in range(300)]
    schema = rc.Schema({"x": List(List(Number(["a", "b"], "int64")))})
    for at, batch in enumerate(rc.Reader(write(lines_of(rows)), schema, batch_size=7)):
        own = rows[7 * at : 7 * at + 7]
        assert batch["x"].to_list() == [row[key] for key in "ab" for row in own]


def test_bad_rows_take_their_inner_lists_with_them():
    rows = [{"b": [[1], [2]]}, {"b": [[3], ["x"]]}, {"b": [[4], 5]}, {"b": [[6, 7]]}]
    field = List(List(Number("b")))
    with pytest.raises(rc.DecodeError, match='record 1.*key "b".*item 1.*"x"'):
        decode(rows, field)
    assert decode(rows, field, on_error="mask").to_list() == [[[1], [2]], [], [], [[6, 7]]]
    with pytest.warns(UserWarning, match="skipped 2"):
        assert decode(rows, field, on_error="skip").to_list() == [[[1], [2]], [[6, 7]]]


def test_json_is_a_values_own_text():
    texts = ['"a\\n\\ud83d"', "1.50", "null", '{"b": [1,  2]}', "true", '""']
    lines = [f'{{"a": {text} }}' for text in texts] + ["{}"]
    schema = rc.Schema({"a": Json("a")}, format="jsonl")
    assert rc.decode(lines, schema)["a"].tolist() == [*texts, ""]
    with pytest.raises(ValueError, match="Json needs format"):
        rc.decode(["a"], rc.Schema({"a": Json(0)}))


def test_take():
    lists = [[[1], [2, 3]], [], [[4]], [[], [5]]]
    ragged = decode([{"b": row} for row in lists], List(List(Number("b"))))
    sparse = rc.decode(
        ["1:2 3:4", "", "5:6", "7:8"], rc.Schema({"x": rc.Pairs(Number(0, "int64"))})
    )["x"]
    for whole in (ragged, sparse):
        for rows in (
            slice(1, 4),
            slice(None, None, -2),
            slice(3, 1),
            [3, 0, -1],
            [],
            [True, False, False, True],
        ):
            taken = whole.take(rows)
            assert type(taken) is type(whole) and isinstance(taken, tuple)
            assert taken.to_list() == [whole.to_list()[i] for i in np.arange(4)[rows]]
        with pytest.raises(IndexError):
            whole.take([4])
        with pytest.raises(TypeError, match="indices"):
            whole.take(1)


def test_no_schema(write):
    path = write(lines_of(CHAT))
    batch = rc.read(path)
    assert list(batch) == ["id", "m[].r", "m[].c"]
    assert batch["m[].r"].to_list() == [["u", "a"], [], ["", "u"], []]
    assert rc.read(path, rc.infer(path))["m[].c"].to_list() == batch["m[].c"].to_list()
    expected = [CHAT[0]["m"], [], [None, {"r": "u", "c": None}], None]
    assert arrow(rc.table(path))["m"].to_pylist() == expected
    assert arrow(rc.table(path, columns=["m"])).column_names == ["m"]
    assert arrow(rc.table(path, columns=["m[].r"]))["m"][2].as_py() == [None, {"r": "u"}]
    assert list(rc.read(path, exclude=["m"])) == ["id"]


def test_a_schema_gives_a_table_nulls_inside_lists(write):
    schema = rc.Schema({"b": List(List(Number("b", "int8"))), "j": Json("j")})
    path = write(lines_of([{"b": [[1, None], None], "j": [1]}, {"j": None}]))
    expected = {"b": [[[1, None], None], None], "j": ["[1]", None]}
    assert arrow(rc.table(path, schema.replace(format="jsonl"))).to_pydict() == expected


def test_lists_of_plain_values_have_no_nulls(write):
    found = arrow(rc.table(write(lines_of([{"a": [1, None], "t": ["x", None]}, {}])))).to_pydict()
    assert found["t"] == [["x", ""], []]
    assert found["a"][0][0] == 1 and math.isnan(found["a"][0][1])


@pytest.mark.parametrize(
    "late",
    [
        {"m": [{"r": "u", "new": [[1]]}]},
        {"m": [{"r": ["u"]}]},
        {"m": [5]},
        {"m": [{"r": {"a": 1}}]},
    ],
)
@pytest.mark.filterwarnings("ignore:.*single values and arrays")
def test_what_comes_late_inside_an_array_is_read(write, late):
    usual = [{"m": [{"r": "u"}]}] * 30_000
    for columns in (None, ["m"]):
        first = arrow(rc.table(write(lines_of([late, *usual])), columns=columns))["m"]
        later = arrow(rc.table(write(lines_of([*usual[:20_011], late, *usual])), columns=columns))[
            "m"
        ]
        assert later[20_011].as_py() == first[0].as_py() and later[1].as_py() == first[1].as_py()


def test_mixtures(write):
    path = write(lines_of([{"t": "a"}, {"t": ["b", "c"]}, {}]))
    with pytest.warns(UserWarning, match='key "t" has both single values and arrays') as caught:
        assert rc.read(path)["t"].to_list() == [["a"], ["b", "c"], []]
    assert len(caught) == 1
    assert rc.read(path, types={"t": str})["t"].to_list() == [["a"], ["b", "c"], []]
    rows = [
        {"s": 1, "j": 1, "k": [1, [2]], "m": [{"v": 1}]},
        {"s": "a", "j": {"a": 1}, "m": [{"v": {}}]},
    ]
    assert arrow(rc.table(write(lines_of(rows)))).to_pydict() == {
        "s": ["1", "a"],
        "j": ["1", '{"a": 1}'],
        "k": ["[1, [2]]", None],
        "m": [[{"v": "1"}], [{"v": "{}"}]],
    }


def test_keys_that_paths_cannot_tell_apart_are_json(write):
    for items in ([{"a.b": 1, "a": {"b": 2}}], [{"a[0]": 1, "a": [2]}], [{}]):
        assert json.loads(rc.read(write(lines_of([{"m": items}] * 2)))["m"][0]) == items


def test_nan_among_text_is_missing(write):
    path = write('{"t":"hi"}\n{"t":NaN}\n{"t":"NaN"}\n')
    assert rc.read(path)["t"].tolist() == ["hi", "", "NaN"]
    assert arrow(rc.table(path))["t"].to_pylist() == ["hi", None, "NaN"]


@pytest.mark.parametrize("usual", [0, 40_000])
def test_bools_with_gaps(write, usual):
    rows = [{"t": True, "x": 1, "y": 0}] * usual
    rows += [{"t": flag, "x": 1, "y": 0} for flag in (True, None, False)] + rows
    path = write(lines_of(rows))
    np.testing.assert_array_equal(rc.read(path)["t"][usual : usual + 3], [1, np.nan, 0])
    labelled = rc.read(path, label="y")
    assert labelled["features"].shape[1] == 1 and labelled["t"].dtype == np.float32
    assert arrow(rc.table(path))["t"].to_pylist()[usual : usual + 3] == [True, None, False]
    late = write(lines_of([{"t": None}, *rows, {"t": 7}, *rows]))
    assert "7" in rc.read(late)["t"]


def test_a_misspelt_key_inside_an_array(write):
    path = write(lines_of([{"m": [{"c": "a"}]}]))
    with pytest.warns(UserWarning, match=r"m\[\].k.*spelling"):
        rc.read(path, rc.Schema({"c": List(Text("m[].c")), "k": List(Text("m[].k"))}))
    with pytest.raises(rc.DecodeError, match=r"through an array by \[\]"):
        rc.read(path, rc.Schema({"c": List(Text("m.c"))}))


def test_half_an_emoji(write):
    path = write('{"t":"cut \\ud83d"}\n{"t":"\\ud83d\\ude00"}\n')
    with pytest.raises(rc.DecodeError, match="line 1.*replace_surrogates=True.*U.FFFD"):
        rc.read(path)
    assert rc.read(path, replace_surrogates=True)["t"].tolist() == ["cut \ufffd", "\U0001f600"]


def test_limits_are_refused_at_once(write):
    field = Number("a")
    for _ in range(257):
        field = List(field)
    with pytest.raises(ValueError, match="limit of 256 levels"):
        rc.Schema({"a": field})
    with pytest.raises(ValueError, match="limit of 100,000,000 items"):
        rc.Schema({"a": List(List(Number("a"), length=10**6), length=10**6)})
    deep = "[" * 200 + "]" * 200
    assert rc.read(write(f'{{"a":{deep}}}\n' * 2))["a"].tolist() == [deep] * 2
    with pytest.raises(rc.DecodeError, match="at most 256 levels"):
        rc.decode(['{"a":' + "[" * 10**6], rc.Schema({"a": Json("a")}, format="jsonl"))


def test_tensorflow_gets_ragged_tensors_of_any_rank(write):
    import tensorflow as tf

    import rowcast.tensorflow as rtf

    rows = [{"b": [[[1, 2]], [[3], [4, 5]]], "m": [{"c": "x" * 30}]}, {"b": [], "m": []}]
    fields = {
        "deep": List(List(List(Number("b")))),
        "boxes": List(List(List(Number("b"), length=2))),
        "c": List(Text("m[].c")),
    }
    schema = rc.Schema(fields, format="jsonl")
    lines = tf.constant(lines_of(rows).splitlines())
    dataset = rtf.dataset(write(lines_of(rows)), schema, batch_size=2)
    assert dataset.element_spec["boxes"].shape.as_list() == [None, None, None, 2]
    for batch in (next(iter(dataset)), rtf.decode(lines, schema), rtf.Decode(schema)(lines)):
        assert batch["deep"].ragged_rank == 3 and batch["deep"].to_list() == [
            row["b"] for row in rows
        ]
        assert batch["boxes"].to_list() == [[[[1, 2]], [[3, 0], [4, 5]]], []]
        assert batch["c"].to_list() == [[b"x" * 30], []]
    left = rc.Schema({"x": List(Number(0), "|", length=3, pad_side="left")})
    for portable in (False, True):
        padded = rtf.decode(["1|2", "", "1|2|3|4"], left, portable=portable)["x"]
        assert padded.numpy().tolist() == [[0, 1, 2], [0, 0, 0], [1, 2, 3]]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_pytorch_workers_send_lists_of_lists(write):
    import torch

    import rowcast.torch

    rows = [{"b": [[i], [i, i + 1]]} for i in range(20)]
    schema = rc.Schema({"b": List(List(Number("b", "int64")))})
    dataset = rowcast.torch.Dataset(write(lines_of(rows)), schema, batch_size=4)
    batches = list(torch.utils.data.DataLoader(dataset, batch_size=None, num_workers=2))
    assert [row for batch in batches for row in batch["b"].to("cpu").to_list()] == [
        row["b"] for row in rows
    ]
    taken = batches[0]["b"].take(torch.tensor([2, 0]))
    assert torch.is_tensor(taken.values.row_splits) and taken.to_list() == [
        rows[2]["b"],
        rows[0]["b"],
    ]


# A shape is a Python type, a list of one shape, or a dict of shapes.
LETTERS = 'ab "\\/[]{},:\n\t\0é漢\U0001f600'
LAYOUTS = {
    "lines": lambda rows, **how: "".join(json.dumps(row, **how) + "\n" for row in rows),
    "array": json.dumps,
    "compact": lambda rows, **how: json.dumps(rows, separators=(",", ":"), **how),
    "indented": lambda rows, **how: json.dumps(rows, indent=2, **how),
    "objects": lambda rows, **how: "\n".join(json.dumps(row, indent=1, **how) for row in rows),
    "inside": lambda rows, **how: json.dumps(
        {"a": rows[:9], "data": {"rows": rows, "b": rows[:9]}}, **how
    ),
}


def random_shape(random_, depth):
    kind = random_.randrange(7 if depth < 4 else 4)
    if kind < 4:
        return (int, float, str, bool)[kind]
    return [random_shape(random_, depth + 1)] if kind < 6 else random_object(random_, depth + 1)


def random_object(random_, depth):
    keys = random_.sample(["a", "b", "c", "é\n", "a key of some length"], random_.randint(1, 3))
    return {key: random_shape(random_, depth) for key in keys}


def random_value(random_, shape, nulls):
    if random_.random() < nulls:
        return None
    if isinstance(shape, list):
        return [
            random_value(random_, shape[0], nulls)
            for _ in range(random_.randint(0 if nulls else 1, 3))
        ]
    if isinstance(shape, dict):
        keys = [key for key in shape if random_.random() >= nulls]
        return {
            key: random_value(random_, shape[key], nulls) for key in random_.sample(keys, len(keys))
        }
    if shape is str:
        return "w" + "".join(random_.choices(LETTERS, k=random_.choice([0, 3, 20, 150])))
    return {
        int: random_.randint(-(2**40), 2**40),
        float: random_.randint(-99, 99) / 8 + 1 / 16,
    }.get(shape, random_.random() < 0.5)


def in_table(value, shape):
    """With every key of its shape."""
    if value is None or isinstance(shape, type):
        return value
    if isinstance(shape, list):
        return [in_table(item, shape[0]) for item in value]
    return {key: in_table(value.get(key), shape[key]) for key in shape}


def leaves(shape, path="", steps=()):
    if isinstance(shape, list):
        yield from leaves(shape[0], path + "[]", (*steps, None))
    elif isinstance(shape, dict):
        for key, inner in shape.items():
            yield from leaves(inner, f"{path}.{key}", (*steps, key))
    else:
        while path.endswith("[]"):
            path = path[:-2]
        yield path, steps, shape


def follow(value, steps, missing):
    if not steps:
        return missing if value is None else value
    if steps[0] is None:
        return [follow(item, steps[1:], missing) for item in value or []]
    return follow((value or {}).get(steps[0]), steps[1:], missing)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(12))
def test_random_values(tmp_path, layout, seed):
    random_ = random.Random(seed)
    shape = [random_object(random_, 0)]
    rows = [{"id": i, "v": random_value(random_, shape, 0.15 if i else 0)} for i in range(300)]
    path = tmp_path / "data.json"
    path.write_text(LAYOUTS[layout](rows, ensure_ascii=seed % 2 == 0), encoding="utf-8")
    options = {"records": "data.rows"} if layout == "inside" else {}
    expected = [in_table(row["v"], shape) for row in rows]
    assert arrow(rc.table(path, **options))["v"].to_pylist() == expected

    inferred = rc.read(path, **options)
    fields, values = {}, {}
    for name, steps, kind in leaves(shape, "v"):
        field = (
            Text(name)
            if kind is str
            else Number(name, "float64" if kind is float else kind, default=0)
        )
        for _ in range(steps.count(None)):
            field = List(field)
        fields[name] = field
        values[name] = [follow(row["v"], steps, "" if kind is str else 0) for row in rows]
        if kind is str:
            assert inferred[name].to_list() == values[name]
    assert set(inferred) == {"id", *fields}
    schema = rc.Schema({"id": Number("id", "int64"), **fields}, **options)
    seen = []
    for batch in rc.Reader(path, schema, batch_size=1 + seed, shuffle=seed % 3 == 0):
        seen += batch["id"].tolist()
        for name in fields:
            assert batch[name].to_list() == [values[name][row] for row in batch["id"]]
    assert sorted(seen) == list(range(300))
