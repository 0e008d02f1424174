"""JSON Lines and libsvm, against their fastest readers, which convert only to their own types."""

import math
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.json
import xgboost
from sklearn.datasets import load_svmlight_file

import rowcast as rc
from format_workloads import FLOATS, SCHEMAS, boxes, chat, events, ffm, letor, sparse, tokens
from harness import Bench, against, check_equal, paired_ratio, rates, timer, under
from processes import run_script
from workloads import BUCKETS, Workload

_Jobs = dict[str, Callable[[], Any]]
_NUMBERS = [*FLOATS, "clicked"]


def _json_peers(path: Path, types: dict[str, Any]) -> _Jobs:
    schema = pa.schema(types)
    options = pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore")
    database = duckdb.connect(config={"threads": 1})
    empty = database.from_arrow(schema.empty_table())
    columns = dict(zip(empty.columns, map(str, empty.types), strict=True))
    query = f"SELECT * FROM read_ndjson('{path}', columns={columns})"
    return {
        "Polars": partial(pl.read_ndjson, path, schema=pl.DataFrame(schema.empty_table()).schema),
        "Arrow": partial(
            pyarrow.json.read_json, path, pyarrow.json.ReadOptions(use_threads=False), options
        ),
        "DuckDB": lambda: database.sql(query).to_arrow_table(),
    }


def _tokens(path: Path) -> _Jobs:
    ours = partial(rc.read, path, SCHEMAS["tokens"])
    peers = _json_peers(path, {"input_ids": pa.list_(pa.int32()), "label": pa.int32()})
    ids, labels = ours().values()
    for peer in peers.values():
        lists, their_labels = pl.DataFrame(peer())
        check_equal(
            [ids.values, ids.lengths, labels],
            [lists.list.explode(), lists.list.len(), their_labels],
        )
    return {"rc.read": ours, **peers}


def _events(path: Path) -> _Jobs:
    hashed = rc.Hash(["user", "item"], BUCKETS)
    ours = partial(rc.read, path, SCHEMAS["events"])
    peers = _json_peers(
        path, dict.fromkeys(_NUMBERS, pa.float32()) | dict.fromkeys(["user", "item"], pa.string())
    )
    for peer in peers.values():
        frame = pl.DataFrame(peer())
        ids = rc.decode(
            frame["user"] + "," + frame["item"], rc.Schema({"ids": hashed}, names=["user", "item"])
        )
        check_equal(ours().values(), [frame[_NUMBERS].fill_null(0).to_numpy(), ids["ids"]])
    return {"rc.read": ours, **peers}


def _libsvm(path: Path, name: str) -> _Jobs:
    ours = partial(rc.read, path, SCHEMAS[name])
    peers: _Jobs = {
        "scikit-learn": partial(load_svmlight_file, path, dtype=np.float32, zero_based=True),
        "XGBoost": partial(xgboost.DMatrix, f"{path}?format=libsvm", nthread=1),
    }
    pairs, labels, *_ = ours().values()
    x, y = peers["scikit-learn"]()
    check_equal([*pairs, labels], [x.indices, x.data, x.indptr, y])
    matrix = peers["XGBoost"]()
    x = matrix.get_data()
    check_equal(
        [pairs.indices, pairs.row_splits, labels], [x.indices, x.indptr, matrix.get_label()]
    )
    # XGBoost's parser does not round correctly.
    np.testing.assert_allclose(x.data, pairs.values, rtol=1e-6)
    return {"rc.read": ours, **peers}


def _libffm(bench: Bench) -> None:
    triples, pairs = (bench.file(Workload(make, 0)) for make in (ffm, sparse))
    ours, plain = (
        partial(rc.read, triples, SCHEMAS["ffm"]),
        partial(rc.read, pairs, SCHEMAS["sparse"]),
    )
    features, _, fields = ours().values()
    items = [word.split(":") for word in triples.read_text().split() if ":" in word]
    check_equal([fields.values, features.indices, features.values], np.array(items, np.float32).T)
    ratio = (
        paired_ratio(timer(ours), timer(plain), 9) * triples.stat().st_size / pairs.stat().st_size
    )
    bench.add("libffm's MB/s, against libsvm's", against(ratio, 0.7))


def _nested(bench: Bench, workload: Workload, target: float) -> None:
    """The peers are told the types, and rowcast infers them."""
    path = bench.file(workload)
    ours = rc.table(path).to_arrow()
    peers = _json_peers(
        path, {field.name: field.type for field in pyarrow.json.read_json(path).schema}
    )
    for name, peer in peers.items():
        if pa.table(peer()).cast(ours.schema) != ours:
            raise AssertionError(f"{name} gives other values for {workload.name}")
    speeds = rates(path, timer(partial(rc.table, path)), *map(timer, peers.values()))
    row = {"workload": workload.name, **dict(zip(["rc.table", *peers], speeds, strict=True))}
    bench.add("Nested JSON, MB/s", row | against(speeds[0] / max(speeds[1:]), target))


def _one_array(bench: Bench, workload: Workload) -> None:
    lines = bench.file(workload)
    array = lines.with_suffix(".json")
    array.write_bytes(b"[" + lines.read_bytes().rstrip().replace(b"\n", b",") + b"]")
    if rc.table(array).to_arrow() != rc.table(lines).to_arrow():
        raise AssertionError(f"the array gives other values for {workload.name}")
    ratio = paired_ratio(timer(partial(rc.table, array)), timer(partial(rc.table, lines)), 9)
    bench.add("One JSON array, against lines", {"workload": workload.name} | against(ratio, 0.8))


def _scan(bench: Bench) -> None:
    workload = Workload(events, 0)
    copies = math.ceil(4e9 * min(bench.megabytes / 64, 1) / bench.file(workload).stat().st_size)
    path = bench.copies(workload, copies)
    found = run_script("scan_memory", 1, path, "clicked")
    check_equal([found["sum"]], [copies * rc.read(bench.file(workload))["clicked"].sum()])
    size = path.stat().st_size
    row = {"GB": size / 1e9, "MB/s": size / found["seconds"] / 1e6}
    bench.add(
        "DuckDB sums a column of rc.scan", row | under("MB of memory", found["bytes"] / 1e6, 300)
    )


def run(bench: Bench) -> None:
    warnings.filterwarnings("ignore", module="xgboost")
    cases = (
        (tokens, _tokens, 5),
        (events, _events, 2.5),
        (sparse, partial(_libsvm, name="sparse"), 3),
        (letor, partial(_libsvm, name="letor"), 4),
    )
    for make, jobs_for, target in cases:
        path = bench.file(Workload(make, 0))
        jobs = jobs_for(path)
        speeds = rates(path, *map(timer, jobs.values()))
        row = {"workload": make.__name__, **dict(zip(jobs, speeds, strict=True))}
        title = "JSON Lines, MB/s" if "Polars" in jobs else "libsvm, MB/s"
        bench.add(title, row | against(speeds[0] / max(speeds[1:]), target))
    _libffm(bench)
    for make, target in ((chat, 2), (boxes, 4)):
        _nested(bench, Workload(make, 0), target)
    for make in (chat, boxes, events):
        _one_array(bench, Workload(make, 0))
    _scan(bench)
