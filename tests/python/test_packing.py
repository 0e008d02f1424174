"""Each token is delivered once an epoch, in rows that nothing but the data and the width decide."""

import bz2
import copy
import gzip
import json
import os
import random
import shutil
from collections import Counter

import numpy as np
import pytest
import zstandard

import rowcast as rc
from helpers import FIXTURES, bytes_read, flat, warns_once
from token_cases import (
    from_hub,
    lines_of,
    own_ids,
    paragraphs,
    real_texts,
    stretches,
    text_schema,
    trained,
)

IDS = rc.Schema({"ids": rc.List(rc.Number("ids", "int64"))})


def documents(count, first=1):
    """No id comes twice, and none is 0, which pads."""
    lengths = random.Random(first).choices([0, 1, 3, 7, 12, 20, 31, 32, 33, 90], k=count)
    ends = np.cumsum([first, *lengths]).tolist()
    return [list(range(*ends[at : at + 2])) for at in range(count)]


def text_of(docs):
    return "".join(
        json.dumps({"n": at, "user": at % 7, "ids": ids}) + "\n" for at, ids in enumerate(docs)
    )


def rows(batches):
    return [tuple(row) for batch in batches for row in batch["input_ids"].tolist()]


def tokens(batches):
    return [token for row in rows(batches) for token in row if token]


DOCS = documents(4000)


@pytest.fixture
def path(write):
    return write(text_of(DOCS), "docs.jsonl")


def reader(files, schema=IDS, **options):
    return rc.Reader(files, schema, **{"batch_size": 8, "pack": 32, **options})


def test_the_layout(write):
    path = write(text_of([[1, 2, 3], [], [4, 5, 6, 7, 8, 9], [10]]))
    found = rc.read(path, IDS, pack=4)
    assert {name: array.tolist() for name, array in found.items()} == {
        "input_ids": [[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 0, 0]],
        "labels": [[-100, 2, 3, -100], [-100, 6, 7, 8], [-100, -100, -100, -100]],
        "position_ids": [[0, 1, 2, 0], [0, 1, 2, 3], [0, 0, 0, 1]],
    }
    assert {array.dtype.name for array in found.values()} == {"int64"}
    whole = rc.table(path, IDS, pack=4, pack_whole=True).to_arrow()["input_ids"].to_pylist()
    assert whole == [[4, 5, 6, 7], [1, 2, 3, 10], [8, 9, 0, 0]]
    assert rc.scan(path, IDS, pack=4).to_arrow()["labels"].to_pylist() == found["labels"].tolist()


def test_documents_run_on(path):
    batches = list(reader(path))
    assert tokens(batches) == flat(DOCS) and len(batches) == reader(path).num_batches()
    assert sum(0 in row for row in rows(batches)) <= len(text_of(DOCS)) // 32768 + 1
    firsts = {ids[0] for ids in DOCS if ids}
    for ids, labels in stretches(batches):
        assert not firsts & set(ids[1:]) and labels[1:] == tuple(own or -100 for own in ids[1:])


def test_whole_documents(path):
    found = [ids for ids, _ in stretches(reader(path, pack_whole=True)) if ids[0]]
    expected = [tuple(ids[at : at + 32]) for ids in DOCS for at in range(0, len(ids), 32)]
    assert sorted(found) == expected


@pytest.mark.parametrize("width", [128, 512])
def test_whole_documents_fill_the_rows_of_real_text(write, width):
    tokenizer, texts = from_hub("gpt2"), paragraphs()
    schema = text_schema(tokenizer, eos=True)
    found = rc.read(write("".join(lines_of(texts))), schema, pack=width, pack_whole=True)
    expected = Counter(flat(own_ids(tokenizer, texts)))
    assert (expected.total() + len(texts)) / found["input_ids"].size >= 0.98
    assert Counter(found["input_ids"][found["input_ids"] != 50256].tolist()) == expected


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("compress", [bytes, gzip.compress, zstandard.compress, bz2.compress])
def test_rows_are_fixed_whatever_the_seed_the_world_and_the_codec(path, write, compress, whole):
    expected = sorted(rows(reader(path, pack_whole=whole)))
    other = write(compress(text_of(DOCS).encode()), "other")
    for seed, world in [(0, 1), (1, 3)]:
        options = {"shuffle": True, "seed": seed, "shuffle_block": 4096 * world, "threads": world}
        ranks = [reader(other, pack_whole=whole, shard=(r, world), **options) for r in range(world)]
        passes = list(map(list, ranks))
        assert {len(own) for own in passes} == {ranks[0].num_batches()}
        assert sorted(rows(flat(passes))) == expected != rows(flat(passes))


@pytest.mark.parametrize("shuffle", [False, True])
def test_resuming_on_the_same_world_and_another(path, shuffle):
    options = {"shuffle": shuffle, "shuffle_window": 150_000}
    first = [reader(path, shard=(rank, 2), **options) for rank in range(2)]
    passes = list(map(list, first))
    state = first[0].state_at(0, 37)
    first[1].load_state_dict(state)
    assert rows(first[1]) == rows(passes[1][37:])
    rest = [reader(path, shard=(rank, 3), batch_size=5, **options) for rank in range(3)]
    for own in rest:
        own.load_state_dict(state)
    assert sorted(tokens(flat([passes[0][:37], passes[1][:37], *rest]))) == flat(DOCS)
    with pytest.raises(ValueError, match=r"pack=32 \(now 16\)"):
        reader(path, pack=16, **options).load_state_dict(state)


