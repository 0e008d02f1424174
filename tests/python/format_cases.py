"""Seeded JSON Lines and libsvm, checked against Python's json and scikit-learn's loader.

Run as a program, so that each SIMD target gets a process.
"""

import io
import json
import math
import random

import numpy as np
from sklearn.datasets import load_svmlight_file

import rowcast as rc

SCHEMA = rc.Schema(
    {
        "x": rc.Number(["x", "deep.er.x"], "float64", default=-7),
        "id": rc.Number("a rather long key", "int64", default=-7),
        "text": rc.Text('té"xt'),
        "ids": rc.List(rc.Number("ids", "int64")),
        "floats": rc.List(rc.Number("deep.floats", "float64")),
        "words": rc.List(rc.Text("words")),
    },
    format="jsonl",
)


def _record(rng):
    def number():
        usual = [
            rng.gauss(0, 1) * 10 ** rng.randint(-30, 30),
            round(rng.random(), 3),
            rng.randint(-99, 99),
        ]
        return rng.choice(usual * 20 + [math.nan, math.inf, -math.inf])

    def text():
        return "".join(rng.choices('ab ,"\\/\b\f\n\r\t\0é很😀{}[]:', k=rng.randrange(20)))

    def several(make):
        return [make() for _ in range(rng.choice([0, 1, 3, 70]))]

    def some(**members):
        kept = [
            (key, rng.choice([value] * 9 + [None]))
            for key, value in members.items()
            if rng.random() < 0.9
        ]
        return dict(rng.sample(kept, len(kept)))

    return some(
        x=rng.choice([number(), repr(number())]),
        deep=some(er=some(x=number(), y=text()), floats=several(number), x=text()),
        ids=several(lambda: rng.getrandbits(rng.choice([4, 16, 63]))),
        words=several(text),
        unwanted=[some(x=several(number)), text(), True],
        **{"a rather long key": rng.randint(-(2**63), 2**63 - 1), 'té"xt': text()},
    )


def _at(record, path, default):
    for key in path.split("."):
        record = (record or {}).get(key)
    return default if record is None else record


def check_json(rng):
    styles = [
        {},
        {"separators": (",", ":")},
        {"ensure_ascii": False, "separators": (" ,\t", " : ")},
    ]
    lines = [json.dumps(_record(rng), **rng.choice(styles)) for _ in range(300)]
    records = list(map(json.loads, lines))
    for batch in (rc.decode(lines, SCHEMA), rc.read(io.BytesIO("\n".join(lines).encode()), SCHEMA)):
        np.testing.assert_array_equal(
            batch["x"], [[float(_at(r, path, -7)) for path in ("x", "deep.er.x")] for r in records]
        )
        assert batch["id"].tolist() == [_at(r, "a rather long key", -7) for r in records]
        assert batch["text"].tolist() == [_at(r, 'té"xt', "") for r in records]
        for name in ("ids", "words"):
            assert batch[name].to_list() == [_at(r, name, []) for r in records]
        assert repr(batch["floats"].to_list()) == repr(
            [list(map(float, _at(r, "deep.floats", []))) for r in records]
        )

    def damaged(line):
        at = rng.randrange(len(line))
        return line[:at] + rng.choice(["", *',:"\\ 0-+.e[]{}\t']) + line[at + rng.randrange(2) :]

    def is_object(line):
        try:
            return isinstance(json.loads(line), dict)
        except ValueError:
            return False

    lines = list(map(damaged, lines * 5))
    valid = rc.decode(lines, rc.Schema({"none": rc.Text("none")}, format="jsonl"), on_error="mask")[
        "valid"
    ]
    assert valid.tolist() == list(map(is_object, lines))


def check_libsvm(rng, multilabel, queries):
    lines = ["# a comment"]
    for _ in range(200):
        labels = rng.sample(range(9), rng.randint(1, 3))
        cells = [
            ",".join(map(str, sorted(labels)))
            if multilabel
            else rng.choice(["+1", "-1", "0", "2.5"])
        ]
        cells += [f"qid:{rng.getrandbits(40)}"] * queries
        form = rng.choice(["{:.7g}", "{!r}", "{:.2e}", "{:.0f}"])
        cells += [
            f"{i}:{form.format(rng.gauss(0, 9))}"
            for i in sorted(rng.sample(range(300), rng.choice([0, 1, 5, 90])))
        ]
        lines.append(
            rng.choice([" ", " ", "  ", "\t"]).join(cells)
            + rng.choice(["", "", " ", " # a: b", "#"])
        )
    data = rng.choice(["\n", "\r\n"]).join(lines).encode()
    x, y, *qid = load_svmlight_file(
        io.BytesIO(data), n_features=300, multilabel=multilabel, query_id=queries, zero_based=True
    )
    found = rc.read(io.BytesIO(data), types={"features": "float64"})
    assert (found["features"].to_scipy(300) != x).nnz == 0
    assert (
        found["label"].to_list() == list(map(list, y))
        if multilabel
        else (found["label"] == y).all()
    )
    assert list(found) == ["label", *["qid"] * queries, "features"]
    assert not queries or (found["qid"] == qid[0]).all()
    dense = rc.Schema({"x": rc.Pairs(rc.Number("features", "int16"), dtype="float64", width=300)})
    np.testing.assert_array_equal(rc.read(io.BytesIO(data), dense)["x"], x.toarray())


if __name__ == "__main__":
    for seed in range(4):
        check_json(random.Random(seed))
        check_libsvm(random.Random(seed), seed % 2 == 1, seed // 2 == 1)
