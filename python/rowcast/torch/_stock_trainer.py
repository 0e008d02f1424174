"""Detects Hugging Face's own Trainer, which would take each batch for one example."""

from typing import TYPE_CHECKING

from rowcast._callers import callers_in
from rowcast._errors import warn

if TYPE_CHECKING:
    from rowcast.torch._dataset import Dataset

_CURE = (
    "transformers.Trainer would batch and shard this dataset's batches again, and replay them to "
    "resume; use rowcast.transformers.Trainer, or add rowcast.transformers.TrainerMixin to yours"
)


def check_trainer(dataset: "Dataset") -> None:
    frame = next(callers_in("transformers.trainer"), None)
    trainer = frame and frame.f_locals.get("self")
    if trainer is None or hasattr(trainer, "_trainer_takes_rowcast"):
        return
    is_trained = getattr(trainer, "train_dataset", None) is dataset
    hook = getattr(trainer, "get_train_dataloader" if is_trained else "get_eval_dataloader", None)
    if getattr(hook, "__module__", None) != "transformers.trainer":
        return
    if dataset._options.pack is not None or dataset._schema._tokenizers:
        raise ValueError(_CURE)
    # Only warn, since training may work with a collator of the user's own.
    warn(_CURE)
