"""Every snippet and example runs. `make manual` checks the links inside the manual."""

import importlib
import importlib.metadata
import inspect
import json
import os
import re
import sys

import rowcast as rc
from helpers import FIXTURES, PROGRAMS, ROOT, run
from manual import PAGES, example_of, snippets

MODULES = ["", ".tensorflow", ".torch", ".transformers", ".onnx", ".ray"]


def run_pages(pages, folder, warnings="error"):
    (folder / "pages.json").write_text(json.dumps(pages))
    run(sys.executable, f"-W{warnings}:rowcast", PROGRAMS / "snippets.py", folder / "pages.json")


def public():
    modules = [importlib.import_module(f"rowcast{name}") for name in MODULES]
    return {f"{m.__name__}.{name}": getattr(m, name) for m in modules for name in m.__all__}


def test_the_manual(tmp_path):
    run_pages({page.name: snippets(page.read_text()) for page in PAGES}, tmp_path)


def test_the_manuals_of_the_releases(tmp_path):
    stored = {path.stem: json.loads(path.read_text()) for path in FIXTURES.glob("manual-*.json")}
    assert len(stored) >= 2
    pages = {
        f"{version}-{page}": own for version in stored for page, own in stored[version].items()
    }
    # A later release may warn of more.
    run_pages(pages, tmp_path, warnings="default")


def test_the_examples_in_docstrings(tmp_path):
    found = public() | {"Scan": importlib.import_module("rowcast._scan").Scan}
    # It starts servers, so it runs with Ray's other tests.
    del found["rowcast.ray.read"]
    for name, owner in list(found.items()):
        if inspect.isclass(owner):
            found |= {f"{name}.{k}": getattr(owner, k) for k in vars(owner) if k[0] != "_"}
    run_pages({name: example_of(value) for name, value in found.items()}, tmp_path)


def test_every_public_name_has_its_arguments_and_an_example_in_the_reference():
    pages = "".join(page.read_text() for page in PAGES)
    for name, value in public().items():
        assert f"::: {name}\n" in pages and example_of(value), name
        described = re.findall(r"^    \**(\w+): ", inspect.getdoc(value), re.MULTILINE)
        if name.endswith(("Trainer", "TrainerMixin", "DecodeError")):
            continue
        # The readers' options are described once, for Reader.
        own = inspect.unwrap(value.__init__ if inspect.isclass(value) else value)
        taken = inspect.signature(value if value in (rc.Reader, rc.Ragged, rc.Sparse) else own)
        assert set(taken.parameters) - {"self"} <= set(described), name


def test_the_readmes_commands_and_links():
    text = PAGES[0].read_text()
    (commands,) = [own for language, own in snippets(text) if language == "make"]
    # This test is itself run by one of them.
    run("bash", "-ec", commands.replace("make ", "make -n "), cwd=ROOT, env={"PATH": os.defpath})
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (ROOT / target).exists(), target


def test_the_version_is_the_packages():
    assert rc.__version__ == importlib.metadata.version("rowcast")
