"""Serves one file with an object store's delays: slow_server.py FILE.

GET /sent returns the count of bytes served so far, as the reason phrase of its status line.
"""

import os
import re
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8080
_WAIT_SECONDS = 0.03
_BYTES_A_SECOND = 80e6

_sent: list[int] = []


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        if self.path == "/sent":
            self.send_response(200, str(sum(_sent)))
            self.send_header("Content-Length", "0")
            self.end_headers()
            return
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        _sent.append(count := last + 1 - first)
        time.sleep(_WAIT_SECONDS + count / _BYTES_A_SECOND)
        with open(sys.argv[1], "rb") as file:
            self.send_response(206)
            self.send_header("Content-Length", str(count))
            self.send_header("Content-Range", f"bytes {first}-{last}/{os.path.getsize(file.name)}")
            self.send_header("ETag", '"1"')
            self.end_headers()
            self.connection.sendfile(file, first, count)


if __name__ == "__main__":
    ThreadingHTTPServer.request_queue_size = 256
    server = ThreadingHTTPServer(("127.0.0.1", PORT), _Handler)
    print("listening", flush=True)
    server.serve_forever()
