"""JSON Lines and libsvm, each against its fastest readers. Those stop at their own columns."""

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
from format_workloads import FLOATS, events, letor, sparse, tokens
from harness import Bench, against, check_equal, rates, timer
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
    fields = {"ids": rc.List(rc.Number("input_ids", "int32")), "label": rc.Number("label", "int32")}
    ours = partial(rc.read, path, rc.Schema(fields))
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
    ours = partial(rc.read, path, rc.Schema({"x": rc.Number(_NUMBERS, default=0), "ids": hashed}))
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


def _libsvm(path: Path, has_queries: bool = False) -> _Jobs:
    fields = {"x": rc.Pairs(rc.Number("features", "int32")), "y": rc.Number("label")}
    ours = partial(
        rc.read,
        path,
        rc.Schema(fields | ({"qid": rc.Number("qid", "int64")} if has_queries else {})),
    )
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


def run(bench: Bench) -> None:
    warnings.filterwarnings("ignore", module="xgboost")
    cases = (
        (tokens, _tokens, 5),
        (events, _events, 2.5),
        (sparse, _libsvm, 3),
        (letor, partial(_libsvm, has_queries=True), 4),
    )
    for make, jobs_for, target in cases:
        path = bench.file(Workload(make, 0))
        jobs = jobs_for(path)
        speeds = rates(path, *map(timer, jobs.values()))
        row = {"workload": make.__name__, **dict(zip(jobs, speeds, strict=True))}
        title = "JSON Lines, MB/s" if "Polars" in jobs else "libsvm, MB/s"
        bench.add(title, row | against(speeds[0] / max(speeds[1:]), target))
