"""States: every row once, whatever resumes them."""

import gzip
import itertools
import json
import random
import signal
from collections import Counter

import pytest

import rowcast as rc
import rowcast.tensorflow as rtf
import rowcast.torch
from helpers import FIXTURES, ID, bytes_read, flat, ids, numbered


def draw_case(rng, write):
    """Files, options, and each source's ids."""
    sources, start = [], 0
    for _ in range(rng.randint(1, 3)):
        paths, first = [], start
        for _ in range(rng.randint(1, 3)):
            text = numbered(stop := start + rng.choice([40, 300, 2500]), start).encode()
            paths.append(write(rng.choice([bytes, bytes, gzip.compress])(text)))
            start = stop
        sources.append((tuple(paths), range(first, start)))
    options = {"shuffle": rng.random() < 0.75, "seed": rng.randrange(9)}
    options |= rng.choice([{}, {"shuffle_block": 1024, "shuffle_window": 20_000}])
    options |= rng.choice([{}, {"split": (0.1, 0.8)}, {"split": (0.25, 1), "split_seed": 4}])
    if options["shuffle"] and rng.random() < 0.5:
        shares = {paths: rng.randint(1, 5) for paths, _ in sources}
        return rc.Mix(shares, rows=rng.choice([None, 3000])), options, [rows for _, rows in sources]
    return flat(paths for paths, _ in sources), options, [range(start)]


