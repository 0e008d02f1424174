"""The arrays of a batch, by name."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np


class Ragged(NamedTuple):
    """Lists of different lengths: row i is `values[row_splits[i]:row_splits[i + 1]]`.

    For lists of lists, `values` is a `Ragged` too.

    Attributes:
        values: The items of all rows, one after another.
        row_splits: The offset in `values` at which each row starts, and then the end of the last
            row.

    Example:
        ```python
        lists = rc.decode(["4|9", "2"], rc.Schema({"x": rc.List(rc.Number(0), "|")}))["x"]
        assert lists.row_splits.tolist() == [0, 2, 3] and lists.take([1]).to_list() == [[2]]
        ```
    """

    values: Any
    row_splits: Any

    @property
    def lengths(self) -> Any:
        """The number of items in each row."""
        return self.row_splits[1:] - self.row_splits[:-1]

    def to(self, device: Any, non_blocking: bool = False) -> "Ragged":
        """Copy PyTorch tensors to another device, as a new `Ragged`. Text stays where it is.

        Args:
            device: The device, as for `Tensor.to`.
            non_blocking: Whether the copy may be asynchronous.
        """
        is_text = getattr(self.values, "dtype", None) is np.dtype(object)
        values = self.values if is_text else self.values.to(device, non_blocking=non_blocking)
        return Ragged(values, self.row_splits.to(device, non_blocking=non_blocking))

    def to_list(self) -> list[list[Any]]:
        """Convert to a Python list that has a list for each row."""
        values = self.values.to_list() if isinstance(self.values, Ragged) else self.values.tolist()
        return [values[start:stop] for start, stop in pairwise(self.row_splits.tolist())]

    def take(self, rows: Any) -> "Ragged":
        """Select some of the lists, as a new `Ragged`.

        A field of k columns has k x N lists, one column after another.

        Args:
            rows: A slice, indices, or a mask of bools.
        """
        items, splits = _take_lists(self.row_splits, rows)
        return Ragged(_take(self.values, items), splits)


class Sparse(NamedTuple):
    """Rows of (index, value) pairs, in compressed sparse row (CSR) layout.

    Row i has the `indices` and `values` from `row_splits[i]` up to `row_splits[i + 1]`.

    Attributes:
        indices: The keys of all rows, one after another.
        values: The value of each key.
        row_splits: The offset at which each row starts, and then the end of the last row.

    Example:
        ```python
        pairs = rc.decode(["3:0.5"], rc.Schema({"x": rc.Pairs(rc.Number(0, "int32"))}))["x"]
        assert pairs.to_scipy().toarray().tolist() == [[0, 0, 0, 0.5]]
        ```
    """

    indices: Any
    values: Any
    row_splits: Any

    def to(self, device: Any, non_blocking: bool = False) -> "Sparse":
        """Copy PyTorch tensors to another device, as a new `Sparse`.

        Args:
            device: The device, as for `Tensor.to`.
            non_blocking: Whether the copy may be asynchronous.
        """
        return Sparse(*(part.to(device, non_blocking=non_blocking) for part in self))

    def to_list(self) -> list[list[tuple[int, Any]]]:
        """Convert to a Python list that has a list of `(index, value)` pairs for each row."""
        pairs = list(zip(self.indices.tolist(), self.values.tolist(), strict=True))
        return [pairs[start:stop] for start, stop in pairwise(self.row_splits.tolist())]

    def take(self, rows: Any) -> "Sparse":
        """Select some of the rows, as a new `Sparse`.

        Args:
            rows: A slice, indices, or a mask of bools.
        """
        items, splits = _take_lists(self.row_splits, rows)
        return Sparse(_take(self.indices, items), _take(self.values, items), splits)

    def to_scipy(self, width: int | None = None) -> Any:
        """Convert to a `scipy.sparse.csr_matrix`.

        Args:
            width: Its number of columns. By default, one more than the largest index.
        """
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


def _on_host(array: Any) -> Any:
    return np.asarray(array.cpu() if hasattr(array, "cpu") else array)


def _take(values: Any, items: Any) -> Any:
    return values.take(items) if isinstance(values, Ragged) else values[items]


def _take_lists(row_splits: Any, rows: Any) -> tuple[Any, Any]:
    """Return the positions of the selected lists' items, and those lists' new row splits."""
    splits = _on_host(row_splits)
    if not isinstance(rows, slice):
        rows = _on_host(rows)
        if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "biu"):
            raise TypeError("take needs a slice, or a list or array of indices or of bools")
        rows = rows if rows.size else rows.astype(np.int64)
    starts = splits[:-1][rows]
    lengths = splits[1:][rows] - starts
    taken = np.concatenate([np.zeros(1, splits.dtype), np.cumsum(lengths, dtype=splits.dtype)])
    if isinstance(rows, slice) and rows.step in (None, 1):
        items: Any = slice(int(starts[0]), int(starts[0] + taken[-1])) if starts.size else slice(0)
    else:
        items = np.repeat(starts - taken[:-1], lengths) + np.arange(taken[-1])
    return items, row_splits.new_tensor(taken) if hasattr(row_splits, "new_tensor") else taken


def map_arrays(value: Any, convert: Callable[[Any], Any]) -> Any:
    """Apply `convert` to an array, or to each array of a Ragged or a Sparse."""
    if isinstance(value, Ragged | Sparse):
        return type(value)(*(map_arrays(part, convert) for part in value))
    return convert(value)


class Output(NamedTuple):
    """The name, type and shape of one output, as the core describes it."""

    name: str
    dtype: str
    dims: Sequence[int]
    ragged: int
    """How many levels of ragged lists it has."""
    index_dtype: str = ""
    item_dims: Sequence[int] = ()
    """The shape of one item of the innermost ragged list."""

    @property
    def shape(self) -> list[int | None]:
        """The shape of one row, with None for each ragged dimension."""
        return [*self.dims, *[None] * self.ragged, *self.item_dims]


Batch = dict[str, Any]


def outputs_of(
    described: Iterable[tuple[str, str, list[int], int, str, list[int]]],
) -> list[Output]:
    return [Output(*output) for output in described]
