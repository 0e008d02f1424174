"""`rowcast convert`."""

import errno
import fcntl
import hashlib
import math
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import rowcast as rc
from rowcast import _core
from rowcast._cli._npy import NumberWriter, TextWriter
from rowcast._inference import infer_schema
from rowcast._options import ASSUMED_GROUP_ROWS, BatchOptions
from rowcast._outputs import Output, outputs_of

_Opener = Callable[[Sequence[str]], _core.Files]

_BATCH_BYTES = 24 << 20
_IN_USE = ".in-use"


def file_stem(name: str) -> str:
    """A field's name as one safe file name. Different names stay different."""
    stem = "".join(
        c if c.isalnum() or c in " _-+=,()" or (c == "." and at > 0) else _escaped(c)
        for at, c in enumerate(name)
    )
    if len(stem.encode()) <= 200:
        return stem
    return f"{stem[:40]}~{hashlib.sha256(name.encode()).hexdigest()[:16]}"


def _escaped(character: str) -> str:
    return "".join(f"%{byte:02X}" for byte in character.encode())


class _FieldWriter:
    """Writes a field's files: its values, row splits for each ragged level, and any indices."""

    def __init__(self, output: Output, folder: Path) -> None:
        kind = TextWriter if output.dtype in ("str", "bytes") else NumberWriter
        values, *others = (folder / name for name in self.file_names(output))
        self._values = kind(values, output.dtype, (*output.dims, *output.item_dims))
        self._splits = [NumberWriter(path, "int64", ()) for path in others[: output.ragged]]
        self._indices = [
            NumberWriter(path, output.index_dtype, ()) for path in others[output.ragged :]
        ]
        self._items = [0] * output.ragged
        for writer in self._splits:
            writer.add(np.zeros(1, np.int64))

    @staticmethod
    def file_names(output: Output) -> list[str]:
        if output.ragged and output.dims:
            raise ValueError(
                f"convert cannot write {output.name!r}, a ragged list of several columns; "
                "make a field for each"
            )
        levels = [f".row_splits{f'_{level}' if level else ''}" for level in range(output.ragged)]
        parts = ["", *levels, *[".indices"] * bool(output.index_dtype)]
        return [f"{file_stem(output.name)}{part}.npy" for part in parts]

    def add(self, array: Any) -> int:
        """Append one batch of the field, and return its number of rows."""
        rows = len(array.row_splits) - 1 if self._splits else len(array)
        for writer in self._indices:
            writer.add(array.indices)
        for level, writer in enumerate(self._splits):
            writer.add(array.row_splits[1:] + self._items[level])
            self._items[level] += array.row_splits[-1]
            array = array.values
        self._values.add(array)
        return rows

    def finish(self) -> None:
        for writer in (self._values, *self._splits, *self._indices):
            writer.finish()


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """Make a hidden folder inside `folder`, and remove it on exit.

    Any folders that were made to hold it are removed too, if they are empty.
    """
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for mark in folder.glob(f".rowcast-*/{_IN_USE}"):
            with suppress(OSError), mark.open("r+") as left:
                fcntl.flock(left, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if left.read():  # Written but not locked: its run was killed.
                    shutil.rmtree(mark.parent)
        with (
            tempfile.TemporaryDirectory(prefix=".rowcast-", dir=folder) as staging,
            Path(staging, _IN_USE).open("w") as own,
        ):
            with suppress(OSError):
                fcntl.flock(own, fcntl.LOCK_EX)
                print(os.getpid(), file=own, flush=True)
            yield Path(staging)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        cure = "free some room on the disk of this folder, or choose another with -o"
        raise OSError(error.errno, f"{os.strerror(error.errno)}; {cure}", str(folder)) from None
    finally:
        for path in made:
            with suppress(OSError):
                path.rmdir()


def _check_targets(folder: Path, names: Sequence[str], force: bool) -> None:
    if len(set(names)) < len(names):
        raise ValueError("two fields would be written to one file; rename one with --schema")
    for target in (folder / name for name in names):
        if target.is_dir() and not target.is_symlink():
            raise OSError(errno.EISDIR, "a folder is in the way", str(target))
        if os.path.lexists(target) and not force:
            raise OSError(errno.EEXIST, "it exists; --force replaces it", str(target))


def _rereadable(names: Sequence[str], open_files: _Opener, staging: Path) -> _core.Files:
    """Open the files so that they can be read twice, by saving any pipe to `staging` first."""
    paths = []
    for at, name in enumerate(names):
        if name != "-" and open_files([name]).all_seekable():
            paths.append(name)
            continue
        paths.append(str(staging / f"input-{at}"))
        source = sys.stdin.fileno() if name == "-" else name
        with open(source, "rb") as pipe, open(paths[-1], "wb") as copy:
            shutil.copyfileobj(pipe, copy, 1 << 20)
    return open_files(paths)


def _batch_size(outputs: Sequence[Output]) -> int:
    row = sum(8 * math.prod(output.dims) for output in outputs)
    # Text and lists may be large anywhere in the files, so they get smaller batches.
    is_fixed = not any(output.ragged or output.dtype in ("str", "bytes") for output in outputs)
    return max(min(_BATCH_BYTES // row, 65536 if is_fixed else 1024), 1)


def convert_files(
    names: Sequence[str],
    open_files: _Opener,
    schema: rc.Schema | None,
    dialect: dict[str, Any],
    folder: Path,
    force: bool,
    options: BatchOptions,
) -> tuple[int, int]:
    """Write the .npy files, and return the numbers of rows and of files.

    No output appears in `folder` until all of them are complete.
    """
    with _staging(folder) as staging:
        if schema is None:
            files = _rereadable(names, open_files, staging)
            schema = infer_schema(files, dialect, options, fully=True)
        else:
            files = open_files(names)
        probe = options.open(files, schema)
        probe.resolved()
        outputs = outputs_of(probe.outputs())
        targets = [name for output in outputs for name in _FieldWriter.file_names(output)]
        _check_targets(folder, targets, force)

        writers = [_FieldWriter(output, staging) for output in outputs]
        batch_size = max(_batch_size(outputs) // (ASSUMED_GROUP_ROWS if options.group else 1), 1)
        rows = 0
        if options.group:
            writers[-1].add(np.zeros(1, np.int64))
        for batch in rc.Reader._of(files, schema, replace(options, batch_size=batch_size)):
            if options.group:
                batch["group_splits"] = batch["group_splits"][1:] + rows
            rows += max(
                writer.add(array) for writer, array in zip(writers, batch.values(), strict=True)
            )
        for writer in writers:
            writer.finish()
        _check_targets(folder, targets, force)
        for name in targets:
            os.replace(staging / name, folder / name)
    return rows, len(targets)
