import itertools
import json
import os
import sys
import warnings

import pytest
import torch
from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader

import rowcast as rc
import rowcast.torch
from helpers import ID, PROGRAMS, bytes_read, flat, ids, loopback_only, numbered, plain, python, run

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:.*(worker|set_vital)")


def test_tensors_and_lists(write):
    schema = rc.Schema(
        {"x": rc.Number([0], "float16"), "l": rc.List(rc.Hash(1, 1), "|"), "t": rc.Text(1)}
    )
    dataset = rowcast.torch.Dataset(write("1,a|b\n2,\n"), schema, batch_size=2)
    (batch,) = DataLoader(dataset, batch_size=None, num_workers=1)
    assert batch["x"].dtype == torch.float16
    assert isinstance(batch["l"].values, torch.Tensor)
    assert plain(batch) == {"x": [[1], [2]], "l": [[0, 0], []], "t": ["a|b", ""]}


@pytest.mark.parametrize(
    ("shuffle", "loading"),
    [
        (True, {}),
        (False, {"num_workers": 3, "multiprocessing_context": "fork"}),
        (True, {"num_workers": 2, "multiprocessing_context": "fork"}),
        (True, {"num_workers": 2, "multiprocessing_context": "spawn", "persistent_workers": True}),
    ],
)
def test_every_loader_gives_the_readers_epochs(write, shuffle, loading):
    options = {"files": write(numbered(3001)), "schema": ID, "batch_size": 200, "shuffle": shuffle}
    reader, dataset = rc.Reader(**options), rowcast.torch.Dataset(**options)
    loader = DataLoader(dataset, batch_size=None, **loading)
    first = ids(reader)
    assert ids(loader) == first
    assert ids(loader) == ids(reader)
    dataset.set_epoch(0)
    assert ids(loader) == first
    assert dataset.num_batches() == 16


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("stop", [3, 10, 13])
def test_stateful_loader_resumes(write, workers, shuffle, stop):
    path = write(numbered(1000))

    def loader():
        dataset = rowcast.torch.Dataset(path, ID, batch_size=100, shuffle=shuffle)
        return StatefulDataLoader(dataset, batch_size=None, num_workers=workers)

    first, expected = loader(), []
    for _ in range(3):
        for batch in first:
            expected += ids([batch])
            if len(expected) == stop:
                state = first.state_dict()
    second = loader()
    second.load_state_dict(state)
    assert flat(ids(second) for _ in range(3 - (stop - 1) // 10)) == expected[stop:]


def test_two_gloo_ranks_with_two_workers_each(write, tmp_path):
    run(
        *loopback_only(),
        sys.executable,
        PROGRAMS / "gloo_ranks.py",
        write(numbered(2001)),
        tmp_path,
    )
    ranks = [json.loads((tmp_path / f"rank{rank}").read_text()) for rank in range(2)]
    assert len(ranks[0]) == len(ranks[1]) == 11
    assert sorted(flat(flat(ranks))) == list(range(2001))


class Counting(rowcast.torch.Dataset):
    def __iter__(self):
        before = bytes_read()
        for batch in super().__iter__():
            yield {**batch, "read": bytes_read() - before}


def test_with_an_index_a_worker_reads_only_its_own_batches(write):
    text = "".join(f"{i},{'x' * 400}\n" for i in range(60_000))
    dataset = Counting(write(text), ID, batch_size=2000)
    assert dataset.num_batches() == 30
    batches = list(torch.utils.data.DataLoader(dataset, batch_size=None, num_workers=2))
    assert [id for batch in batches for id in batch["id"].tolist()] == list(range(60_000))
    assert max(batch["read"] for batch in batches) < 0.56 * len(text)


def loader_of(dataset, workers=2):
    return DataLoader(dataset, batch_size=None, num_workers=workers)


def test_the_length(write, tmp_path):
    assert len(loader_of(rowcast.torch.Dataset(write(numbered(1001)), ID, batch_size=100))) == 11
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(TypeError, match="no length"):
        len(rowcast.torch.Dataset(tmp_path / "pipe", ID, batch_size=1))


@pytest.mark.parametrize("persistent", [False, True])
def test_a_loaded_state_is_for_one_pass_of_a_plain_loader(write, persistent):
    options = {"files": write(numbered(1000)), "schema": ID, "batch_size": 100, "shuffle": True}
    reader, dataset = rc.Reader(**options), rowcast.torch.Dataset(**options)
    loader = DataLoader(dataset, batch_size=None, num_workers=2, persistent_workers=persistent)
    epochs = [ids(reader) for _ in range(3)]
    assert ids(loader) == epochs[0]
    dataset.load_state_dict(reader.state_at(1, 7))
    assert [ids(loader), ids(loader)] == [epochs[1][7:], epochs[2]]


def test_the_state_and_the_errors_of_a_loader_with_workers(write):
    path = write(numbered(1500) + "x,a\n" + numbered(1500) + "y,a\n")
    dataset = rowcast.torch.Dataset(path, ID, batch_size=100, on_error="skip")
    ids(itertools.islice(loader_of(dataset), 7))
    with pytest.warns(UserWarning, match="state_at"):
        assert dataset.state_dict() == dataset.state_at(0, 0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert {type(batch) for batch in loader_of(dataset)} == {dict}
    assert dataset.state_dict() == dataset.state_at(2, 0)
    assert sorted(error.text for error in dataset.errors.examples) == ["x", "y"]
    with pytest.raises(rc.DecodeError) as caught:
        list(loader_of(rowcast.torch.Dataset(path, ID, batch_size=100)))
    assert (caught.value.path, caught.value.line, caught.value.text) == (path, 1801, "x")


def test_workers_states_refuse_another_batch_size(write):
    path = write(numbered(1000))
    first, second = (
        StatefulDataLoader(rowcast.torch.Dataset(path, ID, batch_size=size), None, num_workers=2)
        for size in (100, 70)
    )
    ids(itertools.islice(first, 3))
    second.load_state_dict(first.state_dict())
    with pytest.raises(ValueError, match="state_at"):
        list(second)


def test_a_look_on_one_rank_leaves_the_ranks_in_step(write):
    path = write(numbered(20_000))
    ranks = [
        rowcast.torch.Dataset(path, ID, batch_size=100, shuffle=True, shard=(rank, 2))
        for rank in range(2)
    ]
    next(iter(ranks[0]))
    for _ in range(2):
        assert sorted(flat(flat(map(ids, ranks)))) == list(range(20_000))


def test_more_fields_than_descriptors(write):
    code = """
        import resource, sys, torch, rowcast as rc, rowcast.torch
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
        schema = rc.Schema({f"f{i}": rc.Number(i) for i in range(1200)})
        dataset = rowcast.torch.Dataset(sys.argv[1], schema, batch_size=5)
        loader = torch.utils.data.DataLoader(dataset, batch_size=None, num_workers=1, timeout=30)
        print(sum(batch["f1199"].sum().item() for batch in loader))
    """
    assert python(code, write((",".join(map(str, range(1200))) + "\n") * 20)).stdout == "23980.0\n"


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_ranks_that_are_started_with_the_dataset_count_their_own_epochs(write, tmp_path, start):
    command = [PROGRAMS / "inherited_dataset.py", write(numbered(20_000)), tmp_path, start]
    run(*loopback_only(), sys.executable, *command)
    ranks = [json.loads((tmp_path / f"rank{rank}").read_text()) for rank in range(2)]
    for epoch in zip(*ranks, strict=True):
        assert sorted(flat(epoch)) == list(range(20_000))
