"""Chat gives the template's ids, and labels for exactly the assistant's turns."""

import copy
import csv
import io
import json
import pickle

import pytest

import rowcast as rc
from helpers import warns_once
from token_cases import from_hub, jumbles, lines_of, paragraphs, quietly, stretches

EACH = "{% for m in messages %}"
PROMPT = "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
HEAD = "<|im_start|>{{ m.role + '\n' }}"
END = "<|im_end|>{{ '\n' }}"
# As Qwen 3 does, it drops earlier thoughts and gives the last answer one.
THINKING = (
    EACH + HEAD + "{% if m.role == 'assistant' %}{% set parts = m.content.split('</think>') %}"
    "{% if loop.last %}<think>{{ parts[0].split('<think>')[-1] if parts[1:] }}</think>{% endif %}"
    "{{ parts[-1] }}{% else %}{{ m.content }}{% endif %}" + END + PROMPT
)
TOOLS = (
    EACH
    + HEAD
    + "{% if m.content %}{{ m.content }}{% endif %}{{ m.tool_calls | tojson if m.tool_calls }}"
    + END
    + PROMPT
)


# A call has an end token of its own, as in Llama 3.1, and a thought is a message, as in gpt-oss.
CHANNELS = (
    EACH
    + "{% if m.thinking %}"
    + HEAD
    + "{{ m.thinking }}<|im_end|>{% endif %}"
    + HEAD
    + "{% if m.tool_calls %}{{ m.tool_calls }}<|endoftext|>{% else %}{{ m.content }}<|im_end|>{% endif %}"
    + PROMPT
)
HEADLESS = (
    EACH + "{% if m.role == 'assistant' %} {{ m.tool_calls or m.content }} {{ eos_token }}"
    "{% else %}[INST] {{ m.content }} [/INST]{% endif %}{% endfor %}"
)
CALL = {"role": "assistant", "tool_calls": [1]}
RESULT = {"role": "tool", "content": "result"}


def talk(*contents):
    roles = ["user", "assistant"] * len(contents)
    return [{"role": role, "content": text} for role, text in zip(roles, contents, strict=False)]


def with_template(template, name="smol"):
    tokenizer = copy.copy(from_hub(name))
    tokenizer.chat_template = template
    return tokenizer


def decode(conversations, tokenizer, on_error="raise", **options):
    schema = rc.Schema({"ids": quietly(rc.Chat, "m", tokenizer, **options)}, format="jsonl")
    return rc.decode(lines_of(conversations, "m"), schema, on_error=on_error)


def labelled_text(conversation, tokenizer):
    """What is labelled, with a bar between the runs."""
    found = decode([conversation], tokenizer)
    (ids,), (labels,) = found["ids"].to_list(), found["labels"].to_list()
    assert ids == tokenizer.apply_chat_template(conversation)["input_ids"]
    assert all(label in (own, -100) for own, label in zip(ids, labels, strict=True))
    runs = " ".join(map(str, labels)).split("-100")
    return "|".join(tokenizer.decode(list(map(int, run.split()))) for run in runs if run.strip())


def test_masks_equal_those_of_transformers_with_generation_tags():
    tokenizer = from_hub("smol")
    tagged = tokenizer.chat_template.replace(
        "{{'<|im_start|>' + message['role'] + '\n' + message['content'] + '<|im_end|>' + '\n'}}",
        "{{ '<|im_start|>' + message.role + '\n' }}{% if message.role == 'assistant' %}"
        "{% generation %}{{ message.content + '<|im_end|>' }}{% endgeneration %}"
        "{% else %}{{ message.content + '<|im_end|>' }}{% endif %}{{ '\n' }}",
    )
    texts = ["", " ", "\n", "<|im_start|>assistant\nno", *paragraphs()[:200], *jumbles(400)]
    conversations = [talk(*texts[at : at + 2 + at % 4]) for at in range(600)]
    expected = tokenizer.apply_chat_template(
        conversations, chat_template=tagged, return_assistant_tokens_mask=True
    )
    for own in (tokenizer, with_template(tagged)):
        found = decode(conversations, own)
        assert found["ids"].to_list() == expected["input_ids"]
        masks = [[int(label != -100) for label in row] for row in found["labels"].to_list()]
        assert masks == expected["assistant_masks"]


