"""A real Ray cluster of two nodes, each with an index cache of its own."""

import gzip
import os
import pickle
import random
import re
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pytest
import ray
from ray.cluster_utils import Cluster
from ray.data.expressions import col
from stores import moto

import rowcast as rc
import rowcast.ray
from engine_cases import SCHEMA, predicate, write_days
from helpers import ID, ROOT, bytes_read, numbered, run
from manual import example_of


@pytest.fixture(scope="module", autouse=True)
def cluster():
    assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
    # A socket's path may have only 107 bytes.
    with tempfile.TemporaryDirectory(prefix="ray") as folder:
        os.environ["RAY_TMPDIR"] = folder
        started = Cluster()
        try:
            for node in ("first", "second"):
                own = {"include_dashboard": False} if node == "first" else {}
                caches = {"XDG_CACHE_HOME": f"{folder}/{node}"}
                started.add_node(
                    num_cpus=2,
                    resources={node: 9},
                    object_store_memory=400 << 20,
                    env_vars=caches,
                    **own,
                )
            ray.init(address=started.address)
            ray.data.DataContext.get_current().execution_options.preserve_order = True
            started.folder = Path(folder)
            yield started
        finally:
            ray.shutdown()
            started.shutdown()


def blocks_of(dataset):
    return ray.get(dataset.to_arrow_refs())


def table_of(dataset):
    return pa.concat_tables(block for block in blocks_of(dataset) if len(block))


def noisy(count):
    rng = random.Random(0)
    return "".join(f'{i},"{rng.getrandbits(400):x}\n{i},b"\n' for i in range(count)).encode()


@pytest.mark.parametrize("format, schema", [("csv", None), ("jsonl", SCHEMA)], ids=["csv", "jsonl"])
def test_queries_equal_those_on_a_table(format, schema, tmp_path):
    options = write_days(tmp_path / "log", format)
    table = rc.table(tmp_path / "log", schema, **options).to_arrow()
    dataset = rowcast.ray.read(tmp_path / "log", schema, override_num_blocks=3, **options)
    assert dataset.schema().base_schema == table.schema and len(dataset.input_files()) == 4
    assert str(table_of(dataset).to_pylist()) == str(table.to_pylist())
    assert dataset.count() == 400
    assert (
        dataset.select_columns(["s", "id"]).select_columns(["id", "s"]).take(2)
        == table.select(["id", "s"])[:2].to_pylist()
    )
    rng = random.Random(0)
    for _ in range(10):
        test = predicate(rng, col)
        expected = table.filter(test.to_pyarrow()).select(["s", "id"]).to_pylist()
        assert dataset.filter(expr=test).select_columns(["s", "id"]).take_all() == expected
    assert (
        dataset.materialize().filter(expr=test).select_columns(["s", "id"]).take_all() == expected
    )


def test_columns_filters_and_limits_reach_the_decoder_and_so_does_an_error(write):
    schema = rc.Schema({name: rc.Number(name, "int64") for name in "abc"})
    path = write("a,b,c\n" + "1,2,3\n" * 100_000 + "4,bad,6\n")
    dataset = rowcast.ray.read(path, schema, override_num_blocks=3)
    assert dataset.select_columns(["c"]).count() == 100_001
    assert dataset.filter(expr=col("a") < 4).materialize().count() == 100_000
    assert dataset.filter(expr=col("a") > 9).take_all() == []
    whole = rowcast.ray.read(path, schema, override_num_blocks=1)
    assert whole.with_column("d", col("b") + 1).take(2) == [{"a": 1, "b": 2, "c": 3, "d": 3}] * 2
    with pytest.raises(rc.DecodeError, match="bad") as caught:
        dataset.materialize()
    assert (caught.value.path, caught.value.line, caught.value.column) == (path, 100_002, 1)


