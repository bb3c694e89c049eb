"""The finished DVC experiments of a commit: their params, and the headlines that they earned."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from dvc.dependency import ParamsDependency
from dvc.exceptions import DvcException
from dvc.repo import Repo
from scmrepo.exceptions import SCMError

from eventcap.core.errors import EventcapError

SOURCES = ("eventcap", "stages")

Locked = dict[tuple[str, str], Any]  # what dvc.lock holds for each stage and path


@dataclass(frozen=True)
class Run:
    """Keys are dotted. A metric's starts with its file's name: `estevam.bmt_v_sm.f1`."""

    name: str
    params: dict[str, Any]
    metrics: dict[str, float]
    code: str = ""  # differs between runs whose sources do


def finished_runs(root: Path, rev: str = "HEAD", names: str = "*") -> list[Run]:
    """The experiments that started from `rev` and match the pattern `names`, oldest first.
    Trials, whose scores mean nothing, are not among them."""
    try:
        with Repo(str(root)) as repo:
            (baseline,) = repo.experiments.show(
                revs=rev, hide_workspace=True, hide_queued=True, hide_failed=True
            )
            states = [
                found.revs[0]
                for found in baseline.experiments or ()
                if not found.executor or found.executor.state == "success"
            ]
            states = [s for s in states if s.data and fnmatchcase(s.name or "", names)]
            states = [s for s in states if not any(_params(s).get("trial", {}).values())]
            states.sort(key=lambda state: (state.data.timestamp, state.name))
            with repo.switch(baseline.rev):
                inherited = _locked(repo)
            return [_run(repo, state, inherited) for state in states]
    except (DvcException, SCMError) as error:
        raise EventcapError(f"{root.resolve()}: {error}") from None


def _run(repo: Repo, state: Any, inherited: Locked) -> Run:
    with repo.switch(state.rev):
        stale = _stale_metrics(repo, inherited)
        entries = repo.fs.ls(repo.root_dir, detail=True)
        code = sorted(entry["sha"] for entry in entries if Path(entry["name"]).name in SOURCES)
    metrics = {
        key: float(value)
        for file, content in state.data.metrics.items()
        if file not in stale
        for key, value in _flat(content.get("data", {}), Path(file).stem)
        if isinstance(value, int | float)
    }
    return Run(state.name, dict(_flat(_params(state))), metrics, " ".join(code))


def _params(state: Any) -> Any:
    return state.data.params.get("params.yaml", {}).get("data", {})


def _locked(repo: Repo) -> Locked:
    stages = repo.index.stages
    return {(s.addressing, f.def_path): f.hash_info for s in stages for f in [*s.deps, *s.outs]}


def _stale_metrics(repo: Repo, inherited: Locked) -> set[str]:
    """An experiment that ran only some stages carries its parent's figures for the others."""
    graph = repo.index.graph
    renewed = {key for key, digest in _locked(repo).items() if digest != inherited.get(key)}
    outs = [(stage.addressing, out.def_path) for stage in graph for out in stage.outs]
    rewritten = [Path(path) for stage, path in outs if (stage, path) in renewed]
    touched = {place for path in rewritten for place in (path, *path.parents)}

    def outdated(stage: Any, dep: Any) -> bool:
        if isinstance(dep, ParamsDependency):
            return bool(dep.workspace_status())
        return Path(dep.def_path) in touched and (stage.addressing, dep.def_path) not in renewed

    changed = [stage for stage in graph if any(outdated(stage, dep) for dep in stage.deps)]
    stale = set(changed)
    while changed:
        readers = set(graph.predecessors(changed.pop())) - stale
        changed += readers
        stale |= readers
    return {out.def_path for stage in stale for out in stage.outs if out.metric}


def _flat(values: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(values, Mapping):
        for name, value in values.items():
            yield from _flat(value, f"{key}.{name}" if key else str(name))
    else:
        yield key, values
