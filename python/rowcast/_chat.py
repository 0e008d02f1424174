"""Conversations, through a tokenizer's chat template, to ids and labels."""

import datetime
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from rowcast import _core
from rowcast._tokenizers import (
    Bound,
    Host,
    Reply,
    bind,
    each_or_alone,
    in_python,
    is_from_transformers,
    private_copy,
)
from rowcast._turns import Messages, Turns, Unproved, with_marked_blocks, with_marks

_UNLABELLED = np.uint32(1 << 31)
_SLOT = re.compile(r"Qz7slot(\d+)_")
_MOST_FORMS = 1000
_SHARE_GPT_ROLES = {"human": "user"} | dict.fromkeys(
    ["gpt", "chatgpt", "bing", "bard", "function_call"], "assistant"
)
# Templates get a fixed date. With today's, the tokens would differ between an index and its reader,
# between a saved state and its resumption, or between ranks.
_DATE = datetime.datetime(2025, 1, 1)
_DATE_CALL = re.compile(r"""strftime_now\(\s*(['"])([^'"]*)\1\s*\)""")


def _with_fixed_date(template: str) -> str:
    fixed = _DATE_CALL.sub(lambda call: call[1] + _DATE.strftime(call[2]) + call[1], template)
    if "strftime_now(" in fixed:
        raise ValueError("the chat template calls strftime_now; write a date in its place")
    return fixed


def _messages_of(cell: str) -> Messages | str:
    """Return the messages in a cell of JSON, or a string that says what is wrong with it."""
    try:
        given = json.loads(cell)
        messages = [
            {"role": _SHARE_GPT_ROLES.get(each["from"], each["from"]), "content": each["value"]}
            if "role" not in each
            else each
            for each in given
        ]
        # Encoding raises for a lone surrogate, which is not valid text.
        if "\\ud" in cell or "\\uD" in cell:
            json.dumps(messages, ensure_ascii=False).encode()
        if messages and all(
            isinstance(each["role"], str)
            and (isinstance(each.get("content"), str | list) or each.get("tool_calls"))
            for each in messages
        ):
            return messages
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    return (
        'expected a list of messages, each with "role" and "content" or with "from" and "value", '
        f'found "{_core.printable(cell.encode()[:100])}"'
    )


def _pair_of(prompt: str, answer: str) -> Messages | str:
    if not answer:
        return "has no answer, and would teach the model to say nothing; fix the row, or skip it"
    return [{"role": "user", "content": prompt}, {"role": "assistant", "content": answer}]


