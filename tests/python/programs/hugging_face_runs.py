"""Stops and resumes a Trainer, and writes what each run saw: hugging_face_runs.py FILE FOLDER CASES."""

import hashlib
import json
import os
import sys
from pathlib import Path

import torch
import transformers

import rowcast as rc
import rowcast.torch
import rowcast.transformers

PATH, FOLDER, CASES = sys.argv[1], Path(sys.argv[2]), json.loads(sys.argv[3])
SCHEMA = rc.Schema({"ids": rc.List(rc.Number("ids", "int64"))})


class Killed(Exception):
    pass


class Watched(rowcast.transformers.Trainer):
    def training_step(self, model, inputs, *others):
        if self.state.global_step == self.killed_at:
            raise Killed
        self.seen.append(inputs["input_ids"][:, 0].tolist())
        return super().training_step(model, inputs, *others)


def trainer_for(folder, case, killed_at=None):
    transformers.set_seed(0)
    config = transformers.GPT2Config(
        vocab_size=512,
        n_positions=8,
        n_embd=16,
        n_layer=1,
        n_head=2,
        bos_token_id=0,
        eos_token_id=0,
    )
    options = {"batch_size": case.get("batch_size", 3), "pack": 8}
    trainer = Watched(
        transformers.GPT2LMHeadModel(config),
        transformers.TrainingArguments(
            str(folder),
            use_cpu=True,
            disable_tqdm=True,
            learning_rate=0.01,
            **{"save_steps": case["saved"], **case["arguments"]},
        ),
        train_dataset=rowcast.torch.Dataset(PATH, SCHEMA, shuffle=True, **options),
        eval_dataset=rowcast.torch.Dataset(PATH, SCHEMA, **options),
    )
    trainer.seen, trainer.killed_at = [], killed_at
    return trainer


def outcome(trainer):
    weights = torch.cat([each.detach().flatten() for each in trainer.model.parameters()])
    return {"seen": trainer.seen, "weights": hashlib.sha1(weights.numpy().tobytes()).hexdigest()}


results = []
for number, case in enumerate(CASES):
    whole = trainer_for(FOLDER / f"whole{number}", case)
    whole.train()
    killed = trainer_for(FOLDER / f"killed{number}", case, case["killed"])
    try:
        killed.train()
    except Killed:
        killed.accelerator.wait_for_everyone()
    resumed = trainer_for(FOLDER / f"killed{number}", case | case.get("then", {}))
    resumed.train(resume_from_checkpoint=True)
    results.append(
        {
            "whole": outcome(whole),
            "resumed": outcome(resumed),
            "loss": resumed.evaluate()["eval_loss"],
            "predicted": resumed.predict(resumed.eval_dataset).label_ids[:, 1].tolist(),
        }
    )
(FOLDER / f"rank{os.environ.get('RANK', 0)}.json").write_text(json.dumps(results))
