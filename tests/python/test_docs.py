"""Every snippet in the README and docs runs. A page's snippets share a folder and their names."""

import importlib.metadata
import os
import re
import sys

import pytest

import rowcast as rc
from helpers import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def snippets(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def test_python_snippets(tmp_path):
    driver = """if True:
        import os, sys, warnings
        warnings.filterwarnings("error", "rowcast")
        for path in sys.argv[1:]:
            os.mkdir(folder := path + ".d")
            os.chdir(folder)
            exec(compile(open(path).read(), path, "exec"), {"__name__": "snippet"})
    """
    for page in PAGES:
        code = "\n".join(text for language, text in snippets(page) if language == "python")
        (tmp_path / f"{page.stem}.py").write_text(code)
    run(sys.executable, "-c", driver, *sorted(tmp_path.glob("*.py")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_other_snippets_and_links(page, tmp_path):
    for language, text in snippets(page):
        assert language in ("python", "sh", "make", "json", "text")
        if language == "sh":
            prelude = f'rowcast() {{ "{sys.executable}" -m rowcast "$@"; }}\n'
            run("bash", "-ec", prelude + text, cwd=tmp_path)
        elif language == "make":
            # This test is itself run by one of them.
            for line in text.splitlines():
                run(
                    "bash",
                    "-c",
                    line.replace("make", "make --dry-run", 1),
                    cwd=ROOT,
                    env={"PATH": os.defpath},
                )
        elif language == "json":
            rc.Schema.from_json(text)
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", prose):
        assert (page.parent / target).exists(), target


def test_the_api_reference_is_current():
    printed = run(sys.executable, ROOT / "scripts" / "api_reference.py").stdout
    assert printed == (ROOT / "docs" / "api.md").read_text(), "run `make api-reference`"


def test_the_version_is_the_packages():
    assert rc.__version__ == importlib.metadata.version("rowcast")
