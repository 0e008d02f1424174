"""URLs, for the core: src/io/stores.h is the other side. It calls on threads of its own."""

import atexit
import ctypes
import os
from collections.abc import Iterable
from typing import Any

from rowcast import _core
from rowcast._remote._failures import explain
from rowcast._remote._stores import Store

_Give = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t)


def _answer(verb: str, url: str, key: str, arguments: str) -> Iterable[bytes]:
    system, path = Store.find(key).locate(url)
    if verb == "read":
        size, tag, offset, count = map(int, arguments.split())
        return system.read(path, (size, tag), offset, count)
    if verb == "version":
        return [b"%d %d" % system.version(path)]
    if verb == "upload":
        system.upload(arguments, path)
        return []
    # As it was written, with its host or the rest of its chain.
    before, _, after = url.partition(path)
    matches = system.list(path)
    urls = (
        [url]
        if matches == [path]
        else [
            f"{before}{match}{after.lstrip('/')}" if path in url else system.url_of(match)
            for match in matches
        ]
    )
    return [b"".join(os.fsencode(one) + b"\0" for one in urls)]


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, _Give, ctypes.c_void_p)
def serve(request: int, size: int, give: Any, sink: int) -> int:
    try:
        code, parts = 0, list(_answer(*os.fsdecode(ctypes.string_at(request, size)).split("\0")))
    except BaseException as error:  # ctypes would swallow it.
        code, message = explain(error)
        parts = [message.encode(errors="replace")]
    for part in parts:
        give(sink, part, len(part))
    return code


# A call may still be under way while modules are torn down.
ctypes.pythonapi.Py_IncRef(ctypes.py_object(serve))
_core.lend_stores(ctypes.cast(serve, ctypes.c_void_p).value or 0)
atexit.register(_core.lend_stores, 0)
