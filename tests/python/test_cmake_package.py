"""A project outside the checkout, against the installed package."""

import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import rowcast as rc
import rowcast.tensorflow as rtf
from helpers import ROOT, run

BUILD = ROOT / "build" / "release"


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    if not BUILD.exists():
        pytest.skip("run by `make test`, which builds the package")
    folder = tmp_path_factory.mktemp("outside")
    run("cmake", "--install", BUILD, "--prefix", folder / "prefix", "--component", "cpp")
    shutil.copytree(ROOT / "examples" / "cpp", folder / "source")
    options = [
        f"-DCMAKE_PREFIX_PATH={folder}/prefix",
        f"-DTENSORFLOW_DIR={Path(tf.__file__).parent}",
    ]
    run("cmake", "-S", folder / "source", "-B", folder / "build", *options)
    run("cmake", "--build", folder / "build")
    return folder / "build"


def test_cpp_decodes_a_file(programs, write):
    row = "\t".join(["1", *"2" * 13, *"x" * 26]) + "\n"
    assert run(programs / "decode_file", write(row * 5000)).stdout == "5000 rows, 5000 clicks\n"
    failed = run(programs / "decode_file", write(row * 2 + "x" + row), status=1)
    assert "bad record" in failed.stderr
    assert "line 3" in failed.stderr


def test_c_serves_a_native_export(programs, tmp_path):
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
    rtf.export(model, rc.Schema({"x": rc.Number([0, 1])}, delimiter=","), tmp_path, portable=False)
    answers = run(programs / "serve", tmp_path, "1,2", "0.5,-3e0").stdout.split()
    np.testing.assert_allclose(
        np.array(answers, float), model(np.array([[1, 2], [0.5, -3]]))[:, 0], 1e-5
    )
