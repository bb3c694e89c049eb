"""Stands in for the shell that DVC runs a stage in, and logs the stage's time and peak memory."""

import json
import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from benchmarks.harness import Timing, watch

_READ_THE_DOWNLOAD = ("word_vectors", "extract", "teacher_data")


def install(folder: Path) -> Path:
    """Write the program that $SHELL must name. A set's files lie beside it, in `data`."""
    shell, root = folder / "timed-shell", str(Path(__file__).parents[1])
    lines = [f"import sys; sys.path.insert(0, {root!r})", f"from {__name__} import main; main()"]
    shell.write_text("\n".join([f"#!{sys.executable}", *lines]))
    shell.chmod(0o755)
    return shell


def timings(shell: Path) -> dict[str, Timing]:
    records = map(json.loads, _log(shell).read_text().splitlines())
    return {stage: Timing(**timing) for stage, timing in records}


def _log(shell: Path) -> Path:
    return shell.with_suffix(".jsonl")


def _evict(folder: Path) -> None:
    """Or a small set would be read from memory, and a large one from the disk."""
    os.sync()
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def main() -> None:
    if os.environ["DVC_STAGE"].startswith(_READ_THE_DOWNLOAD):
        _evict(Path(sys.argv[0]).with_name("data"))

    def stage() -> None:
        if status := subprocess.call(["sh", *sys.argv[1:]]):
            sys.exit(status)

    timing = watch(stage, (), itself=False)
    with _log(Path(sys.argv[0])).open("a") as log:
        print(json.dumps([os.environ["DVC_STAGE"], asdict(timing)]), file=log)
