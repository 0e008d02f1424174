"""Writing a .npy file a batch at a time."""

import errno
import marshal
import shutil
from pathlib import Path
from typing import Any

import numpy as np

# The header is written last, when the rows have been counted, into this much room.
_HEADER_SIZE = 192
_PADDED_BYTES = 16 << 20


class NumberWriter:
    """Writes an array of fixed-size values.

    It reopens its file for each batch, since there may be more fields than file descriptors.
    """

    def __init__(self, path: Path, dtype: Any, dims: tuple[int, ...]) -> None:
        self._path, self._dtype, self._dims = path, np.dtype(dtype), dims
        self._rows = 0
        path.write_bytes(bytes(_HEADER_SIZE))

    def add(self, array: Any) -> None:
        self._rows += len(array)
        with self._path.open("ab") as file:
            file.write(array.reshape(-1).view(np.uint8))

    def finish(self) -> None:
        shape = (self._rows, *self._dims)
        header = repr({"descr": self._dtype.str, "fortran_order": False, "shape": shape})
        room = _HEADER_SIZE - 10
        with self._path.open("r+b") as file:
            file.write(np.lib.format.magic(1, 0) + room.to_bytes(2, "little"))
            file.write(header.ljust(room - 1).encode() + b"\n")


class TextWriter:
    """Writes an array of strings.

    Without pickle, .npy strings all have one width, so they wait on disk until the longest is
    known.
    """

    def __init__(self, path: Path, dtype: str, dims: tuple[int, ...]) -> None:
        self._path, self._dims = path, dims
        self._kind = "U" if dtype == "str" else "S"
        self._nul: str | bytes = "\0" if dtype == "str" else b"\0"
        self._waiting = path.with_suffix(".waiting")
        self._waiting.touch()
        self._batches = self._count = 0
        self._longest = 1

    def add(self, array: Any) -> None:
        texts = array.reshape(-1).tolist()
        if any(text.endswith(self._nul) for text in texts):
            raise ValueError(f"{self._path.name}: a cell ends with a NUL, which .npy would lose")
        self._longest = max(self._longest, max(map(len, texts), default=0))
        self._batches += 1
        self._count += len(texts)
        data = marshal.dumps(texts)
        with self._waiting.open("ab") as file:
            file.write(len(data).to_bytes(8, "little") + data)

    def finish(self) -> None:
        dtype = np.dtype(f"{self._kind}{self._longest}")
        if (size := self._count * dtype.itemsize) > shutil.disk_usage(self._path.parent).free:
            raise OSError(
                errno.ENOSPC,
                f"padded to its longest cell it needs {size / 1e6:,.1f} MB, more than is free; "
                "leave the field out with --schema",
                self._path.name,
            )
        writer = NumberWriter(self._path, dtype, self._dims)
        per_row = int(np.prod(self._dims))
        step = max(_PADDED_BYTES // (dtype.itemsize * per_row), 1) * per_row
        with self._waiting.open("rb") as file:
            for _ in range(self._batches):
                texts = marshal.loads(file.read(int.from_bytes(file.read(8), "little")))
                for first in range(0, len(texts), step):
                    writer.add(
                        np.array(texts[first : first + step], dtype).reshape(-1, *self._dims)
                    )
        writer.finish()
        self._waiting.unlink()
