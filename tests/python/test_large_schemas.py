import json
import pickle

import numpy as np
import pytest
import tensorflow as tf

import rowcast as rc
import rowcast.tensorflow as rtf
from helpers import python

WORDS = [f"word {i}" for i in range(5000)] + ['"\\', "é\x7f", b"\xff", '{"held":"0"}']
SCHEMA = rc.Schema(
    {"a": rc.Vocab([0, 1], [WORDS, ["x"]]), "b": rc.Vocab(0, WORDS[::-1])},
    delimiter=",",
    header=False,
    trim=False,
)
LINES, IDS = ["word 4321,x", "other,word 1"], [[4322, 1], [0, 0]]


def test_a_large_vocabulary_is_stored_whole(write):
    stored = json.loads(SCHEMA.to_json())
    assert stored["fields"][0]["vocabulary"] == [[*WORDS[:-2], {"bytes": [255]}, WORDS[-1]], ["x"]]
    assert SCHEMA.to_json() == json.dumps(stored, separators=(",", ":"), ensure_ascii=False)
    assert SCHEMA.fields["b"].vocabulary == tuple(WORDS[::-1])
    listed = b"\xef\xbb\xbf" + b"\r\n".join(
        w if isinstance(w, bytes) else w.encode() for w in WORDS[::-1]
    )
    assert rc.Vocab(0, write(listed)) == pickle.loads(pickle.dumps(SCHEMA.fields["b"]))
    code = f"import pickle, sys, rowcast as rc; print(rc.decode({LINES}, pickle.load(open(sys.argv[1], 'rb')))['a'].tolist())"
    assert python(code, write(pickle.dumps(SCHEMA))).stdout.strip() == str(IDS)
    with pytest.raises(ValueError, match='repeats "word 7"'):
        rc.Schema({"a": rc.Vocab(0, [*WORDS, "word 7"])})


def test_graphs_carry_it_to_a_process_that_does_not_hold_it(write, tmp_path):
    path = write("\n".join(LINES))
    module = tf.Module()
    module.decode = tf.function(
        lambda lines: rtf.decode(lines, SCHEMA)["a"],
        input_signature=[tf.TensorSpec([None], tf.string)],
    )
    batches = rtf.dataset(path, SCHEMA, batch_size=2)
    module.read = tf.function(
        lambda: next(iter(rtf.dataset(path, SCHEMA, batch_size=2)))["a"], input_signature=[]
    )
    assert next(iter(batches))["a"].numpy().tolist() == module.decode(LINES).numpy().tolist() == IDS
    tf.saved_model.save(module, str(tmp_path / "saved"))
    code = f"""
        import sys, tensorflow as tf
        tf.load_op_library(sys.argv[1])
        loaded = tf.saved_model.load(sys.argv[2])
        print(loaded.decode({LINES}).numpy().tolist(), loaded.read().numpy().tolist())
    """
    assert python(code, rtf.library_path(), tmp_path / "saved").stdout.strip() == f"{IDS} {IDS}"


def test_a_vocabulary_is_held_once(write):
    code = """
        import re, sys, rowcast as rc, rowcast.tensorflow as rtf
        def resident():
            return int(re.search(r"VmRSS:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1000
        def start(name):
            schema = rc.Schema({name: rc.Vocab(0, sys.argv[1])}, header=False)
            batches = iter(rtf.dataset(sys.argv[2], schema, batch_size=1))
            assert next(batches)[name] == 8
            return schema, batches
        kept = [start("a"), start("b")]
        before = resident()
        kept += map(start, "cdefgh")
        print(resident() - before)
    """
    words = write("".join(f"{i:014}\n" for i in range(1_000_000)))
    # One more copy for each would take 300 MB.
    assert float(python(code, words, write(f"{7:014}\n" * 9)).stdout) < 100


def test_many_fields_in_a_dataset(write):
    values = np.arange(2000).reshape(20, 100)
    path = write("".join(",".join(map(str, row)) + "\n" for row in values))
    fields = {f"c{i}": rc.Number(i, "int32") for i in range(99)} | {
        "last": rc.List(rc.Text(99), "|")
    }
    batches = rtf.dataset(path, rc.Schema(fields), batch_size=8)
    assert batches.element_spec["c7"].shape.as_list() == [None]
    assert np.concatenate([batch["c7"] for batch in batches]).tolist() == values[:, 7].tolist()
    assert next(iter(batches))["last"][1].numpy().tolist() == [b"199"]


def test_a_vocabulary_file_in_utf16_is_doubted(write):
    with pytest.warns(UserWarning, match="plain UTF-8"):
        rc.Vocab(0, write("a\nb\n".encode("utf-16")))
