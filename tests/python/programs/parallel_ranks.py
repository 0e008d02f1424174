"""Four ranks, as two replicas of a model in two parts: parallel_ranks.py FILE FOLDER."""

import json
import sys
from pathlib import Path

import torch.distributed
from torch.distributed.device_mesh import init_device_mesh

import rowcast as rc
import rowcast.torch

SCHEMA = rc.Schema({"id": rc.Number(0, "int64")})


def rows(shard):
    dataset = rowcast.torch.Dataset(sys.argv[1], SCHEMA, batch_size=50, shuffle=True, shard=shard)
    return [row for batch in dataset for row in batch["id"].tolist()]


mesh = init_device_mesh("cpu", (2, 2), mesh_dim_names=("dp", "tp"))
found = [rows(shard) for shard in (mesh, mesh["dp"], mesh.get_group("dp"))]
Path(sys.argv[2], f"rank{torch.distributed.get_rank()}").write_text(json.dumps(found))
torch.distributed.destroy_process_group()
