import os
import pickle
import zipfile

import pyarrow as pa
import pyarrow.dataset as ds
import pytest

import rowcast as rc
from helpers import flat, plain, warns_once

X = rc.Schema({"x": rc.Number("x", "int64")})


@pytest.fixture
def tree(tmp_path):
    def tree(files):
        for name, text in files.items():
            (tmp_path / "d" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "d" / name).write_text(text)
        return tmp_path / "d"

    return tree


def test_as_pyarrow_writes_them(tmp_path):
    rows = {"x": [0, 1, 2, 3], "city": ["a/b=c", "São Paulo", None, "50%"], "n": [1, 2, 2, None]}
    ds.write_dataset(
        pa.table(rows),
        tmp_path / "d",
        format="csv",
        partitioning=["city", "n"],
        partitioning_flavor="hive",
    )
    assert rc.table(tmp_path / "d", partitions=True).to_arrow().sort_by("x").to_pydict() == rows
    assert rc.scan(tmp_path / "d", partitions=True).to_arrow().sort_by("x").to_pydict() == rows
    schema = rc.infer(tmp_path / "d", partitions=True)
    assert list(rc.read(tmp_path / "d", pickle.loads(pickle.dumps(schema)))) == ["x", "city", "n"]
    assert plain(rc.decode(["5"], schema.without(["city", "n"]))) == {"x": [5]}


def test_with_no_schema_keys_that_differ_are_named(tree):
    folder = tree({"v=1/y=0/p.csv": "x\n1\n", "v=1/y=1/p.csv": "x\n1\n"})
    with warns_once('differ by "y", which.*partitions=True'):
        assert list(rc.read(folder)) == ["x"]
    assert list(rc.read(folder, partitions=False)) == ["x"] == list(rc.read(folder / "v=1/y=0"))
    assert plain(rc.read(folder, partitions=True)) == {"x": [1, 1], "v": [1, 1], "y": [0, 1]}
    assert plain(rc.read(folder, label="y")) == {"features": [[1], [1]], "label": [0, 1]}


@pytest.mark.parametrize(
    ("name", "text", "first"),
    [
        ("p.csv", "x\n7\n", rc.Number("x", "int64")),
        ("p.csv", "7,8\n", rc.Number(0, "int64")),
        ("p.jsonl", '{"x": 7}\n', rc.Number("x", "int64")),
        ("p.json", '[{"x": 7}]', rc.Number("x", "int64")),
        ("p.txt", "7 1:0.5 2:1\n", rc.Number("label", "int64")),
    ],
)
def test_a_field_names_a_key(tree, name, text, first):
    folder = tree({f"y=3/{name}": text, f"y=4/{name}": text})
    schema = rc.Schema({"x": first, "y": rc.Number("y", "int8"), "t": rc.Text("y")})
    expected = {"x": [7, 7], "y": [3, 4], "t": ["3", "4"]}
    assert plain(rc.read(folder, schema)) == expected
    assert plain(rc.read(folder, schema.resolve(folder))) == expected
    assert plain(rc.read(folder, schema, filters=[("y", ">", 3)]))["t"] == ["4"]


def test_keys_among_a_fields_columns_when_shuffled(tree):
    wide = ",".join("1" * 40)
    folder = tree({f"d={day}/p.csv": f"{day * 2},{wide}\n" * 500 for day in range(50)})
    schema = rc.Schema({"both": rc.Number([0, "d"]), "wide": rc.Number(slice(1, 41))})
    rows = flat(b["both"].tolist() for b in rc.Reader(folder, schema, batch_size=999, shuffle=True))
    assert sorted(rows) == [[2 * day, day] for day in range(50) for _ in range(500)]


@pytest.mark.parametrize(
    ("name", "text"), [("p.csv", "x,y\n1,5\n"), ("p.jsonl", '{"x":1,"y":5}\n')]
)
def test_the_files_own_column_comes_first(tree, name, text):
    folder = tree({f"y=0/{name}": text, f"y=5/{name}": text})
    assert plain(rc.read(folder, partitions=True)) == {"x": [1, 1], "y": [5, 5]}
    assert plain(rc.read(folder, X, filters=[("y", "==", 5)])) == {"x": [1, 1]}


def test_files_that_are_ruled_out_are_never_opened(tree, tmp_path):
    folder = tree({"day=2/p.csv": "x\n2\n3\n", "day=10/p.csv": "x\n10\n"})
    (folder / "day=1").mkdir()
    os.mkfifo(folder / "day=1" / "p.csv")  # Reading it would never end.
    filters = [("day", ">", 1), ("x", "!=", 3)]
    assert plain(rc.read(folder, X, filters=filters)) == {"x": [10, 2]}
    assert plain(rc.read(folder, partitions=True, filters=filters))["day"] == [10, 2]
    assert rc.Reader(folder, X, batch_size=1, shuffle=True, filters=filters).num_batches() == 2
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("day=1/p.csv", "no such column\n")
        archive.writestr("day=2/p.csv", "x\n2\n")
    assert plain(rc.read(tmp_path / "a.zip", X, filters=filters)) == {"x": [2]}
    with pytest.raises(ValueError, match="keep no rows"):
        rc.read(folder / "day=2", X, filters=[("day", "==", 3)])


