"""Starts the server whose command it is given, and sends it many requests at once."""

import concurrent.futures
import json
import os
import re
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
import urllib.request

import numpy as np
import onnxruntime

sys.path.insert(0, "")
from clicks import made_up_rows

MODEL = "http://127.0.0.1:8000/v2/models/clicks"


def ask(line):
    request = {"inputs": [{"name": "line", "datatype": "BYTES", "shape": [1, 1], "data": [line]}]}
    with urllib.request.urlopen(f"{MODEL}/infer", json.dumps(request).encode(), 60) as answer:
        return {output["name"]: output["data"][0] for output in json.load(answer)["outputs"]}


def wait_for(server):
    for _ in range(1200):
        assert server.poll() is None
        try:
            return ask("")
        except OSError:
            time.sleep(0.1)
    raise TimeoutError


options = onnxruntime.SessionOptions()
options.register_custom_ops_library(sys.argv[-1])
good = [row.split("\t", 1)[1] for row in made_up_rows()[:400]]
expected = onnxruntime.InferenceSession(sys.argv[-2], options).run(
    ["probabilities"], {"lines": np.array(good)}
)[0][:, 1]
bad = ["oops", "x" + good[0], "[" * 9999, "9" * (3 << 20)]
lines = [bad[at // 10 % 4] if at % 10 == 3 else line for at, line in enumerate(good)]

# Triton's Python backend loads libpython, which a Python outside the system's folders hides.
environment = {**os.environ, "LD_LIBRARY_PATH": sysconfig.get_config_var("LIBDIR")}
# It keeps sockets in its cache, and a socket's path may have only 107 bytes.
cache = tempfile.TemporaryDirectory()
environment["XDG_CACHE_HOME"] = cache.name
with subprocess.Popen(sys.argv[1:], env=environment) as server:
    try:
        wait_for(server)
        with concurrent.futures.ThreadPoolExecutor(32) as pool:
            answers = list(pool.map(ask, lines))
        with urllib.request.urlopen("http://127.0.0.1:8002/metrics", timeout=60) as answer:
            counts = dict(
                re.findall(r"^nv_inference_(\w*count){.*} (\d+)", answer.read().decode(), re.M)
            )
    finally:
        server.send_signal(signal.SIGINT)

valid = np.array([answer["valid"] for answer in answers])
assert valid.tolist() == [at % 10 != 3 for at in range(400)]
np.testing.assert_allclose(
    np.array([answer["score"] for answer in answers])[valid], expected[valid], 1e-5
)
assert int(counts["count"]) == 401 and int(counts["exec_count"]) < 300, counts
