"""Random files and random choices of rows, held against a plain model."""

import gzip
import itertools
import json
import operator
import random
import shutil
import warnings
from collections import Counter

import pytest

import rowcast as rc
from helpers import flat

TESTS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda value, listed: value in listed,
    "not in": lambda value, listed: value not in listed,
}
# "y", "q" and "day" are fields. The others are only in the files.
VALUES = {"y": [0, 1, 2], "x": [-1.5, 0, 0.1, 7], "word": ["a", "b,c", "é"], "day": [1, 2, 10]}
SCHEMA = {name: rc.Number(name, "int64") for name in ("id", "q", "day")} | {
    "y": rc.Number("y", "int64", default=2)
}


def write_files(rng, folder):
    """Returns the rows, in which None is missing."""
    rows, query = [], 0
    is_json, ids = rng.random() < 0.3, itertools.count()
    for number, day in enumerate(sorted(rng.choices(VALUES["day"], k=rng.randint(1, 4)), key=str)):
        own = []
        for _ in range(rng.choice([0, 3, 200, 900])):
            query += rng.random() < 0.2
            row = {name: rng.choice([*VALUES[name], None]) for name in ("y", "x", "word")}
            own.append({"id": next(ids), "q": query, "user": f"u{query % 23}", **row})
        names = rng.sample(["id", "q", "user", "y", "x", "word"], 6)
        lines = [
            json.dumps({name: value for name, value in row.items() if value is not None})
            if is_json
            else ",".join("" if row[name] is None else f'"{row[name]}"' for name in names)
            for row in own
        ]
        text = "\n".join(lines if is_json else [",".join(names), *lines]).encode() + b"\n"
        path = folder / f"day={day}" / f"{number}.{'jsonl' if is_json else 'csv'}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text) if rng.random() < 0.3 else text)
        rows += [row | {"day": day, "file": number} for row in own]
    return [row | {"y": 2 if row["y"] is None else row["y"]} for row in rows], is_json


def choose(rng):
    def condition():
        name, test = rng.choice(list(VALUES)), rng.choice(list(TESTS))
        values = rng.sample(VALUES[name], 2)
        return name, test, values if test.endswith("in") else values[0]

    options = {}
    if rng.random() < 0.6:
        options["filters"] = [
            [condition() for _ in range(rng.randint(1, 2))] for _ in range(rng.randint(1, 2))
        ]
    if rng.random() < 0.3:
        options["limit"] = rng.choice([5, 150, 700])
    if rng.random() < 0.4:
        options["group"] = "q"
    if rng.random() < 0.3:
        by_value = "group" not in options and rng.random() < 0.5
        options["sample"] = ("y", {0: 0.25, 2: 0.6}) if by_value else 0.4
    if rng.random() < 0.6:
        options |= {
            "shuffle": True,
            "shuffle_block": 1024,
            "shuffle_window": rng.choice([2**12, 2**20]),
        }
    return options | {"seed": rng.randrange(9), "threads": rng.randint(1, 3)}


def model(rows, options):
    """Tuples of ids: the groups, or else each row alone."""

    def passes(row, name, test, value):
        return row[name] is not None and TESTS[test](row[name], value)

    filters = options.get("filters", [[]])
    kept = [r for r in rows if any(all(passes(r, *each) for each in own) for own in filters)]
    key = operator.itemgetter(*(("file", "q") if "group" in options else ("id",)))
    groups = itertools.groupby(kept[: options.get("limit")], key)
    return [tuple(row["id"] for row in group) for _, group in groups]


def units_of(batch):
    ids = batch["id"].tolist()
    splits = batch.get("group_splits", range(len(ids) + 1))
    return [tuple(ids[start:stop]) for start, stop in itertools.pairwise(splits)]


@pytest.mark.parametrize("seed", range(150))
def test_against_a_model(seed, tmp_path):
    warnings.filterwarnings("ignore", "rowcast.*(shuffled only|none of the first)")
    rng = random.Random(seed)
    rows, is_json = write_files(rng, tmp_path / "d")
    while not rows:
        shutil.rmtree(tmp_path / "d")
        rows, is_json = write_files(rng, tmp_path / "d")
    options, by_id = choose(rng), {row["id"]: row for row in rows}
    schema = rc.Schema(SCHEMA, format="jsonl" if is_json else "csv", partitions=True)

    def reader(epoch=0, **more):
        made = rc.Reader(tmp_path / "d", schema, **{"batch_size": 7, **options, **more})
        made.set_epoch(epoch)
        return made

    def read(**more):
        return flat(map(units_of, reader(**more)))

    offered = model(rows, options)
    if not offered:
        with pytest.raises(ValueError, match="keep no rows"):
            read()
        return
    whole = {"sample": None, "shuffle": False}
    assert read(**whole) == offered
    for batch in reader():
        for name in ("q", "y", "day"):
            assert batch[name].tolist() == [by_id[each][name] for each in batch["id"]]

    if rng.random() < 0.5:
        options |= rng.choice([{}, {"split_seed": 3}, {"split_by": "user"}])
        options["split"] = (0, 0.7)
        rest, part = read(**whole, split=(0.7, 1)), read(**whole)
        assert sorted(rest + part) == offered
        if "split_by" in options:
            users = [{by_id[each]["user"] for each in flat(side)} for side in (rest, part)]
            assert not users[0] & users[1]
        elif "split_seed" not in options:
            assert part == offered[: int(0.7 * len(offered) + 0.5)]
        offered = part

    epoch = rng.randrange(3)
    chosen = read(epoch=epoch)
    assert len(set(chosen)) == len(chosen) and set(chosen) <= set(offered)
    assert options.get("shuffle") or chosen == sorted(chosen)
    sample = options.get("sample", 1)
    shares = sample[1] if isinstance(sample, tuple) else {None: sample}

    def strata(units):
        return Counter(None if None in shares else by_id[unit[0]]["y"] for unit in units)

    for stratum, count in strata(offered).items():
        assert strata(chosen)[stratum] == int(count * shares.get(stratum, 1) + 0.5)
    if len(chosen) < 4:
        return

    # A chain of runs, each on its own world, and all but the last stopped.
    seen, state = [], None
    for is_last in (False, False, True):
        world, size = rng.randint(1, 4), rng.choice([1, 5, 32])
        shards = [(rank, world) for rank in range(world)] if world > 1 else [None]
        ranks = [reader(epoch, shard=shard, batch_size=size) for shard in shards]
        if state is None:
            counts = {len(list(reader(epoch, shard=shard, batch_size=size))) for shard in shards}
            assert counts == {reader(shard=shards[0], batch_size=size).num_batches()}
        steps = (
            None
            if is_last
            else rng.randint(0, max(len(chosen) - len(seen), 0) // (world * size) // 2)
        )
        taken = []
        for rank in ranks:
            if state is not None:
                rank.load_state_dict(json.loads(state))
            taken.append(list(map(units_of, itertools.islice(rank, steps))))
        assert len(set(map(len, taken))) == 1
        assert all(len(batch) == size for batches in taken for batch in batches[:-2])
        seen += flat(flat(taken))
        (state,) = {json.dumps(rank.state_dict()) for rank in ranks}
    assert sorted(seen) == sorted(chosen)
