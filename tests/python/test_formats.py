"""What a release stored opens in every later one. Never edit or regenerate these fixtures."""

import json

import numpy as np
import pytest

import frozen
import rowcast as rc
from helpers import FIXTURES, ID, ids, numbered, plain


def cases_of(name):
    return json.loads((FIXTURES / name).read_text())


def test_schema_version_1():
    text = (FIXTURES / "schema-v1.json").read_text()
    schema = rc.Schema.from_json(text)
    # Reader states hold a fingerprint of this text.
    assert schema.to_json() == text.strip()
    batch = plain(rc.decode(["1; 2,5;-;3;4;0110;x;é;a|b;0,5;1 2 3"], schema))
    np.testing.assert_array_equal(batch.pop("counts"), [[2.5, np.nan, 3, 4]])
    assert batch == {
        "label": [1],
        "bits": [[0, 1, 1, 0]],
        "ids": [[0, 970]],
        "word": [3],
        "tags": [["a", "b"]],
        "vector": [[[0.5, -1], [1, 2]]],
    }


@pytest.mark.parametrize("case", cases_of("schemas-v1.json") + cases_of("schemas-nested-v1.json"))
def test_schemas_with_every_other_field_dialect_and_format(case):
    schema = rc.Schema.from_json(case["schema"])
    assert schema.to_json() == case["schema"]
    assert plain(rc.decode([case["line"]], schema)) == case["batch"]


@pytest.mark.parametrize("case", cases_of("state-v1.json"))
def test_state_version_1_and_the_order_that_it_counts_on(write, case):
    paths = [write(numbered(900_000)), FIXTURES / "rows.csv.gz"]
    reader = rc.Reader(paths, ID, batch_size=10_000, **case["options"])
    reader.load_state_dict(case["state"])
    assert [batch[::2500] for batch in ids(reader)] == case["rest"]


@pytest.mark.parametrize("name", frozen.SETS)
def test_orders_and_states_of_version_1(tmp_path, name):
    paths = frozen.write_set(name, tmp_path)
    cases = cases_of("orders-v1.json")
    for case in (case for case in cases if case["files"] == name):
        reader = rc.Reader(paths, frozen.SCHEMA, batch_size=700, **case["options"])
        reader.set_epoch(case["state"]["epoch"])
        # Seek points change a compressed file's order, so only an epoch that was begun keeps it.
        if name == "plain" or not case["options"].get("shuffle"):
            assert frozen.digest(reader) == case["order"], case
        reader.load_state_dict(case["state"])
        assert frozen.digest(reader) == case["rest"], case


@pytest.mark.parametrize("case", cases_of("state-document-v2.json"))
def test_states_inside_a_json_document(tmp_path, case):
    reader = rc.Reader(*frozen.write_document(tmp_path), batch_size=700, **case["options"])
    reader.load_state_dict(case["state"])
    assert frozen.digest(reader) == case["rest"]
