"""Long delimiters, runs of spaces, escapes and uneven rows, against Python's csv and pandas."""

import csv
import io
import itertools
import random

import pandas as pd
import pytest

import rowcast as rc
import rowcast.tensorflow as rtf
from helpers import flat, plain

FIELDS = {"id": rc.Number(0, "int64"), "text": rc.Text([1, 2])}


def words(rng, alphabet, least=0):
    return "".join(rng.choices(alphabet, k=rng.choice([least, 1, 3, 9, 80])))


def escaped(rng):
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_NONE, csv.QUOTE_ALL])
    rules = {"escapechar": "\\", "doublequote": rng.random() < 0.3, "quoting": quoting}
    rows = [[i, words(rng, 'ab ,"\\\né'), words(rng, 'ab,"\\\n')] for i in range(600)]
    csv.writer(out := io.StringIO(), **rules).writerows(rows)
    return (
        out.getvalue(),
        {"escape": "\\"},
        [row[1:] for row in csv.reader(io.StringIO(out.getvalue(), newline=""), **rules)],
    )


def by_pandas(text, **options):
    frame = pd.read_csv(
        io.StringIO(text), header=None, names=range(3), dtype=str, keep_default_na=False, **options
    )
    return frame.fillna("").to_numpy()[:, 1:].tolist()


def long_delimiter(rng):
    delimiter = rng.choice(["::", "~~~", "<>", "¦"])
    rows = [
        delimiter.join(
            [str(i), words(rng, ["a", "b", ",", ":x", "~~x", " "]) + "x", words(rng, "ab<é")]
        )
        for i in range(600)
    ]
    text = "".join(f"{row}\n" for row in rows)
    return text, {"delimiter": delimiter}, by_pandas(text, sep=delimiter, engine="python")


def spaced(rng):
    def cell():
        return rng.choice([words(rng, "ab,é", 1), f'"{words(rng, "ab  ")}"'])

    def gap(least=1):
        return words(rng, "   \t", least)

    text = "".join(f"{gap(0)}{i}{gap()}{cell()}{gap()}{cell()}{gap(0)}\n" for i in range(600))
    return text, {"delimiter": r"\s+"}, by_pandas(text, sep=r"\s+")


def uneven(rng):
    rows = [[i, *(words(rng, 'ab,"\n') for _ in range(rng.randrange(5)))] for i in range(600)]
    csv.writer(out := io.StringIO()).writerows(rows)
    return (
        out.getvalue(),
        {"uneven": True},
        [[*row[1:], "", ""][:2] for row in csv.reader(io.StringIO(out.getvalue()))],
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("make", [escaped, long_delimiter, spaced, uneven])
def test_files_shuffled_and_resumed(write, make, seed):
    text, dialect, expected = make(random.Random(seed))
    schema = rc.Schema(FIELDS, **{"delimiter": ",", "header": False, "trim": False, **dialect})
    assert rc.Schema.from_json(schema.to_json()) == eval(repr(schema)) == schema
    path = write(text)
    assert plain(rc.read(path, schema))["text"] == expected
    for shuffle in (False, True):
        reader = rc.Reader(path, schema, batch_size=50, shuffle=shuffle, shuffle_block=1024)
        batches = list(itertools.islice(reader, 5))
        reader.load_state_dict(reader.state_dict())
        rows = flat(zip(*plain(batch).values(), strict=True) for batch in [*batches, *reader])
        assert sorted(rows) == list(enumerate(expected))


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("1::a::b", "delimiter", "::"),
        (" 1  a\tb", "delimiter", r"\s+"),
        ("1,\\a,b", "escape", "\\"),
        ("1,a,b,c", "uneven", True),
    ],
)
def test_lines_and_portable_exports(line, name, value):
    schema = rc.Schema(FIELDS, **{name: value})
    assert plain(rc.decode([line], schema))["text"] == [["a", "b"]]
    assert plain(rtf.decode([line], schema))["text"] == [[b"a", b"b"]]
    with pytest.raises(ValueError, match=f"cannot express {name}="):
        rtf.decode([line], schema, portable=True)


def test_options_that_cannot_be():
    for options, message in [
        ({"delimiter": r"\s*,"}, "pattern"),
        ({"delimiter": ""}, "1 to 16 bytes"),
        ({"delimiter": '",'}, "differ"),
        ({"delimiter": "::", "escape": ":"}, "escape"),
    ]:
        with pytest.raises(ValueError, match=message):
            rc.Schema(FIELDS, **options)
    with pytest.raises(rc.DecodeError, match="after the escape"):
        rc.decode(["1,a,b\\"], rc.Schema(FIELDS, escape="\\"))
    assert rc.decode(['1,"a""",b'], rc.Schema(FIELDS, escape='"'))["text"][0, 0] == 'a"'
