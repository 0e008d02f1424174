"""Packed rows in real models, and Hugging Face's Trainer."""

import copy
import json
import math
import os
import sys

import pytest
import torch
import transformers

import rowcast as rc
import rowcast.torch
import rowcast.transformers
from helpers import PROGRAMS, flat, loopback_only, run
from token_cases import HUB, from_hub, lines_of, own_ids, paragraphs, text_schema

IDS = rc.Schema({"ids": rc.List(rc.Number("ids", "int64"))})
# Each document fills a row, and its first id names it.
FIRSTS = list(range(1, 8 * 31, 8))
TEXT = "".join(lines_of([list(range(first, first + 8)) for first in FIRSTS], "ids"))


def case(saved, killed, then=None, batch_size=3, **arguments):
    arguments = {"num_train_epochs": 2, **arguments}
    return {
        "saved": saved,
        "killed": killed,
        "then": then or {},
        "batch_size": batch_size,
        "arguments": arguments,
    }


CASES = {
    1: [
        case(4, 5),
        case(11, 13, dataloader_num_workers=2),
        case(5, 6, gradient_accumulation_steps=3, restore_callback_states_from_checkpoint=True),
        case(13, 15, max_steps=25, eval_strategy="steps", eval_steps=7),
        case(1, 13, save_strategy="epoch"),
        case(4, 5, then={"batch_size": 2}),
    ],
    2: [
        case(2, 3, gradient_accumulation_steps=2),
        case(17, 18, batch_size=1, max_steps=20),
        case(4, 5, then={"batch_size": 2}),
    ],
}


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.integration
def test_a_resumed_run_ends_with_the_same_weights(write, tmp_path, ranks):
    launcher = [
        "-m",
        "torch.distributed.run",
        "--master-addr=127.0.0.1",
        f"--nproc-per-node={ranks}",
    ]
    run(
        *(*loopback_only(), sys.executable, *launcher * (ranks > 1)),
        *(PROGRAMS / "hugging_face_runs.py", write(TEXT), tmp_path, json.dumps(CASES[ranks])),
        env={**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
    )
    by_rank = [json.loads((tmp_path / f"rank{rank}.json").read_text()) for rank in range(ranks)]
    for given, *results in zip(CASES[ranks], *by_rank, strict=True):
        each = given["arguments"].get("gradient_accumulation_steps", 1)
        batches = math.ceil(31 / ranks / given["batch_size"])
        steps = 11 if "save_strategy" in given["arguments"] else given["saved"]
        epochs, steps = divmod(steps, math.ceil(batches / each))
        done = epochs * batches + steps * each
        rows = flat(flat(own["whole"]["seen"][:batches] for own in results))
        assert sorted(filter(None, rows)) == FIRSTS
        for own in results:
            assert math.isfinite(own["loss"]) and sorted(own["predicted"]) == [
                f + 1 for f in FIRSTS
            ]
            if not given["then"]:
                assert own["resumed"] == {**own["whole"], "seen": own["whole"]["seen"][done:]}
        if given["then"]:
            before = flat(flat(own["whole"]["seen"][:done] for own in results))
            rest = math.ceil((31 - len(before)) / ranks / 2)
            after = flat(flat(own["resumed"]["seen"][:rest] for own in results))
            assert sorted(before + after) == FIRSTS


def test_a_packed_documents_logits_equal_its_logits_alone(write):
    tokenizer, texts = from_hub("smol"), [text[:60] for text in paragraphs()[:6]]
    model = transformers.AutoModelForCausalLM.from_pretrained(HUB["smol"], dtype=torch.float32)
    path = write("".join(lines_of(texts)))
    (batch,) = rowcast.torch.Dataset(
        path, text_schema(tokenizer), batch_size=9, pack=48, pack_whole=True
    )
    with torch.no_grad():
        packed = model(**batch, use_cache=False).logits.flatten(0, 1)
        ids, positions = batch["input_ids"].flatten().tolist(), batch["position_ids"].flatten()
        assert len(batch["input_ids"]) < len(texts)
        for own in own_ids(tokenizer, texts):
            at = next(
                i for i in range(len(ids)) if positions[i] == 0 and ids[i : i + len(own)] == own
            )
            alone = model(torch.tensor([own])).logits[0]
            torch.testing.assert_close(packed[at : at + len(own)], alone, atol=2e-3, rtol=0)


def trainer_for(kind, dataset, folder, model=None, **arguments):
    config = transformers.GPT2Config(vocab_size=512, n_embd=8, n_layer=1, n_head=1)
    arguments = transformers.TrainingArguments(folder, use_cpu=True, max_steps=1, **arguments)
    return kind(model or transformers.GPT2LMHeadModel(config), arguments, train_dataset=dataset)


def test_flash_attention_gets_the_keys_of_the_flattening_collator(write, tmp_path):
    documents = [[1, 2, 3], [4], [5, 6], [7, 8]]
    dataset = rowcast.torch.Dataset(
        write("".join(lines_of(documents, "ids"))), IDS, batch_size=2, pack=4
    )
    trainer = trainer_for(rowcast.transformers.Trainer, dataset, tmp_path)
    trainer.model.config._attn_implementation_internal = "flash_attention_2"
    (batch,) = trainer.get_train_dataloader()
    collator = transformers.DataCollatorWithFlattening(return_flash_attn_kwargs=True)
    assert batch.pop("use_cache") is False
    torch.testing.assert_close(batch, collator([{"input_ids": ids} for ids in documents]))


@pytest.mark.parametrize("side", ["left", "right"])
def test_padded_tokens_get_an_attention_mask(write, tmp_path, side):
    texts, tokenizer = ["a", "a <pad> b", "a b c d e f g"], from_hub("roberta")
    schema = rc.Schema({"input_ids": rc.Tokens("text", tokenizer, length=7, pad_side=side)})
    dataset = rowcast.torch.Dataset(write("".join(lines_of(texts))), schema, batch_size=8)
    (batch,) = trainer_for(rowcast.transformers.Trainer, dataset, tmp_path).get_train_dataloader()
    options = {"max_length": 7, "truncation": True, "padding": "max_length", "padding_side": side}
    expected = copy.deepcopy(tokenizer)(texts, return_tensors="pt", **options)
    torch.testing.assert_close(batch, dict(expected))


@pytest.mark.parametrize("side", ["left", "right"])
def test_an_end_token_that_is_the_pad_id_is_attended_to(write, tmp_path, side):
    field = rc.Tokens("text", from_hub("gpt2"), length=3, eos=True, pad_side=side)
    path = write("".join(lines_of(["", "a", "a b", "a b c d"])))
    dataset = rowcast.torch.Dataset(path, rc.Schema({"input_ids": field}), batch_size=8)
    (batch,) = trainer_for(rowcast.transformers.Trainer, dataset, tmp_path).get_train_dataloader()
    mask = batch["attention_mask"].flip(1) if side == "left" else batch["attention_mask"]
    assert mask.tolist() == [[1, 0, 0], [1, 1, 0], [1, 1, 1], [1, 1, 1]]


def test_misuses_name_their_cure(write, tmp_path):
    packed, ragged = (
        rowcast.torch.Dataset(write(TEXT), IDS, batch_size=2, pack=pack) for pack in (8, None)
    )
    with pytest.raises(ValueError, match="use rowcast.transformers.Trainer"):
        trainer_for(transformers.Trainer, packed, tmp_path, dataloader_num_workers=1).train()
    with pytest.raises(TypeError, match="takes a rowcast.torch.Dataset"):
        reader = rc.Reader(write(TEXT), IDS, batch_size=2)
        trainer_for(rowcast.transformers.Trainer, reader, tmp_path)
    with pytest.raises(TypeError, match="set pack= on the dataset"):
        trainer_for(rowcast.transformers.Trainer, ragged, tmp_path).train()
    with pytest.warns(UserWarning, match="batch_size=2 applies"):
        trainer_for(
            rowcast.transformers.Trainer, packed, tmp_path, per_device_train_batch_size=4
        ).train()
    bloom = transformers.BloomForCausalLM(
        transformers.BloomConfig(vocab_size=512, hidden_size=8, n_head=1)
    )
    with pytest.warns(UserWarning, match="takes no position_ids"):
        trainer_for(rowcast.transformers.Trainer, packed, tmp_path, bloom).train()


def test_an_empty_batch_teaches_nothing(write, tmp_path):
    schema = rc.Schema(
        {"input_ids": rc.Number([0, 1], "int64"), "labels": rc.Number(2)}, header=False
    )
    config = transformers.BertConfig(
        vocab_size=9, hidden_size=8, num_attention_heads=1, num_hidden_layers=1, num_labels=1
    )
    model = transformers.BertForSequenceClassification(config)
    bad, good = (
        rowcast.torch.Dataset(write(text), schema, batch_size=1, on_error="skip")
        for text in ("x,2,5\n1,2,5\n", "1,2,5\n")
    )
    trainer = trainer_for(rowcast.transformers.Trainer, bad, tmp_path, model, logging_steps=1)
    with pytest.warns(UserWarning, match="skipped 1 bad record"):
        trainer.train()
        assert trainer.evaluate(bad)["eval_loss"] == trainer.evaluate(good)["eval_loss"] > 20
        assert len(trainer.predict(bad).predictions) == 1
    assert trainer.state.log_history[0]["grad_norm"] == 0


def test_a_checkpoint_refuses_other_data(write, tmp_path):
    def trainer(pack):
        dataset = rowcast.torch.Dataset(write(TEXT), IDS, batch_size=2, pack=pack)
        return trainer_for(rowcast.transformers.Trainer, dataset, tmp_path / "run")

    trainer(8).train()
    with pytest.raises(ValueError, match="saved with pack=8"):
        trainer(4).train(resume_from_checkpoint=True)
