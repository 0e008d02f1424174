"""What a cell means depends on its file alone. Weak evidence is flagged, and clean files are quiet."""

import datetime
import warnings

import pytest

import rowcast as rc
from helpers import plain
from rowcast import List, Number, Schema, Text, Time


def flags(call):
    """The error or the warnings, and the result."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = call()
        except rc.DecodeError as error:
            return [str(error)], None
    return [str(each.message) for each in caught], result


def numbers(*columns, **options):
    return {"schema": Schema({str(column): Number(column) for column in columns}, **options)}


GERMAN = "qty;price\n1.234;2,5\n2.500;3,75\n"
VW = "1 |u age:3 x |i a b\n-1 |u age:4 |i c\n"
ALIGNED = "18.0   8   307.0\t1\n9.5   12   71.0\t2\n"
FLAGGED = {
    "the mark is in an unread column": (GERMAN, numbers("qty"), "line 2", "decimal="),
    "and in one read as text": (
        GERMAN,
        {"schema": Schema({"q": Number("qty"), "p": Text("price")})},
        "line 2",
        "decimal=",
    ),
    "an odd cell among thousands": (
        "1\t72,871\n" * 20 + "2\t12,34\n",
        numbers(1),
        "line 21",
        "decimal=",
    ),
    "and with semicolons": ("1;72,871\n" * 9 + "2;12,34\n", {}, "line 10", "decimal="),
    "one comma": ("a\t3\n" * 30 + "b\t3,7\n", {}, "line 31", "decimal="),
    "one comma, with a schema": ("a\t3\n" * 30 + "b\t3,7\n", numbers(1), "line 31", "decimal="),
    "one late comma": ("a\t3\n" * 90_000 + "b\t3,7\n", {}, "line 90001", "decimal="),
    "long integers": (
        "t\n1700000001\n1700000002\n",
        numbers("t"),
        "line 2",
        '"int64" or "float64"',
    ),
    "in a list": (
        "1,5|16777217\n",
        {"schema": Schema({"x": List(Number(1), "|")})},
        "line 1",
        "int64",
    ),
    "in JSON": (
        '{"a":[1]}\n{"a":[2,-99999999]}\n',
        {"schema": Schema({"x": List(Number("a"))})},
        "line 2",
        "int64",
    ),
    "aligned numbers that are not read": (ALIGNED, numbers(1), "line 1", r'delimiter=r"\s+"'),
    "padded titles": (
        "Staff list,,\nSpring term,,\nname,role,city\nAnn,dev,Rome\n",
        {},
        "line 1",
        "skip_rows=",
    ),
    "over two columns": ("Staff,\nname,role\nAnn,dev\n", {}, "line 1", "skip_rows="),
    "a delimiter ends each row": (
        "a,b,\n1,2,\n3,4,\n",
        {"label": "a"},
        "line 1",
        'exclude="column_2"',
    ),
    "dollars": ("id,p\n1,$9.5\n2,-$3\n", {}, "line 2", "types="),
    "percent": ("id,p\n1,12%\n2,\n3,0.5 %\n", {}, "line 2", "types="),
    "euros": ("id;p\n1;1.200,50\u00a0€\n2;3 €\n", {}, "line 2", "types="),
    "kilograms": ("id,p\n1,12kg\n2,3 kg\n", {}, "line 2", "types="),
    "Vowpal Wabbit": (VW, {}, "line 1", "Vowpal Wabbit"),
    "with no namespace": ("1 | a:1 b:2\n0 2.0 tag| a:3\n", {}, "line 1", "Vowpal Wabbit"),
    "and a schema": (VW, numbers(0), "line 1", "Vowpal Wabbit"),
}
QUIET = {
    "German": ("a;3\n" * 30 + "b;3,7\n", {}),
    "three decimals": (
        "".join(f"a\t{i / 1000:g}\n" for i in range(1001, 1050)).replace(".", ","),
        {},
    ),
    "lists beside decimals": ("1.234\t3,7\n2.345\t1,2,3\n", numbers(0)),
    "a set decimal": (GERMAN, numbers("qty", decimal=".")),
    "integers that float32 holds": ("t\n16777216\n1700000000\n", numbers("t")),
    "float32 by choice": ("t\n1700000001\n", {"schema": Schema({"t": Number("t", "float32")})}),
    "a float column with a whole number": ("t\n0.5\n1700000001\n", numbers("t")),
    "a long id that is not read": ("id,x\n1700000001,2\n", numbers("x")),
    "embeddings": ("1\t0.1 0.2\n2\t0.3 0.4\n", {}),
    "aligned numbers taken as a list": (ALIGNED, {"schema": Schema({"x": List(Number(0), " ")})}),
    "ordinals and ids": ("a,b,c,d\n1,1st,m12,4G\n2,2nd,m13,5G\n", {}),
    "a typed amount": ("id,p\n1,$9.5\n", {"types": {"p": str}}),
    "padded bars": ("1 | a b | c\n2 | d | e f\n", {}),
}


@pytest.mark.parametrize(("text", "options", "line", "cure"), FLAGGED.values(), ids=FLAGGED)
def test_weak_evidence_is_flagged_once(write, text, options, line, cure):
    (message,), _ = flags(lambda: rc.read(write(text), **options))
    assert line in message and cure in message


@pytest.mark.parametrize(("text", "options"), QUIET.values(), ids=QUIET)
def test_clean_files_are_quiet(write, text, options):
    assert flags(lambda: rc.read(write(text), **options))[0] == []


@pytest.mark.parametrize("order", [1, -1])
def test_the_mark_is_in_another_file(write, order):
    paths = [write("qty;price\n1.234;2\n"), write("qty;price\n5;2,5\n")][::order]
    (message,), _ = flags(lambda: rc.read(paths, **numbers("qty")))
    assert '000.csv, line 2: "1.234"' in message and "001.csv" in message and "decimal=" in message
    assert (
        flags(
            lambda: rc.read([write("qty;price\n1.25;2\n"), *paths[::order][1:]], **numbers("qty"))
        )[0]
        == []
    )


def test_a_doubtful_comma_is_read_as_the_file_shows(write):
    assert rc.read(write("a;b\n1,234;2,5\n"), **numbers("a"))["a"].tolist() == [
        pytest.approx(1.234)
    ]


def test_spaces_and_tabs_together(write):
    rows = [[18, 9.5], [8, 12], [307, 71], [1, 2]]
    assert list(plain(rc.read(write(ALIGNED))).values()) == rows
    assert list(plain(rc.read(write(ALIGNED), **numbers(0, 1, 2, 3))).values()) == rows
    named = rc.read(write('1.5   2\t"a b"\n3.5   4\t"c"\n'))
    assert list(plain(named).values()) == [[1.5, 3.5], [2, 4], ["a b", "c"]]


@pytest.mark.parametrize(
    ("text", "layout", "python_layout"),
    [
        ("2024-01-31 09:30:00 UTC", None, "%Y-%m-%d %H:%M:%S %Z"),
        ("2024-01-31 09:30:00.250 GMT", None, "%Y-%m-%d %H:%M:%S.%f %Z"),
        ("2024-01-31 09:30:00 +0200", None, "%Y-%m-%d %H:%M:%S %z"),
        ("2024-01-31 09:30:00 +0000 UTC", None, "%Y-%m-%d %H:%M:%S %z UTC"),
        ("31/Jan/2024:09:30:00 -0700", "%d/%b/%Y:%H:%M:%S %z", None),
        ("Wed May  1 23:30:00 UTC 2024", "%a %b %d %H:%M:%S %Z %Y", None),
        ("FRIDAY september 6 2024 12:05 am", "%A %B %d %Y %I:%M %p", None),
        ("6/9/2024 12:05 PM", "%d/%m/%Y %I:%M %p", None),
        ("6/9/2024 1:05 PM", "%d/%m/%Y %I:%M %p", None),
    ],
)
def test_warehouse_and_log_times(text, layout, python_layout):
    time = datetime.datetime.strptime(text, python_layout or layout)
    expected = time.replace(tzinfo=time.tzinfo or datetime.timezone.utc).timestamp() * 1000
    assert rc.decode([text], Schema({"t": Time(0, layout, unit="ms")}))["t"].tolist() == [expected]


@pytest.mark.parametrize(
    ("text", "layout"),
    [("2024-01-31 09:30:00 CST", None), ("13:05 PM", "%I:%M %p"), ("Janu 2024", "%b %Y")],
)
def test_times_that_are_refused(text, layout):
    with pytest.raises(rc.DecodeError, match="expected a time"):
        rc.decode([text], Schema({"t": Time(0, layout)}))


@pytest.mark.parametrize(
    "text",
    [
        "qty;price\n1.234;12,50 €\n2.500;2,50 €\n12;3,00 €\n",
        "qty;price\n1.234;12,5%\n2.500;2,5%\n12;3,0%\n",
        'qty,price\n1.234,"12,50"\n2.500,"2,50"\n12,"3,00"\n',
    ],
)
@pytest.mark.parametrize("options", [{"columns": ["qty"]}, numbers("qty")])
def test_a_comma_in_a_column_of_text_casts_doubt_on_points(write, text, options):
    (flag,), _ = flags(lambda: rc.read(write(text), **options))
    assert "may group thousands" in flag
    assert flags(lambda: rc.read(write(text), columns=["qty"], decimal="."))[0] == []


def test_one_column_with_decimal_commas_is_not_split(write):
    (column,) = rc.read(write("1,5\n2,25\n3,75\n"), decimal=",").values()
    assert column.tolist() == [1.5, 2.25, 3.75]


def test_a_column_that_loses_the_vote_on_the_decimal_mark_is_flagged(write):
    (flag,), _ = flags(lambda: rc.read(write("d;v;y\n1.2;1,5;1\n3.1;2,5;0\n"), label="y"))
    assert 'column "v" is read as text' in flag
    assert 'decimal=","' in flag
