"""Tokens, chats and packing give Reader's batches in TensorFlow, PyTorch and JAX."""

import json

import jax
import pytest
import tensorflow as tf
import torch

import rowcast as rc
import rowcast.tensorflow as rtf
import rowcast.torch
from helpers import plain, python
from token_cases import from_hub, lines_of, own_ids, paragraphs, text_schema, trained


@pytest.fixture
def path(write):
    rows = [{"text": text, "title": text[:9]} for text in paragraphs()[:300]]
    return write("".join(json.dumps(row) + "\n" for row in rows))


def schema_named(name):
    if name == "chat":
        return rc.Schema({"ids": rc.Chat(["title", "text"], from_hub("smol"))})
    return text_schema(trained(name), eos=0)


@pytest.mark.parametrize("name", ["qwen", "other_pattern", "chat"])
@pytest.mark.parametrize(
    "options", [{}, {"pack": 128}, {"pack": 64, "shuffle": True, "shard": (1, 2)}], ids=str
)
def test_every_framework_gives_the_same_batches(path, name, options):
    options = {"batch_size": 16, "threads": 2, **options}
    expected = list(map(plain, rc.Reader(path, schema_named(name), **options)))
    # Only the graph keeps the tokenizer alive.
    dataset = rtf.dataset(path, schema_named(name), epoch=0, **options).prefetch(1)
    assert list(map(plain, dataset)) == expected
    assert plain(next(iter(dataset))) == expected[0]
    dataset = rowcast.torch.Dataset(path, schema_named(name), **options)
    assert list(map(plain, torch.utils.data.DataLoader(dataset, None, num_workers=2))) == expected


def test_jax(path):
    reader = rc.Reader(path, schema_named("qwen"), batch_size=4, pack=64, drop_remainder=True)
    count = jax.jit(lambda batch: (batch["labels"] != -100).sum())
    assert sum(map(count, reader)) == sum((batch["labels"] != -100).sum() for batch in reader) > 0


class Echo(tf.Module):
    def __call__(self, features):
        return features


def test_an_export_carries_a_byte_level_tokenizer(tmp_path):
    schema = text_schema(trained("llama3"), length=4)
    with pytest.raises(ValueError, match="portable=False"):
        rtf.export(Echo(), schema, tmp_path)
    rtf.export(Echo(), schema, tmp_path, portable=False)
    code = """
        import sys, tensorflow as tf
        tf.load_op_library(sys.argv[1])
        serve = tf.saved_model.load(sys.argv[2]).signatures["serving_default"]
        print(serve(lines=tf.constant(sys.argv[3:]))["ids"].numpy().tolist())
    """
    texts = ["one more line of some words"]
    said = python(code, rtf.library_path(), tmp_path, *lines_of(texts)).stdout
    assert json.loads(said) == [own_ids(trained("llama3"), texts)[0][:4]]


@pytest.mark.parametrize("name", ["other_pattern", "chat"])
def test_an_export_refuses_what_needs_python(tmp_path, name):
    with pytest.raises(ValueError, match="field 'ids'.*needs Python"):
        rtf.export(Echo(), schema_named(name), tmp_path, portable=False)
