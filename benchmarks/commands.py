"""The commands that manage a project, start-up included. `caption`, `score` and `compare` are
timed with their features."""

import json
from contextlib import chdir
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Result, measure
from benchmarks.projects import new_project, shell

_SWEPT = """stages:
  score: {cmd: "true", params: [k, seed], metrics: [{score.json: {cache: false}}]}
"""


def usage() -> Result:
    ours, peer = (measure(shell, Path(), program, "--help") for program in ("eventcap", "dvc"))
    return Result(ours, peer, "dvc --help")


def _empty_project(folder: Path) -> None:
    shell(folder, "git", "init", "--quiet")
    shell(folder, "git", "config", "user.name", "benchmark")
    shell(folder, "git", "config", "user.email", "benchmark@localhost")
    shell(folder, "dvc", "init", "--quiet")
    shell(folder, "git", "add", "--all")
    shell(folder, "git", "commit", "--quiet", "--message", "Start")


def init() -> Result:
    with TemporaryDirectory() as ours, TemporaryDirectory() as theirs:
        return Result(
            measure(shell, Path(ours), "eventcap", "init", "lab"),
            measure(_empty_project, Path(theirs)),
            "git init and dvc init, of an empty project",
        )


def _find_modules(project: Path) -> None:
    from modulefinder import ModuleFinder

    for stage in (project / "stages").glob("[!_]*.py"):
        ModuleFinder([str(project)]).run_script(str(stage))


def sync() -> Result:
    with TemporaryDirectory() as folder:
        project = new_project(Path(folder), "demo", {})
        ours = measure(shell, project, "eventcap", "sync")
        return Result(ours, measure(_find_modules, project), "modulefinder, for each stage")


def _sweep(folder: Path, sizes: int, seeds: int) -> None:
    from dvc.repo import Repo

    (folder / "dvc.yaml").write_text(_SWEPT)
    (folder / "params.yaml").write_text("{k: 0, seed: 0}")
    _empty_project(folder)
    with chdir(folder), Repo() as repo:
        for k, seed in product(range(1, sizes + 1), range(seeds)):
            (folder / "params.yaml").write_text(json.dumps({"k": k, "seed": seed}))
            (folder / "score.json").write_text(json.dumps({"meteor": k + seed / 10}))
            repo.commit(force=True)
            repo.experiments.save(include_untracked=["score.json", "dvc.lock"])


def _show_and_plot(folder: Path) -> None:
    import pandas as pd

    shell(folder, "sh", "-c", "dvc exp show --csv > runs.csv")
    runs = pd.read_csv(folder / "runs.csv", na_values=["!", "-"])
    table = runs.groupby("k")["meteor"].agg(["mean", "std"])
    table.to_markdown(folder / "table.md")
    table.plot(y="mean", yerr="std").figure.savefig(folder / "plot.svg")


def ablation(sizes: int, seeds: int) -> Result:
    # A sweep for each side, as DVC caches what it has shown.
    with TemporaryDirectory() as ours, TemporaryDirectory() as theirs:
        for folder in (ours, theirs):
            measure(_sweep, Path(folder), sizes, seeds)
        return Result(
            measure(shell, Path(ours), "eventcap", "ablation", "k"),
            measure(_show_and_plot, Path(theirs)),
            "dvc exp show, pandas and matplotlib, with no check for stale figures",
        )


BENCHMARKS = {
    "help": usage,
    "init": init,
    "sync": sync,
    "ablation-small": partial(ablation, 2, 2),
    "ablation": partial(ablation, 15, 3),
}
