"""Tokens gives the tokenizer's own ids."""

import copy
import gc
import json
import os
import pickle
import unicodedata
import warnings

import pytest
from tokenizers import AddedToken, Tokenizer, models, pre_tokenizers

import rowcast as rc
from helpers import cli, python, warns_once
from token_cases import (
    HUB,
    TRAINED,
    from_hub,
    jumbles,
    lines_of,
    own_ids,
    real_texts,
    text_schema,
    tokenizer_named,
    trained,
)

NATIVE = ["gpt2", "roberta", "smol", *TRAINED]


def check_ids(schema, tokenizer, texts, special=True):
    found = rc.decode(lines_of(texts), schema)["ids"].to_list()
    for text, ours, theirs in zip(texts, found, own_ids(tokenizer, texts, special), strict=True):
        assert ours == theirs, ascii(text[:400])


@pytest.mark.parametrize("name", NATIVE)
def test_byte_level_bpe_is_native_and_equal(name):
    # Any warning is an error, so none of this went to Python.
    tokenizer = tokenizer_named(name)
    schema = rc.Schema({"ids": rc.Tokens("text", tokenizer)}, format="jsonl")
    check_ids(schema, tokenizer, ["", *real_texts(), *jumbles(3000)])
    check_ids(text_schema(tokenizer, special=False), tokenizer, jumbles(20), special=False)


@pytest.mark.parametrize("name", ["bert", "t5", "other_pattern"])
def test_other_tokenizers_run_in_python(name, write):
    tokenizer, texts = tokenizer_named(name), ["", *real_texts(), *jumbles(300)]
    with warns_once("runs in Python, which is slower"):
        schema = rc.Schema({"ids": rc.Tokens("text", tokenizer)})
        batches = list(rc.Reader(write("".join(lines_of(texts))), schema, batch_size=64, threads=2))
    assert [row for batch in batches for row in batch["ids"].to_list()] == own_ids(tokenizer, texts)


def check_characters(name, codes):
    texts = [
        f"a{char}'s 1{char}A{char}\u0301 {char}\n\u0301{char}\u0323'{char}"
        for char in map(chr, codes)
    ]
    with warns_once("Unicode tables"):
        check_ids(text_schema(copy.deepcopy(trained(name))), trained(name), texts)
    gc.collect()


@pytest.mark.parametrize("name", ["digits", "qwen", "tekken"])
def test_marks_and_a_sample_of_all_characters(name):
    codes = [code for code in range(0x110000) if not 0xD800 <= code < 0xE000]
    rare = ("Mn", "Mc", "Zs", "Cc", "Cf", "Lt", "Nl")
    check_characters(
        name, [*codes[::211], *(code for code in codes if unicodedata.category(chr(code)) in rare)]
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["digits", "qwen", "tekken"])
def test_all_characters(name):
    check_characters(name, [*range(0xD800), *range(0xE000, 0x40000), *range(0xE0000, 0xE1000)])


def test_a_huge_word():
    tokenizer = from_hub("gpt2")
    texts = ["ab" * 40_000, " " * 50_001 + "x", "漢" * 9000]
    check_ids(text_schema(tokenizer), tokenizer, texts)
    (ids,) = rc.decode(lines_of(["a" * 10_000_000]), text_schema(tokenizer))["ids"].to_list()
    assert ids == tokenizer("aaaa")["input_ids"] * 2_500_000


def test_more_words_than_the_cache_holds():
    tokenizer = trained("llama3")
    words = [
        f" {number:x}".translate(dict(zip(b"0123456789", "qjzxkvwyQZ", strict=True)))
        for number in range(330_000)
    ]
    texts = ["".join(word + word[1:] * 3 for word in words[at::300]) for at in range(300)]
    schema = text_schema(tokenizer)
    first, again = (rc.decode(lines_of(texts), schema)["ids"].to_list() for _ in range(2))
    assert first == again and first[::30] == own_ids(tokenizer, texts[::30])


def test_a_file_and_an_object_can_differ(tmp_path):
    from huggingface_hub import hf_hub_download

    path = hf_hub_download(HUB["smol"], "tokenizer.json")
    texts = [*real_texts()[:20], *jumbles(500)]
    assert own_ids(Tokenizer.from_file(path), texts) != own_ids(from_hub("smol"), texts)
    for given in (path, os.path.dirname(path)):
        check_ids(text_schema(given), Tokenizer.from_file(path), texts)
    code = """
        import sys; sys.modules["tokenizers"] = None
        import rowcast as rc
        print(rc.decode(["Hello you"], rc.Schema({"x": rc.Tokens(0, sys.argv[1])}))["x"].to_list())
    """
    assert json.loads(python(code, path).stdout) == own_ids(from_hub("smol"), ["Hello you"])


