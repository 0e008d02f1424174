"""The ONNX Runtime op, and models from the real converters."""

import concurrent.futures
import json
import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

import rowcast as rc
import rowcast.onnx
from helpers import FIXTURES, python
from serving_cases import decoding_only, flattened, run_onnx, session_of

CSV = {"delimiter": ",", "trim": False}
TABLE = rc.Schema({"y": rc.Number(0), "x": rc.Number([1, 2, 3])}, **CSV)
LINES = [f"{i % 2},{i % 2 + i / 99},{i % 7},-1" for i in range(60)]
REQUESTS = [line[2:] for line in LINES]


def test_every_field_that_onnx_can_hold(tmp_path):
    dtypes = "float16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool"
    fields = {dtype: rc.Number("n", dtype) for dtype in dtypes.split()} | {
        "text": rc.Text(["s", "s"]),
        "hash": rc.Hash("s", 99),
        "word": rc.Vocab("s", [f"w{i}" for i in range(5000)]),
        "look": rc.Lookup("s", {"w7": 2}, default=0),
        "time": rc.Time("t"),
        "digits": rc.Digits("d", 3),
        "json": rc.Json("m"),
        "padded": rc.List(rc.Number("l"), length=3),
        "words": rc.List(rc.Text(["l", "l"])),
        "deep": rc.List(rc.List(rc.Number("m"))),
        "boxes": rc.List(rc.List(rc.Number("m"), length=2)),
        "sparse": rc.Pairs(rc.Number("p", "int32")),
    }
    schema = rc.Schema(fields, format="jsonl")
    good = {
        "n": 1,
        "s": "w7",
        "t": "2024-01-01",
        "d": "019",
        "l": [1, 2],
        "m": [[1], [], [2, 3]],
        "p": {"4": 0.5},
    }
    lines = [json.dumps(good), "bad", json.dumps(good | {"s": "é\0" * 20, "l": [], "m": []})]
    session = session_of(decoding_only(schema, tmp_path, on_error="mask"))
    for batch in (lines, []):
        assert run_onnx(session, batch) == flattened(rc.decode(batch, schema, on_error="mask"))
    with pytest.raises(ValueError, match="'b' is bytes"):
        decoding_only(rc.Schema({"b": rc.Text(0, bytes)}, **CSV), tmp_path)


@pytest.mark.filterwarnings("ignore:rowcast.*runs in Python")
def test_tokens(tmp_path):
    import transformers

    gpt2 = transformers.AutoTokenizer.from_pretrained("openai-community/gpt2")
    texts = ["Hello, wörld!", "x"]
    model = decoding_only(rc.Schema({"ids": rc.Tokens("t", gpt2)}, format="jsonl"), tmp_path)
    code = """
        import json, sys, numpy, onnxruntime
        options = onnxruntime.SessionOptions()
        options.register_custom_ops_library(sys.argv[1])
        session = onnxruntime.InferenceSession(sys.argv[2], options)
        print([each.tolist() for each in session.run(None, {"lines": numpy.array(sys.argv[3:])})])
        assert "rowcast" not in sys.modules
    """
    said = python(
        code, rowcast.onnx.library_path(), model, *(json.dumps({"t": text}) for text in texts)
    )
    first, second = gpt2(texts)["input_ids"]
    assert json.loads(said.stdout) == [first + second, [0, len(first), len(first) + 1]]
    bert = transformers.AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    with pytest.raises(ValueError, match="'ids'.*needs Python"):
        decoding_only(rc.Schema({"ids": rc.Tokens("t", bert)}, format="jsonl"), tmp_path)


def predict(model, schema, folder, lines=REQUESTS, **options):
    rowcast.onnx.export(model, schema, folder / "served.onnx", **options)
    onnx.checker.check_model(folder / "served.onnx")
    return session_of(folder / "served.onnx").run(None, {"lines": np.array(lines)})


def test_pytorch(tmp_path):
    import torch

    from rowcast.torch import decode as torch_decode

    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.linear, self.table = torch.nn.Linear(2, 1), torch.nn.Embedding(9, 1)

        def forward(self, ids, x):
            return self.linear(x) + self.table(ids)

    schema = rc.Schema({"x": rc.Number([0, 1]), "ids": rc.Hash(1, 9), "id": rc.Text(2)}, **CSV)
    model, batch = Model().eval(), torch_decode(REQUESTS, schema)
    example, rows = (batch["ids"], batch["x"]), {0: torch.export.Dim("rows")}
    program = torch.onnx.export(model, example, dynamic_shapes=(rows, rows), verbose=False)
    scores, ids = predict(program, schema, tmp_path, REQUESTS[:7], passthrough="id")
    np.testing.assert_allclose(scores, model(*example).detach()[:7], 1e-5)
    assert ids.tolist() == ["-1"] * 7

    torch.onnx.export(model.linear, (batch["x"],), tmp_path / "fixed.onnx", verbose=False)
    with pytest.warns(UserWarning, match="exactly 60"):
        (scores,) = predict(tmp_path / "fixed.onnx", schema, tmp_path)
    np.testing.assert_allclose(scores, model.linear(batch["x"]).detach(), 1e-5)


