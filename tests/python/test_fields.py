"""Hexadecimal numbers, times, look-ups, and options for each column."""

import pickle
import random
from collections import Counter
from datetime import datetime, timedelta, timezone

import keras
import numpy as np
import pytest
import tensorflow as tf
import torch

import rowcast as rc
import rowcast.tensorflow as rtf
import rowcast.torch
from helpers import flat, plain

UTC = timezone.utc


def decoded(field, cells, **dialect):
    """None for a cell that is refused."""
    batch = plain(
        rc.decode(cells, rc.Schema({"x": field}, delimiter="\t", **dialect), on_error="mask")
    )
    return [
        value if valid else None for value, valid in zip(batch["x"], batch["valid"], strict=True)
    ]


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "int64", "uint64"])
def test_hexadecimal_equals_pythons(dtype):
    rng = random.Random(0)
    cells = [
        rng.choice(["", "", "", "0x", "-", "00"])
        + "".join(rng.choices("0123456789abcdefABCDEF" * 9 + "/:@G`gé\x10", k=rng.randint(1, 18)))
        for _ in range(5000)
    ]

    def expected(cell):
        try:
            return (
                value
                if np.iinfo(dtype).min <= (value := int(cell, 16)) <= np.iinfo(dtype).max
                else None
            )
        except ValueError:
            return None

    assert decoded(rc.Number(0, dtype, base=16), cells) == list(map(expected, cells))
    assert decoded(rc.Number(0, dtype, base=16, default=7), ["", "NA", " f "]) == [7, 7, 15]
    assert decoded(rc.Number(0, dtype, base=16, default=7, na="ff"), ["ff", "fe", "NA"]) == [
        7,
        254,
        None,
    ]


@pytest.mark.parametrize("unit", ["D", "s", "ms", "us"])
def test_times_equal_pythons(unit):
    rng = random.Random(1)
    step = timedelta(
        **{{"D": "days", "s": "seconds", "ms": "milliseconds", "us": "microseconds"}[unit]: 1}
    )

    def count(parse, *given):
        try:
            time = parse(*given)
        except ValueError:
            return None
        return (time.replace(tzinfo=time.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)) // step

    def iso():
        date = f"{rng.choice([rng.randint(0, 9999), 1900, 2000, 1969]):04}-{rng.randint(1, 13):02}-{rng.randint(26, 32):02}"
        time = f"{rng.choice('T ')}{rng.randint(0, 23):02}:{rng.randint(0, 60):02}" + rng.choice(
            ["", f":{rng.randint(0, 60):02}", f":59.{rng.randrange(10**7)}"]
        )
        text = date + rng.choice(
            ["", time, time + "Z", time + rng.choice(["+05:30", "-11", "-0845"])]
        )
        return (
            text if rng.random() < 0.9 else text[:10].replace("-", "") + text[10:].replace(":", "")
        )

    cells = [iso() for _ in range(4000)] + ["2024-1-5", "2024-01-05T", "2024-01-05T10:", "x"]
    assert decoded(rc.Time(0, unit=unit), cells) == [
        count(datetime.fromisoformat, cell) for cell in cells
    ]
    zone = timezone(timedelta(minutes=-90))
    times = [datetime.fromtimestamp(rng.uniform(-1e9, 4e9), zone) for _ in range(500)]
    for format in ("%y%m%d%H", "%d/%m/%Y %H:%M", "%Y-%m-%d %H.%M.%S,%f %z 100%%"):
        cells = [time.strftime(format) for time in times]
        assert decoded(rc.Time(0, format, unit=unit), cells) == [
            count(datetime.strptime, cell, format) for cell in cells
        ]


