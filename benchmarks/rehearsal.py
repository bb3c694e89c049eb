"""Every stage, under the real DVC, at one size and at a tenth of it.

The baseline of a stage is ten times its own time on the tenth: a ratio of 1 is linear growth.
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import stand_in_data
from benchmarks.harness import Result, Timing, measure
from benchmarks.projects import new_project, shell, timed_stages

Timings = dict[str, Timing]

STEPS = 4
VAL_VIDEOS, TAUGHT_VIDEOS, HELD_OUT_VIDEOS = 20, 640, 40  # at full size


def stand_in_project(folder: Path, profile: str, share: float) -> Path:
    (data := folder / "data").mkdir()
    stand_in_data.PROFILES[profile](data, share)
    trial = {
        "steps": STEPS,
        "val_videos": round(VAL_VIDEOS * share),
        "taught_videos": round(TAUGHT_VIDEOS * share),
    }
    heldout = {"heldout": HELD_OUT_VIDEOS / 10_000}
    changes: dict[str, object] = {"trial": trial}
    if profile != "youcook2":
        changes |= {"data": heldout, "teacher_data": {"activity": heldout}}
    project = new_project(folder, profile, changes, data)
    shell(project, "dvc", "config", "--local", "cache.type", "reflink,hardlink,copy")
    return project


def demo_project(folder: Path, share: float) -> Path:
    counts = {"train_videos": 400, "val_videos": 100, "teacher_videos": 60, "images": 400}
    sizes = {name: round(count * share) for name, count in counts.items()}
    return new_project(folder, "demo", {"render": {"demo": sizes}})


def run(make: Callable[..., Path], share: float) -> Timings:
    with TemporaryDirectory() as folder:
        project, start = make(Path(folder), share=share), time.perf_counter()
        stages = timed_stages(project)
        whole = Timing(time.perf_counter() - start, max(t.peak_mb for t in stages.values()))
        return stages | {"dvc-repro": whole, "dvc-idle": measure(shell, project, "dvc", "repro")}


def tenth(make: Callable[..., Path]) -> dict[str, Result]:
    return {stage: Result(timing, None) for stage, timing in run(make, 0.1).items()}


def scaling(make: Callable[..., Path]) -> dict[str, Result]:
    small = run(make, 0.1)
    results = {f"tenth/{stage}": Result(timing, None) for stage, timing in small.items()}
    for stage, timing in run(make, 1).items():
        linear = Timing(10 * small[stage].seconds, small[stage].peak_mb)
        results[stage] = Result(timing, linear, "ten times a tenth of the videos")
    return results


BENCHMARKS = {
    "demo": partial(scaling, demo_project),
    "rehearsal": partial(scaling, partial(stand_in_project, profile="activitynet")),
    "rehearsal-c3d": partial(tenth, partial(stand_in_project, profile="activitynet-c3d")),
    "rehearsal-youcook2": partial(tenth, partial(stand_in_project, profile="youcook2")),
}
