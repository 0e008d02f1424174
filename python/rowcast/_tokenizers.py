"""A user's tokenizer, as the core holds it.

The core runs byte-level BPE itself. For any other tokenizer, and for a text that it declines, it
calls a *host*: an object here that asks the tokenizer.
"""

import contextlib
import copy
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np

from rowcast import _core
from rowcast._errors import warn

Reply: TypeAlias = bytes | str
"""A row's ids as uint32, or what is wrong with it."""

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

IN_PYTHON = "python:"
# Texts on which the core's ids are compared with the tokenizer's, since a tokenizer's class may do
# more than its JSON says. The letters in the last line are from Unicode 15 to 17.
_PROBES = (
    "",
    " Hello, World's  HTTPServer 1234567\r\n\n\tit'LL ſ café cafe\u0301 漢字。 🙂 ",
    *(f"{letter}'s" for letter in "\U00011f04\U0002ebf0\u1c89\u088f"),
)
_END_TOKENS = {"<|endoftext|>", "<|end_of_text|>", "</s>", "<eos>", "<|im_end|>", "<|eot_id|>"}


def is_from_transformers(tokenizer: object) -> bool:
    return hasattr(tokenizer, "apply_chat_template")


def _backend_of(tokenizer: Any) -> Any:
    return getattr(tokenizer, "backend_tokenizer", tokenizer)


def _load(description: str) -> Any:
    try:
        from tokenizers import Tokenizer
    except ImportError as error:
        raise ImportError(
            "rowcast cannot tokenise this by itself, and needs `pip install tokenizers`"
        ) from error
    return Tokenizer.from_str(description)


def each_or_alone(
    work: Callable[[list[_Item]], Sequence[_Result]], items: list[_Item], what: str
) -> Sequence[_Result | str]:
    """Run `work` on all items at once, or on each alone if that fails.

    An item that fails alone gets an error message as its result.
    """
    try:
        return work(items) if items else []
    except MemoryError:
        raise
    except Exception as error:
        if len(items) == 1:
            return [f"is refused by {what}: {_core.printable(str(error).encode()[:300])}"]
    return [each_or_alone(work, [item], what)[0] for item in items]


def private_copy(tokenizer: Any) -> Any:
    """Copy a tokenizer, with truncation and padding off. Return the original if copying fails.

    A tokenizer keeps the truncation and padding of its last call, so sharing it is not safe.
    """
    original = _backend_of(tokenizer)
    try:
        own = copy.deepcopy(tokenizer)
    except Exception:  # It has a part that is written in Python.
        return tokenizer
    backend = _backend_of(own)
    for name in ("truncation", "padding"):
        if getattr(backend, name, None):
            getattr(backend, f"no_{name}", lambda name=name: setattr(backend, name, None))()
    if getattr(original, "encode_special_tokens", False):
        backend.encode_special_tokens = True
    # Copying rounds a Unigram model's scores, which changes some ids.
    if type(getattr(original, "model", None)).__name__ == "Unigram":
        backend.model = original.model
    return own


