import warnings

import numpy as np
import pytest

import rowcast as rc
from helpers import flat, ids, plain, warns_once

SCHEMA = rc.Schema({"id": rc.Number("id", "int64"), "q": rc.Number("q", "int64")})
TEXT = "id,q,t\n0,7,a\n1,7,b\n2,7,c\n3,8,d\n4,9,e\n5,9,f\n"


def test_splits(write):
    reader = rc.Reader([write(TEXT), write("id,q\n6,9\n")], SCHEMA, batch_size=3, group="q")
    assert reader.num_batches() == 2
    assert list(map(plain, reader)) == [
        {"id": [0, 1, 2, 3, 4, 5], "q": [7, 7, 7, 8, 9, 9], "group_splits": [0, 3, 4, 6]},
        {"id": [6], "q": [9], "group_splits": [0, 1]},
    ]
    assert plain(rc.read(write(TEXT), group="q"))["group_splits"] == [0, 3, 4, 6]
    assert plain(rc.read(write("id,q\n"), SCHEMA, group="q"))["group_splits"] == [0]
    assert rc.scan(write(TEXT), group="q").to_arrow().column_names == ["id", "q", "t"]


def test_group_length(write):
    schema = rc.Schema({"x": rc.Number(["id", "q"], "int8"), "t": rc.Text("t")})
    with warns_once("cut 1 row from groups"):
        (batch,) = rc.Reader(write(TEXT), schema, batch_size=3, group="q", group_length=2)
    assert plain(batch) == {
        "x": [[[0, 7], [1, 7]], [[3, 8], [0, 0]], [[4, 9], [5, 9]]],
        "t": [["a", "b"], ["d", ""], ["e", "f"]],
        "group_mask": [[True, True], [True, False], [True, True]],
    }
    assert batch["group_mask"].dtype == bool
    assert rc.read(write(TEXT), schema, group="q", group_length=4)["t"].shape == (3, 4)
    ragged = schema.replace({"t": rc.List(rc.Text("t"), "|")})
    with pytest.raises(ValueError, match='"t" is ragged'):
        rc.Reader(write(TEXT), ragged, batch_size=3, group="q", group_length=2)
    with pytest.raises(ValueError, match='"group_splits" is needed'):
        rc.read(write(TEXT), schema.replace({"group_splits": rc.Text("t")}), group="q")


def test_bad_records(write):
    path = write("id,q\n0,x\n1,7\n2,x\n3,7\nx,8\n5,9\n")
    with pytest.raises(rc.DecodeError, match="line 2"):
        rc.read(path, SCHEMA, group="q")
    with warns_once("skipped 3"):
        batch = plain(rc.read(path, SCHEMA, group="q", on_error="skip"))
    assert (batch["id"], batch["group_splits"]) == ([1, 3, 5], [0, 2, 3])
    with warns_once("masked 3"):
        batch = plain(rc.read(path, SCHEMA, group="q", on_error="mask"))
    assert batch["group_splits"] == [0, 4, 5, 6]
    for split in ((0, 0.5), (0.5, 1)):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "rowcast: skipped")
            side = rc.read(path, SCHEMA, group="q", on_error="skip", split=split, split_by="q")
        clean = rc.read(write("id,q\n1,7\n3,7\n5,9\n"), SCHEMA, split=split, split_by="q")
        assert side["id"].tolist() == clean["id"].tolist()


def test_a_value_that_comes_back_is_flagged(write):
    path = write("id,q\n0,1\n1,2\n2,1\n")
    for _ in range(2):  # The second time from the stored index.
        with warns_once('line 4: a value of "q" comes back'):
            assert ids(rc.Reader(path, SCHEMA, batch_size=2, group="q")) == [[0, 1], [2]]
    assert ids(rc.Reader(path, SCHEMA, batch_size=1, group="q", filters=[("q", "==", 1)])) == [
        [0, 2]
    ]


def test_the_limit_of_a_group(write):
    def sizes(rows):
        path = write("id,q\n0,0\n" + "1,1\n" * rows + "2,2\n")
        return np.diff(rc.read(path, SCHEMA, group="q")["group_splits"]).tolist()

    assert sizes(60_000) == [1, 60_000, 1]
    with pytest.raises(rc.DecodeError, match="line 3.*limit of 60,000 records"):
        sizes(60_001)


def test_large_batches_of_uneven_groups(write):
    sizes = np.random.default_rng(0).geometric(0.002, 600)
    queries = np.repeat(np.arange(600), sizes)
    path = write("id,q\n" + "".join(f"{i},{q}\n" for i, q in enumerate(queries)))
    seen = []
    for batch in rc.Reader(path, SCHEMA, batch_size=250, group="q", shuffle=True, threads=2):
        first = batch["q"][batch["group_splits"][:-1]]
        assert (np.diff(batch["group_splits"]) == sizes[first]).all()
        assert (batch["q"] == queries[batch["id"]]).all()
        seen.append(batch["id"].tolist())
    assert sorted(flat(seen)) == list(range(len(queries))) != flat(seen)


@pytest.mark.parametrize("options", [{"group": "qid"}, {"split": (0, 0.5), "split_by": "qid"}])
def test_libsvm_with_no_qid_is_not_one_query(write, options):
    with pytest.raises(rc.DecodeError, match="none of the first lines has a qid"):
        rc.read(write("1 1:0.5 2:1\n0 1:0.2 2:1\n"), **options)


@pytest.mark.parametrize("field", [rc.Vocab("q", ["a"]), rc.Hash(0, 1)])
def test_queries_that_share_an_id_stay_apart(write, field):
    path, schema = write("q,y\na,1\na,0\nb,1\nc,0\nd,1\n"), rc.Schema({"q": field}, header=True)
    assert rc.read(path, schema, group="q")["group_splits"].tolist() == [0, 2, 3, 4, 5]
    both = rc.read(path, schema, group="q", filters=[("q", ">=", 0)], split=(0, 1), split_by="q")
    assert both["group_splits"].tolist() == [0, 2, 3, 4, 5]
    many = write("q,y\n" + "".join(f"u{i},1\n" for i in range(1000)))
    assert 400 < len(rc.read(many, schema, split=(0, 0.5), split_by="q")["q"]) < 600
