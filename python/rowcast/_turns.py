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

_ASSISTANTS = ("assistant", "model")
_OTHERS = ("user", "system", "developer", "tool", "ipython", "function", "observation")
_MARK = re.compile(r"Qz7rc([AZ]\d*)cr7zQ")
_GENERATION = re.compile(r"\{%(-?)\s*(end)?generation\s*(-?)%\}")


class Unproved(Exception):
    """Raised when the rendered text does not show for certain where the assistant's turns are."""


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
    """Return the messages with marks around the content of each of the assistant's.

    The marks go inside any white space at the ends, which templates often strip.
    """
    marked = list(messages)
    for turn, message in enumerate(messages):
        content = message.get("content")
        if message["role"] not in _ASSISTANTS or not isinstance(content, str):
            continue
        if (core := content.strip()) or marks_blanks:
            start = len(content) - len(content.lstrip())
            parts = content[:start], _mark(f"A{turn}"), core, _mark(f"Z{turn}")
            marked[turn] = {**message, "content": "".join(parts) + content[start + len(core) :]}
    return marked


def _places(text: str, marked: str) -> list[tuple[str, int]]:
    """Return each mark's name and its offset in `text`, which must be `marked` without marks."""
    parts = _MARK.split(marked)
    if "".join(parts[::2]) != text:
        raise Unproved("it changes the assistant's text")
    places, at = [], 0
    for before, name in zip(parts[::2], parts[1::2], strict=False):
        at += len(before)
        places.append((name, at))
    return places


class Turns:
    """Finds the assistant's turns, after learning from a made-up conversation what bounds them."""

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

        self._render = render
        self._added_tokens = tuple(filter(str.strip, added_tokens))

        def first_token(text: str, default: str) -> str:
            rest = text.lstrip()
            return max(filter(rest.startswith, self._added_tokens), key=len, default=default)

        self._ending, self._last_ending = (
            first_token(gap, shared.strip() or shared) for gap in gaps
        )
        # The token that starts any message, if there is one.
        self._opener = first_token(gaps[0].replace(self._ending, "", 1), "")

    def in_blocks(self, text: str, marked: str) -> list[int]:
        """Return each turn's start and end, for a template with `{% generation %}` blocks."""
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
        """Return each turn's start, after its prompt, and its end, after its end token."""
        found = _places(text, marked)
        places = dict(found)
        if len(places) != len(found):
            raise Unproved("it writes the assistant's text twice")
        is_quoted = any(self._header in str(message.get("content")) for message in messages)
        edges: list[int] = []
        done = 0
        for turn, message in enumerate(messages):
            role, content = message["role"], message.get("content")
            if role in _OTHERS:
                continue
            if role not in _ASSISTANTS:
                raise Unproved(
                    f"the role {role!r:.40} is none of {', '.join(_ASSISTANTS + _OTHERS)}"
                )
            first, last = places.get(f"A{turn}"), places.get(f"Z{turn}")
            if last is None and isinstance(content, str) and content.strip():
                raise Unproved(f"it drops the end of message {turn}")
            if first is not None:
                start = self._start_before(text, done, first, is_quoted)
            elif not is_quoted and (at := text.find(self._header, done, last)) >= 0:
                start = at + len(self._header)
            elif turn and text.startswith(prompt := self._render(messages[:turn], True)):
                start = len(prompt)
            else:
                raise Unproved(f"nothing shows where message {turn} starts")
            is_plain = last is not None and not message.get("tool_calls")
            end = self._end_after(text, last or start, messages[turn + 1 :], is_plain)
            if end is None:
                raise Unproved(f"nothing shows where message {turn} ends")
            if not done <= start <= end:
                raise Unproved("it moves the messages")
            done = end
            if message.get("weight") != 0:
                edges += start, end
        return edges

    def _start_before(self, text: str, done: int, content: int, is_quoted: bool) -> int:
        """Return where the turn starts whose content is at offset `content`.

        The template may put more between the header and the content, such as a block of reasoning.
        """
        header = self._header
        at = text.rfind(header, done, content)
        if at < 0 or (is_quoted and text[at + len(header) : content].strip()):
            return content
        # The reasoning may be a message of its own.
        while self._opener and not is_quoted and (before := text.rfind(header, done, at)) >= 0:
            if self._opener in text[before + len(header) : at]:
                break
            at = before
        return at + len(header)

    def _end_after(self, text: str, at: int, later: Messages, is_plain: bool) -> int | None:
        ending = self._ending if later else self._last_ending
        found = text.find(ending, at)
        if is_plain:
            return found + len(ending) if found >= 0 and not text[at:found].strip() else None
        # Calls of tools may have an end token of their own, and may be several messages.
        if self._opener and self._opener in self._header:
            goes_on = not later or later[0]["role"] in _OTHERS
            stop = text.find(self._opener, at)
            while goes_on and stop >= 0 and text.startswith(self._header, stop):
                stop = text.find(self._opener, stop + 1)
            turn = text[at : stop if stop >= 0 else None].rstrip()
            return at + len(turn) if turn.endswith((ending, *self._added_tokens)) else None
        if found < 0 or not ending.strip() or (self._header and self._header in text[at:found]):
            return None
        following = str(later[0].get("content") or "").strip() if later else ""
        is_overrun = following in text[at:found] and following not in text[found:]
        return None if is_overrun else found + len(ending)
