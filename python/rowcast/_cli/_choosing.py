"""The flags that choose rows."""

import ast
import re
from collections.abc import Callable
from typing import Any

import click

_CONDITION = re.compile(r"\s*(.+?)(?:\s*(==|!=|<=|>=|<|>|=)|\s+(not in|in)\s)\s*(.*?)\s*", re.S)


def _value(text: str) -> object:
    """A number or a quoted string as in Python. Anything else is text as it stands."""
    try:
        value = ast.literal_eval(text.strip())
    except (ValueError, SyntaxError):
        return text.strip()
    return value if isinstance(value, int | float | str) else text.strip()


def _filters(_context: object, _option: object, values: tuple[str, ...]) -> object:
    if len(values) == 1 and values[0].lstrip().startswith("["):
        try:
            return ast.literal_eval(values[0].strip())
        except (ValueError, SyntaxError):
            raise click.BadParameter('a list must be Python, as in [("y", ">", 0)].') from None
    conditions = []
    for text in values:
        if (found := _CONDITION.fullmatch(text)) is None:
            raise click.BadParameter("it must be as in 'day>=2024-01-05' or 'y in 1,2'.")
        name, test, among, given = found.groups()
        if (
            re.search(r"(\s(and|or)\s|&|\|).*([=<>]|\sin\s)", given, re.I)
            and _value(given) == given
        ):
            raise click.BadParameter(
                'it holds one condition. Repeat it for "and", give a Python list of lists for '
                '"or", or put the value in quotes.'
            )
        listed = list(map(_value, given.strip("[]()").split(",")))
        conditions.append((name, test or among, _value(given) if test else listed))
    return conditions or None


def _sample(_context: object, _option: object, text: str | None) -> object:
    if text is None:
        return None
    name, colon, listed = text.partition(":")
    try:
        if not colon:
            return float(text)
        pairs = (each.rpartition("=") for each in listed.split(","))
        return name, {_value(value): float(share) for value, _, share in pairs}
    except ValueError:
        raise click.BadParameter("it must be a share such as 0.1, or as in y:0=0.1.") from None


def _split(_context: object, _option: object, text: str | None) -> object:
    try:
        return None if text is None else tuple(map(float, re.split("[,:]", text)))
    except ValueError:
        raise click.BadParameter("it must be two fractions of the rows, as in 0,0.9.") from None


_FLAGS = (
    click.option(
        "--filter",
        "--filters",
        "filters",
        multiple=True,
        callback=_filters,
        help="Keep rows that pass: 'day>=2024-01-05', 'y in 1,2'. Repeat it for \"and\".",
    ),
    click.option("--limit", type=int, help="Read only the first so many rows."),
    click.option("--group", help="Keep together neighbouring rows with one value of this."),
    click.option("--split", callback=_split, help="Read only these fractions of the rows: 0,0.9."),
    click.option("--split-seed", type=int, help="Make --split a random choice."),
    click.option("--split-by", help="Make --split go by a hash of this value."),
    click.option("--sample", callback=_sample, help="A share of the rows: 0.1, or y:0=0.1."),
    click.option("--seed", type=int, default=0, help="For --sample. Default: 0."),
    click.option(
        "--index",
        metavar="DIR",
        help="A folder or URL for the index. Default: ROWCAST_INDEX, or the user's cache.",
    ),
)


def chooses_rows(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_FLAGS):
        command = option(command)
    return command
