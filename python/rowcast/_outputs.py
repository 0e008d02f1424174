"""The arrays of a batch, by name."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np


class Ragged(NamedTuple):
    """Lists of different lengths: row i is `values[row_splits[i]:row_splits[i + 1]]`."""

    values: Any
    row_splits: Any

    @property
    def lengths(self) -> Any:
        """The items in each row."""
        return self.row_splits[1:] - self.row_splits[:-1]

    def to(self, device: Any, non_blocking: bool = False) -> "Ragged":
        """For PyTorch's tensors."""
        return Ragged(*(part.to(device, non_blocking=non_blocking) for part in self))

    def to_list(self) -> list[list[Any]]:
        values, splits = self.values.tolist(), self.row_splits.tolist()
        return [values[start:stop] for start, stop in pairwise(splits)]


class Sparse(NamedTuple):
    """Rows of pairs: row i has the `indices` and `values` from `row_splits[i]` to the next."""

    indices: Any
    values: Any
    row_splits: Any

    def to(self, device: Any, non_blocking: bool = False) -> "Sparse":
        """For PyTorch's tensors."""
        return Sparse(*(part.to(device, non_blocking=non_blocking) for part in self))

    def to_list(self) -> list[list[tuple[int, Any]]]:
        pairs = list(zip(self.indices.tolist(), self.values.tolist(), strict=True))
        return [pairs[start:stop] for start, stop in pairwise(self.row_splits.tolist())]

    def to_scipy(self, width: int | None = None) -> Any:
        """A CSR matrix of `width` columns: by default, one more than the largest index."""
        import scipy.sparse

        indices, values, splits = map(np.asarray, self)
        least, most = (int(indices.min()), int(indices.max())) if indices.size else (0, -1)
        width = most + 1 if width is None else width
        if least < 0 or most >= width:
            raise ValueError(
                f"the indices run from {least} to {most}, and width is {width}; "
                "they are taken as written"
            )
        return scipy.sparse.csr_matrix((values, indices, splits), (len(splits) - 1, width))


class Output(NamedTuple):
    name: str
    dtype: str
    dims: Sequence[int]
    ragged: bool
    index_dtype: str = ""


Batch = dict[str, Any]


def outputs_of(described: Iterable[tuple[str, str, list[int], bool, str]]) -> list[Output]:
    return [Output(*output) for output in described]
