"""Python's objects for text."""

import random
import sys

import pytest

import rowcast as rc

SCHEMA = rc.Schema({"a": rc.Text(0), "b": rc.Text(0, bytes)}, header=False, delimiter=",")


def test_repeated_text_is_one_object_through_a_pass(write):
    words = [f"{'é' * (i % 20)}word{i}" for i in range(20_000)]
    path = write("\n".join(words * 3))
    for batches in (rc.Reader(path, SCHEMA, batch_size=100), [rc.read(path, SCHEMA)]):
        texts, raw = zip(
            *(pair for b in batches for pair in zip(b["a"], b["b"], strict=True)), strict=True
        )
        assert list(texts) == words * 3 and list(raw) == [word.encode() for word in words] * 3
        assert len(set(map(id, texts))) == len(set(map(id, raw))) == len(words)


@pytest.mark.parametrize("threads", [1, 3])
def test_more_words_than_are_shared_stay_right_around_bad_rows(write, threads):
    rng = random.Random(0)
    # They differ in one byte, at every place and length around the limits of a view and of sharing.
    words = [
        "a" * at + odd + "a" * rest for at in range(52) for rest in range(9) for odd in "b\x00é"
    ]
    rows = [rng.choice(words) if i % 2 else f"{i:x}" for i in range(400_000)]
    path = write("".join(f"{row},{i if i % 999 else 'bad'}\n" for i, row in enumerate(rows, 1)))
    schema = rc.Schema(
        {"a": rc.Text([0, 0]), "n": rc.Number(1)}, header=False, delimiter=",", encoding="utf-8"
    )
    with pytest.warns(UserWarning, match="400 bad"):
        found = rc.read(path, schema, on_error="skip", threads=threads)
    assert found["a"].tolist() == [[row, row] for i, row in enumerate(rows, 1) if i % 999]


def test_an_array_holds_and_drops_its_objects():
    array = rc.decode(["some word"] * 100, SCHEMA)["a"]
    word, other = array[0], object()
    held, alone = sys.getrefcount(word), sys.getrefcount(other)
    array.resize(101, refcheck=False)
    array[:10] = other
    view = array[5:]
    del array
    assert sys.getrefcount(word) == held - 10 and view[0] is other
    del view
    assert sys.getrefcount(word) == held - 100 and sys.getrefcount(other) == alone
