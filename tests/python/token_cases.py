"""Tokenizers from the hub and trained here, and text to try them on."""

import functools
import inspect
import json
import random
import warnings
from pathlib import Path
from pydoc_data.topics import topics

import rowcast as rc

HUB = {
    "gpt2": "openai-community/gpt2",
    "roberta": "FacebookAI/roberta-base",
    "smol": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "bert": "google-bert/bert-base-uncased",
    "t5": "google-t5/t5-small",
}
_TAIL = r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
_HEAD = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
PATTERNS = {
    "llama3": _HEAD + r"\p{N}{1,3}" + _TAIL,
    "qwen": _HEAD + r"\p{N}" + _TAIL,
    "tekken": rf"[^\r\n\p{{L}}\p{{N}}]?{_UPPER}*{_LOWER}+|[^\r\n\p{{L}}\p{{N}}]?{_UPPER}+{_LOWER}*|\p{{N}}"
    + _TAIL.replace(r"[\r\n]*", r"[\r\n/]*"),
    "other_pattern": r"\p{L}+|\P{L}",
}
TRAINED = ["llama3", "qwen", "tekken", "digits", "numbers", "prefix"]
BITS = [
    *["a", "the", "The", "HTTP", "Server", "s", "t", "re", "ll", "LL", "ve", "d", "m", "S", "ſ"],
    *["'", "'", "'s", "’", " ", " ", " ", "  ", "\t", "\n", "\n\n", "\r\n", "\x0b", "\x1c", "\x85"],
    *["\xa0", "\u3000", "\u2028", "1", "23", "4567", "٣", "½", "Ⅷ", ".", "/", "--", "(", "_", "\0"],
    *[
        "é",
        "e\u0301",
        "\u0323",
        "\u0307",
        "Å",
        "\u212b",
        "ǅ",
        "ʰ",
        "漢",
        "字。",
        "한",
        "\u1112\u1161",
    ],
    *[
        "\u11ab",
        "हिन्दी",
        "\u0958",
        "🙂",
        "👩‍💻",
        "❤️",
        "𝐀",
        "<|endoftext|>",
        "<|im_start|>",
        "<",
        "<s>",
    ],
    *["</s>", "<mask>", "[L]", "[R]", "[Ré]", "[MASK]", "<extra_id_0>", "supercalifragilistic" * 2],
]


def jumbles(count, seed=0):
    rng = random.Random(seed)
    ascii_bits = [bit for bit in BITS if bit.isascii()]
    return [
        "".join(rng.choices(rng.choice([BITS, ascii_bits]), k=rng.choice([1, 4, 20, 90])))
        for _ in range(count)
    ]


@functools.cache
def real_texts():
    """Python's manual and source."""
    code = [Path(inspect.getfile(module)).read_text()[:9000] for module in (json, random, inspect)]
    return [
        *topics.values(),
        *code,
        "吾輩は猫である。名前はまだ無い。どこで生れたかとんと見当がつかぬ。\n学而时习之，不亦说乎？"
        * 9,
        "Привет, мир! مرحبا بالعالم 👨‍👩‍👧 🇫🇷" + " " * 300 + "=" * 700 + "\n" * 70 + "9" * 200,
    ]


def paragraphs():
    return [part for text in topics.values() for part in text.split("\n\n")]


@functools.cache
def from_hub(name):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(HUB[name])


@functools.cache
def trained(name):
    from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, processors, trainers
    from tokenizers import pre_tokenizers as pre

    tokenizer = Tokenizer(models.BPE(ignore_merges=name == "llama3"))
    # Tokens that straddle words show any split in the wrong place.
    tokenizer.pre_tokenizer = pre.ByteLevel(add_prefix_space=False, use_regex=False)
    trainer = trainers.BpeTrainer(
        vocab_size=3000, initial_alphabet=pre.ByteLevel.alphabet(), show_progress=False
    )
    tokenizer.train_from_iterator([*jumbles(1500, seed=1), *paragraphs()[:200]], trainer)
    if name in PATTERNS:
        first = pre.Split(Regex(PATTERNS[name]), "isolated")
    else:
        first = pre.Digits(individual_digits=name == "digits")
    last = pre.ByteLevel(add_prefix_space=name == "prefix", use_regex=name not in PATTERNS)
    tokenizer.pre_tokenizer = last if name == "prefix" else pre.Sequence([first, last])
    if name == "qwen":
        tokenizer.normalizer = normalizers.NFC()
    tokenizer.add_special_tokens(["<|endoftext|>", "<s>", "<s><s>"])
    tokenizer.add_tokens(
        [AddedToken("[L]", lstrip=True), AddedToken("[R]", rstrip=True, normalized=False), "[Ré]"]
    )
    if name == "llama3":
        start = [("<s>", tokenizer.token_to_id("<s>"))]
        template = processors.TemplateProcessing(single="<s> $A", special_tokens=start)
        tokenizer.post_processor = processors.Sequence([processors.ByteLevel(), template])
    return tokenizer


def tokenizer_named(name):
    return from_hub(name) if name in HUB else trained(name)


def own_ids(tokenizer, texts, special=True):
    if hasattr(tokenizer, "encode_batch"):
        return [one.ids for one in tokenizer.encode_batch(texts, add_special_tokens=special)]
    return tokenizer(texts, add_special_tokens=special, verbose=False)["input_ids"]


def quietly(make, *arguments, **options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "rowcast: this tokenizer runs in Python")
        return make(*arguments, **options)


def text_schema(tokenizer, **options):
    return rc.Schema({"ids": quietly(rc.Tokens, "text", tokenizer, **options)}, format="jsonl")


def lines_of(values, key="text"):
    return [json.dumps({key: value}) + "\n" for value in values]


def stretches(batches):
    """Each packed document, or part of one, as a tuple of ids."""
    found = []
    for batch in batches:
        columns = (batch[name].tolist() for name in ("input_ids", "labels", "position_ids"))
        for ids, labels, positions in zip(*columns, strict=True):
            starts = [at for at, position in enumerate(positions) if position == 0]
            for start, end in zip(starts, [*starts[1:], len(ids)], strict=True):
                assert positions[start:end] == list(range(end - start)) and labels[start] == -100
                found.append((tuple(ids[start:end]), tuple(labels[start:end])))
    return found
