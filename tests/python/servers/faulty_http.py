"""A web server that can misbehave."""

import re
import socket
import struct
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", length=None, **headers):
        self.send_response(status)
        for name, value in {
            "Content_Length": len(body) if length is None else length,
            **headers,
        }.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.server.sent.append(len(body))
        self.wfile.write(body)

    def do_GET(self):
        server = self.server
        fault = server.fault()
        if server.password not in (None, self.headers["Authorization"]):
            return self.answer(403)
        if (found := server.files.get(self.path.partition("?")[0])) is None:
            return self.answer(404)
        if isinstance(fault, int):
            return self.answer(fault)
        if fault == "stall":
            server.stopped.wait(30)
        if fault in ("stall", "drop"):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.close_connection = True
            return None
        data, tag = found
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
        if wanted is None or fault == "no ranges":
            return self.answer(200, data, ETag=tag)
        start, stop = int(wanted[1]), min(int(wanted[2]) + 1, len(data))
        if start >= len(data):
            return self.answer(416)
        time.sleep(server.delay)
        body = data[start : (start + stop) // 2 if fault in ("cut", "short") else stop]
        self.close_connection = fault == "cut"
        place = f"bytes {start}-{stop - 1}/{len(data)}"
        return self.answer(
            206, body, stop - start if fault == "cut" else None, Content_Range=place, ETag=tag
        )


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.sent, self.password, self.delay = {}, [], None, 0
        self.fault = lambda: None
        self.stopped = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def put(self, name, data):
        self.files[f"/{name}"] = data, f'"{zlib.crc32(data)}"'
        return f"http://127.0.0.1:{self.server_port}/{name}"

    def handle_error(self, *_):
        pass

    def __exit__(self, *_):
        self.stopped.set()
        self.shutdown()
        self.server_close()
