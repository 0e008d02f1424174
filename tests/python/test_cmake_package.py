"""A project outside the checkout, against the installed package."""

import os
import re
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import rowcast as rc
import rowcast.onnx
import rowcast.tensorflow as rtf
from helpers import ROOT, run

BUILD = ROOT / os.environ.get("BUILD", "build/release")
ONNXRUNTIME = ROOT / "build" / "onnxruntime-1.16"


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
        f"-DONNXRUNTIME_DIR={ONNXRUNTIME if ONNXRUNTIME.exists() else ''}",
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


def test_c_decodes_lines(programs):
    schema = rc.Schema({"x": rc.Number([0, 1])}).to_json()
    assert run(programs / "decode_lines", schema, "1,2", "0.5,-3e0").stdout == "1 2 0.5 -3 \n"
    assert "line 2" in run(programs / "decode_lines", schema, "1,2", "x,", status=1).stderr


@pytest.fixture
def onnxruntime_header():
    if not ONNXRUNTIME.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "`make test` needs micromamba for this"
        )
    return next(ONNXRUNTIME.rglob("onnxruntime_c_api.h"))


def test_c_serves_an_onnx_export_on_the_oldest_runtime(programs, onnxruntime_header, tmp_path):
    import skl2onnx
    from sklearn.linear_model import LinearRegression

    x = np.array([[1, 2], [0.5, -3], [0, 0]], np.float32)
    model = LinearRegression().fit(x, [1, 2, 4])
    fields = {"x": rc.Number([0, 1]), "t": rc.Text(2), "l": rc.List(rc.Hash(2, 9), "|")}
    schema, path = rc.Schema(fields, delimiter=",", trim=False), tmp_path / "model.onnx"
    rowcast.onnx.export(skl2onnx.to_onnx(model, x, target_opset=17), schema, path, passthrough="t")
    version, *answers = run(programs / "serve_onnx", path, "1,2,a|b", "0.5,-3e0,").stdout.split()
    assert version.startswith("1.16.")
    np.testing.assert_allclose(np.array(answers, float), [1, 2], 1e-5)
    assert (
        "line 2 of the batch" in run(programs / "serve_onnx", path, "1,2,a", "1", status=1).stderr
    )


def test_our_declarations_are_those_of_onnx_runtime(onnxruntime_header, tmp_path):
    ours = ROOT / "src" / "serve" / "onnx_api.h"
    functions = re.findall(r"using (\w+) =\s+Function<", ours.read_text())
    members = re.findall(
        r"^  [^;(]*?[ *]\(?\*?(\w+)(?:\)\(|;)", ours.read_text().split("struct CustomOp {")[1], re.M
    )
    assert len(functions) == 20 and len(members) == 19
    types = "FLOAT16 FLOAT DOUBLE INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 BOOL STRING UNDEFINED"
    claims = [
        *(f"offsetof(OrtApi, {name}) == {name}::kPlace * sizeof(void*)" for name in functions),
        *(f"offsetof(OrtCustomOp, {name}) == offsetof(CustomOp, {name})" for name in members),
        *(
            f"kTypes[{at}] == ONNX_TENSOR_ELEMENT_DATA_TYPE_{name}"
            for at, name in enumerate(types.split())
        ),
        "offsetof(OrtApiBase, GetApi) == 0 && kApiVersion == ORT_API_VERSION",
        "kRequired == INPUT_OUTPUT_REQUIRED && kVariadic == INPUT_OUTPUT_VARIADIC",
        "int{kFail} == ORT_FAIL && int{kInvalidArgument} == ORT_INVALID_ARGUMENT",
    ]
    source = f'#include "{onnxruntime_header}"\n#include "{ours}"\nusing namespace rowcast::onnx;\n'
    (tmp_path / "check.cc").write_text(
        source + "".join(f"static_assert({each});\n" for each in claims)
    )
    run("c++", "-std=c++20", "-fsyntax-only", tmp_path / "check.cc")
