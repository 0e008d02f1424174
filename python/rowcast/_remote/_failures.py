"""What the core is told of a request that failed."""

import errno
import re
from collections.abc import Iterator

# Each client has classes of its own, and none of them need be installed.
_PASSING = re.compile(
    "Timeout|Deadline|Connection(?!Refused)|Disconnected|Payload|Incomplete|Streaming|Unavailable"
)
_LASTING = re.compile("SSL|Certificate|DNS")
_PASSING_STATUS = (408, 429, 500, 502, 503, 504)
# s3fs reports 503 and 500 as the last two.
_PASSING_CODES = (errno.EAGAIN, errno.ETIMEDOUT, errno.EBUSY, errno.EREMOTEIO)
_CODES = {"NotFound": errno.ENOENT, "Permission": errno.EACCES, "IsADirectory": errno.EISDIR}


def changed() -> OSError:
    return OSError(errno.ESTALE, "the file changed")


def of_status(status: int, reason: str | None) -> OSError:
    codes = {401: errno.EACCES, 403: errno.EACCES, 404: errno.ENOENT, 410: errno.ENOENT}
    code = errno.EAGAIN if status in _PASSING_STATUS else codes.get(status, errno.EIO)
    return OSError(code, f"the server answered {status} {reason or ''}".rstrip())


def _class_names(error: BaseException | None) -> Iterator[str]:
    while error is not None:
        yield from (kind.__name__ for kind in type(error).__mro__)
        error = error.__cause__


def explain(error: BaseException) -> tuple[int, str]:
    """An errno, which is EAGAIN if another try may help, and a message."""
    names = " ".join(_class_names(error))
    code = getattr(error, "errno", None)
    text = getattr(error, "strerror", None) or getattr(error, "message", None) or str(error)
    text = str(text)[:500] or type(error).__name__
    if code == errno.ESTALE:
        return errno.ESTALE, text
    for name, lasting in _CODES.items():
        if re.search(rf"\b(File)?{name}(Denied)?Error", names):
            return lasting, text
    is_passing = code in _PASSING_CODES or getattr(error, "code", None) in _PASSING_STATUS
    if is_passing or (_PASSING.search(names) and not _LASTING.search(names)):
        return errno.EAGAIN, text
    return errno.EIO, text
