import gzip
import io
import itertools
import json
import os
import random
import signal
import sys
import threading
import time
import urllib.request
import zipfile

import pytest
from faulty_http import Server

import rowcast as rc
from helpers import ID, eventually, flat, ids, python, run

ROWS = 100_000
TEXT = "".join(f"{i},{random.Random(i).randbytes(40).hex()}\n" for i in range(ROWS)).encode()
SIZES = {"shuffle_block": 1 << 18, "shuffle_window": 1 << 22}


@pytest.fixture
def server():
    with Server() as started:
        yield started


def batches(files, **options):
    return ids(rc.Reader(files, ID, batch_size=1000, **options))


@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 1)])
def test_a_json_document_is_read_as_the_local_file_is(server, write, pack):
    rows = [{"id": i, "text": "]}," * 20} for i in range(ROWS)]
    data = pack(json.dumps({"rows": rows, "more": rows}).encode())
    schema = rc.Schema({"id": rc.Number("id", "int64")}, records="rows")
    for options in ({}, {"shuffle": True, "shard": (1, 3), **SIZES}):
        remote, local = (
            ids(rc.Reader(files, schema, batch_size=1000, **options))
            for files in (server.put("a.json", data), write(data))
        )
        assert remote == local and len(local) == (34 if options else 100)


@pytest.mark.parametrize("compress", [bytes, lambda data: gzip.compress(data, 1)])
def test_packed_rows_are_those_of_the_local_file(server, write, compress):
    data = compress(
        "".join(json.dumps({"ids": [i] * (i % 9)}) + "\n" for i in range(ROWS)).encode()
    )
    schema = rc.Schema({"id": rc.List(rc.Number("ids", "int64"))})
    for options in ({}, {"shuffle": True, "shard": (1, 3), **SIZES}):
        remote, local = (
            [
                batch["input_ids"].tolist()
                for batch in rc.Reader(files, schema, batch_size=99, pack=256, **options)
            ]
            for files in (server.put("a.jsonl", data), write(data))
        )
        assert remote == local and len(local) == (6 if options else 16)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 1)])
def test_batches_equal_the_local_files_and_little_else_is_fetched(server, write, pack, threads):
    data = pack(TEXT)
    url, path = server.put("a", data), write(data)
    assert batches(f"{url}?signed=*", threads=threads) == batches(path)
    assert sum(server.sent) < 1.05 * len(data) + 300_000
    large = {"shuffle_block": 1 << 20, "shuffle_window": 1 << 28}
    assert batches(url, shuffle=True, threads=threads) == batches(path, shuffle=True, **large)
    for options in ({"shuffle": True, **SIZES}, {}):
        batches(url, shard=(0, 3), **options)
        server.sent.clear()
        assert batches(url, shard=(1, 3), threads=threads, **options) == batches(
            path, shard=(1, 3), **options
        )
        assert sum(server.sent) < len(data) / 3 + 1_400_000


def test_many_files_and_an_archive(server):
    lines = TEXT.splitlines(keepends=True)
    parts = [b"".join(lines[at : at + 1000]) for at in range(0, ROWS, 1000)]
    urls = [server.put(f"p{i}", part) for i, part in enumerate([*parts, b""])]
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", TEXT)
    for files in (urls, server.put("a.zip", out.getvalue())):
        assert rc.read(files, header=False)["column_0"].tolist() == list(range(ROWS))
        assert sorted(flat(batches(files, shuffle=True))) == list(range(ROWS))


@pytest.mark.parametrize("fault", ["drop", "stall", "cut", "short", 503, 429, 202])
def test_passing_faults_are_tried_again(server, fault):
    url = server.put("a", TEXT)
    turns = itertools.count()
    server.fault = lambda: fault if next(turns) in (0, 3, 4, 9, 14, 15, 16, 25) else None
    options = {"storage_options": {"timeout": 1}}
    assert flat(batches(url, **options)) == list(range(ROWS))
    assert sorted(flat(batches(url, shuffle=True, **options))) == list(range(ROWS))


def test_lasting_faults_name_the_url_and_no_secret(server):
    url = server.put("a", TEXT)
    with pytest.raises(FileNotFoundError, match=f"404.*{url}b"):
        batches(url + "b")
    server.password = "open sesame"
    with pytest.raises(PermissionError, match=url) as caught:
        batches(url, storage_options={"headers": {"Authorization": "hunter2"}})
    assert "hunter2" not in str(caught.value)
    reader = rc.Reader(
        url, ID, batch_size=9, storage_options={"headers": {"Authorization": "open sesame"}}
    )
    assert "sesame" not in json.dumps(reader.state_dict())
    server.fault = lambda: 503
    server.sent.clear()
    with pytest.raises(OSError, match=f"503.*gave up after 7 tries.*{url}"):
        list(reader)
    assert len(server.sent) == 7