# A field, lines, what they give, and the name by which a portable export refuses it.
CASES = [
    (rc.Number(0, "int64", base=16), ["ff,", "0a1b2c3d,"], [255, 0x0A1B2C3D], "base=16"),
    (rc.Number([0, 1], default=[-1, 2.5]), ["NA,", "3,4"], [[-1, 2.5], [3, 4]], None),
    (rc.Number([0, 1], "int8", default=[1, 2]), [",null", "3,"], [[1, 2], [3, 2]], None),
    (rc.Time(0, default=-1), ["1970-01-02,", "NA,x"], [86400, -1], "Time"),
    (rc.Time([0, 1], "%d.%m.%y", unit="D"), ["2.1.70,31.12.69"], [[1, -1]], "Time"),
    (rc.Lookup(0, {"[UNK]": 5, "pv": 0, "": 9}), ["pv,", "[UNK],", ",x"], [0, 5, 9], None),
    (rc.Lookup([0, 1], {"a": 0.5}, "float32", default=-1), ["a,b"], [[0.5, -1]], None),
    (rc.Vocab([0, 1, 0], [["a", "b"], ["b"], []]), ["b,b", "c,a"], [[2, 1, 0], [0, 0, 0]], None),
    (rc.List(rc.Number(0), "|", length=2, keep="last"), ["1|2|3,", "4,"], [[2, 3], [4, 0]], None),
    (rc.List(rc.Vocab(0, ["a", "b"]), "|", trim=True), ["a | b,x", " ,x"], [[1, 2], []], None),
    (rc.List(rc.Lookup(0, {"a": 3}, default=1), "|", length=3), ["a|b,"], [[3, 1, 0]], None),
    (
        rc.List(rc.Vocab([0, 1], [["a"], ["b", "a"]]), "|"),
        ["a|b,a", ",b|a", "a,"],
        [[1, 0], [], [1], [2], [1, 2], []],
        None,
    ),
    (rc.List(rc.Number([1, 0], "int32"), "|"), ["1|2,3", "4,"], [[3], [], [1, 2], [4]], None),
]


@pytest.mark.parametrize(
    ("field", "lines", "expected", "refusal"), CASES, ids=[repr(case[0]) for case in CASES]
)
def test_in_every_entry_point(write, field, lines, expected, refusal):
    schema = rc.Schema({"x": field}, delimiter=",", width=2, header=False, trim=False)
    assert (
        pickle.loads(pickle.dumps(schema))
        == eval(repr(schema))
        == rc.Schema(schema.fields, delimiter=",", width=2, header=False, trim=False)
    )
    assert schema.fields["x"] == field
    path = write("\n".join(lines))
    readers = (
        make(path, schema, batch_size=9) for make in (rc.Reader, rtf.dataset, rowcast.torch.Dataset)
    )
    traced = tf.function(lambda lines: rtf.decode(lines, schema))(tf.constant(lines))
    for batch in (
        rc.decode(lines, schema),
        traced,
        rc.read(path, schema),
        *map(next, map(iter, readers)),
    ):
        assert plain(batch)["x"] == expected
    if refusal:
        with pytest.raises(ValueError, match=refusal):
            rtf.decode(lines, schema, portable=True)
    else:
        assert plain(rtf.decode(lines, schema, portable=True))["x"] == expected


@pytest.mark.parametrize(
    ("field", "line", "message"),
    [
        (rc.Time(0), "2023-02-29", "column 0.*ISO 8601.*date exists"),
        (rc.Time(0), "", "default="),
        (rc.Number(0, "int32", base=16), "ffffffff", "wider"),
        (rc.Lookup(0, {"a": 1}), "b", '"b".*default='),
        (rc.Vocab([0, 1], [["a"], ["b"]], oov_buckets=0), "a,a", "column 1"),
    ],
)
def test_bad_cells(field, line, message):
    with pytest.raises(rc.DecodeError, match=message):
        rc.decode([line], rc.Schema({"x": field}))


def test_fields_that_cannot_be():
    for field, message in [
        (rc.Number(0, base=16), "integer dtype"),
        (rc.Number([0, 1], default=[1]), "1 defaults"),
        (rc.Time(0, "%j"), "%j"),
        (rc.Lookup(0, {"a": 0.5}), "int64"),
        (rc.List(rc.Text(0), "|", keep="last"), "needs length"),
    ]:
        with pytest.raises(ValueError, match=message):
            rc.Schema({"x": field})
    with pytest.raises(ValueError, match="too many keys"):
        rc.Schema.from_json("{" + ",".join(f'"{i}":0' for i in range(200_000)) + "}")


