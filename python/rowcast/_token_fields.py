"""The fields that a tokenizer converts."""

import dataclasses
import json
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from rowcast import _core, _json
from rowcast._chat import bind_chat
from rowcast._errors import warn
from rowcast._fields import Column, Field, columns_of
from rowcast._tokenizers import IN_PYTHON, Bound, bind, find_bound, own_bpe


class _Tokenized(Field):
    tokenizer: Any
    _bound: Bound

    def _hold(self, column: object, bound: Bound) -> None:
        if bound.slowness is not None and bound is not self.tokenizer:
            warn(
                "this tokenizer runs in Python, which is slower than byte-level BPE in C++: "
                + bound.slowness
            )
        self._set(column=columns_of(column), _bound=bound)

    def _to_json(self) -> dict[str, Any]:
        held = {"held": self._bound.native.key()}
        return super()._to_json() | {"tokenizer": held, "pad": self._bound.pad}

    def __repr__(self) -> str:
        # Show a placeholder, since a tokenizer's repr has its whole vocabulary.
        if isinstance(self.tokenizer, str | Bound):
            return super().__repr__()
        return repr(dataclasses.replace(self, tokenizer=self._bound))  # type: ignore[type-var]


@dataclass(frozen=True, eq=False, repr=False)
class Tokens(_Tokenized):
    """A field that tokenises text to int64 ids, equal to those that the tokenizer gives.

    Args:
        column: A position or a name.
        tokenizer: The path of a `tokenizer.json`, a `tokenizers.Tokenizer` or a transformers
            tokenizer. Byte-level BPE runs in C++, and any other kind in Python.
        length: Pad or cut each row to this many tokens. Special tokens are never cut off. Without
            it, the result is a `Ragged`.
        keep: Whether a long text is cut to its "first" or its "last" tokens.
        pad_side: Whether padding goes to the "right" or the "left".
        special: Whether to add the tokenizer's special tokens, as its `add_special_tokens` does.
        eos: True to append the tokenizer's end token, or an id to append.

    Example:
        ```python
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
        ids = rc.decode(["Hello you"], rc.Schema({"ids": rc.Tokens(0, tokenizer)}))["ids"]
        assert ids.to_list() == [tokenizer("Hello you")["input_ids"]]
        ```
    """

    column: Column
    tokenizer: Any
    _: dataclasses.KW_ONLY
    length: int | None = None
    keep: Literal["first", "last"] = "first"
    pad_side: Literal["right", "left"] = "right"
    special: bool = True
    eos: bool | int = False

    def __post_init__(self) -> None:
        if not isinstance(self.eos, numbers.Integral | np.bool_):
            raise TypeError(f"eos must be True, False or a token's id, not {self.eos!r}")
        self._hold(self.column, bind(self.tokenizer))
        if self._end_id() is None and self.eos:
            raise ValueError(
                "the tokenizer does not say which is its end token; give its id as eos="
            )

    def _end_id(self) -> int | None:
        if isinstance(self.eos, bool | np.bool_):
            return self._bound.eos if self.eos else None
        return int(self.eos)

    def _to_json(self) -> dict[str, Any]:
        return super()._to_json() | {"eos": self._end_id()}

    def __repr__(self) -> str:
        # Field.__repr__ leaves out eos=0, since 0 equals the default, False.
        shown = super().__repr__()
        return f"{shown[:-1]}, eos=0)" if self._end_id() == 0 and "eos=" not in shown else shown


@dataclass(frozen=True, eq=False, repr=False)
class Chat(_Tokenized):
    """A field that tokenises a conversation with the tokenizer's chat template.

    Beside the token ids, it adds an output named `labels`. That holds the same ids inside the
    assistant's turns, and -100 elsewhere.

    Args:
        column: A column that holds a JSON list of messages, each with `role` and `content` or with
            `from` and `value`. It may also be a list of two columns: a prompt and its answer.
        tokenizer: A transformers tokenizer that has a chat template.
        length: Pad or cut each row to this many tokens. Without it, both outputs are `Ragged`.
        train_on: "assistant" to label only the assistant's turns, or "all" to label every token.

    Example:
        ```python
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
        chats = rc.Schema({"ids": rc.Chat([0, 1], tokenizer)})
        labels = rc.decode(["Two and two?,Four."], chats)["labels"].values
        assert tokenizer.decode(labels[labels != -100]) == "Four.<|im_end|>"
        ```
    """

    column: Column | Iterable[Column]
    tokenizer: Any
    _: dataclasses.KW_ONLY
    length: int | None = None
    train_on: Literal["assistant", "all"] = "assistant"

    def __post_init__(self) -> None:
        self._hold(self.column, bind_chat(self.tokenizer))


KINDS: dict[str, Any] = {"tokens": Tokens, "chat": Chat}


def from_stored(stored: dict[str, Any], held: Mapping[str, _core.Words]) -> Field:
    """Make a Tokens or a Chat from the core's canonical JSON."""
    options = dict(stored)
    del options["name"]
    (description,) = held[options.pop("tokenizer")["held"]].first(1)
    bound = Bound(_core.Tokenizer(str(description)), options.pop("pad"))
    column = _json.read_text(options.pop("columns"))
    field: Field = KINDS[options.pop("type")](column, bound, **options)
    return field


def bind_stored(text: str, tokenizers: Iterable[Any]) -> list[object]:
    """Bind the tokenizers that a schema's JSON names. They must stay alive while it is loaded.

    Malformed JSON gives an empty list, and is left for the core to report.
    """
    try:
        fields = json.loads(text)["fields"] if '"tokenizer"' in text else []
        named = {field["name"]: field.get("tokenizer") for field in fields}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return []
    given = list(tokenizers)
    held: list[object] = []
    for name, description in named.items():
        if not isinstance(description, str):
            continue
        held.append(
            find_bound(description, given)
            if description.startswith(IN_PYTHON)
            else own_bpe(description)
        )
        if held[-1] is None:
            raise ValueError(
                f"field {name!r} needs Python and its own tokenizer, of which the JSON holds only "
                f"a fingerprint{', and none of these has it' * bool(given)}; "
                "load it with Schema.from_json(text, tokenizers=[tokenizer])"
            )
    return held
