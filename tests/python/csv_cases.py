"""Seeded inputs for decode_csv, and its comparison with TensorFlow's."""

import random

import numpy as np
import tensorflow as tf

import rowcast.tensorflow as rtf

_PIECES = [
    *b'0 1 9 12 007 - + . e E e-4 e39 e-330 x 0x p p-3 f A nan NaN inf Infinity ( ) _ NA " "" , ,'.split(),
    *b"2147483647 2147483648 9223372036854775808 16777217 1.000000059604644775390625".split(),
    *(bytes([c]) for c in b" \t\n\r\v\f\0\xff"),
]
_VALUES = {"float32": 1.5, "float64": float("nan"), "int32": -7, "int64": 2**40, "string": b"d\xff"}
FRAGMENTS = (
    "fields but have",
    "required but missing",
    "is not a valid",
    "cannot have quotes/CRLFs",
    "escaped by another quote",
    "has to end with quote",
)


def _cell(rng, dtype):
    if rng.random() < 0.35:
        cell = b"".join(rng.choices(_PIECES, k=rng.randint(0, 4)))
    elif rng.random() < 0.05:
        cell = rng.randbytes(rng.randint(1, 3))
    elif "int" in dtype:
        cell = str(rng.randint(-(10 ** rng.randint(0, 10)), 10 ** rng.randint(0, 10))).encode()
    else:
        value = rng.gauss(0, 1) * 10.0 ** rng.randint(-46, 39)
        cell = rng.choice(
            [f"{value:.{rng.randint(0, 20)}g}", value.hex(), f"{rng.random():f}"]
        ).encode()
    return b'"' + cell.replace(b'"', b'""') + b'"' if rng.random() < 0.1 else cell


def cases(seed, count):
    """Yields (records, defaults, options). Options change seldom, since each set is a new kernel."""
    rng = random.Random(seed)
    for index in range(count):
        if index % 25 == 0:
            dtypes = rng.choices(list(_VALUES), k=rng.choice([1, 1, 1, 2, 3]))
            delimiter = rng.choice([b","] * 8 + [bytes([c]) for c in b'\t "\n\r1.-e\0\xff'])
            options = {
                "field_delim": delimiter,
                "use_quote_delim": rng.random() < 0.8,
                "na_value": rng.choice(["", "", "NA", "0", "-1", " ", "nan"]),
            }
            if rng.random() < 0.25:
                options["select_cols"] = sorted(
                    rng.sample(range(len(dtypes)), rng.randint(1, len(dtypes)))
                )
            kept = [dtypes[at] for at in options.get("select_cols", range(len(dtypes)))]
            defaults = [tf.constant([_VALUES[d]] if rng.random() < 0.7 else [], d) for d in kept]
        records = [
            delimiter.join(_cell(rng, d) for d in dtypes) for _ in range(rng.choice([1, 1, 2]))
        ]
        yield records, defaults, options


def outcome(decode, records, defaults, options):
    """The tensors' bits, or the message with which they are refused."""
    try:
        tensors = decode(tf.constant(records, tf.string), defaults, **options)
    except tf.errors.InvalidArgumentError as error:
        return error.message
    except UnicodeDecodeError:
        return ""
    arrays = [np.asarray(t.numpy(), object if t.dtype == tf.string else None) for t in tensors]
    return [(a.dtype, a.shape, a.tolist() if a.dtype == object else a.tobytes()) for a in arrays]


def check(records, defaults, options):
    """Returns whether the records were accepted."""
    ours, theirs = (
        outcome(f, records, defaults, options) for f in (rtf.decode_csv, tf.io.decode_csv)
    )
    if isinstance(theirs, str) and isinstance(ours, str):
        assert all(part in ours for part in FRAGMENTS if part in theirs), (
            records,
            options,
            ours,
            theirs,
        )
        return False
    assert ours == theirs, (records, defaults, options)
    return True