class Host:
    """Encodes texts for the core by calling the user's tokenizer."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self._runner = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer

    def added_tokens(self) -> list[str]:
        if is_from_transformers(self.tokenizer):
            return sorted(map(str, self.tokenizer.added_tokens_decoder.values()))
        return sorted(map(str, self._runner.get_added_tokens_decoder().values()))

    def encode(self, texts: list[str], special: bool) -> list[bytes]:
        if is_from_transformers(self.tokenizer):
            ids = self.tokenizer(texts, add_special_tokens=special, verbose=False)["input_ids"]
        else:
            ids = [one.ids for one in self._runner.encode_batch(texts, add_special_tokens=special)]
        return [np.asarray(one, np.uint32).tobytes() for one in ids]

    def special_tokens(self) -> tuple[int, int]:
        """Return the numbers of special tokens that go before a text and after it."""
        bare, whole = (self.encode(["a"], special)[0] for special in (False, True))
        added = (len(whole) - len(bare)) // 4
        front = next((i for i in range(added) if whole.startswith(bare, 4 * i)), added)
        return front, added - front

    def __call__(self, cells: list[str], width: int, special: bool) -> Sequence[Reply]:
        return each_or_alone(lambda texts: self.encode(texts, special), cells, "the tokenizer")


class _SpareHost:
    """A host for the few texts that the core declines. It loads the tokenizer on first use."""

    def __init__(self, description: str) -> None:
        self._description = description

    @cached_property
    def _host(self) -> Host:
        warn(
            "some text has characters that rowcast's Unicode tables do not settle, so the "
            "tokenizer itself encodes those documents, which is slower"
        )
        return Host(_load(self._description))

    def __call__(self, cells: list[str], width: int, special: bool) -> Sequence[Reply]:
        return self._host(cells, width, special)


@dataclass(frozen=True)
class Bound:
    """A tokenizer that is registered with the core, with its pad and end ids.

    While this object lives, `{"held": native.key()}` stands for the tokenizer in a schema's JSON.
    """

    native: _core.Tokenizer
    pad: int = 0
    eos: int | None = None
    slowness: str | None = None
    """Why the tokenizer must run in Python, or None if the core runs it."""

    def __reduce__(self) -> tuple[Any, ...]:
        description = self.native.description()
        host = self.native.host() if description.startswith(IN_PYTHON) else None
        return _unpickled, (description, host and host.tokenizer, self.pad, self.eos)

    def __repr__(self) -> str:
        return "<tokenizer>"


def own_bpe(description: str) -> _core.Tokenizer:
    """Make a tokenizer that the core runs. Raises ValueError if any part of it is unsupported."""
    native = _core.Tokenizer(description)
    native.bind(_SpareHost(description), 0, 0)
    return native


def in_python(host: Any, facts: object, special_tokens: tuple[int, int]) -> _core.Tokenizer:
    """Make a tokenizer that calls `host`. It is identified by a fingerprint of `facts`."""
    native = _core.Tokenizer(f"{IN_PYTHON}{_core.fingerprint(json.dumps(facts).encode()):016x}")
    native.bind(host, *special_tokens)
    return native


def _describe(tokenizer: Any) -> dict[str, Any]:
    if isinstance(tokenizer, str | os.PathLike):
        path = Path(tokenizer) / "tokenizer.json" if os.path.isdir(tokenizer) else Path(tokenizer)
        if not path.exists():
            raise FileNotFoundError(
                f"there is no tokenizer at {str(path)!r}; for a model on the hub, pass "
                "transformers.AutoTokenizer.from_pretrained(name)"
            )
        try:
            parts = json.loads(path.read_bytes())
        except ValueError:
            parts = None
        if not isinstance(parts, dict) or "model" not in parts:
            raise ValueError(f"{str(path)!r} is not a tokenizer.json")
        return parts
    if hasattr(_backend_of(tokenizer), "to_str"):
        # It raises for a part that is written in Python.
        with contextlib.suppress(Exception):
            return dict(json.loads(_backend_of(tokenizer).to_str()))
    if hasattr(tokenizer, "get_vocab"):
        return {"vocabulary": sorted(tokenizer.get_vocab().items())}
    raise TypeError(
        "tokenizer must be the path of a tokenizer.json, a tokenizers.Tokenizer or a transformers "
        f"tokenizer, not {type(tokenizer).__name__}"
    )


def _pad_and_eos(tokenizer: Any, parts: dict[str, Any]) -> tuple[int, int | None]:
    if is_from_transformers(tokenizer):
        pad, eos = tokenizer.pad_token_id, tokenizer.eos_token_id
    else:
        added = {token["content"]: token["id"] for token in parts.get("added_tokens") or ()}
        ends = _END_TOKENS & added.keys()
        eos = added[ends.pop()] if len(ends) == 1 else None
        pad = (parts.get("padding") or {}).get("pad_id", added.get("<pad>", added.get("[PAD]")))
    return (eos or 0) if pad is None else pad, eos


def _check_same_ids(native: _core.Tokenizer, host: Host) -> None:
    texts = [*_PROBES, " a ".join(host.added_tokens()), "".join(host.added_tokens())]
    ours = map(native.encode, texts)
    pairs = zip(ours, host.encode(texts, True), strict=True)
    if any(mine not in (theirs, None) for mine, theirs in pairs):
        raise ValueError(
            "a setting outside its JSON, such as split_special_tokens, changes its ids"
        )


def bind(tokenizer: Any) -> Bound:
    if isinstance(tokenizer, Bound):
        return tokenizer
    parts = _describe(tokenizer)
    pad, eos = _pad_and_eos(tokenizer, parts)
    is_resized = bool(parts.get("truncation") or parts.get("padding"))
    parts |= {"truncation": None, "padding": None}
    description = json.dumps(parts, ensure_ascii=False, separators=(",", ":"))
    is_path = isinstance(tokenizer, str | os.PathLike)
    # A transformers tokenizer's truncation and padding are just left over from its last call.
    if is_resized and not is_from_transformers(tokenizer):
        warn("the tokenizer's own truncation and padding are not applied; use length=")
        tokenizer = tokenizer if is_path else private_copy(tokenizer)
    try:
        native = own_bpe(description)
        if not is_path:
            _check_same_ids(native, Host(tokenizer))
        return Bound(native, pad, eos)
    except ValueError as error:
        slowness = str(error)
    host = Host(_load(description) if is_path else private_copy(tokenizer))
    probes = [*_PROBES[:2], "".join(host.added_tokens())]
    ids = each_or_alone(lambda texts: host.encode(texts, True), probes, "it")
    native = in_python(host, [description, list(map(repr, ids))], host.special_tokens())
    return Bound(native, pad, eos, slowness)


def find_bound(description: str, tokenizers: Iterable[Any]) -> Bound | None:
    """Bind the tokenizer, plain or with its chat template, that matches `description`, if any."""
    from rowcast._chat import bind_chat

    for tokenizer in tokenizers:
        for binder in (bind, bind_chat) if getattr(tokenizer, "chat_template", None) else (bind,):
            if (bound := binder(tokenizer)).native.description() == description:
                return bound
    return None


def _unpickled(description: str, tokenizer: Any, pad: int, eos: int | None) -> Bound:
    if tokenizer is None:
        return Bound(own_bpe(description), pad, eos)

    def copies() -> Iterator[Any]:
        yield tokenizer
        # Pickling rounds a Unigram model's scores, which changes some ids.
        if getattr(tokenizer, "name_or_path", None):
            yield type(tokenizer).from_pretrained(tokenizer.name_or_path, local_files_only=True)

    if (found := find_bound(description, copies())) is None:
        raise ValueError(
            "pickling changes this tokenizer; make the schema in the process that reads, or use "
            "num_workers=0"
        )
    return Bound(found.native, pad, eos)
