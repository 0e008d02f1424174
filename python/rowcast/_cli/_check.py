"""`rowcast check`."""

import math
import sys
import time
from functools import cached_property
from typing import Any

import numpy as np

import rowcast as rc
from rowcast import _core
from rowcast._cli._advice import for_the_shell
from rowcast._cli._terminal import (
    abridged,
    console,
    describe_dialect,
    safe,
    shape_of,
    table,
    wrapped,
)
from rowcast._errors import report
from rowcast._options import BatchOptions
from rowcast._outputs import Output, outputs_of
from rowcast._preview import clipped
from rowcast._progress import Progress
from rowcast._schema import OPTIONS

_BINS = 10
_BARS = " ▁▂▃▄▅▆▇█"


class _Field:
    """The profile of one field. For text, the figures describe its length in bytes."""

    def __init__(self, output: Output, profile: tuple[Any, ...]) -> None:
        self.output = output
        self.cells, self.missing, self.least, self.greatest, self._sample = profile[:5]
        self.mean, self.deviation, self.unknown, self.distinct, self.commonest = profile[5:]
        self.share = self.missing / self.cells if self.cells else 0.0
        self.is_text = output.dtype in ("str", "bytes")

    @cached_property
    def histogram(self) -> tuple[list[float], list[float]]:
        """The bins' edges, and each bin's share of a sample of the finite values."""
        sample = np.frombuffer(self._sample)
        sample = sample[np.isfinite(sample)]
        if not sample.size:
            return [], []
        low = float(self.least if math.isfinite(self.least) else sample.min())
        high = float(self.greatest if math.isfinite(self.greatest) else sample.max())
        # Halved, so that the span cannot overflow.
        span = high / 2 - low / 2
        bins = np.minimum((sample / 2 - low / 2) / (span or 1) * _BINS, _BINS - 1).astype(int)
        edges = [low * (1 - i / _BINS) + high * (i / _BINS) for i in range(_BINS + 1)]
        return edges, (np.bincount(bins, minlength=_BINS) / sample.size).tolist()

    def as_json(self) -> dict[str, Any]:
        def bound(value: Any) -> Any:
            return value if value is None or math.isfinite(value) else str(value)

        return {
            "dtype": self.output.dtype,
            "shape": [None, *self.output.shape],
            "missing": self.missing,
            "missing_share": self.share,
            "measure": "length" if self.is_text else "value",
            "min": bound(self.least),
            "max": bound(self.greatest),
            "mean": bound(self.mean),
            "deviation": bound(self.deviation),
            "unknown_share": self.unknown,
            "distinct": self.distinct,
            "commonest": [
                {"value": text.decode(errors="backslashreplace"), "share": share}
                for text, share in self.commonest
            ],
            "histogram": dict(zip(("edges", "shares"), self.histogram, strict=True)),
        }

    def _summary(self) -> str:
        if self.unknown is not None:
            return f"{self.unknown:.1%} unknown"
        if self.distinct is not None:
            common = (
                f'"{clipped(safe(text), 14)}" {share:.0%}'
                for text, share in self.commonest[:2]
                if share >= 0.005
            )
            return ", ".join([f"~{self.distinct:,} distinct", *common])
        return "" if self.mean is None else f"mean {self.mean:.4g}, sd {self.deviation:.4g}"

    def as_row(self) -> list[str]:
        bounds = [
            f"{bound:.6g}" if isinstance(bound, float) else str(bound)
            for bound in (self.least, self.greatest)
        ]
        span = "" if self.least is None else " to ".join(bounds) + " bytes" * self.is_text
        shares = self.histogram[1]
        return [
            clipped(safe(self.output.name), 20),
            self.output.dtype,
            shape_of(self.output),
            "<0.1%" if 0 < self.share < 0.001 else f"{self.share:.1%}",
            span,
            "".join(_BARS[math.ceil(8 * share / max(shares))] for share in shares),
            self._summary(),
        ]


class Report:
    def __init__(self, files: _core.Files, schema: rc.Schema, options: BatchOptions) -> None:
        self.warnings: list[str] = []
        self._schema = schema.resolve(files)
        start = time.perf_counter()
        with Progress(files, None) as bar:
            found, notices, self.errors = _core.profile(
                files, schema._native, options.native(files), bar.tick
            )
        self._seconds = time.perf_counter() - start
        report(notices)
        self._rows, outputs, profiles = found
        self._bytes = files.progress()[0]
        self._fields = list(map(_Field, outputs_of(outputs), profiles))

    def as_json(self) -> dict[str, Any]:
        examples = [
            {
                **{name: getattr(error, name) for name in ("path", "line", "column", "text")},
                "message": str(error),
            }
            for error in self.errors.examples
        ]
        return {
            "dialect": {
                name: value for name, value in self._schema._stored.items() if name in OPTIONS
            },
            "warnings": self.warnings,
            "rows": self._rows,
            "bad_records": self.errors.count,
            "empty_rows": self.errors.empty_rows,
            "bytes": self._bytes,
            "seconds": self._seconds,
            "megabytes_per_second": self._bytes / self._seconds / 1e6,
            "causes": dict(self.errors.causes),
            "examples": examples,
            "fields": {field.output.name: field.as_json() for field in self._fields},
        }

    def show(self, every_field: bool, inferred: bool) -> None:
        screen = console()
        fields, note = abridged(self._fields, every_field)
        shown = table("field", "dtype", "shape", "missing", "range", "histogram", "summary")
        for at in (4, 6):
            shown.columns[at].no_wrap = False
            shown.columns[at].overflow = "fold"
        for field in fields:
            shown.add_row(*(field.as_row() if field else ["…"]))
        screen.print(describe_dialect(self._schema) + "\n", soft_wrap=True)
        screen.print(shown)
        lines = [note] if note else []
        for warning in self.warnings:
            lines += ["", wrapped(f"Warning: {safe(warning)}", sys.stdout)]
        for error in self.errors.examples:
            lines += ["", *_describe(error)]
        if self.errors:
            lines += ["", "Bad records by cause:"]
            lines += [f"  {count:>9,}  {cause}" for cause, count in self.errors.causes.items()]
            if inferred:
                lines.append("Types came from a sample. To change one, edit `rowcast infer`'s JSON")
                lines.append("and pass it as --schema.")
        if self.errors.empty_rows:
            lines += ["", f"Dropped {self.errors.empty_rows:,} rows of delimiters only."]
        speed = self._bytes / self._seconds / 1e6
        lines += [
            "",
            f"Good rows: {self._rows:,}. Bad records: {self.errors.count:,}. "
            f"{f'Warnings: {len(self.warnings)}. ' if self.warnings else ''}"
            f"{self._bytes / 1e6:,.1f} MB in {self._seconds:.2f} s ({speed:,.0f} MB/s).",
        ]
        screen.print("\n".join(lines), soft_wrap=True)


def _describe(error: rc.DecodeError) -> list[str]:
    """Return an error's place and problem, and its record with the cell marked, as lines."""
    from rich.cells import cell_len

    path = safe(error.path or "")
    place = ":".join(str(part) for part in (path, error.line, error.column) if part is not None)
    problem = str(error).removeprefix(f"{path}, line {error.line}").lstrip(",: ")
    before, cell, after = error._context
    before, cell, after = before[-24:], clipped(cell, 36), after[:14]
    marks = " " * cell_len(before) + "^" * max(cell_len(cell), 1)
    return [
        wrapped(f"{place}: {safe(for_the_shell(problem))}", sys.stdout),
        f"    {before}{cell}{after}",
        f"    {marks}",
    ]
