"""Ranks that get one dataset from their parent: inherited_dataset.py FILE FOLDER START_METHOD."""

import json
import os
import sys
from pathlib import Path

import torch

import rowcast as rc
import rowcast.torch


def train(rank, dataset, folder):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.distributed.init_process_group(
        "gloo", f"file://{folder}/meeting", rank=rank, world_size=2
    )
    epochs = []
    for workers in (2, 0, 2):
        # One after the other, so that the second would see the first's count.
        for turn in range(2):
            if turn == rank:
                start = "fork" if workers else None
                loader = torch.utils.data.DataLoader(
                    dataset, None, num_workers=workers, multiprocessing_context=start
                )
                epochs.append([row for batch in loader for row in batch["id"].tolist()])
            torch.distributed.barrier()
    Path(folder, f"rank{rank}").write_text(json.dumps(epochs))
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    path, folder, start = sys.argv[1:]
    schema = rc.Schema({"id": rc.Number(0, "int64")})
    dataset = rowcast.torch.Dataset(path, schema, batch_size=1000, shuffle=True)
    torch.multiprocessing.start_processes(train, (dataset, folder), nprocs=2, start_method=start)
