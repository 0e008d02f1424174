"""Lines in memory, through the ops."""

import ctypes
import subprocess
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import rowcast as rc
import rowcast.tensorflow as rtf
import tf_peers
from harness import Bench, against, check_equal, rates, timer
from tf_peers import check_datasets, dataset_timer, lines_in_memory
from workloads import BATCH, WORKLOADS

_TARGETS = {"wide": 100, "pixels": 25, "floats": 10, "higgs": 10, "clicks": 8}


def _baselines(bench: Bench) -> Any:
    library = bench.folder / "baselines.so"
    source = Path(__file__).with_name("baselines.cc")
    subprocess.run(["c++", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
    return ctypes.CDLL(str(library))


def _batched(path: Path) -> list[bytes]:
    lines = path.read_bytes().splitlines(keepends=True)
    return [b"".join(lines[at : at + BATCH]) for at in range(0, len(lines), BATCH)]


def _run_on(function: Any, batches: list[bytes], out: Any) -> None:
    for text in batches:
        size = ctypes.c_size_t
        function(text, size(len(text)), ctypes.c_void_p(out.ctypes.data), size(out.nbytes))


def run(bench: Bench) -> None:
    baselines = _baselines(bench)
    for name, target in _TARGETS.items():
        workload = WORKLOADS[name]
        path = bench.file(workload)
        lines = lines_in_memory(path)
        ours = lines.map(partial(rtf.decode, schema=workload.schema))
        theirs = lines.map(partial(tf_peers.decode_csv, workload))
        check_datasets(ours, theirs)
        batches = _batched(path)
        out = np.ones(BATCH * (4 * workload.numeric + 8 * workload.text), np.uint8)
        copying = timer(partial(_run_on, baselines.copy_bytes, batches, out))
        speed, peer, copy = rates(path, dataset_timer(ours), dataset_timer(theirs), copying)
        cells = sum(text.count(b"\n") for text in batches) * (workload.numeric + workload.text)
        row = {"workload": name, "rtf.decode": speed, "decode_csv": peer}
        cost = {"ns a value": path.stat().st_size / speed * 1e3 / cells, "copy": copy}
        share = {"share of copy": f"{speed / copy:.0%}"}
        bench.add("Lines in memory, MB/s", row | against(speed / peer, target) | cost | share)

    wide = WORKLOADS["wide"]
    path = bench.file(wide)
    batches, out = _batched(path), np.ones((BATCH, wide.numeric), np.float32)
    _run_on(baselines.byte_loop, batches[:1], out)
    extracted = lines_in_memory(path).map(rtf.fextract)
    check_equal([out, out], [tf.concat(next(iter(extracted)), 1), _decoded(batches[0])])
    bounds = {"byte loop at -O2": baselines.byte_loop, "copy": baselines.copy_bytes}
    timers = [timer(partial(_run_on, function, batches, out)) for function in bounds.values()]
    speed, *peers = rates(path, dataset_timer(extracted), *timers)
    for what, peer in zip(bounds, peers, strict=True):
        row = {"against": what, "rtf.fextract": speed, "it": peer, "ratio": speed / peer}
        bench.add("wide against its bounds, MB/s", row)


def _decoded(text: bytes) -> Any:
    return rc.decode(text.splitlines(), WORKLOADS["wide"].schema)["dense"]
