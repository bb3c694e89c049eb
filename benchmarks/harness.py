"""Run each side of a benchmark in a process of its own, so that peak memory is its own."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil


class Unavailable(Exception):
    """The benchmark cannot run here; the message says what it needs."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mb: float


@dataclass(frozen=True)
class Result:
    """A module of this package lists its `BENCHMARKS` by name. Each gives one result, or a
    dictionary of them."""

    ours: Timing
    baseline: Timing | None
    baseline_name: str = ""


def real_data(name: str) -> Path:
    folder = Path(os.environ.get("EVENTCAP_DATA", "data")) / name
    if not folder.is_dir():
        raise Unavailable(f"set EVENTCAP_DATA to a folder that holds the '{name}' set")
    return folder


def measure(work: Callable[..., float | None], *arguments: Any) -> Timing:
    """Time `work` in a new process. It may return its own seconds, to leave out its set-up."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(watch, work, arguments).result()


def watch(
    work: Callable[..., float | None], arguments: tuple[Any, ...], itself: bool = True
) -> Timing:
    """Time `work` here. Memory is that of this process's children and, if `itself`, its own."""
    os.dup2(2, 1)  # peers log to standard output, which is for results alone
    process, done, peaks = psutil.Process(), threading.Event(), [0]

    def sample() -> None:
        with suppress(psutil.Error):  # a child may end between the listing and the reading
            family = [process] * itself + process.children(recursive=True)
            peaks.append(sum(member.memory_info().rss for member in family))

    def keep_sampling() -> None:
        while not done.wait(0.05):
            sample()

    threading.Thread(target=keep_sampling, daemon=True).start()
    start = time.perf_counter()
    seconds = work(*arguments)
    elapsed = time.perf_counter() - start
    done.set()
    sample()
    return Timing(elapsed if seconds is None else seconds, max(peaks) / 2**20)
