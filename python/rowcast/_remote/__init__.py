"""URLs, for the core: src/io/stores.h is the other side. It calls on threads of its own."""

import atexit
import ctypes
import os
from typing import Any

from rowcast import _core
from rowcast._remote._failures import explain
from rowcast._remote._stores import Store
from rowcast._remote._systems import Give, System

# It keeps the GIL, since getting that back takes longer than the copy.
_Give = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t)


def _answer(give: Give, verb: str, url: str, key: str, arguments: str) -> None:
    system, path = Store.find(key).locate(url)
    if verb == "read":
        size, tag, offset, count = map(int, arguments.split())
        system.read(path, (size, tag), offset, count, give)
    elif verb == "version":
        give(b"%d %d" % system.version(path))
    elif verb == "upload":
        system.upload(arguments, path)
    else:
        give(b"".join(os.fsencode(one) + b"\0" for one in _urls(system, url, path)))


def _urls(system: System, url: str, path: str) -> list[str]:
    # As it was written, with its host or the rest of its chain.
    before, _, after = url.partition(path)
    matches = system.list(path)
    if matches == [path]:
        return [url]
    if path not in url:
        return list(map(system.url_of, matches))
    return [f"{before}{match}{after.lstrip('/')}" for match in matches]


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, _Give, ctypes.c_void_p)
def serve(request: int, size: int, give: Any, sink: int) -> int:
    def give_bytes(data: bytes) -> None:
        give(sink, data, len(data))

    try:
        _answer(give_bytes, *os.fsdecode(ctypes.string_at(request, size)).split("\0"))
    except BaseException as error:  # ctypes would swallow it.
        code, message = explain(error)
        give(sink, None, 0)
        give_bytes(message.encode(errors="replace"))
        return code
    return 0


# A call may still be under way while modules are torn down.
ctypes.pythonapi.Py_IncRef(ctypes.py_object(serve))
_core.lend_stores(ctypes.cast(serve, ctypes.c_void_p).value or 0)
atexit.register(_core.lend_stores, 0)
