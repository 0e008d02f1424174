"""Two ranks, each with two loader workers, meet at every batch: gloo_ranks.py FILE FOLDER."""

import json
import os
import sys
from pathlib import Path

import torch
import torch.distributed

import rowcast as rc
import rowcast.torch


def train(rank, path, folder):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.distributed.init_process_group(
        "gloo", f"file://{folder}/meeting", rank=rank, world_size=2
    )
    schema = rc.Schema({"id": rc.Number(0, "int64")})
    dataset = rowcast.torch.Dataset(path, schema, batch_size=100, shuffle=True)
    start = ("fork", "spawn")[rank]
    seen = []
    for batch in torch.utils.data.DataLoader(
        dataset, None, num_workers=2, multiprocessing_context=start
    ):
        torch.distributed.all_reduce(torch.ones(1))
        seen.append(batch["id"].tolist())
    Path(folder, f"rank{rank}").write_text(json.dumps(seen))
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    torch.multiprocessing.spawn(train, tuple(sys.argv[1:]), nprocs=2)
