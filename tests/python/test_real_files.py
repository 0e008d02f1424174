"""Public files, which are not in the repository. ROWCAST_REAL_DATA names their folder."""

import csv
import gzip
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_svmlight_file

import rowcast as rc
from helpers import plain
from serving_cases import check_every_host

FOLDER = Path(os.environ.get("ROWCAST_REAL_DATA", "/nonexistent"))

pytestmark = [
    pytest.mark.skipif(not FOLDER.is_dir(), reason="ROWCAST_REAL_DATA is not set"),
    pytest.mark.filterwarnings("ignore:rowcast"),
]

# What pandas must be told.
FILES = {
    "criteo.tsv": {"sep": "\t", "header": None},
    "criteo_header.csv": {},
    "mnist.csv": {"header": None},
    "higgs.tsv": {"sep": "\t", "header": None},
    "adult.data": {"header": None, "skipinitialspace": True},
    "titanic.csv": {},
    "winequality-red.csv": {"sep": ";"},
    "housing.csv": {},
    "banking77.csv": {},
    "AirQualityUCI.csv": {"sep": ";", "decimal": ","},
    "encodings/mac_newlines.csv": {},
    "encodings/test_latin1.csv": {"encoding": "latin-1"},
    "encodings/test_utf16_big.csv": {"encoding": "utf-16"},
    "encodings/test_utf16_little.csv": {"encoding": "utf-16"},
    "encodings/test_utf8_bom.csv": {},
}


@pytest.mark.parametrize("name", FILES)
def test_equals_pandas_with_no_options(name):
    frame = pd.read_csv(FOLDER / name, **FILES[name]).dropna(how="all")
    options = {"encoding": "latin-1"} if "latin1" in name else {}
    for found in (
        rc.read(FOLDER / name, **options),
        rc.read(FOLDER / name, rc.infer(FOLDER / name, **options)),
    ):
        for (key, ours), (label, theirs) in zip(found.items(), frame.items(), strict=True):
            assert key == label or key.startswith("column_")
            assert (ours.dtype == object) == (theirs.dtype.kind == "O")
            np.testing.assert_array_equal(
                ours, theirs.fillna("") if ours.dtype == object else theirs.to_numpy(ours.dtype)
            )


def test_csv_spectrum():
    paths = sorted(FOLDER.glob("csv-spectrum/csvs/*.csv"))
    assert len(paths) == 11
    for path in paths:
        expected = json.loads((path.parents[1] / "json" / f"{path.stem}.json").read_text())
        for schema in (None, rc.Schema({name: rc.Text(name) for name in expected[0]})):
            for name, values in plain(rc.read(path, schema)).items():
                cells = [row[name] for row in expected]
                if not isinstance(values[0], str):
                    cells = [float(cell or "nan") for cell in cells]
                np.testing.assert_array_equal(values, cells)


@pytest.mark.parametrize(
    ("name", "numbers", "words"),
    [("criteo.tsv", 14, 26), ("mnist.csv", 785, 0), ("higgs.tsv", 29, 0)],
)
def test_the_op_equals_tensorflow(name, numbers, words):
    import tensorflow as tf

    import rowcast.tensorflow as rtf

    delimiter = FILES[name].get("sep", ",")
    fields = {"x": rc.Number(range(numbers), default=0)}
    fields |= {"h": rc.Hash(range(numbers, numbers + words), 10**6)} if words else {}
    schema = rc.Schema(fields, delimiter=delimiter)
    lines = tf.data.TextLineDataset(str(FOLDER / name)).batch(1024)
    for batch, ours in zip(lines, lines.map(lambda x: rtf.decode(x, schema)), strict=True):
        columns = tf.io.decode_csv(batch, [0.0] * numbers + [""] * words, delimiter)
        assert ours["x"].numpy().tobytes() == tf.stack(columns[:numbers], 1).numpy().tobytes()
        if words:
            np.testing.assert_array_equal(
                ours["h"], tf.strings.to_hash_bucket_fast(tf.stack(columns[numbers:], 1), 10**6)
            )


@pytest.mark.parametrize(
    "name", [*(name for name in FILES if "utf" not in name and "mac" not in name), "spectrum"]
)
def test_make_csv_dataset_equals_tensorflows(name):
    import tensorflow as tf

    import rowcast.tensorflow as rtf

    for path in (
        sorted(FOLDER.glob("csv-spectrum/csvs/*")) if name == "spectrum" else [FOLDER / name]
    ):
        given = FILES.get(name, {})
        options = {"field_delim": given.get("sep", ","), "encoding": given.get("encoding", "utf-8")}
        if "header" in given or name == "AirQualityUCI.csv":
            with path.open() as file:
                width = len(next(csv.reader(file, delimiter=options["field_delim"])))
            options |= {
                "header": "header" not in given,
                "column_names": list(map(str, range(width))),
            }
        # TensorFlow fails on a blank last line, and on a type that changes late.
        options |= {
            "ignore_errors": name in ("adult.data", "AirQualityUCI.csv", "winequality-red.csv")
        }
        ours, theirs = (
            make(str(path), 500, num_epochs=1, shuffle=False, **options)
            for make in (rtf.make_csv_dataset, tf.data.experimental.make_csv_dataset)
        )
        assert ours.element_spec == theirs.element_spec
        assert list(map(plain, ours)) == list(map(plain, theirs))


def test_the_click_model_on_criteo(tmp_path):
    from test_examples import check_export

    check_export(FOLDER / "criteo.tsv", tmp_path)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_json_lines_and_libsvm_with_no_options(write, pack):
    data = (FOLDER / "iprec.jsonl").read_bytes()
    records = list(map(json.loads, data.splitlines()))
    assert plain(rc.read(write(pack(data)))) == {
        key: [row[key] for row in records] for key in records[0]
    }
    x, y = load_svmlight_file(FOLDER / "rank.svm", dtype=np.float32, zero_based=True)
    found = rc.read(write(pack((FOLDER / "rank.svm").read_bytes())))
    assert (found["features"].to_scipy() != x).nnz == 0 and (found["label"] == y).all()


@pytest.mark.parametrize(
    "name",
    ["criteo.tsv", "mnist.csv", "higgs.tsv", "adult.data", "titanic.csv", "winequality-red.csv"],
)
def test_every_host_gives_the_tensors_that_training_read(name, tmp_path):
    options = {"label": 0} if name in ("mnist.csv", "higgs.tsv") else {}
    check_every_host(FOLDER / name, rc.infer(FOLDER / name, **options), tmp_path)
