"""A Vocab's words, which stay in the core until somebody asks for them as strings."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rowcast import _core
from rowcast._errors import warn


def words_of(words: Any) -> tuple[Any, ...]:
    if isinstance(words, str | bytes) or not isinstance(words, Iterable):
        return (words,)
    return tuple(words.tolist() if isinstance(words, np.ndarray) else words)


class Vocabulary:
    """One vocabulary, made from a file's path, from the words, or from the core's `Words`."""

    def __init__(self, given: Any, oov_buckets: int) -> None:
        self._words: tuple[Any, ...] | None = None
        self._native: _core.Words | None = None
        if isinstance(given, _core.Words):
            self._native = given
        elif isinstance(given, str | os.PathLike):
            text = Path(given).read_bytes()
            if text.startswith((b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xff\xfe", b"\xfe\xff")):
                warn(f"{os.fspath(given)!r} is compressed or UTF-16; save it as plain UTF-8")
            self._native = _core.Words.from_lines(text)
            _warn_of_keras_tokens(self._native.first(2), is_file=True)
        else:
            self._words = listed(given, oov_buckets)
            self._native = _core.Words.from_words(self._words)
            _warn_of_keras_tokens(self._words[:2], is_file=False)

    @property
    def words(self) -> tuple[Any, ...]:
        if self._words is None and self._native is not None:
            self._words = tuple(self._native.first(len(self._native)))
        return self._words or ()

    def __len__(self) -> int:
        return len(self.words if self._native is None else self._native)

    def to_json(self) -> object:
        """Return a reference by key. Words that are not text are left for the core to refuse."""
        return self.words if self._native is None else {"held": self._native.key()}


def listed(given: Any, oov_buckets: int) -> tuple[Any, ...]:
    if isinstance(given, set | frozenset):
        raise TypeError("a vocabulary needs an order, and a set has none; sort it")
    if isinstance(given, Mapping) and list(given.values()) != list(
        range(oov_buckets, oov_buckets + len(given))
    ):
        warn("a Vocab numbers its words in their order, and ignores a dict's values; use rc.Lookup")
    return words_of(given)


def _warn_of_keras_tokens(start: Iterable[Any], is_file: bool) -> None:
    first = [word for word in start if isinstance(word, str)]
    if (first[1:] == ["[UNK]"] and first[0] in ("", "[MASK]")) or (
        is_file and first[:1] == ["[UNK]"]
    ):
        warn(
            "this vocabulary starts with Keras' mask token, or is a file that starts with [UNK], "
            "so its ids may differ from StringLookup's by one; "
            "give the words alone, or use rc.Lookup"
        )
