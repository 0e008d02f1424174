"""Exits, forks and pauses in the middle of a read."""

import io
import os
import queue
import threading

import pytest

import rowcast as rc
from helpers import ID, ids, numbered, python


@pytest.mark.parametrize(
    "work",
    [
        "list(rc.Reader(path, schema, batch_size=100, shuffle=True))",
        "list(rc.Reader(open(path, 'rb'), schema, batch_size=100))",
        "rc.read(path, schema)",
        "rc.decode(lines, schema)",
    ],
)
def test_exiting_while_a_daemon_thread_reads(write, work):
    code = f"""
        import sys, threading, time, rowcast as rc
        path, lines = sys.argv[1], ["1,a"] * 10_000
        schema = rc.Schema({{"id": rc.Number(0), "l": rc.List(rc.Text(1), "|")}}, quote='"')
        def work():
            while True:
                {work}
        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.05)
    """
    path = write(numbered(100_000))
    for _ in range(5):
        assert python(code, path, timeout=60).stderr == ""


def test_exiting_with_a_live_iterator(write):
    code = """
        import sys, rowcast as rc
        batches = iter(rc.Reader(sys.argv[1], rc.infer(sys.argv[1], quote='"'), batch_size=10))
        next(batches)
    """
    assert python(code, write(numbered(100_000))).stderr == ""


def test_forking_while_another_thread_reads(write):
    code = """
        import os, sys, threading, time, warnings, rowcast as rc
        warnings.simplefilter("ignore")
        reader = rc.Reader(sys.argv[1], rc.Schema({"id": rc.Number(0, "int64")}), batch_size=100_000)
        def work():
            while True:
                list(reader)
        threading.Thread(target=work, daemon=True).start()
        for _ in range(10):
            time.sleep(0.01)
            if (child := os.fork()) == 0:
                os._exit(int(sum(batch["id"].sum() for batch in reader) != sum(range(300_000))))
            assert os.waitpid(child, 0)[1] == 0
    """
    python(code, write(numbered(300_000)), timeout=60)


class Trickle(io.RawIOBase):
    def __init__(self):
        self.parts = queue.Queue()

    def read(self, size):
        return self.parts.get(timeout=20)

    def write(self, data):
        for at in range(0, len(data), 4):
            self.parts.put(data[at : at + 4])

    def close(self):
        self.parts.put(b"")


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("kind", ["pipe", "object"])
def test_a_paused_pipe_delivers_what_it_has(kind, threads):
    if kind == "pipe":
        ends = os.pipe()
        source, sink, rows = os.fdopen(ends[0], "rb"), os.fdopen(ends[1], "wb", 0), 5
    else:
        source = sink = Trickle()
        rows = 70  # Detection cannot tell that such an object will give no more.
    batches = iter(rc.Reader(source, ID, batch_size=rows, threads=threads))
    patience = threading.Timer(20, sink.close)
    patience.start()
    for start in (0, rows):
        sink.write(numbered(start + rows, start).encode())
        assert ids([next(batches)]) == [list(range(start, start + rows))]
    assert patience.is_alive()
    patience.cancel()
    sink.close()
    assert list(batches) == []
