"""Which share of the rows and of the cores a process has."""

import os
import re
from typing import Any

import torch.distributed

from rowcast import _core
from rowcast._callers import callers_in

Shard = tuple[int, int]

_DATA_PARALLEL = re.compile("(d|fsd|hsd|dd)p($|_)|data|batch|replica|shard")
_MODEL_PARALLEL = re.compile("[tpcs]p($|_)|tensor|pipe|model|context|seq")


def shard_of(given: Any) -> Any:
    """A process group or a device mesh as (rank, world). Anything else is left as it is."""
    if hasattr(given, "get_coordinate"):
        return _shard_of_mesh(given)
    if torch.distributed.is_available() and isinstance(given, torch.distributed.ProcessGroup):
        return torch.distributed.get_rank(given), torch.distributed.get_world_size(given)
    return given


def _shard_of_mesh(mesh: Any) -> Shard:
    places = mesh.get_coordinate()
    if places is None:
        raise ValueError("shard is a device mesh that this rank is not part of")
    rank, world = 0, 1
    for dimension, name in enumerate(mesh.mesh_dim_names or [""] * mesh.ndim):
        if _MODEL_PARALLEL.match(name):
            continue
        if mesh.ndim > 1 and not _DATA_PARALLEL.match(name):
            raise ValueError(
                f"shard cannot tell whether the mesh's dimension {name or dimension!r} is for "
                'data; pass only that one, as in mesh["dp"] or mesh.get_group(0)'
            )
        rank, world = rank * mesh.size(dimension) + places[dimension], world * mesh.size(dimension)
    return rank, world


class Ranks:
    """The defaults of `shard` and `threads`. Lightning's settings override the environment's."""

    def __init__(self) -> None:
        self._shard: Shard | None = None
        self.threads: int | None = None

    def ask_trainer(self) -> None:
        for frame in callers_in("lightning.pytorch.loops", "pytorch_lightning.loops"):
            if (trainer := getattr(frame.f_locals.get("self"), "trainer", None)) is None:
                continue
            # Ranks that hold parts of one model count as one replica.
            if sampling := trainer.distributed_sampler_kwargs:
                self._shard = sampling["rank"], sampling["num_replicas"]
            if trainer.num_devices > 1 and "LOCAL_WORLD_SIZE" not in os.environ:
                self.threads = max(1, _core.usable_cores() // trainer.num_devices)
            return

    def shard(self) -> Shard | None:
        if not (torch.distributed.is_available() and torch.distributed.is_initialized()):
            return None
        rank, world = self._shard or shard_of(torch.distributed.group.WORLD)
        return (rank, world) if world > 1 else None
