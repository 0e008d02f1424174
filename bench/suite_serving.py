"""One request at a time: the portable graph, and the ONNX Runtime op."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import onnxruntime
import tensorflow as tf
from onnx import TensorProto, helper

import rowcast as rc
import rowcast.onnx
import rowcast.tensorflow as rtf
from harness import Bench, against, check_equal, under
from workloads import BUCKETS, WORKLOADS, Workload

_LINES = 256
_PORTABLE_TARGETS = {"floats": 0.7, "clicks": 0.7, "wide": 5}


def _microseconds(calls: list[Callable[[], object]], rounds: int) -> Any:
    """Return a row of times for each call, after five rounds of warm-up. The calls take turns."""
    times = np.empty((len(calls), rounds))
    for turn in range(-5, rounds):
        for number, call in enumerate(calls):
            start = time.perf_counter()
            call()
            times[number, turn] = time.perf_counter() - start
    return times * 1e6


def _bare(workload: Workload, lines: Any) -> dict[str, Any]:
    """Decode with a plain split and to_number, and no check of quotes, widths or spellings."""
    cells = tf.strings.split(lines, workload.delimiter).values
    cells = tf.reshape(cells, [-1, workload.numeric + workload.text])
    numbers = cells[:, : workload.numeric]
    has_gaps = workload.name != "wide"
    found = {
        "dense": tf.strings.to_number(
            tf.where(numbers == "", "0", numbers) if has_gaps else numbers
        )
    }
    if workload.text:
        found["rest"] = tf.strings.to_hash_bucket_fast(cells[:, workload.numeric :], BUCKETS)
    return found


def _portable(bench: Bench, name: str, lines: list[bytes]) -> None:
    workload, batch = WORKLOADS[name], tf.constant(lines)
    schema = workload.schema
    ways = [
        lambda lines: rtf.decode(lines, schema, portable=True),
        lambda lines: _bare(workload, lines),
        lambda lines: rtf.decode(lines, schema),
    ]
    spec = tf.TensorSpec([None], tf.string)
    calls = [partial(tf.function(way).get_concrete_function(spec), batch) for way in ways]
    for call in calls[:2]:
        check_equal(call().values(), calls[2]().values())
    ours, bare, native = np.median(_microseconds(list(calls), 100), axis=1) / 1e3
    row = {"workload": name, "portable": ours, "split and to_number": bare}
    row |= against(bare / ours, _PORTABLE_TARGETS[name]) | {"native op": native}
    bench.add("TensorFlow on 256 lines, ms", row)


def _session(model: Any) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.register_custom_ops_library(rowcast.onnx.library_path())
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _model(nodes: list[Any], inputs: list[Any], outputs: list[Any]) -> Any:
    graph = helper.make_graph(nodes, "bench", inputs, outputs)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


def _onnx(bench: Bench, name: str, lines: list[bytes]) -> None:
    schema, path = (
        WORKLOADS[name].schema.replace(trim=False, decimal="."),
        bench.folder / "lines.onnx",
    )
    rowcast.onnx.export(_model([], [], []), schema, path, passthrough=schema.fields)
    # This model takes the same strings and ignores them, so it measures the cost of a call.
    idle = _model(
        [helper.make_node("Shape", ["lines"], ["shape"])],
        [helper.make_tensor_value_info("lines", TensorProto.STRING, [None])],
        [helper.make_tensor_value_info("shape", TensorProto.INT64, [1])],
    )
    sessions = _session(str(path)), _session(idle.SerializeToString())
    texts = [line.decode() for line in lines]
    feed = {"lines": np.array(texts, object)}
    calls = [partial(session.run, None, feed) for session in sessions]
    check_equal(calls[0](), rc.decode(texts, schema).values())
    whole, empty, direct = _microseconds([*calls, partial(rc.decode, texts, schema)], 2000)
    added = whole - np.median(empty)
    row = {"workload": name, "session.run": np.median(whole)}
    row |= {"the op's part": np.median(added), "its 99th percentile": np.percentile(added, 99)}
    row |= {"rc.decode": np.median(direct)}
    if len(lines) == 1:
        bench.add("ONNX Runtime on one line, µs", row | under("added", np.median(added), 15))
    else:
        ratio = np.median(added) / np.median(direct)
        bench.add("ONNX Runtime on 256 lines, µs", row | under("times rc.decode", ratio, 1.2))


def run(bench: Bench) -> None:
    requests = {
        name: bench.file(WORKLOADS[name]).read_bytes().splitlines()[:_LINES]
        for name in _PORTABLE_TARGETS
    }
    for measure in (_portable, _onnx):
        for name, lines in requests.items():
            measure(bench, name, lines)
    _onnx(bench, "clicks", requests["clicks"][:1])
