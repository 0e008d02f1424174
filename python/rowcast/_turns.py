"""Where the assistant's turns lie in the text that a chat template writes.

A conversation is rendered twice: as it is, and with marks around what the assistant says. If the
texts differ only by the marks, those prove the places. Prefixes of the conversation would prove
nothing, since some templates rewrite earlier turns.
"""

import os
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

Messages: TypeAlias = list[dict[str, Any]]
Render: TypeAlias = Callable[[Messages, bool], str]
"""The text of some messages, with or without the prompt for an answer."""

_MARK = re.compile(r"Qz7rc([AZ]\d*)cr7zQ")
_GENERATION = re.compile(r"\{%(-?)\s*(end)?generation\s*(-?)%\}")


class Unproved(Exception):
    pass


def _mark(name: str) -> str:
    return f"Qz7rc{name}cr7zQ"


def with_marked_blocks(template: str) -> str | None:
    """The template with marks in place of its `{% generation %}` tags, if it has any."""
    marked, count = _GENERATION.subn(
        lambda tag: f"{{%{tag[1]} if true %}}{_mark('Z' if tag[2] else 'A')}{{% endif {tag[3]}%}}",
        template,
    )
    return marked if count else None


def with_marks(messages: Messages, marks_blanks: bool = True) -> Messages:
    """The marks go inside the white space at each end, which templates often strip."""
    marked = list(messages)
    for turn, message in enumerate(messages):
        content = message.get("content")
        if message["role"] != "assistant" or not isinstance(content, str):
            continue
        if (core := content.strip()) or marks_blanks:
            start = len(content) - len(content.lstrip())
            parts = content[:start], _mark(f"A{turn}"), core, _mark(f"Z{turn}")
            marked[turn] = {**message, "content": "".join(parts) + content[start + len(core) :]}
    return marked


def _places(text: str, marked: str) -> list[tuple[str, int]]:
    parts = _MARK.split(marked)
    if "".join(parts[::2]) != text:
        raise Unproved("it changes the assistant's text")
    places, at = [], 0
    for before, name in zip(parts[::2], parts[1::2], strict=False):
        at += len(before)
        places.append((name, at))
    return places


class Turns:
    """Learns from a made-up conversation what starts and ends the assistant's turn."""

    def __init__(self, render: Render, added_tokens: Sequence[str]) -> None:
        said = [("user", "Hi"), ("assistant", "Hello"), ("user", "Why"), ("assistant", "So")]
        messages = [{"role": role, "content": content} for role, content in said]
        asked, prompted = (render(messages[:1], prompts) for prompts in (False, True))
        marked = render(with_marks(messages), False)
        common = os.path.commonprefix
        header = common([prompted, marked])[len(common([prompted, asked])) :]
        self._header = header if header.strip() else ""
        gaps = [_MARK.split(marked.partition(_mark(f"Z{turn}"))[2])[0] for turn in (1, 3)]
        shared = common(gaps)

        def ending(gap: str) -> str:
            rest = gap.lstrip()
            tokens = [token for token in added_tokens if token.strip() and rest.startswith(token)]
            return max(tokens, key=len, default=shared.strip() or shared)

        self._ending, self._last_ending = map(ending, gaps)

    def in_blocks(self, text: str, marked: str) -> list[int]:
        """Where each turn starts and ends, for a template that says so itself."""
        places = _places(text, marked)
        if "".join(name for name, _ in places) != "AZ" * (len(places) // 2):
            raise Unproved("its generation blocks are nested")
        edges = [at for _, at in places]
        for i in range(1, len(edges), 2):
            for ending in {self._ending, self._last_ending}:
                is_inside = text[edges[i - 1] : edges[i]].rstrip().endswith(ending)
                if not is_inside and text.startswith(ending, edges[i]):
                    edges[i] += len(ending)
        return sorted(edges)

    def around_marks(self, messages: Messages, text: str, marked: str) -> list[int]:
        """Where each turn starts and ends: after the prompt for it, and after its end token."""
        found = _places(text, marked)
        places = dict(found)
        if len(places) != len(found):
            raise Unproved("it writes the assistant's text twice")
        header = self._header
        is_quoted = any(header in str(message.get("content")) for message in messages)
        edges = [0]
        for turn, message in enumerate(messages):
            if message["role"] != "assistant":
                continue
            start, end = places.get(f"A{turn}"), places.get(f"Z{turn}")
            content = message.get("content")
            if end is None and isinstance(content, str) and content.strip():
                raise Unproved(f"it drops the end of message {turn}")
            if start is not None:
                # The template may put more between the two, such as an empty thought.
                at = text.rfind(header, edges[-1], start)
                if at >= 0 and not (is_quoted and text[at + len(header) : start].strip()):
                    start = at + len(header)
            elif is_quoted or (start := text.find(header, edges[-1], end) + len(header)) < len(
                header
            ):
                raise Unproved(f"nothing shows where message {turn} starts")
            edges += start, self._turn_end(text, end or start, messages, turn, end is not None)
        if edges != sorted(edges):
            raise Unproved("it moves the messages")
        return edges[1:]

    def _turn_end(self, text: str, at: int, messages: Messages, turn: int, is_marked: bool) -> int:
        ending = self._last_ending if turn + 1 == len(messages) else self._ending
        found = text.find(ending, at)
        # Only calls of tools, or content that could not be marked, may come before it.
        has_more = not is_marked or messages[turn].get("tool_calls")
        between = text[at:found]
        if found < 0 or (
            (self._header and self._header in between) or not ending.strip()
            if has_more
            else between.strip()
        ):
            raise Unproved(f"nothing shows where message {turn} ends")
        return found + len(ending)
