"""A hook for MkDocs. Each example or header that the manual links to becomes a page of the site."""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File

_ROOT = Path(__file__).resolve().parents[1]
_LINK = re.compile(r"\]\(\.\./([^)]+)\)")
_LANGUAGES = {".py": "python", ".txt": "cmake"}


def on_files(files: Any, config: Any) -> Any:
    pages = files.documentation_pages()
    for path in {path for page in pages for path in _LINK.findall(page.content_string)}:
        source = _ROOT / path
        text = f"# {path}\n\n````{_LANGUAGES.get(source.suffix, 'cpp')}\n{source.read_text()}````\n"
        files.append(File.generated(config, f"sources/{path}.md", content=text))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    return _LINK.sub(r"](sources/\1.md)", markdown)
