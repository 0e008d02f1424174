"""Pretrain a tiny language model on a weighted mix of two gzipped corpora.

    python examples/pretrain.py [PROSE CODE]

PROSE and CODE are JSON Lines files with the key "text". Without them, the script uses Python's
manual and some of its source. It downloads GPT-2's tokenizer.
"""

import gzip
import json
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from pydoc_data.topics import topics

import transformers

import rowcast as rc
import rowcast.torch
import rowcast.transformers

folder = tempfile.TemporaryDirectory()


def corpus(name: str, texts: Iterable[str]) -> str:
    path = f"{folder.name}/{name}.jsonl.gz"
    with gzip.open(path, "wt") as file:
        file.writelines(json.dumps({"text": text}) + "\n" for text in texts)
    return path


prose, code = sys.argv[1:] or (
    corpus("prose", topics.values()),
    corpus("code", (path.read_text() for path in sorted(Path(json.__path__[0]).glob("*.py")))),
)
tokenizer = transformers.AutoTokenizer.from_pretrained("openai-community/gpt2")
schema = rc.Schema({"ids": rc.Tokens("text", tokenizer, eos=True)})
mix = rc.Mix({prose: 0.7, code: 0.3})
train = rowcast.torch.Dataset(mix, schema, batch_size=2, pack=128, shuffle=True)

config = transformers.GPT2Config(n_positions=128, n_embd=32, n_layer=2, n_head=2)
arguments = transformers.TrainingArguments(
    folder.name, max_steps=20, learning_rate=0.01, logging_steps=5
)
trainer = rowcast.transformers.Trainer(
    transformers.GPT2LMHeadModel(config), arguments, train_dataset=train
)
trainer.train()
print("\nloss", *(entry["loss"] for entry in trainer.state.log_history if "loss" in entry))
