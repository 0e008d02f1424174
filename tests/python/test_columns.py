"""Picking and typing columns, and X and y, with no schema."""

import json

import keras
import numpy as np
import pytest
import tensorflow as tf

import rowcast as rc
import rowcast.tensorflow as rtf
from helpers import cli, plain

TABLE = "id,zip,price,label,town,y\n20000001,501,1.5,a,Rome,1\n2,90210,,b,Oslo,0\n"


def test_columns_exclude_and_types(write):
    path = write(TABLE)
    for options, expected in [
        ({"columns": ["town", 0]}, {"town": ["Rome", "Oslo"], "id": [20000001, 2]}),
        ({"columns": slice(-1, None)}, {"y": [1, 0]}),
        ({"exclude": range(1, 6)}, {"id": [20000001, 2]}),
        (
            {"columns": ["zip", "y"], "types": {"zip": str, -1: bool}},
            {"zip": ["501", "90210"], "y": [True, False]},
        ),
        ({"columns": "id", "types": {"id": np.float32}}, {"id": [20000000, 2]}),
    ]:
        assert (
            plain(rc.read(path, **options))
            == plain(rc.read(path, rc.infer(path, **options)))
            == expected
        )
    with pytest.raises(rc.DecodeError, match='line 3.*"90210".*wider'):
        rc.read(path, types={"zip": "int16"})
    for options in ({"columns": ["absent"]}, {"label": 6}, {"types": {"absent": str}}):
        with pytest.raises(ValueError, match=f'{next(iter(options))}= has .*are "id", "zip"'):
            rc.read(path, **options)
    flags = ["--exclude", "id,2", "--types", "zip=str", "--label", "y"]
    printed = cli("infer", path, *flags).stdout
    assert [field["name"] for field in json.loads(printed)["fields"]] == [
        "label",
        "zip",
        "label_",
        "town",
    ]


def test_a_label_makes_features_of_what_float32_holds(write):
    path = write(TABLE)
    for found in (rc.read(path, label="y"), rc.read(path, rc.infer(path, label=-1))):
        assert list(found) == ["features", "label", "id", "label_", "town"]
        assert found["features"].dtype == np.float32
        np.testing.assert_array_equal(found["features"], [[501, 1.5], [90210, np.nan]])
        assert found["label"].tolist() == [1, 0]


def test_what_the_sample_missed(write):
    rows = "1,2,0\n" * 1_500_000
    path = write(rows + "20000001,,1\n" + rows)
    assert np.isnan(rc.read(path, rc.infer(path, label=2))["features"][1_500_000, 1])
    found = rc.read(path, label=2)
    assert (found["features"].shape, found["column_0"].max()) == ((3_000_001, 1), 20000001)


@pytest.mark.parametrize("separator", [",", ""])
def test_a_wide_file_trains_a_sequential_model_and_serves(write, tmp_path, separator):
    digits = np.random.default_rng(0).integers(10, size=(200, 60))
    lines = [separator.join(map(str, row)) for row in digits]
    path = write("".join(f"{line},{i % 2},{i + 1}\n" for i, line in enumerate(lines)))
    schema = rc.infer(path, label=-2, weight=-1)
    model = keras.Sequential([keras.layers.Dense(1, "sigmoid")])
    model.compile("adam", "binary_crossentropy")
    model.fit(
        rtf.dataset(
            path,
            schema,
            batch_size=50,
            features="features",
            label="label",
            weight="weight",
            shuffle=True,
        ),
        verbose=0,
        shuffle=False,
    )
    assert len(repr(schema)) < 500
    np.testing.assert_array_equal(rc.read(path, schema)["features"], digits)

    rtf.export(model, schema.without("label"), tmp_path / "export", passthrough=["weight"])
    answers = tf.saved_model.load(tmp_path / "export").signatures["serving_default"](
        lines=tf.constant([f"{lines[0]},7"])
    )
    assert answers["weight"].numpy().tolist() == [7]
    np.testing.assert_allclose(answers["output_0"], model(digits[:1]), 1e-5)


def test_replace(write):
    path = write(TABLE)
    schema = rc.infer(path, columns=["id", "town", "y"]).replace(
        {"id": None, "town": rc.Hash("town", 1)}, skip_rows=None
    )
    assert plain(rc.read(path, schema)) == {"town": [0, 0], "y": [1, 0]}
    assert plain(rc.decode([TABLE.splitlines()[1]], schema)) == {"town": [0], "y": [1]}
    assert (schema.skip_rows, list(schema.without(["y"]).fields)) == (None, ["town"])
    with pytest.raises(ValueError, match="no field named 'absent'"):
        schema.replace({"absent": None})


def test_repeated_flags_add_up(write):
    flags = ["--exclude", "a", "--exclude", "b", "--types", "c=float"]
    printed = cli("infer", write("a,b,c\n1,2,3\n"), *flags).stdout
    assert dict(rc.Schema.from_json(printed).fields) == {"c": rc.Number("c", "float64")}


def test_features_cannot_hide_masked_rows(write):
    with pytest.raises(ValueError, match="masked"):
        rtf.dataset(
            write("1\n"),
            rc.Schema({"x": rc.Number(0)}),
            batch_size=1,
            features="x",
            on_error="mask",
        )