class _ChatHost:
    """The host that the core calls to turn a Chat's cells into labelled token ids."""

    def __init__(self, tokenizer: Any, text: Bound) -> None:
        self.tokenizer, self._text = tokenizer, text
        added_tokens = Host(tokenizer).added_tokens()
        self.template = _with_fixed_date(tokenizer.get_chat_template())
        sanitizes = getattr(tokenizer, "sanitize_control_tokens", False)
        self.refused = added_tokens if sanitizes else []
        self._forms: dict[tuple[str, ...], list[str] | None] = {}
        self._with_blocks = with_marked_blocks(self.template)
        self._turns = Turns(
            lambda messages, prompts: self._render([messages], prompts=prompts)[0],
            added_tokens,
        )

    def _render(
        self, conversations: list[Messages], template: str | None = None, prompts: bool = False
    ) -> list[str]:
        texts = self.tokenizer.apply_chat_template(
            conversations,
            chat_template=template or self.template,
            add_generation_prompt=prompts,
            tokenize=False,
        )
        return list(texts)

    def _parts(self, messages: Messages, text: str) -> list[str]:
        """Split the text so that the odd-numbered parts are the assistant's turns."""
        if self._with_blocks:
            edges = self._turns.in_blocks(text, *self._render([messages], self._with_blocks))
        else:
            try:
                (marked,) = self._render([with_marks(messages)])
                edges = self._turns.around_marks(messages, text, marked)
            except Unproved:
                # A template may test whether the content is empty.
                (marked,) = self._render([with_marks(messages, marks_blanks=False)])
                edges = self._turns.around_marks(messages, text, marked)
        return [text[start:end] for start, end in pairwise([0, *edges, len(text)])]

    def _form_for(self, roles: tuple[str, ...]) -> list[str] | None:
        """Return the parts of any conversation with these roles, as format strings.

        The strings take the messages' contents. The result is None if the template fails.
        """
        form = self._forms.get(roles)
        if roles not in self._forms:
            slots = [{"role": role, "content": f"Qz7slot{i}_"} for i, role in enumerate(roles)]
            try:
                parts = self._parts(slots, *self._render([slots]))
                doubled = (part.replace("{", "{{").replace("}", "}}") for part in parts)
                form = [_SLOT.sub(r"{\1}", part) for part in doubled]
            except Exception:  # Rendering the real conversation will report the problem.
                form = None
            if len(self._forms) < _MOST_FORMS:
                self._forms[roles] = form
        return form

    def _parts_by_form(self, messages: Messages, text: str) -> list[str] | None:
        """Split the text by a cached form, or return None if the form does not reproduce it.

        Most templates only put text around the contents, so this saves a second rendering.
        """
        contents = [each.get("content") for each in messages]
        if self._with_blocks or set(map(len, messages)) != {2} or set(map(type, contents)) != {str}:
            return None
        if form := self._form_for(tuple([each["role"] for each in messages])):
            for own in (contents, map(str.strip, contents)):  # type: ignore[arg-type]
                values = tuple(own)
                if "".join(parts := [part.format(*values) for part in form]) == text:
                    return parts
        return None

    def _cut(self, conversations: list[Messages]) -> list[list[str] | str]:
        found: list[list[str] | str] = []
        for messages, text in zip(conversations, self._render(conversations), strict=True):
            try:
                found.append(self._parts_by_form(messages, text) or self._parts(messages, text))
            except Unproved as why:
                found.append(
                    f"has no mask that can be proved from the chat template, since {why}; put "
                    '{% generation %} around the turns in the template, or set train_on="all"'
                )
        return found

    def _refuse_controls(self, conversations: list[Messages]) -> list[str | None]:
        problem = "has a control token in its text, and rowcast lacks sanitize_control_tokens"
        texts = map(str, conversations) if self.refused else [""] * len(conversations)
        return [problem if any(map(text.__contains__, self.refused)) else None for text in texts]

    def _uncut(self, conversations: list[Messages]) -> list[list[str] | str]:
        return [["", text] for text in self._render(conversations)]

    def _label_by_offsets(self, texts: list[list[str]]) -> list[bytes]:
        joined = list(map("".join, texts))
        found = self.tokenizer(
            joined, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        replies = []
        for parts, ids, offsets in zip(
            texts, found["input_ids"], found["offset_mapping"], strict=True
        ):
            starts, ends = np.array(offsets).reshape(-1, 2).T
            edges = np.cumsum(list(map(len, parts)))
            is_labelled = np.full(len(ids), len(parts) == 2)
            for start, end in zip(edges[::2], edges[1::2], strict=False):
                is_labelled |= (ends > start) & (starts < end) & (start < end)
            replies.append((np.array(ids, np.uint32) | _UNLABELLED * ~is_labelled).tobytes())
        return replies

    def __call__(self, cells: list[str], width: int, trains_on_all: bool) -> Sequence[Reply]:
        rows: list[Any] = (
            list(map(_messages_of, cells))
            if width == 1
            else list(map(_pair_of, cells[::2], cells[1::2]))
        )
        steps: list[tuple[Any, str]] = [
            (self._refuse_controls, "the tokenizer"),
            (self._uncut if trains_on_all else self._cut, "the chat template"),
            (self._text.native.label, "the tokenizer"),
            (self._label_by_offsets, "the tokenizer"),
        ]
        # A row stays a list until a step turns it into a reply: its ids, or an error message. A
        # step returns None for a row that it leaves as it is.
        for step, what in steps:
            left = [i for i, row in enumerate(rows) if isinstance(row, list)]
            results = each_or_alone(step, [rows[i] for i in left], what)
            for i, result in zip(left, results, strict=True):
                rows[i] = rows[i] if result is None else result
        return rows


def bind_chat(tokenizer: Any) -> Bound:
    if isinstance(tokenizer, Bound):
        return tokenizer
    if not is_from_transformers(tokenizer) or not hasattr(tokenizer, "backend_tokenizer"):
        raise TypeError(
            "Chat needs a fast transformers tokenizer, which has the chat template; pass "
            "transformers.AutoTokenizer.from_pretrained(name)"
        )
    if not tokenizer.chat_template:
        raise ValueError("the tokenizer has no chat template; set tokenizer.chat_template")
    text = bind(tokenizer)
    host = _ChatHost(private_copy(tokenizer), text)
    names = sorted(tokenizer.special_tokens_map.items())
    used = {name: token for name, token in names if name in host.template}
    facts = [text.native.fingerprint(), host.template, used, bool(host.refused)]
    return replace(text, native=in_python(host, facts, (0, 0)))
