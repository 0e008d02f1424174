"""The snippets of the manual, and the examples in docstrings."""

import inspect
import re
import textwrap

from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def snippets(text):
    """Each with its language."""
    return re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def example_of(value):
    """After the preamble that the reference gives."""
    own = snippets(textwrap.dedent((inspect.getdoc(value) or "").partition("\nExample:\n")[2]))
    return snippets((ROOT / "docs" / "api.md").read_text()) + own if own else []
