"""Rewrites messages so that they name command-line flags in place of Python's options."""

import re

_SWITCHES = ("header", "skip_blank", "trim", "uneven", "replace_surrogates")
_VALUES = (
    "format",
    "delimiter",
    "quote",
    "names",
    "width",
    "skip_rows",
    "comment",
    "decimal",
    "encoding",
    "escape",
    "records",
    "na",
    "columns",
    "exclude",
    "types",
    "label",
    "weight",
)
_QUOTED = r"""r?"[^"]*"|'[^']*'"""
# The last alternative matches quoted text from a file, so that it is left unchanged.
_OPTION = re.compile(rf"\b({'|'.join(_SWITCHES + _VALUES)})=({_QUOTED}|\w+)?|(?<![\w'])\"[^\"]*\"")


def _as_flag(found: re.Match[str]) -> str:
    name, value = found.groups()
    if name is None:
        return found[0]
    flag = name.replace("_", "-")
    if name in _SWITCHES:
        return {"True": f"--{flag}", "False": f"--no-{flag}"}.get(value, f"--{flag} or --no-{flag}")
    if value is None or value[-1] not in "'\"":
        return f"--{flag} {value or ''}".rstrip()
    text = value.removeprefix("r")[1:-1].replace("\\\\", "\\")
    return f"--{flag} '{text}'"


def for_the_shell(message: str) -> str:
    message = message.replace('set on_error="skip", ', "").replace(
        "set default=", "set a default in the --schema"
    )
    return _OPTION.sub(_as_flag, message)
