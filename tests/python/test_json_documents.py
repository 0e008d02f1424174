"""JSON that is not one object to a line."""

import gzip
import io
import json
import lzma

import pandas as pd
import pyarrow as pa
import pytest

import rowcast as rc
from helpers import flat, ids

SCHEMA = rc.Schema({"id": rc.Number("id", "int64"), "t": rc.Text("t")})
TRICKY = ['"}]', '\\"},{"', "[[{{", "\\", "a,b\n"]


def rows_of(count):
    return [{"id": i, "t": TRICKY[i % 5] * (i % 7), "inner": [{"a": [i]}]} for i in range(count)]


def table(path, **options):
    return pa.table(rc.table(path, **options)).to_pydict()


@pytest.mark.parametrize("name", ["a.json", "a.txt"])
@pytest.mark.parametrize(
    "text",
    [
        '[{"a":1},{"a":2}]',
        '\ufeff \r\n[\r\n\t{"a": 1} ,\r\n\t{"a": 2}\r\n]\r\n\r\n',
        '{\n  "a": 1\n}\n{\n  "a": 2\n}\n',
        '{"a":\n1}{"a": 2}',
    ],
)
def test_two_rows(write, name, text):
    path = write(text, name)
    assert table(path) == {"a": [1, 2]}
    assert rc.infer(path).format == "json"
    assert rc.read(path, rc.Schema({"x": rc.Number("a")}))["x"].tolist() == [1, 2]


@pytest.mark.parametrize("text", ["[[1,2],[3,4]]", "[1,2]\n[3,4]\n", "[\n1,2]\n[3,\n4]\n"])
def test_rows_that_are_arrays(write, text):
    assert table(write(text)) == {"column_0": [1, 3], "column_1": [2, 4]}
    assert table(write(text), columns=[-1]) == {"column_1": [2, 4]}
    path = write(text, "a.json")
    assert rc.read(path, rc.infer(path))["column_1"].tolist() == [2, 4]
    assert table(path, names=["a", "b"]) == {"a": [1, 3], "b": [2, 4]}
    assert rc.read(path, label=1)["features"].tolist() == [[1], [3]]
    schema = rc.Schema({"x": rc.Number(slice(None))})
    assert rc.read(path, schema)["x"].tolist() == [[1, 2], [3, 4]]
    assert rc.decode(["[5, 6]"], schema.resolve(path))["x"].tolist() == [[5, 6]]


def test_arrays_of_other_lengths(write):
    path = write("[1,2]\n" * 40_000 + "[3]\n" + "[1,2]\n" * 40_000, "a.jsonl")
    assert table(path)["column_0"][39_999:40_001] == [[1, 2], [3]]
    with pytest.raises(rc.DecodeError, match="line 40001: expected an array of 2 items"):
        rc.read(path, rc.Schema({"x": rc.Number([0, 1])}))
    assert table(write('[[1,{"a":[2]}],[3,{"a":[]}]]')) == {
        "column_0": [1, 3],
        "column_1.a": [[2], []],
    }


def test_rows_that_are_strings(write):
    texts = ["one\ntwo", "three", "four"]
    for path in (
        write("".join(json.dumps(text) + "\n" for text in texts), "a.jsonl"),
        write(json.dumps(texts), "a.json"),
    ):
        assert table(path) == {"column_0": texts}
        assert rc.read(path, rc.Schema({"t": rc.Text(0)}))["t"].tolist() == texts


@pytest.mark.parametrize("indent", [None, 2])
def test_records_inside_an_object(write, indent):
    document = {"n": 2, "tags": ["x"], "rows": [{"a": 1}, {"a": 2}], "é": {"more": [[3]]}}
    path = write(json.dumps(document, indent=indent), "a.json")
    with pytest.warns(UserWarning, match='one row; set records="rows" or records="é.more"'):
        assert table(path)["rows"] == [document["rows"]]
    assert table(path, records="")["n"] == [2]
    assert table(path, records="rows") == {"a": [1, 2]}
    assert table(path, records="é.more") == {"column_0": [3]}
    with pytest.raises(rc.DecodeError, match='none of the schema.s keys.*records="rows"'):
        rc.read(path, rc.Schema({"a": rc.Number("a")}))
    with pytest.raises(rc.DecodeError, match='no array at records="data"; set records="rows"'):
        rc.read(path, records="data")


def test_an_object_past_the_limit_names_its_records(write):
    path = write('{"rows":[' + ",".join([json.dumps({"a": "x" * 1000})] * 70_000) + "]}", "a.json")
    with pytest.raises(rc.DecodeError, match='over 64 MiB.*records="rows"'):
        rc.read(path)
    assert len(rc.read(path, records="rows")["a"]) == 70_000


def test_what_python_writes_by_mistake(write):
    with pytest.warns(UserWarning, match='orient="records"'):
        rc.read(write(pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}).to_json(), "a.json"))
    for options in ({}, {"format": "json"}):
        with pytest.raises(rc.DecodeError, match="json.dumps"):
            rc.read(write("{'a': 1, 'b': True}\n{'a': 2, 'b': None}\n"), **options)


def test_tables_that_start_with_a_bracket_stay_tables(write):
    assert list(table(write("[id],[name]\n1,a\n"))) == ["[id]", "[name]"]
    assert table(write("[1,2]\t5\n[3,4]\t6\n"), header=False)["column_1"] == [5, 6]