@pytest.mark.parametrize("status", [204, 416])
def test_an_answer_with_no_file_is_no_empty_file(server, status):
    server.fault = lambda: status
    with pytest.raises(OSError, match=f"answered {status}"):
        batches(server.put("a", TEXT))


def test_retry_after_is_obeyed(server):
    asked = []
    server.extra_headers = {"Retry_After": "1"}
    server.fault = lambda: asked.append(time.monotonic()) or (429 if len(asked) == 1 else None)
    assert batches(server.put("a", b"1,a\n")) == [[1]]
    assert asked[1] - asked[0] >= 1


def test_answers_that_are_shorter_than_asked(server):
    server.most_at_once = 100_000
    assert flat(batches(server.put("a", TEXT))) == list(range(ROWS))


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_file_with_no_tag_that_changes(server, shuffle):
    server.has_tags = False
    running = iter(
        rc.Reader(server.put("a", TEXT * 12), ID, batch_size=1000, shuffle=shuffle, **SIZES)
    )
    next(running)
    server.put("a", (TEXT * 12).replace(b"a", b"b"))
    with pytest.raises(OSError, match="changed"):
        list(running)


def test_a_signature_is_never_shown(server):
    url = server.put("a", b"x,a\n")
    for files, error in [
        (url, rc.DecodeError),
        (f"{url}b", OSError),
        ("http://127.0.0.1:9/a", OSError),
    ]:
        with pytest.raises(error) as caught:
            batches(f"{files}?X-Amz-Signature=hunter2".replace("://", "://me:hunter2@"))
        assert "hunter2" not in f"{caught.value} {caught.value!r} {vars(caught.value)}"


def test_a_file_that_changes_during_a_pass(server):
    url = server.put("a", TEXT * 12)
    running = iter(rc.Reader(url, ID, batch_size=1000))
    next(running)
    server.put("a", (TEXT * 12).replace(b"a", b"b"))
    with pytest.raises(OSError, match=f"{url}.*changed"):
        list(running)


def test_what_is_fetched_ahead_is_bounded(server):
    running = iter(rc.Reader(server.put("a", TEXT * 20), ID, batch_size=1000))
    next(running)
    assert eventually(lambda: sum(server.sent) > 60e6)
    threading.Event().wait(0.3)
    # 64 MiB are fetched ahead of the text that the queue of batches holds, which is up to 16 MiB.
    assert sum(server.sent) < 80 * 2**20 < 20 * len(TEXT)


def test_a_server_that_ignores_range(server, write):
    server.fault = lambda: "no ranges"
    with pytest.warns(UserWarning, match="ignores Range"):
        found = batches(server.put("a", TEXT), shuffle=True, **SIZES)
    assert found == batches(write(TEXT), shuffle=True, **SIZES)


def test_a_stalled_server_holds_up_neither_a_signal_nor_the_exit(server):
    url = server.put("a", TEXT)
    reader = rc.Reader(url, ID, batch_size=1000)
    turns = itertools.count()
    server.fault = lambda: "stall" if next(turns) > 2 else None
    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGUSR1)).start()
    with pytest.raises(KeyboardInterrupt):
        list(reader)
    signal.signal(signal.SIGUSR1, previous)
    server.fault, server.delay = lambda: None, 0.02
    code = "import sys, rowcast as rc; r = iter(rc.Reader(sys.argv[1], rc.Schema({'x': rc.Number(0)}), batch_size=9)); next(r)"
    for _ in range(3):
        assert python(code, server.put("b", TEXT * 8), timeout=20).stderr == ""


def test_a_response_object_that_is_cut_short(server):
    server.fault = lambda: "cut"
    request = urllib.request.Request(
        server.put("a", TEXT), headers={"Range": f"bytes=0-{len(TEXT)}"}
    )
    with pytest.raises(OSError, match="before its length"):
        rc.read(urllib.request.urlopen(request), ID, on_error="skip")


def test_the_command_line_needs_no_tensorflow(server, tmp_path):
    server.password = "key"
    code = "import sys; sys.modules['tensorflow'] = None; from rowcast._cli import main; main()"
    given = [
        server.put("a", b"x,y\n1,2\n3,4\n"),
        "--storage-options",
        '{"headers": {"Authorization": "key"}}',
    ]
    for command, expected in [
        (["head"], "int64"),
        (["check"], "Good rows: 2"),
        (["index"], "2 rows"),
        (["convert", "-o", tmp_path / "out"], "2 rows"),
    ]:
        assert expected in run(sys.executable, "-c", code, *command, *given).stdout
