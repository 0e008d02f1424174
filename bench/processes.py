"""Runs jobs in child processes, to time another build of rowcast or to act as several ranks."""

import functools
import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import Any

from harness import CORES, Timer

# The commit of the release that the suites compare with.
RELEASE = "b181be5"
ROOT = Path(__file__).resolve().parents[1]
# This prefix runs a command in a network namespace that has only loopback, to hide its servers.
LOOPBACK_ONLY = [
    "unshare",
    "-rn",
    "sh",
    "-c",
    'PATH=$PATH:/sbin ip link set lo up && exec "$@"',
    "sh",
]


@functools.cache
def _build_release(folder: Path) -> Path:
    """Build the release from this repository's history, unless an earlier run did."""
    built = folder / f"release-{RELEASE}"
    if not (built / "rowcast").exists():
        source = folder / "release-source"
        archive = subprocess.run(
            ["git", "archive", RELEASE], cwd=ROOT, check=True, stdout=subprocess.PIPE
        )
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tree:
            tree.extractall(source)
        install = ["pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--target"]
        subprocess.run(
            [sys.executable, "-m", *install, built, source],
            check=True,
            preexec_fn=lambda: os.sched_setaffinity(0, CORES),
        )
    return built


class Process:
    """Runs the jobs of jobs.py, with the installed rowcast, the release, or an unpacked wheel."""

    def __init__(self, release_folder: Path | None = None, wheel: Path | None = None) -> None:
        environment = dict(os.environ)
        if wheel is not None:
            environment["PYTHONPATH"] = str(wheel)
        if release_folder is not None:
            environment["PYTHONPATH"] = str(_build_release(release_folder))
            environment["XDG_CACHE_HOME"] = str(release_folder / "release-cache")
        self._process = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("jobs.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            text=True,
        )

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()

    def start(self, job: str, files: object, workload: str, cores: int, **options: Any) -> None:
        request = [job, files, workload, CORES[-cores:], options]
        print(json.dumps(request, default=str), file=self._process.stdin, flush=True)

    def result(self) -> dict[str, Any]:
        assert self._process.stdout is not None
        return dict(json.loads(self._process.stdout.readline()))

    def run(self, *job: Any, **options: Any) -> dict[str, Any]:
        self.start(*job, **options)
        return self.result()

    def timer(self, *job: Any, **options: Any) -> Timer:
        return lambda: float(self.run(*job, **options)["seconds"])


def run_script(module: str, cores: int, *arguments: object) -> Any:
    """Run a script of this folder on `cores` cores, and return the JSON that it prints.

    It needs a new process because the peers size their thread pools when they are imported.
    """
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name(f"{module}.py"), *map(str, arguments)],
        check=True,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: os.sched_setaffinity(0, CORES[-cores:]),
    )
    return json.loads(done.stdout)


def check_same(processes: list[Process], *job: Any, **options: Any) -> None:
    if len({process.run(*job, check=True, **options)["checksum"] for process in processes}) != 1:
        raise AssertionError(f"the results differ: {job}")
