"""Fine-tune SmolLM2 on conversations that rowcast tokenises and packs as it reads them.

    python examples/finetune_chat.py [FILE]

FILE is JSON Lines with the key "messages". Without one, the script makes up 20 short chats whose
answers all have one form. It downloads the model, and prints the held-out loss before and after.
"""

import json
import sys
import tempfile
from pathlib import Path

import transformers

import rowcast as rc
import rowcast.torch
import rowcast.transformers

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
folder = tempfile.TemporaryDirectory()


def made_up() -> Path:
    path = Path(folder.name, "chats.jsonl")
    with path.open("w") as file:
        for number in range(20):
            turns = {"user": f"What follows {number}?", "assistant": f"Next: [{number + 1}]"}
            messages = [{"role": role, "content": text} for role, text in turns.items()]
            print(json.dumps({"messages": messages}), file=file)
    return path


files = sys.argv[1] if len(sys.argv) > 1 else made_up()
schema = rc.Schema({"ids": rc.Chat("messages", transformers.AutoTokenizer.from_pretrained(NAME))})
trainer = rowcast.transformers.Trainer(
    transformers.AutoModelForCausalLM.from_pretrained(NAME, dtype="float32"),
    transformers.TrainingArguments(
        folder.name, max_steps=3, learning_rate=1e-4, save_strategy="no"
    ),
    train_dataset=rowcast.torch.Dataset(
        files, schema, batch_size=1, pack=128, shuffle=True, split=(0, 0.9)
    ),
    eval_dataset=rowcast.torch.Dataset(files, schema, batch_size=1, pack=128, split=(0.9, 1)),
)
before = trainer.evaluate()["eval_loss"]
trainer.train()
after = trainer.evaluate()["eval_loss"]
print("\nloss", before, after)
