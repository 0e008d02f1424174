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
IS_OLD_TENSORFLOW = tuple(map(int, tf.__version__.split(".")[:2])) < (2, 19)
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
        accepted = 0
        for line in lines:
            for _ in range(rng.randint(1, 2)):
                at = rng.randint(0, len(line))
                line = line[:at] + rng.choice(NOISE) + line[at + rng.randint(0, 1) :]
            try:
                found = portable(tf.constant([line]))
            except (tf.errors.InvalidArgumentError, UnicodeDecodeError):
                continue
            assert bits(found) == bits(rtf.decode([line], schema)), line
            accepted += 1
        assert accepted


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
            assert IS_OLD_TENSORFLOW
        else:
            assert bits(found) == bits(rtf.decode([line], schema))


def portably(schema):
    decode = tf.function(lambda lines: rtf.decode(lines, schema, portable=True))
    return decode.get_concrete_function(tf.TensorSpec([None], tf.string))


def ordinary_float(rng):
    digits = lambda most: "".join(rng.choices("0123456789", k=rng.randint(1, most)))  # noqa: E731
    exponent = f"{rng.randint(1, 9)}.{digits(22)}{rng.choice('eE')}{rng.randint(-29, 29):+03}"
    forms = [f"{digits(9)}.{digits(20)}", digits(20), exponent, "0", "0.0", "0.000e+00"]
    return rng.choice(["", "-"]) + rng.choice(forms)


MIXED = {
    "id": rc.Hash(0, 99),
    "digits": rc.Number(range(1, 21), default=list(range(20)), na=["-1"]),
    "y": rc.Number(21, "int8"),
    "x": rc.Number([23, 22]),
    "wide": rc.Number(22, "float64"),
    "also": rc.Number(21),
    "note": rc.Text(24, bytes),
}


@pytest.mark.parametrize(
    "dialect", [{}, {"delimiter": " ", "trim": True}, {"delimiter": "7", "quote": ""}], ids=str
)
@pytest.mark.parametrize("dropped", [None, "id"])
def test_ordinary_lines_have_the_same_bits_and_nothing_more_is_accepted(dropped, dialect):
    schema = rc.Schema(MIXED, **dialect)
    schema = schema.without(dropped) if dropped else schema
    portable, rng, accepted = portably(schema), random.Random(0), 0
    delimiter = dialect.get("delimiter", ",")

    def line():
        digits = [rng.choice([*"0123456789" * 9, "12", "", "-1"]) for _ in range(20)]
        cells = [
            *["a"] * (not dropped),
            *digits,
            str(rng.randint(-128, 127)),
            ordinary_float(rng),
            ordinary_float(rng),
            "é",
        ]
        return delimiter.join(
            cell.replace(delimiter, "8" * (cell[:1] != "-" or len(cell) > 4)) for cell in cells
        ).encode()

    for turn in range(900):
        lines = [line() for _ in range(rng.randint(1, 3))]
        if turn % 3:
            at = rng.randint(0, len(lines[0]))
            lines[0] = (
                lines[0][:at]
                + rng.choice([*NOISE, b"\v", b"/"])
                + lines[0][at + rng.randint(0, 1) :]
            )
        try:
            found = portable(tf.constant(lines))
        except tf.errors.InvalidArgumentError as error:
            assert "of the batch" in error.message or IS_OLD_TENSORFLOW
            assert turn % 3 or delimiter == "7"
            continue
        accepted += 1
        assert bits(found) == bits(rtf.decode(lines, schema)), lines
    assert accepted > 250


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("1,2,a,", "line 2 of the batch.: expected 5 fields, found 4"),
        ("1,2,a,,x,,,,", "expected 5 fields, found more"),
        ('1,2,"a,"b,,x', "line 2 .*column 2: expected quotes around the whole cell"),
        ('1,2,"a,",\n,x', "column 3: expected a line end only inside quotes"),
        ("1,Oops,a,,x", "line 2 .*column 1 `n`: field `n` expected int64, found `Oops`"),
        ("1,9223372036854775808,a,,x", "column 1 .* out of its range"),
        ("1e39,2,a,,x", "column 0 `x`: field `x` expected float32, found `1e39`, which is out of"),
        ("NA,2,a,,x", "column 0 .*missing value; give the field a default"),
        (b"1,2,\xff,,x", "column 2 .*expected UTF-8"),
        ("1,2,a,1|300,x", "line 2 .*column 3 `ids`: field `ids` expected uint8, found `300`"),
        ("1,2,a,,z", "column 4 .*expected a word of the vocabulary, found `z`"),
    ],
)
def test_errors_name_the_line_the_column_and_the_cause(line, said):
    fields = {"x": rc.Number(0), "n": rc.Number(1, "int64"), "t": rc.Text(2)}
    fields |= {"ids": rc.List(rc.Number(3, "uint8"), "|"), "w": rc.Vocab(4, ["x"], oov_buckets=0)}
    with pytest.raises(tf.errors.InvalidArgumentError, match=said):
        rtf.decode(
            ["1,-9223372036854775808,a,1|2,x", line],
            rc.Schema(fields, names=list(fields)),
            portable=True,
        )


def test_an_error_after_a_run_of_digits_names_its_own_column():
    with pytest.raises(tf.errors.InvalidArgumentError, match="line 2 .*column 30: .*`x`"):
        portably(rc.Schema({"x": rc.Number(range(40))}))(
            tf.constant(["1," * 39 + "1", "1," * 30 + "x" + ",1" * 9])
        )


def test_many_unlike_columns_and_a_graph_of_version_1():
    schema = rc.Schema(
        {f"c{i}": rc.Number(i, ("int32", "float32")[i % 2], default=1) for i in range(300)}
    )
    lines = [",".join(["7", "0.5", "\\N"][i % 2 if i else 2] for i in range(300))]
    expected = bits(rtf.decode(lines, schema))
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        found = session.run(rtf.decode(lines, schema, portable=True))
    assert bits(tf.nest.map_structure(tf.constant, found)) == expected


# All are in TensorFlow's core, which is what TensorFlow Serving's BUILD file links.
CORE_OPS = """
Add AddV2 All Any ArgMin AsString Assert Bitcast BitwiseOr Cast ConcatV2 Const Cumsum DecodeCSV
DecodePaddedRaw DenseBincount EnsureShape Equal Fill FloorDiv FloorMod GatherV2 Greater GreaterEqual
Identity If IsFinite Less LessEqual LogicalAnd LogicalNot LogicalOr LowerBound Max Maximum Min
Minimum Mul NoOp NotEqual OnesLike Pack Pad Placeholder Prod Range ReduceJoin Reshape SelectV2 Shape
Size SplitV Squeeze StatelessIf StaticRegexFullMatch StaticRegexReplace StridedSlice StringJoin
StringLength StringLower StringSplitV2 StringStrip StringToHashBucketFast StringToNumber Sub Substr
UnicodeTranscode Where ZerosLike
"""


def test_only_ops_that_tensorflow_serving_has_are_used():
    fields = [{"x": field} for field, _ in FIELDS] + [MIXED, {"x": rc.Lookup(0, {"a": 1})}]
    used = set()
    for own in fields:
        graph = portably(rc.Schema(own, width=25, trim=True)).graph.as_graph_def()
        used |= {node.op for node in graph.node}
        used |= {node.op for function in graph.library.function for node in function.node_def}
    assert used - set(CORE_OPS.split()) <= {"Bincount"}  # Older releases use it for DenseBincount.
