"""HTTP on fsspec's session. Its own reads show neither the status nor the version of an answer."""

import errno
import os
import re
import tempfile
import threading
import uuid
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

from rowcast._errors import warn
from rowcast._remote._failures import changed, of_status
from rowcast._remote._systems import Fsspec, Give, Version, tag_of

T = TypeVar("T")

_PATIENCE_SECONDS = 30


def _validator(response: Any) -> str | None:
    found: str | None = response.headers.get("ETag") or response.headers.get("Last-Modified")
    return found


def _range_of(response: Any) -> tuple[int, Version] | None:
    """Where a partial answer starts, and the version of the whole."""
    found = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
    if response.status != 206 or found is None:
        return None
    return int(found[1]), (int(found[2]), tag_of(_validator(response)))


class Http(Fsspec):
    def __init__(self, system: Any, path: str) -> None:
        super().__init__(system, path)
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        # Of the files whose server ignores Range.
        self._downloads: dict[str, tuple[str | None, Version, Path]] = {}

    def _get(self, url: str, wanted: str | None, use: Callable[[Any], Awaitable[T]]) -> T:
        import aiohttp
        from fsspec.asyn import sync

        options = {"auto_decompress": False, "read_bufsize": 1 << 20, **self._fs.kwargs}
        headers = {**options.pop("headers", {}), "Accept-Encoding": "identity"}
        if wanted is not None:
            headers["Range"] = f"bytes={wanted}"
        if "timeout" not in self._fs.client_kwargs:
            patience = {"sock_connect": _PATIENCE_SECONDS, "sock_read": _PATIENCE_SECONDS}
            options.setdefault("timeout", aiohttp.ClientTimeout(**patience))

        async def get() -> T:
            session = await self._fs.set_session()
            async with session.get(self._fs.encode_url(url), headers=headers, **options) as answer:
                if answer.status >= 300 and answer.status != 416:
                    raise of_status(answer.status, answer.reason)
                return await use(answer)

        result: T = sync(self._fs.loop, get)
        return result

    def list(self, path: str) -> list[str]:
        # A question mark starts the query. Listings are the links of an index page.
        if "*" in path.partition("?")[0] or path.endswith("/"):
            return super().list(path)
        self._downloads.pop(path, None)
        self.version(path)
        return [path]

    def _is_folder(self, path: str) -> bool:
        if not path.endswith("/"):
            raise FileNotFoundError(errno.ENOENT, "there is no such file")
        return True

    def version(self, path: str) -> Version:
        """By a GET, since a signed URL allows no HEAD."""

        async def look(response: Any) -> tuple[Version | None, str | None]:
            if (
                response.history
                and response.url.path.endswith("/")
                and "html" in response.content_type
            ):
                raise IsADirectoryError(
                    errno.EISDIR, "this is a folder or a web page; end a folder with /"
                )
            if response.status == 416:
                return (0, 1), None
            if (found := _range_of(response)) is not None and response.content_length == 1:
                await response.read()  # So that the connection is kept.
            return found and found[1], _validator(response)

        version, validator = self._get(path, "0-0", look)
        if version is not None:
            return version
        with self._checks.setdefault(path, threading.Lock()):
            if path not in self._downloads or self._downloads[path][0] != validator:
                self._downloads[path] = self._download(path)
            return self._downloads[path][1]

    def _download(self, url: str) -> tuple[str | None, Version, Path]:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="rowcast-")
        path = Path(self._folder.name, str(tag_of(url)))

        async def save(response: Any) -> str | None:
            with path.with_suffix(".part").open("wb") as file:
                async for chunk in response.content.iter_any():
                    file.write(chunk)
            return _validator(response)

        validator = self._get(url, None, save)
        size = path.with_suffix(".part").replace(path).stat().st_size
        if size > 1:
            warn(
                f"{url.partition('?')[0]}: the server ignores Range, so each process downloads all "
                "of the file to a temporary folder first"
            )
        return validator, (size, tag_of(validator or uuid.uuid4())), path

    def read(self, path: str, version: Version, offset: int, size: int, give: Give) -> None:
        if path in self._downloads:
            _, downloaded, local = self._downloads[path]
            if downloaded != version:
                raise changed()
            with local.open("rb") as file:
                return give(os.pread(file.fileno(), size, offset))

        async def take(response: Any) -> None:
            found = _range_of(response)
            if response.status == 416 or (found is not None and found[1] != version):
                raise changed()
            is_whole = size == version[0] and tag_of(_validator(response)) == version[1]
            if (found[0] != offset) if found else not is_whole:
                raise OSError(errno.EAGAIN, "the server ignored the Range that was asked for")
            left = size
            async for chunk, _ in response.content.iter_chunks():
                give(chunk)
                if (left := left - len(chunk)) < 0:
                    return

        return self._get(path, f"{offset}-{offset + size - 1}", take)