def test_an_array_with_no_record(write):
    assert len(rc.read(write(" [ ] ", "a.json"), SCHEMA)["id"]) == 0
    assert table(
        [write("[]", "b.json"), write('[{"a":1}]', "c.json"), write('{"a":2}\n', "d.jsonl")]
    ) == {"a": [1, 2]}


@pytest.mark.parametrize(
    ("ending", "line", "message"),
    [
        ('{"id":3}', 3, "cut short"),
        ('{"id":3},', 3, "cut short"),
        ('{"id":3,\n"t":"ab', 4, "cut short"),
        ('{"id":3}\n,]}', 4, "a comma between"),
        ('{"id":3}\n{"id":4}]}', 4, "a comma between"),
        ('{"id":3}}', 3, "a comma between"),
        ('{"id":3}]', 3, "cut short"),
        ('{"id":3}],\n"n":[1,\n02]}', 5, "expected a value"),
        ('{"id":3}],\n"n":"\\x"}', 4, "escapes"),
        ('{"id":3}],\n"rows":[]}', 4, "comes again"),
        ('{"id":3}]}\n\n]', 5, "end of the file"),
    ],
)
def test_a_broken_document_is_an_error_whatever_on_error_is(write, ending, line, message):
    path = write('{"rows":[{"id":1},\n{"id":2},\n' + ending, "a.json")
    schema = SCHEMA.replace(records="rows", format="json")
    for read in (
        lambda: rc.read(path, records="rows"),
        lambda: rc.read(path, schema, on_error="skip"),
        lambda: list(rc.Reader(path, schema, batch_size=1, shuffle=True)),
    ):
        with pytest.raises(rc.DecodeError, match=message) as caught:
            read()
        assert caught.value.line == line


def test_a_bad_record_has_the_line_of_its_fault(write):
    path = write('[\n{"id":1,"t":""},\n{\n"id":2,\n"t":nope\n},\n{"id":3}\n]')
    with pytest.raises(rc.DecodeError, match='line 5, key "t": expected a value'):
        rc.read(path, SCHEMA)
    with pytest.raises(rc.DecodeError, match=r'in the record "\{"id":oops'):
        rc.read(write('[{"id":1,"t":""},{"id":oops}]'), SCHEMA)


@pytest.mark.parametrize("on_error", ["skip", "mask"])
def test_only_a_record_whose_edges_are_sure_is_skipped(write, on_error):
    rows = ['{"id":1,"t":"27" tv"}', '{"id":2,"t":"a"}', '{"id":3,"t":"32" tv"}', '{"id":4}']
    with pytest.raises(rc.DecodeError, match="line 2.*may hide other records"):
        rc.read(write("[\n" + ",\n".join(rows) + "\n]", "a.json"), SCHEMA, on_error=on_error)
    path = write(b'[{"id":1,"t":""},{"id":"x"},{"id":3,"t":"\xe9"},{"id":4}]')
    with pytest.warns(UserWarning, match="2 bad records"):
        assert set(rc.read(path, SCHEMA, on_error=on_error)["id"]) - {0} == {1, 4}


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"a":1},\n{"a":2},\n', "remove the commas"), ('// c\n[{"a":1}]', "no comments")],
)
def test_what_is_nearly_json_is_not_a_table(write, text, message):
    with pytest.raises(rc.DecodeError, match=f"line 1.*{message}"):
        rc.read(write(text, "a.json"))


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: lzma.compress(data, preset=0)])
@pytest.mark.parametrize("indent", [None, 1])
def test_documents_are_shuffled_sharded_split_and_resumed(write, pack, indent):
    rows = rows_of(30_000)
    text = json.dumps({"before": rows, "rows": rows, "after": rows}, indent=indent)
    path, schema = write(pack(text.encode())), SCHEMA.replace(records="rows")
    assert rc.read(path, schema)["t"].tolist() == [row["t"] for row in rows]

    def reader(**options):
        return rc.Reader(path, schema, batch_size=1000, **options)

    shards = [flat(ids(reader(shuffle=True, shard=(rank, 3)))) for rank in range(3)]
    assert sorted(flat(shards)) == list(range(30_000)) and shards[0] != sorted(shards[0])
    assert flat(ids(reader(split=(0.9, 1)))) == list(range(27_000, 30_000))
    for options in ({}, {"shuffle": True}):
        first = reader(**options)
        batches, states = zip(
            *((batch["id"].tolist(), first.state_dict()) for batch in first), strict=True
        )
        for done in (7, 30):
            resumed = reader(**options)
            resumed.load_state_dict(states[done - 1])
            assert ids(resumed) == list(batches[done:])


def test_an_array_is_streamed():
    class Endless(io.RawIOBase):
        given = 0

        def readinto(self, buffer):
            record = b'{"id":1,"t":"a"},'
            text = b"[" * (self.given == 0) + record * ((len(buffer) - 1) // len(record))
            buffer[: len(text)] = text or b" "
            self.given += len(text)
            return max(len(text), 1)

    source = Endless()
    assert next(iter(rc.Reader(source, SCHEMA, batch_size=5)))["id"].tolist() == [1] * 5
    assert source.given < 32 << 20


def test_a_fenced_document_is_not_taken_for_a_table(tmp_path):
    (tmp_path / "a.json").write_text('```json\n[\n {\n  "a": 1\n }\n]\n```\n')
    with pytest.raises(rc.DecodeError, match="line 1: the file starts with a Markdown fence"):
        rc.read(tmp_path / "a.json")
