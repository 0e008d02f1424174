"""`rowcast.ray.read`, which also chooses the number of tasks."""

import inspect
import math
from typing import Any

import ray
import ray.data

from rowcast._files import Files
from rowcast._options import count_of, takes_options, threads_of
from rowcast._scan import scan
from rowcast._schema import Schema
from rowcast.ray._source import RowcastDatasource

# Less than this is not worth a task.
_LEAST_BYTES = 4 << 20
# Ray's own default for a block.
_TASK_BYTES = 128 << 20
# Ray warns of more tasks than this. Beyond it, a task gives more blocks rather than larger ones.
_MOST_TASKS = 4096
_LARGEST_WHOLE_FILE = 256 << 20


@takes_options(keeps_others=True)
def read(
    files: Files,
    schema: Schema | None = None,
    *,
    batch_size: int | None = None,
    override_num_blocks: int | None = None,
    concurrency: int | None = None,
    ray_remote_args: dict[str, Any] | None = None,
    **schema_options: Any,
) -> Any:
    """Read files as a `ray.data.Dataset`, with the columns that `rc.table` gives.

    Tasks read the shards of a scan, and decode only the columns and rows that the dataset's later
    steps need. Every node must see the files at the same paths.

    Args:
        files: A path, glob, folder or URL, or a list of them.
        schema: The fields. Without it, the types come from a sample.
        batch_size: The rows that a task decodes at a time, as for `rc.scan`.
        override_num_blocks: The number of shards. By default, one for about each 128 MiB, and at
            least two for each CPU of the cluster.
        concurrency: The most tasks that read at once.
        ray_remote_args: Options for each task, such as `resources`, `memory` or `label_selector`. A
            task has one thread and one CPU, unless `threads` is set.
        **schema_options: Passed on to `rc.scan`.

    Example:
        ```python
        import rowcast.ray

        assert rowcast.ray.read("clicks.csv").sum("y") == 2
        ```
    """
    threads = schema_options.pop("threads", None)
    whole = scan(files, schema, batch_size=batch_size, **{"progress": False, **schema_options})
    if not whole._files.is_shareable:
        raise TypeError("Ray's tasks open the files themselves; give paths or URLs of whole files")
    whole = whole._pinned()
    if not ray.is_initialized():
        ray.init()
    threads = threads_of(threads) or 1
    slots = max(int(ray.cluster_resources().get("CPU", 1)) // threads, 1)
    size = whole._estimate_rows() * whole._row_size
    on_disk = sum(whole._files.opened.planned_sizes())
    if override_num_blocks is None:
        busy = min(2 * slots, math.ceil(size / _LEAST_BYTES))
        tasks = max(min(math.ceil(size / _TASK_BYTES), _MOST_TASKS), busy, 1)
        # Round up to a multiple of the slots, so that no CPU idles in the last round.
        tasks += -tasks % slots if tasks > slots else 0
        # Cutting a file may cost a pass over it, so only one that would hold up the job is cut.
        least_file = min(on_disk // slots, _LARGEST_WHOLE_FILE)
    else:
        tasks, least_file = count_of("override_num_blocks", override_num_blocks, 1), 0
    remote_args = {"num_cpus": threads, **(ray_remote_args or {})}
    # Ray would silently ignore an unknown option.
    if unknown := set(remote_args) - set(inspect.signature(ray.data.read_datasource).parameters):
        raise TypeError(f"ray.data.read_datasource takes no option {min(unknown)!r} for its tasks")
    source = RowcastDatasource(whole, int(size), least_file, threads, slots, remote_args)
    return ray.data.read_datasource(
        source, override_num_blocks=tasks, concurrency=concurrency, **remote_args
    )
