"""A table's first rows, for a terminal and for a notebook. The core makes each cell printable."""

import html
import unicodedata

from rowcast import _core

_ROWS = 5
_LINE = 100
_MOST_IN_HTML = 30


def _title(table: _core.Table) -> str:
    return "rowcast table of {:,} rows and {:,} columns".format(*table.shape())


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def as_text(table: _core.Table) -> str:
    rows, count = table.shape()
    lines = [""] * (2 + min(rows, _ROWS))
    for number in range(count):
        cells = [clipped(cell, 48) for cell in table.preview(number, _ROWS)]
        width = max(map(_width, cells))
        if number and _width(lines[0]) + width > _LINE:
            lines[0] += f"… {count - number:,} more"
            break
        lines = [
            line + cell + " " * (width - _width(cell) + 2)
            for line, cell in zip(lines, cells, strict=True)
        ]
    return "\n".join([f"<{_title(table)}>", *map(str.rstrip, lines), *["…"] * (rows > _ROWS)])


def as_html(table: _core.Table) -> str:
    count = table.shape()[1]
    columns = [table.preview(number, _ROWS) for number in range(min(count, _MOST_IN_HTML))]
    if count > _MOST_IN_HTML:
        columns.append(["…"] * len(columns[0]))

    def row(tag: str, cells: tuple[str, ...]) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

    names, types, *values = zip(*columns, strict=True)
    # The classes stop Jupyter from typesetting text between dollar signs as a formula.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{_title(table)}</caption>'
        f"<thead>{row('th', names)}{row('td', types)}</thead>"
        f"<tbody>{''.join(row('td', cells) for cells in values)}</tbody></table>"
    )
