"""Prints docs/api.md, from the installed package's signatures and docstrings."""

import functools
import inspect
import textwrap
from collections.abc import Iterator
from typing import Any

import rowcast
import rowcast.onnx
import rowcast.ray
import rowcast.tensorflow
import rowcast.torch
import rowcast.transformers

_TOP = """# API reference

Every public name of the Python package. `help(name)` describes its arguments, and
[C and C++](cpp.md) lists the headers. `rowcast.__version__` is the version.
"""
# Methods that a framework calls, and users do not.
_HOOKS = {"call", "compute_output_spec", "get_config", "from_config"}
_HOOKS |= set(dir(rowcast.transformers.TrainerMixin))


def _entry(name: str, value: Any, level: str) -> str:
    """With no annotations: most are aliases that would print at great length."""
    signature = ""
    if callable(value):
        parameters = inspect.signature(value).parameters.values()
        bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
        signature = str(inspect.Signature(bare)).replace(repr(str), "str")
    call = textwrap.fill(name + signature, 100, subsequent_indent="    ", break_on_hyphens=False)
    summary = " ".join(inspect.cleandoc(value.__doc__ or "").split("\n\n")[0].split())
    if level:
        return f"{level} {name}\n\n```text\n{call}\n```\n\n{textwrap.fill(summary, 104)}\n"
    return textwrap.fill(
        f"- `{name}{signature}`" + f": {summary}" * bool(summary), 104, subsequent_indent="  "
    )


def _members(owner: type) -> Iterator[str]:
    for name, member in vars(owner).items():
        is_own = inspect.isfunction(member) or isinstance(
            member, classmethod | property | functools.cached_property
        )
        if is_own and not name.startswith("_") and name not in _HOOKS:
            yield _entry(name, getattr(owner, name), "")


def page() -> str:
    parts = [_TOP]
    for module in (
        rowcast,
        rowcast.tensorflow,
        rowcast.torch,
        rowcast.transformers,
        rowcast.onnx,
        rowcast.ray,
    ):
        parts.append(f"## {module.__name__}\n")
        for name in module.__all__:
            value = getattr(module, name)
            parts.append(_entry(name, value, "###"))
            if inspect.isclass(value) and (members := list(_members(value))):
                parts.append("\n".join(members) + "\n")
    return "\n".join(parts)


if __name__ == "__main__":
    print(page(), end="")
