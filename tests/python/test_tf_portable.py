"""Stock ops give the fast op's bits, or refuse."""

import random

import pytest
import tensorflow as tf

import rowcast as rc
import rowcast.tensorflow as rtf

WORDS = ["a", "b c", "é", "", "null", "[x]"]
NAN = float("nan")


def number(rng):
    value = rng.gauss(0, 1) * 10.0 ** rng.choice([-70, *range(-30, 30)])
    return rng.choice(
        [
            f"{value:.{rng.randint(0, 18)}e}",
            f"{rng.random():.4f}",
            "-0",
            "+.5",
            "-nan",
            "Inf",
            " 7 ",
        ]
    )


def gapped(make):
    return lambda rng: rng.choice([make(rng)] * 4 + ["", "NA", " null", "\\N"])


def whole(rng):
    return rng.choice(["", "+", "00"]) + str(rng.randint(0, 127)) + rng.choice(["", "", ".0", " "])


def word(rng):
    return rng.choice(WORDS)


def listed(make, separator, forms=("{}", "[{}]", "{{{}}}", "\\N")):
    return lambda rng: rng.choice(forms).format(
        separator.join(make(rng) for _ in range(rng.randint(0, 4)))
    )


# Each field, and how to write a cell that both must accept.
FIELDS = [
    (rc.Number(0), number),
    (rc.Number([1, 0], "float64", default=NAN), gapped(number)),
    (rc.Number(0, default=2.5, na=["-0", "x"]), lambda rng: rng.choice(["-0", "x", "", "1"])),
    *(
        (rc.Number(0, dtype, default=3), gapped(whole))
        for dtype in ("int8", "uint16", "uint32", "int64")
    ),
    (
        rc.Number(0, bool, default=True),
        gapped(lambda rng: rng.choice(["True", "false", "0", "1", "t", "F"])),
    ),
    (rc.Digits(0, 3, "float16"), lambda rng: f"{rng.randrange(1000):03}"),
    (rc.Text([0, 1]), lambda rng: word(rng) + rng.choice(["", ",", '"', ",\n", "\r\nx"])),
    (rc.Text(0, bytes), word),
    (rc.Hash([0, 1], [7, 2**40]), word),
    (rc.Vocab([0, 1], WORDS[:3], oov_buckets=3), word),
    (rc.Vocab(0, WORDS, oov_buckets=0), word),
    (rc.List(rc.Number(0, "int32", default=9), "|"), listed(gapped(whole), "|")),
    (rc.List(rc.Number(0), ",", length=3, pad=NAN), listed(number, ", ")),
    (rc.List(rc.Number(0, "float64"), " "), listed(number, " ")),
    (rc.List(rc.Text(0), ","), listed(lambda rng: repr(rng.choice(WORDS[:4])), ", ")),
    (rc.List(rc.Text([0, 1]), " ", length=2, pad="-"), listed(word, " ")),
    (rc.List(rc.Text(0), " "), listed(lambda rng: repr(rng.choice("ab")), " ")),
    (rc.List(rc.Hash([0, 1], [5, 99]), "|", length=2), listed(word, "|")),
    (rc.List(rc.Vocab(0, WORDS[:2]), ","), listed(word, ",")),
]
DIALECTS = [{}, {"delimiter": "\t", "trim": True}, {"delimiter": ";", "quote": "", "decimal": ","}]
NOISE = [*(bytes([c]) for c in b"\",;\t \r\n|[]{}:'\\.-+e0x\0\xff"), b"9" * 20, "ſ".encode(), b'""']


def bits(batch):
    arrays = [tensor.numpy() for tensor in tf.nest.flatten(batch, expand_composites=True)]
    return [(a.dtype, a.shape, a.tolist() if a.dtype == object else a.tobytes()) for a in arrays]


def write_line(rng, make, dialect):
    cells = [make(rng), make(rng)]
    if dialect.get("quote") == "":
        cells = ["".join(c for c in cell.replace(".", ",") if c not in "\r\n") for cell in cells]
    else:
        cells = [
            '"' + c.replace('"', '""') + '"' if set(c) & set(',"\n') or rng.random() < 0.2 else c
            for c in cells
        ]
    gap = " " if dialect.get("trim") else ""
    return (
        (dialect.get("delimiter", ",") + gap).join(cells) + rng.choice(["", "\n", "\r\n"])
    ).encode()


@pytest.mark.parametrize("index", range(len(FIELDS)))
def test_portable_agrees_with_native(index):
    field, make = FIELDS[index]
    rng = random.Random(index)
    for dialect in DIALECTS:
        if "decimal" in dialect and getattr(field, "separator", "") == ",":
            continue
        schema = rc.Schema({"x": field}, width=2, **dialect)
        portable = tf.function(lambda x, schema=schema: rtf.decode(x, schema, portable=True))
        portable = portable.get_concrete_function(tf.TensorSpec([None], tf.string))
        lines = [write_line(rng, make, dialect) for _ in range(150)]
        for batch in (lines, []):
            batch = tf.constant(batch, tf.string)
            assert bits(portable(batch)) == bits(rtf.decode(batch, schema))
        for line in lines:
            for _ in range(rng.randint(1, 2)):
                at = rng.randint(0, len(line))
                line = line[:at] + rng.choice(NOISE) + line[at + rng.randint(0, 1) :]
            try:
                found = portable(tf.constant([line]))
            except (tf.errors.InvalidArgumentError, UnicodeDecodeError):
                continue
            assert bits(found) == bits(rtf.decode([line], schema)), line


@pytest.mark.parametrize(
    ("field", "dialect", "on_error", "name"),
    [
        (rc.Number(0, "float16"), {}, "raise", "float16"),
        (rc.List(rc.Number(0, "uint64"), "|"), {}, "raise", "uint64"),
        (rc.Text(0), {"quote": "'"}, "raise", "quote="),
        (rc.Text(0), {"encoding": "latin-1"}, "raise", "encoding="),
        (rc.Text(0), {}, "mask", "on_error="),
    ],
)
def test_what_cannot_be_expressed_is_refused_by_name(field, dialect, on_error, name):
    with pytest.raises(ValueError, match=name):
        rtf.decode(["1"], rc.Schema({"x": field}, **dialect), on_error=on_error, portable=True)


@pytest.mark.parametrize(
    ("field", "line"),
    [(rc.Number(0, "int32"), "3E+04"), (rc.Text(0), '27" screen'), (rc.Text(0), "a\nb")],
)
def test_spellings_that_only_the_fast_op_takes(field, line):
    schema = rc.Schema({"x": field})
    assert rtf.decode([line], schema)["x"].shape == (1,)
    with pytest.raises(tf.errors.InvalidArgumentError):
        rtf.decode([line], schema, portable=True)


def test_a_subnormal_is_right_or_refused():
    schema = rc.Schema({"x": rc.Number(0)})
    for line in ("1e-40", "-8e-46"):
        try:
            found = rtf.decode([line], schema, portable=True)
        except tf.errors.InvalidArgumentError:
            assert tf.__version__ < "2.19"
        else:
            assert bits(found) == bits(rtf.decode([line], schema))
