"""Files as a tf.data.Dataset."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from rowcast._files import Files, each_file, is_named, listed, open_files
from rowcast._mix import Mix
from rowcast._options import BatchOptions, epoch_of, takes_options
from rowcast._outputs import Batch
from rowcast._schema import Schema
from rowcast.tensorflow._batches import Batches
from rowcast.tensorflow._decode import unconverted
from rowcast.tensorflow._keras import Source, followed


@unconverted
@takes_options()
def dataset(
    files: Files,
    schema: Schema,
    *,
    label: str | None = None,
    weight: str | None = None,
    features: str | None = None,
    epoch: int | None = None,
    state: Mapping[str, Any] | None = None,
    **options: Any,
) -> Any:
    """Read files as a `tf.data.Dataset` of whole batches, whose iterators can be checkpointed.

    Args:
        files: A path, glob, folder or URL, a list of them, or a `Mix`.
        schema: The fields of each batch.
        label: A field's name. Elements are then `(features, label)`, as Keras `fit` takes them.
        weight: A field's name. Elements are then `(features, label, weight)`.
        features: A field's name. Elements then hold that tensor in place of the dict.
        epoch: If it is set, every pass has `Reader`'s order for this epoch. Otherwise the first
            pass is epoch 0, and with `shuffle` each later pass gives the rank's same rows in a new,
            repeatable order.
        state: A `Reader`'s state, at which the first pass starts.
        **options: The options of `Reader`, of which `batch_size` is required. `shard` turns off
            TensorFlow's own sharding, and `progress` applies only while the index is made.

    Returns:
        A dataset whose elements are dicts of tensors by field name, unless `label` or `features` is
        set.

    Example:
        ```python
        import rowcast.tensorflow as rtf

        for features, label in rtf.dataset("clicks.csv", schema, batch_size=2, label="y"):
            assert features["x"].shape == (2, 1) and label.shape == (2,)
        ```
    """
    given = BatchOptions(**options)
    if tf.is_tensor(files) and not hasattr(files, "numpy"):
        raise TypeError("rtf.dataset looks at its files when it is made; pass all of their paths")
    if not isinstance(files, Mix):
        files = listed(files.numpy() if tf.is_tensor(files) else files)  # type: ignore[union-attr]
    if not all(map(is_named, each_file(files))):
        raise TypeError("rtf.dataset reads paths and globs; for a file object, use rc.Reader")
    if weight is not None and label in (None, weight):
        raise ValueError("weight needs label to name another field")
    if features is not None and given.on_error == "mask":
        raise ValueError('features= would hide which rows are masked; use on_error="skip"')
    batches = Batches(open_files(files, given.storage_options), schema, given, state)
    targets = [name for name in (label, weight) if name is not None]
    names = [output.name for output in batches.outputs]
    for name in targets if features is None else [*targets, features]:
        if name not in names:
            raise ValueError(f"the schema has no field named {name!r}; it has {names[:20]}")

    def arrange(batch: Batch) -> Any:
        inputs = batch if features is None else batch[features]
        taken = [batch.pop(name) for name in targets]
        return (inputs, *taken) if taken else inputs

    # There are no file names in the graph for TensorFlow to shard by.
    policy = tf.data.experimental.AutoShardPolicy
    settings = tf.data.Options()
    settings.experimental_distribute.auto_shard_policy = policy.OFF if given.shard else policy.DATA
    epoch = epoch if epoch is None or tf.is_tensor(epoch) else epoch_of(epoch)

    def make() -> Any:
        return batches.dataset(arrange, epoch).with_options(settings)

    source = Source(
        is_sharded=given.shard is not None and given.shard[1] > 1,
        is_shuffled=given.varies_by_epoch,
        is_placed=epoch is not None or state is not None,
        has_short_pass=state is not None and batches.count >= 0,
    )
    return followed(make(), source, batches.count, make)
