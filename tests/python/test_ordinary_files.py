"""Files as people save them give the clean file's result, or a message that names the option."""

import csv
import io
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rowcast as rc
from helpers import plain

CLEAN = {"id": [1, 2], "price": [1.5, 2.0], "name": ["café", "b c"]}
TEXT = "id,price,name\n1,1.5,café\n2,2,b c\n"

SAVED_AS = {
    "clean": TEXT,
    "no final line end": TEXT[:-1],
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "CR CR LF": TEXT.replace("\n", "\r\r\n"),
    "BOM": '\ufeff"id"' + TEXT[2:],
    "UTF-16": TEXT.encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + TEXT).encode("utf-16-be"),
    "UTF-32": TEXT.encode("utf-32"),
    "blank lines": "\n" + TEXT.replace("\n", "\n\n \n"),
    "rows of delimiters": TEXT + ',,\n"","",""\n',
    "title": "Export of 3 May\n\n" + TEXT,
    "title with commas": "Sales, May\nBy A, B, C, D\n\n" + TEXT,
    "padded title": "Export,,\n,,\n" + TEXT,
    "tabs": TEXT.replace(",", "\t"),
    "bars": TEXT.replace(",", "|"),
    "control-A": TEXT.replace(",", "\x01"),
    "spaces": TEXT.replace("b c", '"b c"').replace(",", " "),
    "decimal comma": TEXT.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + TEXT.replace(",", ";"),
    "space after comma": TEXT.replace(",", ", "),
    "space before quote": 'id, price, name\n1, 1.5, "café"\n2, 2, "b c"\n',
    "all quoted": '"id","price","name"\n"1","1.5","café"\n"2","2","b c"\n',
}


@pytest.mark.filterwarnings("ignore:rowcast")
@pytest.mark.parametrize("data", SAVED_AS.values(), ids=SAVED_AS)
def test_every_way_of_saving_gives_the_clean_result(write, data):
    path = write(data)
    named = rc.Schema({"id": rc.Number("id"), "price": rc.Number("price"), "name": rc.Text("name")})
    placed = rc.Schema({"id": rc.Number(0), "price": rc.Number(1), "name": rc.Text(-1)})
    for schema in (None, named, placed, named.resolve(path), placed.resolve(path), rc.infer(path)):
        assert plain(rc.read(path, schema)) == CLEAN


@pytest.mark.parametrize(
    ("data", "options", "expected"),
    [
        ("1\r2\r3\r", {}, [[1, 2, 3]]),
        ('1,"a\n2,b\n3,c"\n4,d\n', {}, [[1, 4], ["a\n2,b\n3,c", "d"]]),
        ('1,"p\r\nq"\r\n2,r\r\n', {}, [[1, 2], ["p\r\nq", "r"]]),
        ('4\t27" screen\n5\tlamp\n', {}, [[4, 5], ['27" screen', "lamp"]]),
        ("39, State-gov, ?\n", {}, [[39], ["State-gov"], ["?"]]),
        ("w\nx\n\ny\n\n\n", {}, [["x", "", "y"]]),
        ("w\nx\n\ny\n", {"skip_blank": True}, [["x", "y"]]),
        ("1,a\n,\n", {"skip_blank": False, "header": False}, [None, ["a", ""]]),
        ('# it,"s\n1,2\n# x\n3,4\n', {"comment": "#"}, [[1, 3], [2, 4]]),
        ("9,9\n9\n1,2\n", {"skip_rows": 2}, [[1], [2]]),
        ('1,"a\n2,b"\n', {"quote": ""}, [[1, 2], ['"a', 'b"']]),
        ("1,'a,b'\n", {"quote": "'"}, [[1], ["a,b"]]),
        ("1,5;2,5\n3,5;4,5\n", {}, [[1.5, 3.5], [2.5, 4.5]]),
        ("1\ta,b\n2\tc,d\n", {}, [[1, 2], ["a,b", "c,d"]]),
        ("say\nhello there\ngood day\n", {}, [["hello there", "good day"]]),
        ("a,b\n1,2,\n3,4,\n", {}, [[1, 3], [2, 4], None]),
        ("Report,,\n,,\n1,2,3\n", {}, [[1], [2], [3]]),
        ("Report\n\n1,2\n3,4\n", {}, [[1, 3], [2, 4]]),
    ],
)
@pytest.mark.filterwarnings("ignore:rowcast.*as a title")
def test_rows_and_cells(write, data, options, expected):
    found = list(plain(rc.read(write(data), **options)).values())
    assert [want and column for column, want in zip(found, expected, strict=True)] == expected
    if data.startswith("Report"):
        assert "Report" not in rc.read(write(data))


