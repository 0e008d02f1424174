import statistics

import numpy as np
import pytest

import rowcast as rc
from helpers import SIMD_TARGETS, environment_for, python, warns_once


@pytest.mark.parametrize("width", [1, 3, 16, 37])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "int32", "int64"])
def test_against_numpy(write, width, dtype):
    rng = np.random.default_rng(width)
    values = rng.normal(5, 20, (3001, width)).astype(dtype).astype(float)
    values[rng.random(values.shape) < 0.1] = np.nan
    lines = (",".join("" if np.isnan(v) else f"{v:.17g}" for v in row) + ",w\n" for row in values)
    fields = {"x": rc.Number(range(width), dtype, default=5), "w": rc.Hash(width, 9)}
    (name, found), *others = rc.stats(
        write("".join(lines)), rc.Schema(fields, header=False)
    ).items()
    assert (name, others) == ("x", [])
    assert (
        found.missing.tolist() == np.isnan(values).sum(0).tolist() == (3001 - found.count).tolist()
    )
    for own, theirs in zip(
        (found.mean, found.std, found.min, found.max),
        (np.nanmean, np.nanstd, np.nanmin, np.nanmax),
        strict=True,
    ):
        np.testing.assert_allclose(own * 1.0, theirs(values, axis=0), rtol=1e-11, strict=True)


@pytest.mark.parametrize(
    ("dtype", "base"), [("float32", 2**23), ("float64", 10**15), ("int64", 2**62 + 1)]
)
def test_large_values_with_a_small_spread_on_any_threads(write, dtype, base):
    values = [base + i * i % 7 for i in range(200_000)]
    path, schema = (
        write("x\n" + "\n".join(map(str, values))),
        rc.Schema({"x": rc.Number("x", dtype)}),
    )
    found = rc.stats(path, schema, threads=1)["x"]
    assert found.std == pytest.approx(statistics.pstdev(values), rel=1e-9)
    assert (int(found.min), int(found.max), found.mean.shape) == (base, base + 4, ())
    assert found == rc.stats(path, schema, threads=3)["x"]


@pytest.mark.parametrize("target", SIMD_TARGETS[1:])
def test_every_simd_target(write, target):
    path = write("".join(f"{i % 11 or 'inf'},{i * 0.37:.2f}\n" for i in range(999)))
    code = """
        import sys, rowcast as rc
        found = rc.stats(sys.argv[1], rc.Schema({"x": rc.Number([0, 1])}))["x"]
        print(found.count, found.mean.round(9), found.std.round(9), found.min, found.max)
    """
    said = {python(code, path, env=environment_for(name)).stdout for name in (target, "scalar")}
    assert len(said) == 1 and said.pop().startswith("[908 999]")


def test_lists_gaps_and_choices(write):
    path = write("l,none,y\n1|2|6,,1\n5,,1\n9,,0\nx,,1\n")
    item = rc.Number("l", "int32")
    fields = {"ragged": rc.List(item, "|"), "padded": rc.List(item, "|", length=2)}
    schema = rc.Schema(fields | {"none": rc.Number("none", "int64", default=0)})
    with warns_once("skipped 1"):
        found = rc.stats(path, schema, filters=[("y", "==", 1)], on_error="skip")
    assert (found["ragged"].count, found["ragged"].mean) == (4, 3.5)
    assert (found["padded"].mean.tolist(), found["padded"].missing.tolist()) == ([3, 2], [0, 1])
    assert found["none"].missing == 2 and np.isnan([found["none"].mean, found["none"].min]).all()
    assert rc.stats(path, schema, limit=3, split=(0.5, 1))["ragged"].max == 9
    with pytest.raises(rc.DecodeError, match="line 5"):
        rc.stats(path, schema)


def test_a_padded_list_refuses_what_a_read_refuses(write):
    schema = rc.Schema({"x": rc.List(rc.Number("a", "int8"), " ", length=3)})
    with warns_once("skipped 2"):
        found = rc.stats(write("a\n1.5 2\n1 300\n7\n"), schema, on_error="skip")["x"]
    assert found.count.tolist() == [1, 0, 0] and found.max[0] == 7


@pytest.mark.parametrize(
    ("item", "cell", "value"),
    [
        (rc.Number("a", "int64"), "9007199254740993", 2**53 + 1),
        (rc.Number("a", "int32", base=16), "ff", 255),
        (rc.Number("a", "bool"), "true", 1),
        (rc.Time("a", unit="s"), "1970-01-02", 86_400),
    ],
)
def test_padding_is_no_value(write, item, cell, value):
    schema = rc.Schema({"x": rc.List(item, "|", length=2)}, header=True)
    found = rc.stats(write(f"a\n{cell}|{cell}\n{cell}\n"), schema)["x"]
    assert found.missing.tolist() == [0, 1] and found.min.tolist() == [value, value]
