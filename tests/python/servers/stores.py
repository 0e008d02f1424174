"""Each store that can be served on loopback, behind one face for the contract."""

import contextlib
import io
import itertools
import logging
import os
import socket
import subprocess
import sys
import threading
import time
import zipfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

import fsspec
import paramiko
from faulty_http import Server
from fsspec.implementations.local import LocalFileSystem
from fsspec.spec import AbstractBufferedFile, AbstractFileSystem
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.servers import ThreadedFTPServer

from helpers import eventually

SECRET = "hunter2-not-for-logs"
_TIMES = itertools.count(1_600_000_000, 10)


@dataclass
class Store:
    url: Callable[[str], str]
    put: Callable[[str, bytes], object]
    options: dict = field(default_factory=dict)
    close_folder: Callable[[str], object] | None = None
    is_snapshot: bool = False
    """Whether it goes on serving the file that it first saw."""


def _writer(folder):
    def put(name, data):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
        os.utime(folder / name, (next(_TIMES),) * 2)  # Some protocols count whole seconds.

    return put


@contextlib.contextmanager
def moto(port):
    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            assert eventually(is_listening)
            system = fsspec.filesystem(
                "s3", endpoint_url=f"http://127.0.0.1:{port}", key="made-up", secret=SECRET
            )
            system.mkdir("bucket")
            yield system
        finally:
            server.terminate()


@contextlib.contextmanager
def s3(_):
    from s3fs import S3FileSystem

    closed, lsdir = set(), S3FileSystem._lsdir

    # moto has no rule that forbids one prefix.
    async def refusing(self, path, *arguments, **keywords):
        if path.rstrip("/") in closed:
            raise PermissionError("Access Denied")
        return await lsdir(self, path, *arguments, **keywords)

    with moto(5056) as system:
        S3FileSystem._lsdir = refusing
        yield Store(
            "s3://bucket/{}".format,
            lambda name, data: system.pipe(f"bucket/{name}", data),
            system.storage_options,
            lambda name: closed.add(f"bucket/{name}"),
        )
        S3FileSystem._lsdir = lsdir


@contextlib.contextmanager
def http(_):
    with Server() as server:
        server.password = SECRET
        yield Store(
            f"http://127.0.0.1:{server.server_port}/{{}}".format,
            server.put,
            {"headers": {"Authorization": SECRET}},
            lambda name: server.closed.add(f"/{name}/"),
        )


@contextlib.contextmanager
def ftp(folder):
    closed = set()

    class Handler(FTPHandler):
        authorizer = DummyAuthorizer()
        auth_failed_timeout = 0

        def process_command(self, command, *arguments, **keywords):
            if command in ("MLSD", "LIST") and arguments[0] in closed:
                return self.respond("550 Permission denied.")
            return super().process_command(command, *arguments, **keywords)

    logging.getLogger("pyftpdlib").addHandler(logging.NullHandler())
    Handler.authorizer.add_user("me", SECRET, str(folder))
    server = ThreadedFTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, kwargs={"timeout": 0.1}, daemon=True).start()
    yield Store(
        f"ftp://me:{SECRET}@127.0.0.1:{server.address[1]}/{{}}".format,
        _writer(folder),
        close_folder=lambda name: closed.add(str(folder / name)),
    )
    server.close_all()


@contextlib.contextmanager
def sftp(folder):
    closed, key = set(), paramiko.ECDSAKey.generate()

    class Login(paramiko.ServerInterface):
        def check_auth_password(self, _, password):
            return paramiko.AUTH_SUCCESSFUL if password == SECRET else paramiko.AUTH_FAILED

        def check_channel_request(self, *_):
            return paramiko.OPEN_SUCCEEDED

    def answering(method):
        def answer(self, path, *arguments):
            try:
                return method(self, f"{folder}{path}", *arguments)
            except OSError as error:
                return paramiko.SFTPServer.convert_errno(error.errno)

        return answer

    class Handle(paramiko.SFTPHandle):
        def stat(self):
            return paramiko.SFTPAttributes.from_stat(os.fstat(self.readfile.fileno()))

    class Files(paramiko.SFTPServerInterface):
        @answering
        def list_folder(self, path):
            if path in closed:
                return paramiko.SFTP_PERMISSION_DENIED
            names = os.listdir(path)
            return [
                paramiko.SFTPAttributes.from_stat(os.lstat(f"{path}/{name}"), name)
                for name in names
            ]

        @answering
        def stat(self, path):
            return paramiko.SFTPAttributes.from_stat(os.stat(path))

        @answering
        def canonicalize(self, path):
            return os.path.realpath(path).removeprefix(str(folder)) or "/"

        @answering
        def open(self, path, flags, _):
            handle = Handle(flags)
            handle.readfile = open(path, "rb")  # noqa: SIM115
            return handle

    def serve():
        with contextlib.suppress(OSError):
            while True:
                connection = listener.accept()[0]
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                transport = paramiko.Transport(connection)
                transport.add_server_key(key)
                transport.set_subsystem_handler("sftp", paramiko.SFTPServer, Files)
                transport.start_server(threading.Event(), Login())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield Store(
            f"sftp://127.0.0.1:{listener.getsockname()[1]}/{{}}".format,
            _writer(folder),
            {"username": "me", "password": SECRET, "look_for_keys": False, "allow_agent": False},
            lambda name: closed.add(str(folder / name)),
        )


@contextlib.contextmanager
def zip_at_a_url(_):
    files = {}

    def url(name):
        with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
            for member, data in files.items():
                archive.writestr(member, data)
        return f"zip://{name}::{server.put(f'{hash(tuple(files.items()))}.zip', out.getvalue())}?sig={SECRET}"

    with Server() as server:
        yield Store(url, files.__setitem__, is_snapshot=True)


class Own(AbstractFileSystem):
    """As fsspec's guide has a user write one: a listing, and a file that fetches ranges."""

    protocol = "own"
    closed: ClassVar = set()
    sizes: ClassVar = {}
    counts: ClassVar = Counter()
    delay = 0

    def __init__(self, token=None, **options):
        super().__init__(**options)
        self.token, self.in_use = token, threading.Lock()

    def ls(self, path, detail=True, **_):
        path = self._strip_protocol(path)
        self.counts["listings"] += 1
        if path in self.closed:
            raise PermissionError(f"the token {self.token} may not list this")
        found = LocalFileSystem().ls(path, detail=True)
        return [{**info, "size": self.sizes.get(info["name"], info["size"])} for info in found]

    def _open(self, path, mode="rb", **options):
        return OwnFile(self, path, mode, **options)


class OwnFile(AbstractBufferedFile):
    def _fetch_range(self, start, end):
        assert self.fs.in_use.acquire(blocking=False), "two threads use one instance"
        try:
            self.fs.counts[id(self.fs)] += 1
            time.sleep(self.fs.delay)
            data = LocalFileSystem().cat_file(self.path, start, end)
        finally:
            self.fs.in_use.release()
        self.fs.counts["bytes"] += len(data)
        return data


fsspec.register_implementation("own", Own)


@contextlib.contextmanager
def own(folder):
    yield Store(
        f"own://{folder}/{{}}".format,
        _writer(folder),
        {"token": SECRET},
        lambda name: Own.closed.add(str(folder / name)),
    )


@contextlib.contextmanager
def simplecache(folder):
    with own(folder) as store:
        options = {"own": store.options}
        yield Store(
            lambda name: f"simplecache::{store.url(name)}",
            store.put,
            options,
            store.close_folder,
            True,
        )


ALL = [s3, http, ftp, sftp, zip_at_a_url, simplecache, own]