@pytest.mark.parametrize(
    "choice",
    [
        {"filters": [("user", "in", [1, 5])]},
        {"filters": [("n", ">", 3000)], "limit": 500},
        {"limit": 3},
        {"split": (0.1, 0.8)},
        {"split": (0.5, 1), "split_seed": 3, "filters": [("user", "!=", 2)]},
        {"split": (0, 0.5), "split_by": "user"},
    ],
    ids=str,
)
def test_documents_are_chosen_before_they_are_packed(path, write, choice):
    files = [path, write(gzip.compress(text_of(documents(900, 10**6)).encode()))]
    expected = rc.read(files, IDS, **choice)["ids"].values.tolist()
    for _ in range(2):
        assert tokens(reader(files, **choice)) == expected
    assert sorted(tokens(reader(files, shuffle=True, pack_whole=True, **choice))) == expected


def test_a_sample_and_a_mix_count_packed_rows(path, write):
    everything = rows(reader(path))
    sampled = rows(reader(path, sample=0.25))
    assert len(set(sampled) & set(everything)) == len(sampled) == round(len(everything) / 4)
    short = write(text_of([[10**6 + at] for at in range(3200)]))
    mix = rc.Mix({path: 0.75, short: 0.25}, rows=1000)
    found = tokens(reader(mix, shuffle=True, split=(0, 0.5)))
    assert sum(token >= 10**6 for token in found) / len(found) == pytest.approx(0.25, abs=0.02)
    assert max(found) == 10**6 + 1599


def test_counts_are_stored_without_ids(write, cache):
    path = write("".join(lines_of(real_texts() * 8)))
    count = reader(path, text_schema(trained("qwen")), pack=256).num_batches()
    assert sum(each.stat().st_size for each in cache.iterdir()) < 4096
    again = reader(path, text_schema(trained("qwen")), pack=256)
    before = bytes_read()
    assert again.num_batches() == count and bytes_read() - before < 500_000
    assert reader(path, text_schema(trained("digits")), pack=256).num_batches() != count


def test_bad_records(write):
    lines = text_of(DOCS).splitlines(keepends=True)
    lines[5], lines[3000] = '{"n": 0, "ids": [1, "x"]}\n', '{"n": 0, "ids": [-100]}\n'
    lines[3500] = '{"n": "x", "ids": [5]}\n'
    files = [write("".join(lines)), write('{"n": 0, "ids": [1.5]}\n')]
    skipping = reader(files, on_error="skip", shuffle=True, filters=[("n", ">=", 0)])
    with warns_once("skipped 4 bad records"):
        found = sorted(tokens(skipping))
    assert found == flat(ids for at, ids in enumerate(DOCS) if at not in (5, 3000, 3500))
    assert sorted(error.line for error in skipping.errors.examples) == [6, 3001, 3501]
    with pytest.raises(rc.DecodeError, match="line 6, "):
        reader(files, filters=[("n", ">=", 0)]).num_batches()


def test_a_tokenizer_that_is_not_repeatable_is_caught(write):
    tokenizer = copy.deepcopy(trained("qwen"))
    tokenizer.model.dropout = 0.5
    with pytest.raises(OSError, match="not repeatable"):
        list(reader(write("".join(lines_of(paragraphs()))), text_schema(tokenizer), pack=4))


def test_a_failure_that_passes_is_counted_again(write, monkeypatch):
    schema, path = text_schema(trained("other_pattern")), write("".join(lines_of(["a", "b"])))
    with monkeypatch.context() as patched:
        patched.setattr("rowcast._tokenizers.Host.encode", None)
        assert reader(path, schema, on_error="skip").num_batches() == 0
    assert reader(path, schema).num_batches() == 1


def test_stored_counts_and_states_still_open(write, tmp_path):
    """The rows that they stand for are frozen too."""
    frozen = json.loads((FIXTURES / "packing-v1" / "expected.json").read_text())
    path, folder = (
        write(text_of(DOCS)),
        shutil.copytree(FIXTURES / "packing-v1", tmp_path / "index"),
    )
    schema = rc.Schema.from_json(frozen["schema"])
    assert schema.to_json() == frozen["schema"]
    assert rc.decode(lines_of(["abab a"]), schema)["ids"].values.tolist() == frozen["ids"]
    for whole, (state, expected) in enumerate(frozen["states"]):
        own = reader(path, shuffle=True, pack_whole=whole, index=folder)
        own.load_state_dict(state)
        assert [row[-1] for row in rows(own)] == expected
    assert sorted(os.listdir(folder)) == sorted(os.listdir(FIXTURES / "packing-v1"))


@pytest.mark.parametrize(
    ("schema", "options", "message"),
    [
        (IDS, {"group": "user"}, "pack and group"),
        (IDS, {"sample": ("user", {1: 0.5})}, "no value to sample by"),
        (IDS, {"on_error": "mask"}, "none can be masked"),
        (IDS, {"pack": None, "pack_whole": True}, "needs pack"),
        (IDS, {"pack": 0}, "pack must be from 1"),
        (IDS.replace({"n": rc.Number("n")}), {}, 'no place for field "n"'),
        (rc.Schema({"ids": rc.List(rc.Number("ids"))}), {}, "List of integers"),
        (rc.Schema({"ids": rc.List(rc.Number("ids", "int32"), length=4)}), {}, "leave out its"),
    ],
)
def test_bad_arguments(path, schema, options, message):
    with pytest.raises(ValueError, match=message):
        reader(path, schema, **options)


def test_a_document_past_the_limit(write):
    with pytest.raises(rc.DecodeError, match="line 1.*65,535 packed rows"):
        reader(write(text_of([[1] * 140_000])), pack=2).num_batches()


def test_files_with_no_token(write):
    assert list(reader(write(text_of([[], []])))) == list(reader(write(""))) == []
    assert rc.read(write(""), IDS, pack=4)["labels"].shape == (0, 4)
