"""Serves the core's requests for URLs, on the core's threads. See src/io/stores.h."""

import atexit
import ctypes
import os
from typing import Any

from rowcast import _core
from rowcast._remote._failures import explain
from rowcast._remote._stores import Store
from rowcast._remote._systems import Give

# PYFUNCTYPE holds the GIL during the call, since taking it back would cost more than the copy.
_Give = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t)


def _answer(give: Give, verb: str, url: str, store: Store, arguments: str) -> None:
    system, path = store.locate(url)
    if verb == "read":
        size, tag, offset, count, is_checked = map(int, arguments.split())
        system.read(path, (size, tag), offset, count, give, bool(is_checked))
    elif verb == "version":
        give(b"%d %d" % system.version(path))
    elif verb == "upload":
        system.upload(arguments, path)
    else:
        entries = [system.find(path)] if verb == "find" else system.list(path)
        give(
            b"".join(
                os.fsencode(f"{name}\0{system.url_of(found, url, path)}\0{kind}\0{target}\0")
                for name, found, kind, target in entries
            )
        )


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, _Give, ctypes.c_void_p)
def serve(request: int, size: int, give: Any, sink: int) -> int:
    def give_bytes(data: bytes) -> None:
        give(sink, data, len(data))

    verb, url, key, arguments = os.fsdecode(ctypes.string_at(request, size)).split("\0")
    store = Store.find(key)
    try:
        _answer(give_bytes, verb, url, store, arguments)
    except BaseException as error:  # ctypes would swallow it.
        code, message = explain(error, store.secrets(url))
        give(sink, None, 0)
        give_bytes(message.encode(errors="replace"))
        return code
    return 0


# A call may still be under way while modules are torn down.
ctypes.pythonapi.Py_IncRef(ctypes.py_object(serve))
_core.lend_stores(ctypes.cast(serve, ctypes.c_void_p).value or 0)
atexit.register(_core.lend_stores, 0)