@pytest.mark.parametrize(
    "pack", [bytes, lambda data: gzip.compress(data, 1)], ids=["plain", "gzip"]
)
def test_workers_index_one_large_file_and_many_tasks_read_it(pack, write, cluster, monkeypatch):
    data = pack(noisy(400_000))
    path = write(data)
    monkeypatch.setattr(ray.data.DataContext.get_current(), "target_max_block_size", 4 << 20)
    table_of(rowcast.ray.read(write("1,a\n"), ID))  # Ray imports much of itself here.
    before = bytes_read()
    dataset = rowcast.ray.read(path, ID, ray_remote_args={"resources": {"second": 1}})
    estimate, read = dataset.size_bytes(), dataset.materialize()
    assert bytes_read() - before < len(data) / 5
    assert int(re.search(r"(\d+) tasks executed", read.stats())[1]) >= 8
    expected = rc.table(path, ID).to_arrow()
    assert table_of(read) == expected
    assert max(block.nbytes for block in blocks_of(read)) <= 6 << 20
    assert 0.5 < estimate / expected.nbytes < 2
    assert not (cluster.folder / "second" / "rowcast").exists()


@pytest.mark.parametrize(
    "options", [{"sample": 0.3}, {"limit": 5}, {"group": "id", "group_length": 2}], ids=str
)
def test_options_that_choose_rows(options, write):
    path = write(numbered(30_000))
    dataset = rowcast.ray.read(path, ID, override_num_blocks=6, **options)
    assert table_of(dataset) == rc.table(path, ID, **options).to_arrow()


def test_a_task_that_is_killed_repeats_no_row(write, tmp_path, monkeypatch):
    monkeypatch.setattr(ray.data.DataContext.get_current(), "target_max_block_size", 1 << 20)
    mark = tmp_path / "killed"

    def die_once(batch):
        if 150_000 in batch["id"] and not mark.exists():
            mark.touch()
            os._exit(1)
        return {"id": batch["id"]}

    dataset = rowcast.ray.read(write(noisy(200_000)), ID, override_num_blocks=2, batch_size=5000)
    scored = dataset.map_batches(die_once).materialize()
    assert "ReadRowcast->MapBatches" in scored.stats() and mark.exists()
    assert table_of(scored)["id"].to_pylist() == list(range(200_000))


def test_a_file_that_changes_after_planning_is_an_error(write):
    path = write(numbered(9))
    dataset = rowcast.ray.read(path, ID)
    Path(path).write_text(numbered(10))
    with pytest.raises(OSError, match="changed after the shards were planned"):
        dataset.materialize()


def test_a_bucket_is_read_and_its_secret_is_in_no_plan_or_log(cluster, capfd):
    options = {"endpoint_url": "http://127.0.0.1:5056", "key": "made-up", "secret": "not-for-logs"}
    with moto(5056) as system:
        system.pipe({"bucket/a.csv": numbered(90_000).encode(), "bucket/b.csv": b"bad,x\n"})
        dataset = rowcast.ray.read(
            "s3://bucket/a.csv", ID, storage_options=options, override_num_blocks=3
        )
        read = dataset.materialize()
        assert table_of(read)["id"].to_pylist() == list(range(90_000))
        with pytest.raises(rc.DecodeError, match="s3://bucket/b.csv, line 1") as caught:
            rowcast.ray.read("s3://bucket/*", ID, storage_options=options).materialize()
    dataset.explain()
    shown = [repr(dataset), read.stats(), str(caught.value), *capfd.readouterr()]
    logs = [
        path.read_bytes()
        for path in cluster.folder.glob("ray/session_2*/logs/**/*")
        if path.is_file()
    ]
    assert any(b"ReadRowcast" in log for log in logs)
    assert "not-for-logs" not in "".join(shown) and b"not-for-logs" not in b"".join(logs)
    assert b"not-for-logs" not in pickle.dumps(caught.value.cause)


def example(name, cluster):
    environment = {**os.environ, "RAY_ADDRESS": cluster.address}
    return run(sys.executable, ROOT / "examples" / name, env=environment).stdout


def test_training_resumes_on_another_number_of_workers(cluster):
    said = example("train_ray.py", cluster)
    assert "2 workers: stopped" in said and "3 workers: finished" in said
    assert "each row was seen 2 to 2 times in 2 epochs" in said


def test_files_are_scored_through_map_batches(cluster):
    said = example("score_ray.py", cluster)
    assert "scored 2000 rows" in said and float(re.search(r"accuracy (\S+)", said)[1]) > 0.9


def test_the_example_in_the_docstring(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    preamble, own = example_of(rowcast.ray.read)
    exec(preamble[1] + own[1], {})