def changed(change):
    tokenizer = copy.deepcopy(trained("digits"))
    change(tokenizer)
    return tokenizer


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.add_tokens([AddedToken("the", single_word=True)]),
        lambda t: t.add_tokens(["  "]),
        lambda t: setattr(t, "encode_special_tokens", True),
        lambda t: setattr(t, "pre_tokenizer", pre_tokenizers.ByteLevel(use_regex=False)),
        lambda t: setattr(t.model, "end_of_word_suffix", "s"),
    ],
)
def test_what_is_not_understood_is_not_approximated(change):
    tokenizer = changed(change)
    with warns_once("runs in Python"):
        schema = rc.Schema({"ids": rc.Tokens("text", tokenizer)}, format="jsonl")
    check_ids(schema, tokenizer, jumbles(300))


def test_a_tokenizer_never_truncates_by_itself():
    with warns_once("truncation and padding are not applied"):
        schema = text_schema(changed(lambda t: t.enable_truncation(3)))
    check_ids(schema, trained("digits"), real_texts()[:2])


@pytest.mark.parametrize("name", ["gpt2", "roberta", "bert", "t5"])
@pytest.mark.parametrize(("keep", "side"), [("first", "right"), ("last", "left")])
def test_length_is_the_tokenizers_own_truncation_and_padding(name, keep, side):
    tokenizer, texts = copy.deepcopy(from_hub(name)), ["", "a b c", *jumbles(60)]
    schema = text_schema(tokenizer, length=7, keep=keep, pad_side=side)
    found = rc.decode(lines_of(texts), schema)["ids"]
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    tokenizer.truncation_side, tokenizer.padding_side = side, side
    expected = tokenizer(texts, max_length=7, truncation=True, padding="max_length")["input_ids"]
    assert found.dtype == "int64" and found.tolist() == expected


def test_eos():
    def ids(tokenizer=None, **options):
        schema = text_schema(tokenizer or from_hub("gpt2"), **options)
        found = rc.decode(['{"text": "a b c"}', '{"text": null}'], schema)["ids"]
        return found.to_list() if isinstance(found, rc.Ragged) else found.tolist()

    assert ids(eos=True) == [[64, 275, 269, 50256], [50256]]
    assert ids(from_hub("gpt2").backend_tokenizer, eos=True) == ids(eos=True)
    assert ids(eos=0) == [[64, 275, 269, 0], [0]]
    assert ids(eos=7, length=2) == [[64, 275], [7, 50256]]
    assert ids(eos=7, length=2, keep="last") == [[269, 7], [7, 50256]]
    with pytest.raises(ValueError, match="give its id as eos="):
        ids(from_hub("bert"), eos=True)


def test_beside_other_fields_in_csv(write):
    tokenizer = trained("qwen")
    schema = rc.Schema({"y": rc.Number("y"), "ids": rc.Tokens("text", tokenizer)})
    path = write(b'y,text\n1,"a ""b""\nc"\nx,lost\n2,caf\xe9\n3,d\n')
    with pytest.raises(rc.DecodeError, match="line 5, column 1.*expected UTF-8"):
        rc.read(path, schema.replace({"y": None}))
    with warns_once("skipped 2 bad records"):
        found = rc.table(path, schema, on_error="skip").to_arrow().to_pydict()
    assert found == {"y": [1, 3], "ids": own_ids(tokenizer, ['a "b"\nc', "d"])}


def test_a_text_that_the_tokenizer_refuses_is_a_bad_record():
    tokenizer = Tokenizer(models.WordLevel({"a": 0}, unk_token="?"))
    with pytest.raises(rc.DecodeError, match="line 2 .*refused by the tokenizer.*UNK"):
        rc.decode(lines_of(["a", "b"]), text_schema(tokenizer))
    found = rc.decode(lines_of(["a", "b", "a"]), text_schema(tokenizer), on_error="mask")
    assert found["ids"].to_list() == [[0], [], [0]]


