"""The Trainer's hooks."""

import math
from typing import Any

import torch
import transformers
from accelerate.utils import recursively_apply
from transformers.trainer_callback import ExportableState

from rowcast._errors import warn
from rowcast._reader import Reader
from rowcast.torch import Dataset
from rowcast.transformers._loaders import IGNORED_LABEL, Filler, Loader, TrainingLoader

_USUAL_BATCH_SIZE = 8


class RowcastPosition(transformers.TrainerCallback, ExportableState):
    """Keeps the reader's state in `trainer_state.json`, under this class's name."""

    _loader: TrainingLoader | None = None

    def state(self) -> dict[str, Any]:
        return {"args": {}, "attributes": {}, "reader": self._loader and self._loader.state()}

    def on_train_begin(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        saved = state.stateful_callbacks.setdefault(type(self).__name__, {}).get("reader")
        loader = others["train_dataloader"]
        self._loader = loader if isinstance(loader, TrainingLoader) else None
        if self._loader is None:
            return
        if state.global_step == 0 or saved is None:
            each = args.gradient_accumulation_steps
            epoch, steps = divmod(state.global_step, max(math.ceil(len(loader) / each), 1))
            saved = loader.data.state_at(epoch, steps * each)
        loader.start_at(saved)

    def on_train_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        if self._loader is not None:
            self._loader.close()


class TrainerMixin:
    """Lets a subclass of Hugging Face's Trainer take a `rowcast.torch.Dataset`.

    List it first among the base classes. The dataset's own `batch_size`, `shuffle` and `seed`
    apply, and the data collator is not used.

    Example:
        ```python
        import transformers

        import rowcast.transformers


        class MyTrainer(rowcast.transformers.TrainerMixin, transformers.Seq2SeqTrainer):
            pass
        ```
    """

    _trainer_takes_rowcast = True

    def __init__(self: Any, *arguments: Any, **options: Any) -> None:
        if any(isinstance(each, Reader) for each in (*arguments, *options.values())):
            raise TypeError("a Trainer takes a rowcast.torch.Dataset, which has Reader's arguments")
        super().__init__(*arguments, **options)
        self.add_callback(RowcastPosition)

    def _loader_for(self: Any, dataset: Dataset, kind: type[Loader], batch_size: int) -> Loader:
        own = dataset._options.batch_size
        if batch_size not in (own, _USUAL_BATCH_SIZE):
            warn(f"the dataset's batch_size={own} applies, and not the Trainer's {batch_size}")
        if dataset._options.shard is None and (
            self.get_tp_size() * self.get_cp_size() * self.get_sp_size() > 1
        ):
            raise ValueError(
                "ranks that hold parts of one model need the same batches; pass the data-parallel "
                "group or the device mesh to the dataset as shard="
            )
        return kind(dataset, self.args, self.accelerator.unwrap_model(self.model))

    def get_train_dataloader(self: Any) -> Any:
        if not isinstance(self.train_dataset, Dataset):
            return super().get_train_dataloader()  # type: ignore[misc]
        size = self.args.per_device_train_batch_size
        return self._loader_for(self.train_dataset, TrainingLoader, size)

    def get_resumed_dataloader(self, dataloader: Any, num_batches: int) -> Any:
        if not isinstance(dataloader, TrainingLoader):
            return super().get_resumed_dataloader(dataloader, num_batches)  # type: ignore[misc]
        dataloader.skipped = num_batches
        return dataloader

    def get_eval_dataloader(self: Any, eval_dataset: Any = None) -> Any:
        dataset = self.eval_dataset if eval_dataset is None else eval_dataset
        dataset = self.eval_dataset[dataset] if isinstance(dataset, str) else dataset
        if not isinstance(dataset, Dataset):
            return super().get_eval_dataloader(eval_dataset)  # type: ignore[misc]
        return self.get_test_dataloader(dataset)

    def get_test_dataloader(self: Any, test_dataset: Any) -> Any:
        if not isinstance(test_dataset, Dataset):
            return super().get_test_dataloader(test_dataset)  # type: ignore[misc]
        if self.args.batch_eval_metrics:
            raise ValueError("a rowcast dataset needs batch_eval_metrics=False")
        if test_dataset is self.train_dataset and self.is_in_train:
            raise ValueError("evaluation would move the training pass; give it its own Dataset")
        return self._loader_for(test_dataset, Loader, self.args.per_device_eval_batch_size)

    def num_examples(self, dataloader: Any) -> Any:
        if not isinstance(dataloader, Loader):
            return super().num_examples(dataloader)  # type: ignore[misc]
        _, world = dataloader.data._shard() or (0, 1)
        return len(dataloader) * dataloader.data._options.batch_size * world

    def evaluation_loop(self: Any, dataloader: Any, *arguments: Any, **options: Any) -> Any:
        if isinstance(dataloader, Loader) and self.args.world_size > 1:
            self.gather_function = lambda data: recursively_apply(self._gather_uneven, data)
        return super().evaluation_loop(dataloader, *arguments, **options)  # type: ignore[misc]

    def compute_loss(self, model: Any, inputs: Any, *arguments: Any, **options: Any) -> Any:
        found = super().compute_loss(model, inputs, *arguments, **options)  # type: ignore[misc]
        if not isinstance(inputs, Filler):
            return found
        # The zero loss must still depend on the weights, since other ranks wait for its gradients.
        if isinstance(found, tuple):
            return found[0].nan_to_num() * 0, *found[1:]
        return found.nan_to_num() * 0

    def prediction_step(self: Any, model: Any, inputs: Any, *arguments: Any, **options: Any) -> Any:
        loss, *rows = super().prediction_step(model, inputs, *arguments, **options)  # type: ignore[misc]
        if not isinstance(inputs, Filler):
            return loss, *rows
        # If the loss is a share of a total over all ranks, a filler's is 0. Otherwise make it NaN,
        # so that it is left out of the mean.
        is_share = self.args.average_tokens_across_devices and self.model_accepts_loss_kwargs
        if loss is not None and not (is_share and self.args.world_size > 1):
            loss = loss * math.nan
        return loss, *recursively_apply(lambda tensor: tensor[:0], rows)

    def _gather_uneven(self: Any, tensor: Any) -> Any:
        """Gather a tensor from all ranks, whose last batches may differ by a row."""
        counts = self.accelerator.gather(torch.tensor([len(tensor)], device=tensor.device))
        most = int(counts.max())
        padding = tensor.new_full((most - len(tensor), *tensor.shape[1:]), IGNORED_LABEL)
        is_real = torch.arange(most, device=tensor.device) < counts[:, None]
        return self.accelerator.gather(torch.cat([tensor, padding]))[is_real.flatten()]


class Trainer(TrainerMixin, transformers.Trainer):
    """Hugging Face's Trainer, able to train, evaluate and resume on a `rowcast.torch.Dataset`.

    All arguments are passed on to `transformers.Trainer`.

    Example:
        ```python
        import transformers

        import rowcast.torch
        import rowcast.transformers

        with open("ids.jsonl", "w") as file:
            file.write('{"ids": [1, 2, 3]}\\n' * 8)
        ids = rc.Schema({"ids": rc.List(rc.Number("ids", "int64"))})
        config = transformers.GPT2Config(vocab_size=4, n_embd=8, n_layer=1, n_head=1)
        rowcast.transformers.Trainer(
            transformers.GPT2LMHeadModel(config),
            transformers.TrainingArguments("run", max_steps=2),
            train_dataset=rowcast.torch.Dataset("ids.jsonl", ids, batch_size=2, pack=6),
        ).train()
        ```
    """
