"""What a loader worker sends to its rank's process."""

import json
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch

from rowcast._errors import DecodeError, Errors
from rowcast._outputs import Batch, map_arrays

_ALIGNMENT = 64
_MARK = "\nrowcast: "


def to_tensors(batch: Batch) -> Batch:
    def convert(array: Any) -> Any:
        return array if array.dtype == object else torch.from_numpy(array)

    return _mapped(batch, convert)


@dataclass(eq=False)
class Inbox:
    """What has arrived from the workers' last pass."""

    epoch: int | None = None
    batches: int = 0
    errors: dict[int, Errors] = field(default_factory=dict)


inboxes: "weakref.WeakValueDictionary[str, Inbox]" = weakref.WeakValueDictionary()


@dataclass(frozen=True)
class Note:
    """What a worker sends with each batch, for the Inbox of that name."""

    inbox: str
    epoch: int
    worker: int
    errors: Errors | None


@dataclass(frozen=True)
class _Slice:
    start: int
    size: int
    dtype: Any
    shape: tuple[int, ...]


def _mapped(batch: Batch, convert: Callable[[Any], Any]) -> Batch:
    return {name: map_arrays(value, convert) for name, value in batch.items()}


class Parcel(dict[str, Any]):
    """A batch that pickles as one block of shared memory, and unpickles as a plain dict.

    Sent separately, each of its tensors would hold a file descriptor.
    """

    def __init__(self, batch: Batch, note: Note) -> None:
        super().__init__(batch)
        self._note = note

    def __copy__(self) -> "Parcel":
        return Parcel(self, self._note)

    def __reduce__(self) -> tuple[Any, ...]:
        packed: list[tuple[_Slice, Any]] = []

        def place(value: Any) -> Any:
            if type(value) is not torch.Tensor or value.layout != torch.strided or not value.is_cpu:
                return value
            end = packed[-1][0].start + packed[-1][0].size if packed else 0
            size = value.numel() * value.element_size()
            packed.append((_Slice(end + -end % _ALIGNMENT, size, value.dtype, value.shape), value))
            return packed[-1][0]

        outline = _mapped(self, place)
        size = packed[-1][0].start + packed[-1][0].size if packed else 0
        block = torch.empty(size + 1, dtype=torch.uint8).share_memory_()
        for part, tensor in packed:
            _view(block, part).copy_(tensor)
        return _unpack, (block, outline, self._note)


def _view(block: Any, part: _Slice) -> Any:
    return block[part.start : part.start + part.size].view(part.dtype).view(part.shape)


def _unpack(block: Any, outline: Batch, note: Note) -> Batch:
    if (inbox := inboxes.get(note.inbox)) is not None:
        if inbox.epoch != note.epoch:
            inbox.epoch, inbox.batches, inbox.errors = note.epoch, 0, {}
        inbox.batches += 1
        if note.errors is not None:
            inbox.errors[note.worker] = note.errors
    return _mapped(outline, lambda part: _view(block, part) if isinstance(part, _Slice) else part)


class WorkerDecodeError(DecodeError):
    """A DecodeError whose attributes are also in its message.

    PyTorch rebuilds a worker's exception from the message alone.
    """

    @classmethod
    def of(cls, error: DecodeError) -> "WorkerDecodeError":
        return cls(
            f"{error}{_MARK}{json.dumps([error.path, error.line, error.column, error.text])}"
        )

    def __init__(self, message: str) -> None:
        super().__init__(message, *json.loads(message.rpartition(_MARK)[2]))
