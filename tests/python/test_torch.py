import json
import sys

import pytest
import torch
from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader

import rowcast as rc
import rowcast.torch
from helpers import ID, PROGRAMS, bytes_read, flat, ids, loopback_only, numbered, plain, run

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
