"""A web server that can misbehave."""

import re
import socket
import struct
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", length=None, **headers):
        # Before the client can see an answer and count them.
        self.server.sent.append(len(body))
        self.send_response(status)
        for name, value in {
            "Content_Length": len(body) if length is None else length,
            **headers,
        }.items():
            if name != "ETag" or self.server.has_tags:
                self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        server = self.server
        fault = server.fault()
        if server.password not in (None, self.headers["Authorization"]):
            return self.answer(403)
        path = unquote(self.path.partition("?")[0])
        if path.endswith("/") and (page := server.index_page(path)):
            return self.answer(
                403 if path in server.closed else 200, page, Content_Type="text/html"
            )
        if (found := server.files.get(path)) is None:
            return self.answer(404)
        if isinstance(fault, int):
            return self.answer(fault, **server.extra_headers)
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
            return self.answer(416, Content_Range=f"bytes */{len(data)}")
        stop = min(stop, start + server.most_at_once)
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
        self.extra_headers, self.closed, self.most_at_once, self.has_tags = {}, set(), 1 << 40, True
        self.stopped = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def put(self, name, data):
        self.files[f"/{name}"] = data, f'"{zlib.crc32(data)}"'
        return f"http://127.0.0.1:{self.server_port}/{name}"

    def index_page(self, folder):
        """As Apache writes it, with links that sort it and that lead up."""
        below = (name[len(folder) :] for name in self.files if name.startswith(folder))
        steps = {"".join(name.partition("/")[:2]) for name in below}
        links = ["?C=N;O=D", "../", "/", "#top", "https://elsewhere.invalid/a", *map(quote, steps)]
        return steps and "".join(f'<a href="{link}">link</a>' for link in links).encode()

    def handle_error(self, *_):
        pass

    def __exit__(self, *_):
        self.stopped.set()
        self.shutdown()
        self.server_close()
