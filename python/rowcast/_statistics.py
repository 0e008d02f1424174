"""The mean, deviation and range of each number in a row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rowcast import _core
from rowcast._errors import report
from rowcast._files import Files, open_files
from rowcast._mix import Mix
from rowcast._options import WHOLE, BatchOptions, takes_options
from rowcast._progress import Progress
from rowcast._schema import Schema


@dataclass(frozen=True)
class Statistics:
    """The statistics of one field, as `stats` returns them.

    Each attribute is shaped like one row of the field.

    Attributes:
        count: The number of values that are not missing.
        missing: The number of defaults, padding values, NaNs and infinities.
        mean: The mean of the values that are not missing.
        std: Their population standard deviation.
        min: The least value.
        max: The greatest value.
    """

    count: Any
    missing: Any
    mean: Any
    std: Any
    min: Any
    max: Any


def _statistics(dtype: str, shape: list[int], places: int, packed: bytes) -> Statistics:
    count, mean, std, *bounds = np.frombuffer(packed).reshape(-1, 7).T.copy()
    has_range = bounds[0] <= bounds[2]

    def bound(rounded: Any, rest: Any) -> Any:
        if dtype.endswith("int64") and has_range.all():
            # float64 cannot hold every 64-bit integer, so the core gives each bound in two parts.
            return np.array([int(a) + int(b) for a, b in zip(rounded, rest, strict=True)], dtype)
        return np.where(has_range, rounded, np.nan)

    counts = count.astype(np.int64)
    figures = counts, places - counts, mean, std, bound(*bounds[:2]), bound(*bounds[2:])
    return Statistics(*(each.reshape(shape)[()] for each in figures))


@takes_options(*WHOLE)
def stats(files: Files, schema: Schema, **options: Any) -> dict[str, Statistics]:
    """Compute the count, mean, standard deviation and range of each numeric field.

    It takes one parallel pass over the files.

    Args:
        files: A path, glob, folder, URL or binary file object, or a list of them.
        schema: The fields. Those that give text or ids are left out.
        **options: Passed on as options of `Reader`. Those that apply are `filters`, `limit`,
            `sample`, `seed`, `split`, `split_seed`, `split_by`, `group`, `partitions`,
            `file_column`, `union`, `on_error`, `threads`, `progress`, `index` and
            `storage_options`.

    Returns:
        A dict from each numeric field's name to its `Statistics`.

    Example:
        ```python
        ages = rc.stats("clicks.csv", schema)["x"]
        assert (ages.count, ages.missing, ages.max) == (3, 1, 45)
        ```
    """
    if isinstance(files, Mix):
        raise TypeError("a Mix has epochs; pass its files")
    given = BatchOptions.take_from(options)
    inputs = open_files(files, given.storage_options)
    with Progress(inputs, given.progress) as bar:
        fields, notices, errors = _core.statistics(
            inputs, given.applied_to(schema)._native, given.native(inputs), bar.tick
        )
    report(notices, errors)
    return {field[0]: _statistics(*field[1:]) for field in fields}
