"""File systems for which fsspec's common methods are too slow, or leave something out."""

import contextlib
import errno
import ftplib
import os
from typing import Any

from rowcast._remote._failures import missing
from rowcast._remote._fsspec import Fsspec


class Local(Fsspec):
    def _target(self, path: str) -> str:
        return os.path.realpath(path)


class Sftp(Fsspec):
    # OpenSSH starts to drop connections when ten are logging in.
    most_connections = 8

    def _target(self, path: str) -> str:
        with self._pool.taken() as system, contextlib.suppress(FileNotFoundError):
            return str(system.ftp.normalize(path or "/"))
        return ""

    def _read(self, path: str, offset: int, size: int) -> bytes:
        with self._pool.taken() as system, system.ftp.open(path, "rb") as file:
            # A plain read waits for each 32 KiB in turn.
            size = min(size, max(file.stat().st_size - offset, 0))
            return b"".join(file.readv([(offset, size)])) if size else b""


class Ftp(Fsspec):
    most_connections = 8

    def _target(self, path: str) -> str:
        with contextlib.suppress(FileNotFoundError):
            return str(self._info(path).get("unique", ""))
        return ""

    def _ls(self, system: Any, folder: str) -> Any:
        system.invalidate_cache()
        found = system.ls(folder, detail=True)
        # fsspec returns nothing for a folder that it could not list, but caches only real listings.
        if system._strip_protocol(folder) not in system.dircache:
            raise PermissionError(errno.EACCES, "the server would not list this folder")
        return found

    def _read_all(self, system: Any, path: str) -> bytes:
        return bytes(system.cat_file(path))

    def _read(self, path: str, offset: int, size: int) -> bytes:
        """Read with ftplib, since fsspec's own read lists the folder and reads ahead."""
        with self._pool.taken() as system:
            try:
                system.ftp.voidcmd("TYPE I")
                with (
                    system.ftp.transfercmd(f"RETR {path}", offset) as connection,
                    connection.makefile("rb") as stream,
                ):
                    data: bytes = stream.read(size)
                # Closing the connection early makes the server reply with an error.
                with contextlib.suppress(ftplib.error_temp):
                    system.ftp.voidresp()
            except ftplib.error_perm as error:
                raise missing() if "550" in str(error) else error from None
            except (OSError, EOFError, ftplib.Error) as error:
                system._connect()
                raise OSError(errno.EAGAIN, str(error)) from None
        return data