def test_scikit_learn(tmp_path):
    import pandas as pd
    import skl2onnx
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    data = rc.decode(LINES, TABLE)
    model = LogisticRegression().fit(data["x"], data["y"].astype(int))
    labels, chances, valid = predict(
        skl2onnx.to_onnx(model, data["x"]),
        TABLE.without("y"),
        tmp_path,
        [*REQUESTS, "bad"],
        on_error="mask",
    )
    assert labels[:-1].tolist() == model.predict(data["x"]).tolist() and valid.tolist() == [
        True
    ] * 60 + [False]
    assert chances[0][1] == pytest.approx(model.predict_proba(data["x"])[0, 1], 1e-4)

    columns = rc.Schema({"a": rc.Number(0), "b": rc.Text(1)}, width=3, **CSV)
    frame = pd.DataFrame(rc.decode(REQUESTS, columns)).astype({"b": object})
    encoder = make_column_transformer((OneHotEncoder(), ["b"]), remainder="passthrough")
    pipeline = make_pipeline(encoder, LogisticRegression()).fit(frame, data["y"].astype(int))
    labels, _ = predict(skl2onnx.to_onnx(pipeline, frame), columns, tmp_path)
    assert labels.tolist() == pipeline.predict(frame).tolist()


def test_xgboost(tmp_path):
    import onnxmltools
    import xgboost
    from onnxmltools.convert.common.data_types import FloatTensorType

    data = rc.decode(LINES, TABLE)
    model = xgboost.XGBClassifier(n_estimators=3).fit(data["x"], data["y"])
    converted = onnxmltools.convert_xgboost(
        model, initial_types=[("input", FloatTensorType([None, 3]))]
    )
    before = converted.SerializeToString()
    # The label may stay in the schema, since only one field has the input's shape.
    _, chances = predict(converted, TABLE, tmp_path, LINES)
    np.testing.assert_allclose(chances, model.predict_proba(data["x"]), 1e-5)
    assert converted.SerializeToString() == before


def taking(**inputs):
    described = [helper.make_tensor_value_info(name, *each) for name, each in inputs.items()]
    node = helper.make_node("Size", [next(iter(inputs))], ["valid"])
    graph = helper.make_graph(
        [node], "g", described, [helper.make_tensor_value_info("valid", TensorProto.INT64, [])]
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])


FLOATS = TensorProto.FLOAT


@pytest.mark.parametrize(
    ("model", "options", "said"),
    [
        (
            taking(x=(FLOATS, [None, 3]), z=(FLOATS, [None])),
            {},
            r"input 'z', but the schema gives \['y', 'x'\]",
        ),
        (taking(x=(TensorProto.DOUBLE, [None, 3])), {}, "is float64, but field 'x' gives float32"),
        (
            taking(x=(FLOATS, [None, 4])),
            {},
            r"shape \[None, 4\], but field 'x' gives \['rows', 3\]",
        ),
        (taking(input=(FLOATS, [None, None])), {}, "features="),
        (taking(input=(FLOATS, [None, None])), {"passthrough": "y"}, "features="),
        (taking(input=(FLOATS, [None, 3])), {"features": "y"}, "field 'y' gives"),
        (taking(x=(FLOATS, [None, 3])), {"on_error": "mask"}, "named 'valid' already"),
        (taking(x=(FLOATS, [None, 3])), {"on_error": "skip"}, "would not line up"),
    ],
)
def test_names_types_and_shapes_are_checked(model, options, said, tmp_path):
    with pytest.raises(ValueError, match=said):
        rowcast.onnx.export(model, TABLE, tmp_path / "m.onnx", **options)


def test_an_unsettled_schema_and_a_node_that_was_edited_are_refused(tmp_path):
    with pytest.raises(ValueError, match="resolve"):
        decoding_only(rc.Schema({"x": rc.Number(0)}), tmp_path)
    model = onnx.load(decoding_only(TABLE, tmp_path))
    (schema,) = (each for each in model.graph.node[0].attribute if each.name == "schema")
    schema.s = schema.s.replace(b"float32", b"float64")
    with pytest.raises(Exception, match='outputs do not suit field "y"'):
        session_of(model.SerializeToString())


def test_hostile_requests_get_an_error_and_the_next_works(tmp_path):
    boxes = rc.List(rc.List(rc.Number("b"), length=9000))
    session = session_of(
        decoding_only(rc.Schema({"x": rc.Number("x"), "b": boxes}, format="jsonl"), tmp_path)
    )
    noise = random.Random(0).randbytes(5000).decode("latin-1")
    for lines, said in (
        (["1" * (65 << 20)], "64 MiB of text"),
        (["{}"] * 2_000_000, "smaller batches"),
        (['{"z": ' + "[" * 1_000_000], "line 1 of the batch.*(deep|nest)"),
        (['{"x": 1, "b": [' + "[]," * 1_000_000 + "[]]}"], "pads the request's lists"),
        (['{"x": 1}', noise], "line 2 of the batch"),
    ):
        with pytest.raises(InvalidArgument, match=said):
            run_onnx(session, lines)
        assert run_onnx(session, ['{"x": 2}'])[0] == ("float32", [2])


def test_one_session_serves_many_threads_and_outlives_its_options(tmp_path):
    session, expected = (
        session_of(decoding_only(TABLE, tmp_path)),
        flattened(rc.decode(LINES, TABLE)),
    )
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert all(
            found == expected for found in pool.map(lambda _: run_onnx(session, LINES), range(200))
        )


def test_the_frozen_model_runs():
    frozen = json.loads((FIXTURES / "onnx-v1.json").read_text())
    found = run_onnx(session_of(FIXTURES / "onnx-v1.onnx"), frozen["lines"])
    assert json.loads(json.dumps(found)) == frozen["outputs"]
