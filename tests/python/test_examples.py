import re
import sys

import numpy as np
import pytest

from helpers import PROGRAMS, ROOT, loopback_only, python, run

EXAMPLES = ROOT / "examples"


def numbers_after(word, text):
    return np.array(re.search(f"^{word} (.*)", text, re.MULTILINE)[1].split(), float)


def check_export(path, folder):
    """A process that cannot import rowcast predicts what the trained model did."""
    trained = run(sys.executable, EXAMPLES / "train_keras.py", path, folder).stdout
    losses = numbers_after("loss", trained)
    assert losses[-1] < losses[0]
    with open(path) as file:
        requests = "".join(next(file).split("\t", 1)[1] for _ in range(100))
    code = "import runpy, sys; sys.modules['rowcast'] = None; runpy.run_path(sys.argv.pop(1))"
    served = python(code, EXAMPLES / "predict.py", folder, input=requests).stdout
    np.testing.assert_allclose(
        *(numbers_after("predictions", text) for text in (served, trained)), 1e-5
    )


@pytest.mark.integration
def test_keras_trains_exports_and_serves_without_rowcast(tmp_path):
    code = "import clicks, shutil, sys; to = sys.argv.pop(); shutil.copy(clicks.data_file(), to)"
    python(code, tmp_path / "clicks.tsv", cwd=EXAMPLES)
    check_export(tmp_path / "clicks.tsv", tmp_path / "export")


@pytest.mark.parametrize(
    "name",
    [
        "torch",
        "lightning",
        "accelerate",
        "jax",
        "xgboost",
        "torchrec",
        "libsvm",
        "tokens",
        "days",
        "external_memory",
    ],
)
@pytest.mark.integration
def test_training_learns(name):
    losses = numbers_after("loss", run(sys.executable, EXAMPLES / f"train_{name}.py").stdout)
    assert losses[-1] < min(losses[0], 0.6)


@pytest.mark.parametrize("name", ["pretrain", "finetune_chat"])
@pytest.mark.integration
def test_language_models_learn(name):
    losses = numbers_after("loss", run(sys.executable, EXAMPLES / f"{name}.py").stdout)
    assert losses[-1] < losses[0] - 1


def test_the_ranker_learns_on_a_split_that_shares_no_query():
    said = run(sys.executable, EXAMPLES / "train_ranker.py").stdout
    figures = numbers_after("ndcg", said)
    assert figures[-1] > max(figures[0], 0.9) and numbers_after("shared", said) == [0]


@pytest.mark.slow
def test_the_data_service():
    assert (
        run(*loopback_only(), sys.executable, EXAMPLES / "data_service.py").stdout.count(
            "4000 rows"
        )
        == 2
    )


def test_the_demo():
    assert re.search(
        r"rtf.fextract .* MB/s \(\d+x\)", run(sys.executable, EXAMPLES / "demo.py").stdout
    )


@pytest.mark.parametrize(
    "order",
    [
        "rowcast.tensorflow torch pyarrow",
        "pyarrow torch rowcast.tensorflow",
        pytest.param("torch rowcast pyarrow rowcast.tensorflow", marks=pytest.mark.slow),
    ],
)
def test_loads_beside_other_libraries_in_any_order(order):
    code = """
        import gzip, importlib, io, sys
        for name in sys.argv[1:]:
            importlib.import_module(name)
        import rowcast as rc, rowcast.tensorflow as rtf, tensorflow as tf
        schema = rc.Schema({"x": rc.Hash(0, 1000)}, header=False)
        word = "a word too long for the vector kernel"
        expected = tf.strings.to_hash_bucket_fast([word], 1000).numpy()
        assert rtf.decode([word], schema)["x"] == expected
        assert rc.read(io.BytesIO(gzip.compress(word.encode())), schema)["x"] == expected
    """
    python(code, *order.split())


@pytest.mark.slow
def test_triton_serves_concurrent_requests_and_a_bad_line_fails_alone(tmp_path):
    triton = ROOT / "build" / "triton" / "bin" / "python"
    assert triton.exists(), "run by `make test-slow`, which installs Triton"
    exported = run(sys.executable, EXAMPLES / "export_onnx.py", tmp_path / "model.onnx").stdout
    server = [triton, EXAMPLES / "serve_triton.py", tmp_path / "model.onnx", exported.split()[-1]]
    run(*loopback_only(), sys.executable, PROGRAMS / "triton_clients.py", *server, cwd=EXAMPLES)


def test_xgboost_is_exported_to_take_lines(tmp_path):
    said = run(sys.executable, EXAMPLES / "export_onnx.py", tmp_path / "model.onnx").stdout
    np.testing.assert_allclose(numbers_after("served", said), numbers_after("trained", said), 1e-4)
