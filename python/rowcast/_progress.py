"""A progress bar that appears once a read has taken a while."""

import sys
import time
from typing import Any

from rowcast import _core
from rowcast._errors import warn

_DELAY = 1.0
_INTERVAL = 0.1


class Progress:
    """A progress bar. If `wanted` is None, it shows only on a terminal, after a delay."""

    def __init__(self, files: _core.Files, wanted: bool | None) -> None:
        self._files = files
        self._enabled = wanted if wanted is not None else bool(sys.stderr and sys.stderr.isatty())
        self._due = time.monotonic() + (0 if wanted else _DELAY)
        self._leave = bool(wanted)
        self._bar: Any = None
        self._has_waited = False

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._leave:
            self._draw()
        if self._bar is not None:
            self._bar.close()

    def tick(self) -> None:
        if self._files.was_kept_waiting() and not self._has_waited:
            self._has_waited = True
            warn(
                "waiting for another process, which is making the index of these files and has "
                "shown no progress for some seconds; after 20 this one takes over its work"
            )
        if self._enabled and time.monotonic() >= self._due:
            self._due = time.monotonic() + _INTERVAL
            self._draw()

    def _draw(self) -> None:
        done, total, indexing = self._files.progress()
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(unit="B", unit_scale=True, leave=self._leave, initial=done)
        if done < self._bar.n:
            self._bar.reset()
        self._bar.total = total or None
        self._bar.set_description("indexing" if indexing else "reading", refresh=False)
        self._bar.update((min(done, total) if total else done) - self._bar.n)
        self._bar.refresh()