def test_faults_in_folders(tree):
    folder = tree({"y=a/p.csv": "x\n1\n", "z=1/p.csv": "x\n2\n"})
    with pytest.raises(ValueError, match=r'z=1/p.csv: the folders\' keys differ.*"y".*union=True'):
        rc.read(folder, partitions=True)
    schema = X.replace({"y": rc.Text("y")})
    with pytest.raises(ValueError, match=r'z=1/p.csv.*"y=...".*union=True'):
        rc.read(folder, schema)
    assert plain(rc.read(folder, schema, union=True))["y"] == ["a", ""]
    with pytest.raises(rc.DecodeError, match=r'line 2, a value from its path: field "y".*"a"'):
        rc.read(folder / "y=a", X.replace({"y": rc.Number("y")}))


def test_file_column(tree, monkeypatch):
    monkeypatch.chdir(tree({"cat.csv": "x\n1\n", "dog.csv": "x\n2\n"}))
    expected = {"x": [1, 2], "path": ["cat.csv", "dog.csv"]}
    assert plain(rc.read("*.csv", file_column="path")) == expected
    assert plain(rc.read("*.csv", X, file_column="path")) == expected
    scan = rc.scan("*.csv", file_column="path")
    monkeypatch.chdir("/")
    assert pickle.loads(pickle.dumps(scan)).to_arrow().to_pydict() == expected
    monkeypatch.undo()
    cat = str(tree({}) / "cat.csv")
    schema = X.replace({"label": rc.Vocab("path", [cat])})
    assert plain(rc.read(tree({}), schema, file_column="path")) == {"x": [1, 2], "label": [1, 0]}
    with pytest.raises(ValueError, match="another name"):
        rc.read(cat, file_column="x")


def test_a_column_added_later(write):
    files = [write("x\n1\n"), write("z,x\n3,2\n")]
    schema = X.replace({"z": rc.Number("z", default=0), "both": rc.Number(["z", "x"], default=9)})
    for given in (schema, None):
        with pytest.raises(rc.DecodeError, match="union=True"):
            rc.read(files, given)
    expected = {"x": [1, 2], "z": [0, 3], "both": [[9, 1], [3, 2]]}
    assert plain(rc.read(files, schema, union=True)) == expected
    assert plain(rc.read(files, schema.replace(union=True).resolve(files))) == expected
    assert rc.table(files, union=True).to_arrow().to_pydict() == {"x": [1, 2], "z": [None, 3]}
    assert plain(rc.read(files, X, union=True, filters=[("z", "!=", 0)])) == {"x": [2]}
    with pytest.raises(rc.DecodeError, match='a column that the file lacks: field "z".*default='):
        rc.read(files, X.replace({"z": rc.Number("z")}), union=True)
    with pytest.raises(rc.DecodeError, match="no header"):
        rc.read([*files, write("4,5\n6,7\n")], schema, union=True)


def test_union_finds_a_column_in_any_file(write):
    files = [write("x,rare\n1,a\n" if at == 13 else "x\n1\n") for at in range(40)]
    assert rc.scan(files, union=True).to_arrow()["rare"].to_pylist().index("a") == 13


@pytest.mark.parametrize(
    "choice",
    [
        {"split_by": "usr", "split": (0, 0.8)},
        {"sample": ("usr", {0: 0.1})},
        {"filters": [[("usr", "==", 1)], [("x", ">", 0)]]},
    ],
)
def test_union_does_not_hide_a_misspelt_name(tree, choice):
    folder = tree({"a.csv": "x\n1\n", "b.csv": "x,user\n2,1\n", "c.csv": "x\n3\n"})
    with pytest.raises(ValueError, match='any file is named "usr"'):
        rc.read(folder, X, union=True, **choice)
    assert rc.read(folder, X, union=True, filters=[("user", "==", 1)])["x"].tolist() == [2]


def test_a_key_has_one_type_whichever_values_are_kept(tree):
    folder = tree({"month=01/a.csv": "x\n1\n", "month=10/a.csv": "x\n2\n"})
    table = rc.table(folder, partitions=True, filters=[("month", "==", "10")])
    assert table.to_arrow().to_pylist() == [{"x": 2, "month": "10"}]


def test_a_schema_of_keys_alone_does_not_doubt_the_header(tree):
    folder = tree({"day=3/a.csv": "user,y\nu,1\nv,0\n"})
    assert rc.read(folder, rc.Schema({"d": rc.Number("day")}))["d"].tolist() == [3, 3]
