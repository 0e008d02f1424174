"""Each kind of file gives the right result in silence, or names the line and the option."""

import os
import re
import warnings

import numpy as np
import pytest

import rowcast as rc
from helpers import as_bytes, plain, python

NAN = float("nan")
NUMBERS = rc.Schema({"x": rc.Number([0, 1])})


def read(files, schema=None, **options):
    """The columns, and the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        columns = plain(rc.read(files, schema, **options))
    return columns, [str(each.message) for each in caught]


# What stands on top, the rows, the options or the schema, and the columns.
QUIET = [
    ("", " 1.5 -2.5\n-3.5  4.5\n", {}, [[1.5, -3.5], [-2.5, 4.5]]),
    ("", " 1.5 -2.5\n-3.5  4.5\n", NUMBERS, [[[1.5, -2.5], [-3.5, 4.5]]]),
    ("", " 1.5  20.0  3\n12.5   4.0 11\n", {}, [[1.5, 12.5], [20, 4], [3, 11]]),
    ("", " 7 2 \n 3 4 \n", {}, [[7, 3], [2, 4]]),
    ("", " 1 2 3\n 4 5 6\n", rc.Schema({"x": rc.Number(1)}), [[1, 4]]),
    ("", "1  3\n4 5 6\n", {}, [[1, 4], [NAN, 5], [3, 6]]),
    ("", "1::F::25\n2::M::30\n", {}, [[1, 2], ["F", "M"], [25, 30]]),
    ("", "7::Up: Away, 2::x\n8::Go::y\n", {}, [[7, 8], ["Up: Away, 2", "Go"], ["x", "y"]]),
    ("", "std::map,1\nstd::set,2\n", {}, [["std::map", "std::set"], [1, 2]]),
    ("", "\\N,a\n1,b\n2,c\n", {}, [[NAN, 1, 2], ["a", "b", "c"]]),
    (
        "text,label\n",
        "It is fine.,good\nBad!,poor\n",
        {},
        [["It is fine.", "Bad!"], ["good", "poor"]],
    ),
    ("id\tx\n", "4\t\\N\n5\t1.5\n", {}, [[4, 5], [NAN, 1.5]]),
    ("", "\\N\t\\N\n5\t1.5\n", {}, [[NAN, 5], [NAN, 1.5]]),
    ("", "1\t\\N\n2\ta|b\n", rc.Schema({"l": rc.List(rc.Text(1), "|")}), [[[], ["a", "b"]]]),
    ("", "1,['a' 'b']\n2,[]\n", rc.Schema({"l": rc.List(rc.Text(1), " ")}), [[["a", "b"], []]]),
    ("", '1,"{a,b}"\n2,{}\n', rc.Schema({"l": rc.List(rc.Text(1), ",")}), [[["a", "b"], []]]),
    ("", '1,"{1,2}"\n', rc.Schema({"l": rc.List(rc.Number(1), ",")}), [[[1, 2]]]),
    ("# x y\n", "1.0 2.0\n3.0 4.0\n", {}, {"x": [1, 3], "y": [2, 4]}),
    ("", "0,1\n1,0\n1,1\n", {}, [[0, 1, 1], [1, 0, 1]]),
    ("", "0,1,2,3\n4,5,6,7\n8,9,10,11\n", {}, [[0, 4, 8], [1, 5, 9], [2, 6, 10], [3, 7, 11]]),
    ("id,t\n", '1,"say \\"hi\\" now"\n', {"escape": "\\"}, [[1], ['say "hi" now']]),
    ("id,t\n", "1,a\\,b\n2,c\\\nd\n", {"escape": "\\"}, [[1, 2], ["a,b", "c\nd"]]),
    ("", "1\ta\\tb\\n\n\\N\tc\\\\\n", {"escape": "\\", "quote": ""}, [[1, NAN], ["a\tb\n", "c\\"]]),
    ("a,b,c\n", "1,2,3\n4,5\n6,7,8,9\n", {"uneven": True}, [[1, 4, 6], [2, 5, 7], [3, NAN, 8]]),
    ("", "1,2\n4,5,6\n", {"uneven": True}, [[1, 4], [2, 5], [NAN, 6]]),
    ("", "1|2|3|\n4|5|6|\n", {"names": ["a", "b", "c"]}, {"a": [1, 4], "b": [2, 5], "c": [3, 6]}),
    ("", "t,1\nf,2\n", rc.Schema({"b": rc.Number(0, bool)}), [[True, False]]),
    ("a,b\n", "t,1\nf,2\n", {}, [["t", "f"], [1, 2]]),
    ("", "1|スポーツ|2\n".encode("cp932"), {"encoding": "cp932"}, [[1], ["スポーツ"], [2]]),
    (
        "",
        "1,/~a\\b,日本\n2,/~a\\b,x\n".encode("shift_jis"),
        {"encoding": "shift_jis"},
        [[1, 2], ["/~a\\b"] * 2, ["日本", "x"]],
    ),
    (
        "",
        "1,表\n2,x\n".encode("cp932"),
        {"encoding": "cp932", "escape": "\\"},
        [[1, 2], ["表", "x"]],
    ),
    ("a,b\n", "-,1\n2,-200\n", {"na": ["-", -200]}, [[NAN, 2], [1, NAN]]),
    ("a;b\n", "2,0;1,25\n3,5;10,5\n", {}, [[2, 3.5], [1.25, 10.5]]),
]


@pytest.mark.parametrize("copies", [1, 150])
@pytest.mark.parametrize(("top", "rows", "given", "expected"), QUIET)
def test_read_right_in_silence(write, top, rows, given, expected, copies):
    path = write(as_bytes(top) + as_bytes(rows) * copies)
    schema, options = (given, {}) if isinstance(given, rc.Schema) else (None, given)
    for found, warned in (
        read(path, schema, **options),
        read(path, schema.resolve(path) if schema else rc.infer(path, **options)),
    ):
        assert warned == []
        if isinstance(expected, dict):
            assert list(found) == list(expected)
        columns = expected.values() if isinstance(expected, dict) else expected
        np.testing.assert_equal(list(found.values()), [column * copies for column in columns])


@pytest.mark.parametrize("count", [2, 300])
@pytest.mark.parametrize(("header", "row"), [("a\tb", "r{}\t1.5\t2"), ('"a" "b"', '"{}" 1.5 2')])
def test_the_row_names_of_r(write, header, row, count):
    path = write("\n".join([header, *map(row.format, range(count))]))
    for schema in (None, rc.infer(path), rc.Schema({"a": rc.Number("a"), "b": rc.Number("b")})):
        found, warned = read(path, schema)
        assert (found["a"], found["b"], warned) == ([1.5] * count, [2] * count, [])


# What stands on top, the rows, the schema, what the warning says, and options that settle it.
FLAGGED = [
    ("a,b\n1,2\na,b,c\n", "3,4,5\n6,7,8\n", None, "line 1.*skip_rows=2", {"skip_rows": 2}),
    (
        "city\n",
        "Paris, France\nRome, Italy\nOslo, Norway\n",
        None,
        "line 1.*skip_rows=",
        {"delimiter": ";", "header": True},
    ),
    ("corrupt\n\n", "1,2\n3,4\n", None, 'line 1.*"corrupt".*skip_rows=2', {"skip_rows": 2}),
    (",0,1\n", "0,0.5,0.25\n1,1.5,2.5\n", None, "line 1.*header=", {"header": True}),
    ("0,1\n", "0.5,0.25\n1.5,2.5\n", None, "line 1.*header=", {"header": True}),
    ("0,1,2,3\n", "5,1,0,3\n7,7,2,0\n", None, "line 1.*header=", {"header": True}),
    ("land,2021,2022\n", "A,1.5,2.5\nB,3.5,4.5\n", None, "line 1.*header=", {"header": True}),
    ("land,2021,2022\n", "A,15,25\nB,35,45\n", None, "line 1.*header=", {"header": True}),
    (
        "click,101,121\n",
        "0,1,1\n1,2,1\n",
        {"x": rc.Number([1, 2])},
        "line 1.*header=",
        {"header": True},
    ),
    ("", "a.jpg,cat\nb.jpg,dog\nc.jpg,cat\n", None, "line 1.*header=", {"header": False}),
    (
        "id\ttext\ty\n",
        '1\t"Go on\t0\n2\tfine\t1\n3\tstop"\t1\n',
        None,
        'line 2.*quote=""',
        {"quote": ""},
    ),
    (
        "text\tlabels\n",
        "fine\t3\nwow\t8,20\nhm\t8,2\n",
        None,
        'line 3.*"8,20".*decimal=',
        {"decimal": ","},
    ),
    ("id,x\n", "1,2.5\n2,#DIV/0!\n3,4.5\n", None, "line 3.*#DIV/0!.*na=", {"na": "#DIV/0!"}),
    ("id,x\n,kg\n", "1,2.5\n3,4.5\n", None, 'line 2.*"kg"', {"na": "kg"}),
    ("id,x\n", '1,900\n2,"1,234"\n3,"2,500"\n', None, 'line 3.*"1,234"', None),
    ("id,x\n1,2.5\n3,4.5\nid,x\n", "5,6\n", None, 'line 4.*"id"', None),
    ("id;x\n", "1;1,5\n2;1.200,25\n3;4\n", None, 'line 3.*"1.200,25"', None),
    ("id;x\n", "1;1,5\n2;1\xa0200,25\n3;4\n", None, "line 3.*200,25", None),
    ("Team,,\nname,role,city\n", "Ann,dev,Rome\n", None, "line 1.*skip_rows=", {"skip_rows": 1}),
    (
        "Price,Close\nTicker,ABC\nDate,\n",
        "2024-01-02,10.5\n",
        None,
        'line 2.*"ABC".*skip_rows=',
        {"skip_rows": 3},
    ),
    (
        "",
        "1 2\n1 2 3 4\n1 2 3\n1 2 3 4 5\n",
        None,
        r'line \d.*delimiter=r"\\s\+".*uneven',
        {"delimiter": r"\s+", "uneven": True},
    ),
    ("a^b\n", "1^2\n3^4\n", None, r'line 2.*delimiter="\^"', {"delimiter": "^"}),
]


@pytest.mark.parametrize("copies", [1, 150])
@pytest.mark.parametrize(("top", "rows", "fields", "message", "settled"), FLAGGED)
def test_flagged_once_until_it_is_settled(write, top, rows, fields, message, settled, copies):
    paths = [write(top + rows * copies)] * 2
    _, warned = read(paths, fields and rc.Schema(fields))
    assert len(warned) == 1, warned
    assert re.search(f"{paths[0]}, {message}", warned[0])
    if fields is None:
        with pytest.warns(UserWarning, match=message):
            rc.infer(paths)
    if settled:
        assert (read(paths, rc.Schema(fields, **settled)) if fields else read(paths, **settled))[
            1
        ] == []


@pytest.mark.parametrize("threads", [1, 3])
def test_what_lies_far_below_the_head_is_flagged_with_its_line(write, threads):
    rows = "1\tsome text\t2.5\n" * 100_000
    assert re.search(
        'line 100001.*"Total"', *read(write(rows + "Total\tx\t9\n" + rows), threads=threads)[1]
    )
    path = write(rows + '2\t"Go on\t0\n3\tstop"\t1\n' + rows)
    assert re.search('line 100001.*quote=""', *read(path, threads=threads)[1])
    with pytest.warns(UserWarning, match='line 100001.*quote=""'):
        list(
            rc.Reader(
                path, rc.Schema({"x": rc.Number(0)}), batch_size=999, shuffle=True, threads=threads
            )
        )


def test_files_that_differ_from_each_other_or_from_the_schema(write):
    headed = rc.Schema(NUMBERS.fields, header=True)
    assert re.search(
        '"b" here and "a"', *read([write("a,b\n1,2\n"), write("b,a\n2,1\n")], headed)[1]
    )
    assert read([write("a,b,c\n1,2,3\n"), write("A,B,d\n2,1,3\n")], headed)[1] == []
    hashed = rc.Schema({"n": rc.Number(0), "h": rc.Hash(1, 99)})
    assert re.search(
        "line 1.*trim=", *read([write("1, foo\n2, bar\n"), write("1, foo\n2,bar\n")], hashed)[1]
    )
    assert read([write("1, foo\n2, bar\n"), write("1,foo\n2,bar\n")], hashed)[1] == []
    requests = rc.Schema({"y": rc.Number(0), "x": rc.Number([1, 2])}).without("y")
    assert re.search('line 1.*lacks "y"', *read(write("1,2,3\n4,5,6\n"), requests)[1])
    assert read(write("2,3\n5,6\n"), requests)[1] == []


@pytest.mark.parametrize("copies", [1, 150])
@pytest.mark.parametrize(
    ("top", "rows", "schema", "message"),
    [
        ("2 2\n", "the 0.5 1.5\nof 2.5 3.5\n", None, "line 1.*skip_rows="),
        ("id,t\n", '1,"say \\"hi\\" now"\n', None, "line 2.*escape="),
        ("id,t\n", "1,a\\,b\n2,c\n", None, "line 2.*escape="),
        ("  a   b\tc\n", " 1  2.5\t3\n10 3.5  4\n", None, r'line 3.*delimiter=r"\\s'),
        ("note\n", "1,2,3\n4,5,6\n7,8,9\n", None, "line 1.*skip_rows="),
        ("# by tool\n", "1,2\n3,4\n5,6\n", None, "line 1.*comment="),
        ("# by tool\n", "1,2\n3,4\n5,6\n", NUMBERS, "line 1.*comment="),
        ("# by tool\n# today\n", "1,2\n3,4\n5,6\n", None, "line 1.*comment="),
        ("a,b,c\n", "1,2,3\n4,5\n6,7,8,9\n", None, "line 3.*uneven="),
        ("名,b\n".encode("gbk"), "1,2\n", rc.Schema({"x": rc.Number("名")}), "line 1.*encoding="),
        (
            "a\n",
            "1\n",
            rc.Schema({"x": rc.Number("a"), "y": rc.Number("b")}),
            'named "b".*without."y"',
        ),
        ("", "1,2\n", rc.Schema({"y": rc.Number(2)}), 'needs 3 columns.*without."y"'),
        ("1,2\n", "1,2024-01-31\n", NUMBERS, "date"),
        ("1,2\n", "1,68fd1e64\n", NUMBERS, "hexadecimal"),
        ("1,2\n", "1,3:0.5\n", NUMBERS, "key:value"),
        ("1,2\n", "1,#DIV/0!\n", NUMBERS, "spreadsheet"),
    ],
)
def test_refused_for_the_right_reason(write, top, rows, schema, message, copies):
    with pytest.raises(rc.DecodeError, match=message):
        rc.read(write(as_bytes(top) + as_bytes(rows) * copies), schema)


def test_a_later_file_that_lacks_a_column(write):
    for look in (rc.read, rc.infer):
        with pytest.raises(rc.DecodeError, match='named "y".*without'):
            look([write("x,y\n1,2\n"), write("x\n1\n")])


def test_folders_and_deep_globs(tmp_path):
    files = {
        "a.csv": "1\n",
        "dt=1/part-00000.csv": "2\n",
        "dt=1/part-00001.csv": "",
        "dt=1/x/y.csv": "3\n",
    }
    files |= {
        "dt=1/_SUCCESS": "",
        "dt=1/.part-00000.csv.crc": "x",
        "_committed_1": "{}",
        "_temporary/a": "9\n",
        "index/1.rowcast-index": "x",
    }
    for name, text in files.items():
        (tmp_path / "d" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "d" / name).write_text(text)
    os.symlink(tmp_path / "d", tmp_path / "d" / "dt=1" / "loop")
    for given in ("d", "d/", "d/**/*.csv"):
        assert plain(rc.read(f"{tmp_path}/{given}", partitions=False)) == {"column_0": [1, 2, 3]}
    with pytest.raises(FileNotFoundError, match="folder has no file"):
        rc.read((tmp_path / "e").mkdir() or tmp_path / "e")
    code = """
        import os, sys, rowcast as rc
        os.chdir(sys.argv[1]); os.chmod(".", 0o755); os.chmod("d/dt=1/x", 0)
        if os.getuid() == 0:
            os.setuid(1)
        for given in ("d", "d/**/*.csv", "d/*/*/*.csv"):
            try:
                rc.read(given)
            except PermissionError as error:
                print(error.filename)
    """
    assert python(code, tmp_path).stdout == "d/dt=1/x\n" * 3
    os.chmod(tmp_path / "d/dt=1/x", 0o755)


def test_subnormal_numbers_while_pytorch_flushes_them(write):
    code = """
        import sys, torch, rowcast as rc
        torch.set_flush_denormal(True)
        found = rc.read(sys.argv[1])["column_0"]
        filled = rc.decode([""], rc.Schema({"x": rc.Number(0, default=1e-40)}))["x"]
        print(found.dtype, found.view("int32")[0], filled.view("int32")[0])
    """
    assert python(code, write("1e-40\n")).stdout == "float32 71362 71362\n"


def test_a_bad_record_does_not_hide_a_decimal_comma(write):
    with pytest.warns(UserWarning, match="skipped"):
        assert rc.read(write("id;price\n1;x#;5\nq\n1;2,5\n2;3\n3;4\n"), on_error="skip")[
            "price"
        ].tolist() == [2.5, 3, 4]
