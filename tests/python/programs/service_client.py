"""Prints the ids that a dispatcher and two workers deliver: service_client.py FILE."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[3] / "examples"))

from data_service import service, start_service

import rowcast as rc
import rowcast.tensorflow as rtf

if __name__ == "__main__":
    shared = service.distribute(service.ShardingPolicy.DYNAMIC, start_service())
    schema = rc.Schema({"id": rc.Number(0, "int64")})
    for options in ({}, {"shuffle": True}, {"shuffle": True, "epoch": 3}):
        batches = rtf.dataset(sys.argv[1], schema, batch_size=100, **options).apply(shared)
        print(json.dumps([batch["id"].numpy().tolist() for batch in batches]))