@pytest.mark.parametrize(
    ("data", "schema", "message"),
    [
        ("a;b\n1,234;2\n", None, "decimal="),
        ("1,2|3,4\n5,6|7,8\n", None, "delimiter="),
        ("id,2019\n1,2\n", None, "header="),
        ("a,b\nc,d\n", rc.Schema({"x": rc.Hash(0, 9)}), "header="),
        ("oops,1\n2,3\n", rc.Schema({"x": rc.Number([0, 1])}), 'line 1.*"oops"'),
        ("12%\n13\n", rc.Schema({"x": rc.Number(0)}), "line 1.*percent"),
        ("a,b\n1,2\n", rc.Schema({"x": rc.Number("c")}), 'named "c"; the columns are "a", "b"'),
        ("Ab,aB\n1,2\n", rc.Schema({"x": rc.Number("ab")}), "no one column"),
        ('1,"oops\n2,b\n3,c\n', None, "line 1.*never closed"),
        ("1,2\n" * 9 + "3\n", None, 'line 10: expected 2 fields, found 1.*"3"'),
        ("3\n" + "1,2\n" * 9, None, "line 1: expected 2 fields, found 1"),
        (b"id,name\n1,caf\xe9\n", None, "line 2.*encoding="),
        (b"id,caf\xe9\n1,2\n", None, "encoding="),
        ("a,b\n1,2\n".encode("utf-16-le"), None, "encoding="),
    ],
)
def test_doubt_and_faults_are_named(write, data, schema, message):
    path = write(data)
    with pytest.raises(rc.DecodeError, match=message) as caught:
        rc.read(path, schema)
    assert caught.value.path == path


@pytest.mark.parametrize("encoding", ["latin-1", "cp1252", "gbk", "utf-16-le", "utf-8-sig"])
def test_encodings(write, encoding):
    path = write("id,café\n1,é\n".encode(encoding))
    assert plain(rc.read(path, encoding=encoding)) == {"id": [1], "café": ["é"]}


@pytest.mark.parametrize("header", ["", "id;text\n"])
def test_documents_of_many_lines_do_not_derail_detection(write, header):
    document = "one, two, three\n" * 500
    found = rc.read(write(header + f'1;"{document}"\n' * 3))
    assert list(plain(found).values()) == [[1] * 3, [document] * 3]


def test_rows_after_an_open_quote_survive_skipping(write):
    with pytest.warns(UserWarning, match="skipped 1 bad record"):
        found = rc.read(write('1,"oops\n2,b\n3,c\n'), on_error="skip")
    assert plain(found) == {"column_0": [2, 3], "column_1": ["b", "c"]}


def test_dropped_rows_and_a_guessed_header_are_reported_once(write):
    schema = rc.Schema({"x": rc.Number([0, 1])})
    reader = rc.Reader([write("u,y\n0.5,1\n,\n")] * 3, schema, batch_size=1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert [plain(batch) for batch in reader] == [{"x": [[0.5, 1]]}] * 3
    header, dropped = (str(warning.message) for warning in caught)
    assert "as a header" in header
    assert "dropped 3 rows" in dropped
    assert caught[0].filename == __file__


def test_names_bind_for_each_file(write):
    paths = [write("a,b\n1,2\n"), write("B; A \n4;3\n"), write(""), write("b,a\n")]
    schema = rc.Schema({"a": rc.Number("a")})
    assert plain(rc.read(paths, schema)) == {"a": [1, 3]}
    assert plain(rc.read(paths)) == {"a": [1, 3], "b": [2, 4]}
    assert schema.resolve(paths).delimiter is None
    shuffled = rc.Reader(paths, schema, batch_size=9, shuffle=True)
    assert sorted(next(iter(shuffled))["a"]) == [1, 3]
    with pytest.raises(rc.DecodeError, match='named "b"'):
        rc.read([paths[0], write("a,c\n1,2\n")], rc.infer(paths[0]))
    with pytest.raises(rc.DecodeError, match="another shape"):
        rc.read([write("1,2\n"), write("1,2,3\n")], rc.Schema({"x": rc.Number(slice(None))}))


def test_blank_repeated_and_replaced_names(write):
    assert list(rc.read(write(",a,a,a_1,valid\n1,2,3,4,5\n"))) == [
        "column_0",
        "a",
        "a_2",
        "a_1",
        "valid_",
    ]
    assert plain(rc.read(write("a,b\n1,2\n"), names=["x", "y"], header=True)) == {
        "x": [1],
        "y": [2],
    }


@given(
    st.lists(st.tuples(st.integers(0, 99), st.text('ab ,;"\r\n\té')), min_size=1, max_size=30),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_detects_what_pythons_csv_writes(rows, delimiter, quoting):
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows(
        [("n", "t"), *rows]
    )
    schema = rc.Schema({"n": rc.Number("n"), "t": rc.Text("t")}, trim=False)
    found = plain(rc.read(io.BytesIO(text.getvalue().encode()), schema))
    assert list(zip(found["n"], found["t"], strict=True)) == rows
