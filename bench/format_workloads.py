"""Synthetic JSON Lines and libsvm files, with the shapes of well-known sets."""

import json
from collections.abc import Iterator
from pydoc_data.topics import topics

import numpy as np

import rowcast as rc
from workloads import BUCKETS, Rng

FLOATS = [f"f{i}" for i in range(8)]


def tokens(rng: Rng, rows: int) -> Iterator[str]:
    """Tokenised text as `json.dumps` writes it: 32 to 512 ids, and a label."""
    for _ in range(rows):
        ids = (50_257 ** rng.random(rng.integers(32, 513))).astype(int).tolist()
        yield json.dumps({"input_ids": ids, "label": int(rng.integers(2))})


def events(rng: Rng, rows: int) -> Iterator[str]:
    """A click log: two ids, eight numbers, an object that is not wanted, and an absent key."""
    for _ in range(rows):
        row: dict[str, object] = {
            "user": f"u{rng.zipf(1.2) % 10**7}",
            "item": f"{rng.integers(2**32):08x}",
        }
        row |= {name: round(float(rng.normal()) * 10, 4) for name in FLOATS}
        row["context"] = {"agent": 'Mozilla/5.0 ("X11")', "tags": ["a", "b"]}
        row["clicked"] = int(rng.integers(2))
        if rng.random() < 0.1:
            del row["f5"]
        yield json.dumps(row, separators=(",", ":"))


def chat(rng: Rng, rows: int) -> Iterator[str]:
    """Two to eight turns, whose prose is paragraphs of Python's language reference."""
    paragraphs = [part for _, topic in sorted(topics.items()) for part in topic.split("\n\n")]

    def turn(number: int) -> dict[str, str]:
        first = rng.integers(len(paragraphs))
        prose = "\n\n".join(paragraphs[first : first + rng.integers(1, 9 if number % 2 else 3)])
        return {"role": ("user", "assistant")[number % 2], "content": prose}

    for _ in range(rows):
        messages = list(map(turn, range(2 * rng.integers(1, 5))))
        yield json.dumps({"id": int(rng.integers(10**9)), "messages": messages})


def boxes(rng: Rng, rows: int) -> Iterator[str]:
    """Object detection: 1 to 30 boxes of four decimals, and a class for each."""
    for _ in range(rows):
        found = (rng.random((rng.integers(1, 31), 4)) * 640).round(2).tolist()
        labels = rng.integers(80, size=len(found)).tolist()
        yield json.dumps({"image": int(rng.integers(10**6)), "boxes": found, "labels": labels})


def sparse(rng: Rng, rows: int) -> Iterator[str]:
    """RCV1: about 75 of 47,236 features, counted from 1."""
    for _ in range(rows):
        keys = np.unique(rng.integers(1, 47_237, rng.integers(20, 130))).tolist()
        pairs = zip(keys, (rng.random(len(keys)) * 0.3).tolist(), strict=True)
        yield f"{rng.choice([-1, 1])} " + " ".join(f"{key}:{value:.7g}" for key, value in pairs)


def ffm(rng: Rng, rows: int) -> Iterator[str]:
    """The rows of `sparse` in libffm's format, with each index in one of 39 fields."""
    for line in sparse(rng, rows):
        label, *pairs = line.split()
        yield " ".join([label, *(f"{int(pair.partition(':')[0]) % 39}:{pair}" for pair in pairs)])


def letor(rng: Rng, rows: int) -> Iterator[str]:
    """MSLR: a grade, a query and all of 136 features, half of them small integers."""
    first = rng.integers(10**8)
    for row in range(rows):
        values = np.where(np.arange(136) % 2, rng.random(136).round(6), rng.integers(0, 30, 136))
        pairs = " ".join(f"{key}:{value:g}" for key, value in enumerate(values.tolist(), 1))
        yield f"{rng.integers(5)} qid:{first + row // 100} {pairs}"


_PAIRS = {"x": rc.Pairs(rc.Number("features", "int32")), "y": rc.Number("label")}
SCHEMAS = {
    "tokens": rc.Schema(
        {"ids": rc.List(rc.Number("input_ids", "int32")), "label": rc.Number("label", "int32")}
    ),
    "events": rc.Schema(
        {"x": rc.Number([*FLOATS, "clicked"], default=0), "ids": rc.Hash(["user", "item"], BUCKETS)}
    ),
    "sparse": rc.Schema(_PAIRS),
    "ffm": rc.Schema(_PAIRS | {"fields": rc.List(rc.Number("fields", "int32"))}),
    "letor": rc.Schema(_PAIRS | {"qid": rc.Number("qid", "int64")}),
}
