"""Checks for optional dependencies, and names the extra that installs a missing one."""

import importlib


def require(extra: str, *modules: str) -> None:
    for module in modules:
        try:
            importlib.import_module(module)
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                f"rowcast.{extra} needs {error.name}: pip install 'rowcast[{extra}]'",
                name=error.name,
            ) from error
