import gzip
import io
import random

import numpy as np
import pytest

import rowcast as rc
from helpers import plain

COLUMNS = [
    (["True", "FALSE"], "bool", [True, False]),
    (["1", "-2"], "int64", [1, -2]),
    (["1", "18000000000000000001"], "uint64", [1, 18000000000000000001]),
    (["1", "2.5"], "float32", [1, 2.5]),
    (["1", ""], "float32", [1, np.nan]),
    (["16777217", "NA"], "float64", [16777217, np.nan]),
    (["0.5", "1700000001.25"], "float64", [0.5, 1700000001.25]),
    (["1", "00501"], "object", ["1", "00501"]),
    (["9007199254740993", ""], "object", ["9007199254740993", ""]),
    (["1.50", "word"], "object", ["1.50", "word"]),
    (["null", "None"], "object", ["null", "None"]),
    (["NA", "3"], "float32", [np.nan, 3]),
    (["", "word"], "object", ["", "word"]),
    (["1", "true"], "bool", [True, True]),
]


@pytest.mark.parametrize(("cells", "dtype", "values"), COLUMNS)
@pytest.mark.parametrize("where", ["small file", "deep in a file", "deep in a stream"])
@pytest.mark.filterwarnings("ignore:rowcast.*because of .word")
def test_no_digit_is_lost_wherever_the_cell_is(write, cells, dtype, values, where):
    around = 1 if where == "small file" else 60_001
    usual = f"0,{cells[0]}\n" * around
    data = f"i,x\n{usual}0,{cells[1]}\n{usual}".encode()
    files = gzip.open(io.BytesIO(gzip.compress(data))) if "stream" in where else write(data)  # noqa: SIM115
    found = rc.read(files, rc.infer(files) if where == "small file" else None)["x"]
    assert found.dtype == dtype
    np.testing.assert_array_equal(found[[0, around]], np.array(values, dtype))


def test_the_sample_reaches_the_end_of_a_large_file(write):
    path = write("1,1\n" * 2_000_000 + "2.5,1\n")
    assert rc.infer(path).fields["column_0"] == rc.Number("column_0", "float32")


def test_a_late_decimal_comma(write):
    path = write("a;b\n" + "1;2\n" * 90_001 + "1,5;2\n" + "1;2\n" * 90_001)
    assert rc.infer(path).decimal == ","
    assert rc.read(path)["a"][90_001] == 1.5


def test_a_fixed_type_names_the_line_where_it_fails(write):
    with pytest.raises(rc.DecodeError, match="line 101.*wider dtype"):
        rc.read(write("1\n" * 100 + "5000000000\n"), rc.Schema({"x": rc.Number(0, "int32")}))


@pytest.mark.filterwarnings("ignore:rowcast.*as a title")
def test_the_inferred_schema_decodes_the_files_lines(write):
    path = write("Title\n\nid; price; name\n1; 2,5; a b\n2; ; c\n")
    schema = eval(repr(rc.infer(path)))
    assert plain(rc.decode(["1; 2,5; a b"], schema)) == {"id": [1], "price": [2.5], "name": ["a b"]}
    assert rc.Reader(path, schema, batch_size=1).schema == schema


def test_a_wide_table_with_no_schema(write):
    table = np.random.default_rng(0).integers(10, size=(700, 300))
    table[350, 17] = 1234
    text = "".join(",".join(map(str, row)) + "\n" for row in table)
    for data in (text, gzip.compress(text.encode())):
        np.testing.assert_array_equal(np.stack(list(rc.read(write(data)).values()), 1), table)


def test_mistaken_arguments(write):
    with pytest.raises(TypeError, match="unknown option 'sep'"):
        rc.read(write("1\n"), sep=",")
    with pytest.raises(TypeError, match="on the schema"):
        rc.read(write("1\n"), rc.Schema({"x": rc.Number(0)}), header=True)
    with pytest.raises(rc.DecodeError, match="empty"):
        rc.read(write(""))


def test_vocabulary(write):
    path = write("1,b,x|y\n2,a,y\n3,b,\n4,c,y|z\n" * 30_000 + "5,d,w\n")
    fields = {"n": rc.Number(0), "one": rc.Hash(1, 9), "many": rc.List(rc.Text([2]), "|", length=1)}
    schema = rc.Schema(fields)
    assert rc.vocabulary(path, schema, "one") == ["b", "a", "c", "d"]
    assert rc.vocabulary(path, schema, "one", max_size=2) == ["b", "a"]
    assert rc.vocabulary(path, schema, "many", min_count=2, threads=3) == ["y", "x", "z"]
    with pytest.raises(ValueError, match="holds numbers"):
        rc.vocabulary(path, schema, "n")


def test_float32_is_inferred_only_if_it_prints_every_decimal_back():
    rng = random.Random(0)
    cells = [
        f"{rng.choice([2**23, 2**24, 10**7, 10**6]) + rng.randint(-99, 9999):0{places + 1}}"
        for places in range(1, 14)
        for _ in range(150)
    ]
    cells = [
        f"{digits[: -(at // 150 + 1)]}.{digits[-(at // 150 + 1) :]}"
        for at, digits in enumerate(cells)
    ]
    found = rc.read(io.BytesIO(",".join(cells).encode()), header=False)
    kinds = {str(column.dtype) for column in found.values()}
    assert kinds == {"float32", "float64"}
    for cell, column in zip(cells, found.values(), strict=True):
        assert f"{float(column[0]):.{len(cell.rstrip('0').partition('.')[2])}f}".rstrip(
            "0."
        ) == cell.rstrip("0.")