def test_a_first_row_of_times_or_hexadecimal_ids_is_no_header(write):
    for field, row in ((rc.Time(0), "1970-01-01T00:04:15"), (rc.Number(0, "int64", base=16), "ff")):
        schema = rc.Schema({"x": field})
        assert rc.read(write(f"{row}\n{row}\n"), schema)["x"].tolist() == [255, 255]
        with pytest.warns(UserWarning, match="as a header"):
            assert rc.read(write(f"when\n{row}\n"), schema)["x"].tolist() == [255]


@pytest.mark.filterwarnings("ignore:rowcast.*bad record")
@pytest.mark.parametrize(("batch_size", "on_error"), [(3, "skip"), (3, "mask"), (5000, "skip")])
def test_a_ragged_list_of_several_columns_feeds_embedding_bags(write, batch_size, on_error):
    rng = random.Random(2)
    rows = [
        [[rng.randrange(50) for _ in range(rng.randrange(4))] for _ in range(3)]
        for _ in range(6000)
    ]
    text = "".join(
        ",".join([str(i) if i % 7 else "x", *("|".join(map(str, ids)) for ids in row)]) + "\n"
        for i, row in enumerate(rows)
    )
    schema = rc.Schema(
        {"i": rc.Number(0, "int64"), "ids": rc.List(rc.Number([1, 2, 3], "int64"), "|")},
        header=False,
    )
    for batch in rowcast.torch.Dataset(
        write(text), schema, batch_size=batch_size, on_error=on_error
    ):
        expected = [
            rows[i][column] if i else [] for column in range(3) for i in batch["i"].tolist()
        ]
        ids = batch["ids"].to("cpu")
        assert (ids.to_list(), ids.lengths.tolist()) == (expected, list(map(len, expected)))
    sums = torch.nn.functional.embedding_bag(
        ids.values,
        torch.arange(50.0)[:, None],
        ids.row_splits,
        mode="sum",
        include_last_offset=True,
    )
    assert sums[:, 0].tolist() == list(map(sum, expected))


@pytest.mark.parametrize("split", [{}, {"split": (0.2, 0.9)}, {"split": (0, 0.5), "split_seed": 3}])
def test_vocabularies_count_each_column_of_a_split(write, split):
    rng = random.Random(3)
    path = write("".join(f"a{rng.randrange(9)},b{rng.randrange(999)}\n" for _ in range(50_000)))
    schema = rc.Schema({"w": rc.Text([0, 1])}, header=False)
    rows = flat(batch["w"].tolist() for batch in rc.Reader(path, schema, batch_size=999, **split))

    def common(words):
        return [
            word for word, _ in sorted(Counter(words).items(), key=lambda each: (-each[1], each[0]))
        ][:100]

    assert rc.vocabularies(path, schema, "w", max_size=100, **split) == list(
        map(common, zip(*rows, strict=True))
    )
    assert rc.vocabulary(path, schema, "w", max_size=100, **split) == common(flat(rows))
    with pytest.raises(TypeError, match="one field"):
        rc.vocabulary(path, schema, ["w"])


def test_vocabularies_that_are_likely_mistakes_keep_their_ids_and_warn(write):
    masked = keras.layers.StringLookup(vocabulary=["a"], mask_token="").get_vocabulary()
    for words, message, id in [
        (masked, "by one", 3),
        (write("[UNK]\na\n"), "by one", 1),
        ({"b": 1, "a": 0}, "Lookup", 2),
    ]:
        with pytest.warns(UserWarning, match=message):
            assert decoded(rc.Vocab(0, words), ["a"]) == [id]
    assert len(repr(rc.Schema({"x": rc.Vocab(0, list(map(str, range(10**5))))}))) < 200
