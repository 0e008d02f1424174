"""The arrays of a batch, by name."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple


class Ragged(NamedTuple):
    """Lists of different lengths: row i is `values[row_splits[i]:row_splits[i + 1]]`."""

    values: Any
    row_splits: Any

    @property
    def lengths(self) -> Any:
        return self.row_splits[1:] - self.row_splits[:-1]

    def to(self, device: Any, non_blocking: bool = False) -> "Ragged":
        """For PyTorch's tensors."""
        return Ragged(*(part.to(device, non_blocking=non_blocking) for part in self))

    def to_list(self) -> list[list[Any]]:
        values, splits = self.values.tolist(), self.row_splits.tolist()
        return [values[start:stop] for start, stop in pairwise(splits)]


class Output(NamedTuple):
    name: str
    dtype: str
    dims: Sequence[int]
    ragged: bool


Batch = dict[str, Any]


def outputs_of(described: Iterable[tuple[str, str, list[int], bool]]) -> list[Output]:
    return [Output(*output) for output in described]