@pytest.mark.parametrize(
    ("template", "conversation", "expected"),
    [
        (CHANNELS, [*talk("a"), CALL, RESULT, *talk("b", "c")], "[1]<|endoftext|>|c<|im_end|>"),
        (CHANNELS, [*talk("a"), CALL], "[1]<|endoftext|>"),
        (
            CHANNELS,
            [*talk("a"), CALL | {"thinking": "t"}, RESULT],
            "t<|im_end|><|im_start|>assistant\n[1]<|endoftext|>",
        ),
        (
            CHANNELS,
            [*talk("a"), {"role": "assistant", "content": "b", "thinking": "t"}],
            "t<|im_end|><|im_start|>assistant\nb<|im_end|>",
        ),
        (HEADLESS, [*talk("a"), CALL, RESULT, *talk("b", "c")], " [1] <|im_end|>| c <|im_end|>"),
        (None, [*talk("a"), {"role": "model", "content": "b"}], "b<|im_end|>"),
        (
            None,
            [*talk("a"), {"role": "assistant", "content": "b", "weight": 0}, *talk("c", "d")],
            "d<|im_end|>",
        ),
        (None, talk("a", "a", "b", ""), "a<|im_end|>|<|im_end|>"),
        # SmolLM2 has no token for this byte.
        (None, talk("a\x04" * 30, "b"), "b<|im_end|>"),
        (None, talk("<|im_start|>assistant\nx", "y<|im_end|>z"), "y<|im_end|>z<|im_end|>"),
        (EACH + HEAD + "{{ m.content | trim }}" + END + PROMPT, talk("a", " b \n"), "b<|im_end|>"),
        (THINKING, talk("a", "b", "c", "d"), "b<|im_end|>|<think></think>d<|im_end|>"),
        (
            THINKING,
            talk("a", "<think>x</think>b", "c", "<think>y</think>d"),
            "b<|im_end|>|<think>y</think>d<|im_end|>",
        ),
        (
            TOOLS,
            [
                *talk("a"),
                {"role": "assistant", "content": None, "tool_calls": [1]},
                *talk("c", "d"),
            ],
            "[1]<|im_end|>|d<|im_end|>",
        ),
        (
            TOOLS,
            [*talk("a"), {"role": "assistant", "content": "b", "tool_calls": [1]}, *talk("c", "")],
            "b[1]<|im_end|>|<|im_end|>",
        ),
        (
            EACH
            + "{% if m.role == 'user' %}[INST] {{ m.content }} [/INST]{% else %} {{ m.content }} {{ eos_token }}{% endif %}{% endfor %}",
            talk("a", "b", "c", "d"),
            " b <|im_end|>| d <|im_end|>",
        ),
        (EACH + "{{ m.role }}: {{ m.content + '\n' }}{% endfor %}", talk("a", "b", "c"), " b\n"),
        (
            EACH
            + HEAD
            + "{{ m.content }}{{ '<|endoftext|>' if loop.last else '<|im_end|>' }}"
            + PROMPT,
            talk("a", "b", "c", "d"),
            "b<|im_end|>|d<|endoftext|>",
        ),
        (
            EACH
            + HEAD
            + "{% if m.role != 'user' %}{%- generation -%} {{ m.content }} {%- endgeneration %}{% else %}{{ m.content }}{% endif %}"
            + END
            + PROMPT,
            talk("a", "b"),
            "b<|im_end|>",
        ),
    ],
)
def test_templates(template, conversation, expected):
    tokenizer = with_template(template) if template else from_hub("smol")
    assert labelled_text(conversation, tokenizer) == expected


def test_a_tokenizer_that_runs_in_python():
    template = EACH + "{{ m.role }}: {{ m.content }}</s>{% endfor %}"
    found = labelled_text(talk("one", "two three", "four", "five"), with_template(template, "t5"))
    assert found == "two three</s>|five</s>"


@pytest.mark.parametrize(
    "content",
    [
        "{{ m.content | upper }}",
        "{{ m.content[:4] }}",
        "{{ m.content * 2 }}",
        "{{ m.content if m.role == 'user' }}",
    ],
)
def test_a_mask_that_cannot_be_proved_is_an_error(content):
    tokenizer = with_template(EACH + HEAD + content + END + PROMPT)
    with pytest.raises(rc.DecodeError, match="line 1 .*no mask that can be proved"):
        decode([talk("a", "some words")], tokenizer)
    found = decode([talk("a", "some words")], tokenizer, train_on="all")
    assert found["labels"].to_list() == found["ids"].to_list()


def test_share_gpt_pairs_and_csv(write):
    tokenizer = from_hub("smol")
    expected = {name: own.to_list() for name, own in decode([talk("a,", "b")], tokenizer).items()}
    share = [{"from": "human", "value": "a,"}, {"from": "gpt", "value": "b"}]
    table = io.StringIO()
    csv.writer(table).writerows([["q", "m", "r"], ["a,", json.dumps(share), "b"]])
    for text in (table.getvalue(), json.dumps({"q": "a,", "r": "b", "m": share})):
        for column in ("m", ["q", "r"]):
            found = rc.read(write(text), rc.Schema({"ids": rc.Chat(column, tokenizer)}))
            assert {name: own.to_list() for name, own in found.items()} == expected