@pytest.mark.parametrize("seed", range(24))
def test_a_chain_of_resumes_gives_each_row_its_count(write, seed):
    rng = random.Random(seed)
    files, options, sources = draw_case(rng, write)
    whole = rc.Reader(files, ID, batch_size=1000, **options)
    whole.set_epoch(2)
    state = whole.state_dict()
    expected = Counter(flat(ids(whole)))
    if isinstance(files, rc.Mix):
        shares = [share for _, share in files._sources]
        for rows, share in zip(sources, shares, strict=True):
            counts = [expected[row] for row in rows if row in expected]
            assert abs(sum(counts) - expected.total() * share / sum(shares)) <= 1
            assert max(counts) - min(counts) <= 1
    else:
        assert set(expected.values()) == {1}
        assert "split" in options or len(expected) == len(sources[0])

    found = Counter()
    for is_last in (False, False, False, True):
        world = rng.choice([1, 2, 3, 5])
        sizes = {
            "batch_size": rng.choice([7, 64, 200]),
            "drop_remainder": not is_last and rng.random() < 0.3,
        }
        shards = [None] if world == 1 else [(rank, world) for rank in range(world)]
        readers = [rc.Reader(files, ID, shard=shard, **sizes, **options) for shard in shards]
        rests = []
        for reader in readers:
            reader.load_state_dict(json.loads(json.dumps(state)))
            rests.append(ids(reader))
        assert len({len(rest) for rest in rests}) == 1

        last = {"files": files, "schema": ID, "shard": shards[-1], **sizes, **options}
        dataset = rowcast.torch.Dataset(**last)
        dataset.load_state_dict(state)
        assert ids(iter(dataset)) == rests[-1]
        if seed % 3 == 0:
            assert ids(rtf.dataset(state=state, **last)) == rests[-1]

        stop = len(rests[0]) if is_last else rng.randint(0, len(rests[0]) * 2 // 3)
        found.update(flat(flat(rest[:stop] for rest in rests)))
        states = [readers[0].state_at(2, stop)]
        for reader in readers:
            reader.load_state_dict(state)
            ids(itertools.islice(iter(reader), stop))
            states.append(reader.state_dict())
        state = states[0]
        assert all(other == state for other in states)
    assert found == expected


def test_more_ranks_than_rows_are_left(write):
    path = write(numbered(10))
    state = rc.Reader(path, ID, batch_size=4, shuffle=True).state_at(0, 2)
    readers = [rc.Reader(path, ID, batch_size=4, shuffle=True, shard=(r, 3)) for r in range(3)]
    for reader in readers:
        reader.load_state_dict(state)
    assert [list(map(len, ids(reader))) for reader in readers] == [[0], [1], [1]]


def test_state_version_2(write):
    paths = [write(numbered(900_000)), FIXTURES / "spans.csv.gz"]
    for case in json.loads((FIXTURES / "state-v2.json").read_text()):
        files = rc.Mix(dict(zip(paths, case["mix"], strict=True))) if case["mix"] else paths
        reader = rc.Reader(files, ID, batch_size=10_000, **case["options"])
        reader.load_state_dict(case["state"])
        assert [batch[::2500] for batch in ids(reader)] == case["rest"]


def test_a_state_of_version_1_resumes_on_another_world(write):
    paths = [write(numbered(900_000)), FIXTURES / "rows.csv.gz"]
    for case in json.loads((FIXTURES / "state-v1.json").read_text()):

        def rest(world, size, case=case):
            options = {**case["options"], "batch_size": size}
            for rank in range(world):
                reader = rc.Reader(paths, ID, **{**options, "shard": (rank, world)})
                reader.load_state_dict(case["state"])
                yield from flat(ids(reader))

        assert sorted(rest(3, 777)) == sorted(rest(case["options"].get("shard", (0, 1))[1], 10_000))


def test_a_state_refuses_other_files_and_orders_and_says_which(write):
    usual = {"files": write("1,a\n2,b\n"), "schema": ID, "batch_size": 1, "shuffle": True}
    state = rc.Reader(**usual).state_dict()
    for change, message in [
        ({"files": write("1,a\n3,b\n")}, "with other files$"),
        ({"schema": rc.Schema(ID.fields, header=True)}, "another schema, which finds other"),
        ({"seed": 5}, r'seed="0" \(now "5"\)'),
        ({"split": (0, 0.5)}, "split=None"),
        ({"files": rc.Mix({usual["files"]: 1})}, "another mix"),
    ]:
        with pytest.raises(ValueError, match=message):
            rc.Reader(**{**usual, **change}).load_state_dict(state)
    with pytest.warns(UserWarning, match="another schema"):
        rc.Reader(**{**usual, "schema": ID.without("note")}).load_state_dict(state)
    for damaged, message in [({}, "not a rowcast"), ({**state, "version": 3}, "upgrade")]:
        with pytest.raises(ValueError, match=message):
            rc.Reader(**usual).load_state_dict(damaged)


def test_any_edit_of_a_state_is_refused(write):
    reader = rc.Reader(write(numbered(1000)), ID, batch_size=100)
    state = reader.state_at(1, 3)
    reader.load_state_dict(dict(reversed(state.items())))
    for key in (key for key, value in state.items() if type(value) is int and key != "version"):
        with pytest.raises(ValueError, match="damaged"):
            reader.load_state_dict({**state, key: state[key] + 1})
    old = json.loads((FIXTURES / "state-v1.json").read_text())[0]
    reader = rc.Reader([write(numbered(900_000)), FIXTURES / "rows.csv.gz"], ID, batch_size=10_000)
    with pytest.raises(ValueError, match="no record starts"):
        reader.load_state_dict({**old["state"], "offset": old["state"]["offset"] + 1})
    with pytest.raises(ValueError, match="it has 91"):
        reader.state_at(0, 92)


@pytest.mark.filterwarnings("ignore:rowcast")
@pytest.mark.parametrize("shuffle", [False, True])
def test_resuming_past_the_record_that_ended_a_run(write, shuffle):
    options = {"files": write(numbered(500) + "x,a\n" + numbered(900, 500)), "schema": ID}
    options |= {"batch_size": 50, "shuffle": shuffle}
    first, seen = rc.Reader(**options), []
    with pytest.raises(rc.DecodeError):
        seen.extend(first)
    second = rc.Reader(**options, on_error="skip")
    second.load_state_dict(first.state_dict())
    assert sorted(flat(ids(seen) + ids(second))) == list(range(900))


@pytest.mark.parametrize("make", [rc.Reader, rowcast.torch.Dataset])
def test_a_state_saved_by_a_signal_counts_what_was_delivered(write, make):
    reader = make(write(numbered(400_000)), ID, batch_size=400, threads=1)
    reader.state_dict()
    seen, gaps = [], []

    def save(*_):
        state = reader.state_dict()
        gaps.append(state["batch"] + 1000 * state["epoch"] - len(seen))
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.001)

    before = signal.signal(signal.SIGVTALRM, save)
    try:
        while len(gaps) < 50:
            batches = iter(reader)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.001)
            for batch in batches:
                seen.append(batch)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    assert set(gaps) == {0}


def test_another_world_reads_only_what_is_left(write):
    text = "".join(f"{i},{'x' * 400}\n" for i in range(200_000))
    options = {"files": write(text), "schema": ID, "shuffle": True, "shuffle_window": 1 << 20}
    state = rc.Reader(**options, batch_size=1000, shard=(0, 2)).state_at(0, 90)
    reader = rc.Reader(**options, batch_size=300, shard=(1, 3))
    reader.load_state_dict(state)
    before = bytes_read()
    assert len(flat(ids(reader))) == 6667
    assert bytes_read() - before < 0.06 * len(text)
