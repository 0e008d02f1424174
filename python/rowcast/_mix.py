"""Sources mixed by share."""

import math
import numbers
from collections.abc import Mapping
from typing import Any


class Mix:
    """Several sources of files, mixed in given proportions.

    Pass it to a reader as `files`, with `shuffle=True`. Every shuffle window has the sources in
    these proportions. A source with too few rows for its share is repeated, and one with too many
    is sampled afresh in each epoch.

    Args:
        sources: A dict from each source to its share. A source is a path, a glob, or a tuple of
            them. The shares need not add up to 1.
        rows: The number of rows in an epoch. By default, the total of all sources.

    Example:
        ```python
        with open("rare.csv", "w") as file:
            file.write("y,age\\n1,99\\n")
        mix = rc.Mix({"clicks.csv": 3, "rare.csv": 1}, rows=100)
        (batch,) = rc.Reader(mix, schema, batch_size=100, shuffle=True)
        assert (batch["x"] == 99).sum() == 25
        ```
    """

    def __init__(self, sources: Mapping[Any, float], *, rows: int | None = None) -> None:
        if not isinstance(sources, Mapping) or not sources:
            raise TypeError('a Mix takes shares by source, as in Mix({"a.csv": 3, "b/*.csv": 1})')
        for files, share in sources.items():
            if not isinstance(share, numbers.Real) or not 0 <= float(share) < math.inf:
                raise ValueError(f"the share of {files!r} must be 0 or more, not {share!r}")
        if not any(sources.values()):
            raise ValueError("the shares of a Mix must not all be 0")
        if rows is not None and not (isinstance(rows, numbers.Integral) and 1 <= rows <= 2**48):
            raise ValueError(f"rows must be an integer from 1 to 2**48, not {rows!r}")
        self._sources = [(files, float(share)) for files, share in sources.items()]
        self._rows = None if rows is None else int(rows)

    def __repr__(self) -> str:
        rows = "" if self._rows is None else f", rows={self._rows}"
        return f"Mix({dict(self._sources)!r}{rows})"
