"""Turns a failed request's exception into an errno and a message for the core."""

import contextlib
import errno
import re
import time
from collections.abc import Iterable, Iterator
from email.utils import parsedate_to_datetime

# Exceptions are matched by class name, since each client has its own and may not be installed.
_TRANSIENT = re.compile(
    "Timeout|Deadline|Connection(?!Refused)|Disconnected|Payload|Incomplete|Streaming|Unavailable"
)
_PERMANENT = re.compile("SSL|Certificate|DNS")
# With 202 a server says that it is still preparing the file.
_TRANSIENT_STATUS = (202, 408, 429, 500, 502, 503, 504)
# s3fs reports 503 and 500 as the last two.
_TRANSIENT_CODES = (errno.EAGAIN, errno.ETIMEDOUT, errno.EBUSY, errno.EREMOTEIO)
_CODES = {"NotFound": errno.ENOENT, "Permission": errno.EACCES, "IsADirectory": errno.EISDIR}
_LONGEST_PAUSE = 60


def missing() -> OSError:
    return FileNotFoundError(errno.ENOENT, "there is no such file")


def changed() -> OSError:
    return OSError(errno.ESTALE, "the file changed")


class _Refusal(OSError):
    pause = 0


def _seconds(retry_after: str) -> float:
    """Return the delay that a Retry-After header asks for, as a number or as a date."""
    with contextlib.suppress(ValueError):
        if retry_after.isdigit():
            return int(retry_after)
        return parsedate_to_datetime(retry_after).timestamp() - time.time() + 1
    return 0


def of_status(status: int, reason: str | None, retry_after: str = "") -> OSError:
    codes = {401: errno.EACCES, 403: errno.EACCES, 404: errno.ENOENT, 410: errno.ENOENT}
    code = errno.EAGAIN if status in _TRANSIENT_STATUS else codes.get(status, errno.EIO)
    text = f"the server answered {status} {reason or ''}".rstrip()
    if code != errno.EAGAIN:
        return OSError(code, text)
    refusal = _Refusal(code, text)
    refusal.pause = int(min(max(_seconds(retry_after), 0), _LONGEST_PAUSE))
    return refusal


def _class_names(error: BaseException | None) -> Iterator[str]:
    while error is not None:
        yield from (kind.__name__ for kind in type(error).__mro__)
        error = error.__cause__


def explain(error: BaseException, secrets: Iterable[str]) -> tuple[int, str]:
    """Return an errno, which is EAGAIN if a retry may help, and a message without secrets."""
    names = " ".join(_class_names(error))
    code = getattr(error, "errno", None)
    text = getattr(error, "strerror", None) or getattr(error, "message", None) or str(error)
    # Hide any query, which may be a signature. Clients respell URLs and follow redirects, so this
    # goes by pattern.
    text = re.sub(r"\?[^\s/?'\"]*=[^\s'\"]*", "?...", str(text))
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "...")
    text = text[:500].replace("\0", "") or type(error).__name__
    if isinstance(error, _Refusal):
        return errno.EAGAIN, f"{text}\0{error.pause}"
    if code == errno.ESTALE:
        return errno.ESTALE, text
    for name, permanent in _CODES.items():
        if re.search(rf"\b(File)?{name}(Denied)?Error", names):
            return permanent, text
    is_transient = code in _TRANSIENT_CODES or getattr(error, "code", None) in _TRANSIENT_STATUS
    if is_transient or (_TRANSIENT.search(names) and not _PERMANENT.search(names)):
        return errno.EAGAIN, text
    return errno.EIO, text