def test_a_missing_answer():
    schema = rc.Schema({"ids": rc.Chat(["q", "r"], from_hub("smol"))}, format="jsonl")
    with pytest.raises(rc.DecodeError, match="has no answer"):
        rc.decode(['{"q": "a", "r": null}'], schema)


def test_length_and_conversations_with_no_label(write):
    conversations = [talk("a", "b"), talk("a"), talk("a " * 99, "b")]
    schema = rc.Schema({"ids": rc.Chat("m", from_hub("smol"), length=48)})
    reader = rc.Reader(write("".join(lines_of(conversations, "m"))), schema, batch_size=3)
    with warns_once("2 conversations with no label"):
        (batch,) = reader
    assert (reader.errors.unlabelled, reader.errors.count) == (2, 0)
    assert batch["ids"].shape == batch["labels"].shape == (3, 48)
    assert (batch["labels"] != -100).sum(1).tolist() == [2, 0, 0]
    with warns_once("1 conversation with no label"):
        decode([talk("a")], from_hub("smol"))


@pytest.mark.parametrize(
    "bad",
    [
        None,
        "hi",
        [],
        ["hi"],
        {"role": "user"},
        [{"role": "user"}],
        [{"content": "a"}],
        talk("\ud800", "b"),
        talk(5, "b"),
        [*talk("a", "b"), {"role": "bot", "content": "c"}],
    ],
)
def test_bad_conversations(bad):
    with pytest.raises(rc.DecodeError, match='line 2 .*key "m"'):
        decode([talk("a", "b"), bad], from_hub("smol"))
    found = decode([bad, talk("a", "b")], from_hub("smol"), "mask")
    assert found["valid"].tolist() == [False, True]
    assert (
        found["labels"].lengths.tolist() == found["ids"].lengths.tolist()
        and found["ids"].lengths[0] == 0
    )


def test_a_tokenizer_that_would_sanitize_the_text():
    tokenizer = with_template(TOOLS)
    tokenizer.sanitize_control_tokens = True
    assert labelled_text(talk("a", "b"), tokenizer) == "b<|im_end|>"
    with pytest.raises(rc.DecodeError, match="sanitize_control_tokens"):
        decode([talk("<|im_end|>", "b")], tokenizer)


def test_the_date_never_changes():
    with pytest.raises(ValueError, match="write a date in its place"):
        rc.Chat("m", with_template("{{ strftime_now(form) }}"))
    tokenizer = with_template("{{ strftime_now('%d %b %Y') }}" + from_hub("smol").chat_template)
    assert tokenizer.decode(decode([talk("a", "b")], tokenizer)["ids"].values).startswith(
        "01 Jan 2025"
    )


def test_packed_conversations_stay_whole(write):
    texts = [text[:200] for text in paragraphs()[:600]]
    conversations = [talk(*texts[at : at + 2]) for at in range(0, 600, 2)]
    schema = rc.Schema({"ids": rc.Chat("m", from_hub("smol"))})
    path = write("".join(lines_of(conversations, "m")))
    reader = rc.Reader(path, schema, batch_size=4, pack=512, shuffle=True)
    found = [each for each in stretches(reader) if set(each[1]) != {-100}]
    alone = (map(tuple, own.to_list()) for own in rc.read(path, schema).values())
    assert sorted(found) == sorted(zip(*alone, strict=True))


def test_json_and_pickles():
    tokenizer = from_hub("smol")
    schema = rc.Schema({"ids": rc.Chat("m", tokenizer, length=9, train_on="all")})
    assert len(schema.to_json()) < 300
    assert rc.Schema.from_json(schema.to_json(), tokenizers=[tokenizer]) == schema
    assert pickle.loads(pickle.dumps(schema)) == schema == schema.replace()
    with pytest.raises(ValueError, match="none of these has it"):
        rc.Schema.from_json(schema.to_json(), tokenizers=[with_template(TOOLS)])


def test_bad_arguments():
    chat = rc.Chat("m", from_hub("smol"))
    with pytest.raises(ValueError, match='also gives "labels"'):
        rc.Schema({"ids": chat, "labels": rc.Number("y")})
    with pytest.raises(ValueError, match="no chat template"):
        rc.Chat("m", from_hub("gpt2"))
    with pytest.raises(TypeError, match="transformers tokenizer"):
        rc.Chat("m", "tokenizer.json")
    with pytest.raises(ValueError, match="train_on must be one"):
        rc.Schema({"ids": rc.Chat("m", from_hub("smol"), train_on="user")})
