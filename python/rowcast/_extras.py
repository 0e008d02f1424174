"""The libraries that only some of rowcast needs."""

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