@pytest.mark.parametrize("name", ["digits", "other_pattern"])
def test_a_tokenizer_that_changes_later(name):
    tokenizer = copy.deepcopy(trained(name))
    schema = text_schema(tokenizer)
    tokenizer.add_tokens(["the"])
    tokenizer.enable_truncation(2)
    check_ids(schema, trained(name), ["in the end, at last"])


def test_the_users_own_calls_change_nothing(write):
    tokenizer, texts = copy.deepcopy(from_hub("bert")), ["one two three four"] * 30_000
    path = write("".join(lines_of(texts)))
    for batch in rc.Reader(path, text_schema(tokenizer), batch_size=100, threads=2):
        assert set(batch["ids"].lengths) == {6}
        assert len(tokenizer(texts[0], truncation=True, max_length=3)["input_ids"]) == 3


class Halves:
    def pre_tokenize(self, text):
        text.split(lambda _, part: [part[:1], part[1:]] if len(str(part)) > 1 else [part])


def test_a_tokenizer_with_a_part_in_python():
    tokenizer = Tokenizer(models.WordLevel({"a": 0, "bc": 1, "?": 2}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.PreTokenizer.custom(Halves())
    assert rc.decode(lines_of(["abc"]), text_schema(tokenizer))["ids"].to_list() == [[0, 1]]


@pytest.mark.parametrize("name", ["qwen", "t5"])
def test_json_and_pickles(name, tmp_path):
    tokenizer, texts = tokenizer_named(name), real_texts()
    schema = text_schema(tokenizer, eos=5)
    assert (
        rc.Schema.from_json(schema.to_json(), tokenizers=[trained("digits"), tokenizer]) == schema
    )
    assert schema.replace(skip_rows=1).fields == schema.fields
    assert "rc.Tokens('text', <tokenizer>, eos=5)" in repr(schema)
    if name == "t5":
        assert len(schema.to_json()) < 300
        with pytest.raises(ValueError, match=r"needs Python.*tokenizers=\["):
            rc.Schema.from_json(schema.to_json())
    else:
        assert rc.Schema.from_json(schema.to_json()) == schema
    (tmp_path / "job").write_bytes(pickle.dumps((schema, lines_of(texts))))
    code = """
        import pickle, sys, rowcast as rc
        schema, lines = pickle.load(open(sys.argv[1], "rb"))
        print(rc.decode(lines, schema)["ids"].to_list())
    """
    found = json.loads(python(code, tmp_path / "job").stdout)
    assert found == [[*ids, 5] for ids in own_ids(tokenizer, texts)]


def test_a_state_refuses_another_tokenizer(write, tmp_path):
    path = write("".join(lines_of(jumbles(50))))
    trained("qwen").save(str(tmp_path / "tokenizer.json"), pretty=True)
    readers = [
        rc.Reader(path, text_schema(tokenizer), batch_size=5)
        for tokenizer in (trained("qwen"), tmp_path, trained("llama3"))
    ]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "rowcast: the state was saved with another schema")
        readers[1].load_state_dict(readers[0].state_at(0, 3))
    assert len(list(readers[1])) == 7
    with pytest.raises(ValueError, match="saved with another tokenizer"):
        readers[2].load_state_dict(readers[0].state_at(0, 3))


def test_the_command_line(write):
    path = write("".join(lines_of(["a b", "c"])))
    schema = write(text_schema(from_hub("gpt2")).to_json())
    said = cli("head", path, "--schema", schema).stdout
    assert "[64 275]" in said
    cli("check", path, "--schema", schema)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda t: rc.Tokens("a", "gpt2"), FileNotFoundError, "AutoTokenizer"),
        (lambda t: rc.Tokens("a", __file__), ValueError, "not a tokenizer.json"),
        (lambda t: rc.Tokens("a", len), TypeError, "tokenizer must be"),
        (lambda t: rc.Tokens("a", t, eos="</s>"), TypeError, "eos must be"),
        (lambda t: rc.Tokens(["a", "b"], t), ValueError, "one column"),
        (lambda t: rc.Tokens("a", t, length=0), ValueError, "length must be"),
        (lambda t: rc.Tokens("a", t, length=1), ValueError, "no room beside"),
        (lambda t: rc.Tokens("a", t, keep="last"), ValueError, "keep needs length"),
        (lambda t: rc.List(rc.Tokens("a", t)), TypeError, "a List holds"),
    ],
)
def test_bad_arguments(make, error, message):
    with pytest.raises(error, match=message):
        rc.Schema({"ids": make(trained("llama3"))})
