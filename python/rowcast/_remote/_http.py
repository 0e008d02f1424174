"""HTTP requests on fsspec's session. fsspec's own reads hide a response's status and version."""

import errno
import re
from collections.abc import Awaitable, Callable
from html.parser import HTMLParser
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote, urljoin

from rowcast import _core
from rowcast._remote._failures import changed, of_status
from rowcast._remote._fsspec import Fsspec
from rowcast._remote._systems import FILE, FOLDER, Entry, Give, Version, tag_of

T = TypeVar("T")

_TIMEOUT_SECONDS = 30
# If the server gives no ETag or date, a hash of this many leading bytes is the file's version.
_SAMPLE = 4096


def _validator(response: Any) -> str | None:
    found: str | None = response.headers.get("ETag") or response.headers.get("Last-Modified")
    return found


def _range_of(response: Any) -> tuple[int, int, int] | None:
    """Return a partial response's start, its end and the whole file's size, or else None."""
    found = re.fullmatch(r"bytes (\d+)-(\d+)/(\d+)", response.headers.get("Content-Range", ""))
    if response.status != 206 or found is None:
        return None
    return int(found[1]), int(found[2]) + 1, int(found[3])


class _Links(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.found: list[str] = []
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found += [link for name, link in attrs if (tag, name) == ("a", "href") and link]


class Http(Fsspec):
    def path_of(self, url: str) -> str:
        return url

    def url_of(self, path: str, known_url: str, known_path: str) -> str:
        return path

    def _get(self, url: str, wanted: str | None, use: Callable[[Any], Awaitable[T]]) -> T:
        import aiohttp
        from fsspec.asyn import sync

        options = {"auto_decompress": False, "read_bufsize": 1 << 20, **self._fs.kwargs}
        headers = {**options.pop("headers", {}), "Accept-Encoding": "identity"}
        if wanted is not None:
            headers["Range"] = f"bytes={wanted}"
        if "timeout" not in self._fs.client_kwargs:
            timeouts = {"sock_connect": _TIMEOUT_SECONDS, "sock_read": _TIMEOUT_SECONDS}
            options.setdefault("timeout", aiohttp.ClientTimeout(**timeouts))

        async def get() -> T:
            session = await self._fs.set_session()
            async with session.get(self._fs.encode_url(url), headers=headers, **options) as answer:
                if answer.status not in ((200, 203, 206, 416) if wanted else (200, 203)):
                    pause = answer.headers.get("Retry-After", "")
                    raise of_status(answer.status, answer.reason, pause)
                return await use(answer)

        result: T = sync(self._fs.loop, get)
        return result

    def find(self, path: str) -> Entry:
        # A question mark starts the query.
        own, mark, query = path.partition("?")
        if "*" not in own and not own.endswith("/"):
            self._copies.pop(path, None)
            self.version(path)
            return Entry("", path, FILE)
        start = own.rfind("/", 0, re.search(r"[*[]|$", own).start()) + 1  # type: ignore[union-attr]
        if "=" not in query:
            own, mark, query = path, "", ""
        return Entry(unquote(own[start:]), own[:start] + mark + query, FOLDER)

    def list(self, folder: str) -> list[Entry]:
        """List the links of an index page that lead one level down."""

        async def page(response: Any) -> tuple[str, str]:
            if "html" not in response.content_type and "Content-Type" in response.headers:
                raise OSError(errno.EIO, "this is no index page; list the files' URLs instead")
            return str(response.url).partition("?")[0], await response.text(errors="replace")

        base, text = self._get(folder, None, page)
        base = base.removesuffix("/") + "/"
        query = folder.partition("?")[2]
        entries = {}
        for link in _Links(text).found:
            url, _, own_query = urljoin(base, link).partition("#")[0].partition("?")
            step = unquote(url).removeprefix(unquote(base))
            name = step.removesuffix("/")
            if name and "/" not in name:
                signed = f"{url}?{own_query or query}".removesuffix("?")
                entries[name] = Entry(name, signed, FILE if name == step else FOLDER)
        return [*entries.values()]

    def version(self, path: str) -> Version:
        """Find the file's version with a GET, since a signed URL allows no HEAD."""

        async def look(response: Any) -> tuple[int | None, str | None]:
            if (
                response.history
                and response.url.path.endswith("/")
                and "html" in response.content_type
            ):
                raise IsADirectoryError(
                    errno.EISDIR, "this is a folder or a web page; end a folder with /"
                )
            if response.status == 416 and response.headers.get("Content-Range") == "bytes */0":
                return 0, "empty"
            if (found := _range_of(response)) is not None and response.content_length == 1:
                await response.read()  # Reading the body lets the connection be reused.
            return found and found[2], _validator(response)

        async def sample(response: Any) -> int:
            if _range_of(response) is None:
                raise OSError(errno.EAGAIN, "the server ignored the Range that was asked for")
            return _core.fingerprint(await response.read())

        def save(local: Path) -> None:
            async def write(response: Any) -> None:
                with local.open("wb") as file:
                    async for chunk in response.content.iter_any():
                        file.write(chunk)

            self._get(path, None, write)

        size, validator = self._get(path, "0-0", look)
        if size is None:
            server = path.split("/")[2].rpartition("@")[2]
            return self._copy(path, validator, save, f"the server {server} ignores Range")
        return size, tag_of(validator or self._get(path, f"0-{_SAMPLE - 1}", sample))

    def _fetch(
        self, path: str, version: Version, offset: int, size: int, give: Give, is_checked: bool
    ) -> None:
        end = offset + size

        async def take(response: Any) -> tuple[int, bool]:
            """Pass the body on. Return where it ends, and whether the response had a validator."""
            validator = _validator(response)
            start, stop, whole = _range_of(response) or (0, version[0], version[0])
            is_same = whole == version[0] and (not validator or tag_of(validator) == version[1])
            if response.status == 416 or not is_same:
                raise changed()
            if start != offset or not start < stop <= end:
                raise OSError(errno.EAGAIN, "the server ignored the Range that was asked for")
            left = stop - start
            async for chunk, _ in response.content.iter_chunks():
                give(chunk)
                if (left := left - len(chunk)) < 0:
                    break
            # If the body has the wrong length, stop here. The core notices, and asks again.
            return stop if left == 0 else end, bool(validator)

        # A server may send less than was asked.
        while offset < end:
            offset, is_named = self._get(path, f"{offset}-{end - 1}", take)
            if not is_named and offset == version[0]:
                self._confirm(path, version)
