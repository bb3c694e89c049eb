"""python -m eventcap.project.currency: was dvc.lock made by today's code and params?

Outputs are not compared, since another processor gives slightly different floats.
"""

from collections.abc import Iterator

from dvc.repo import Repo

from eventcap.core.errors import EventcapError, plain_errors, some
from eventcap.project.dependencies import is_code


def stale_stages(repo: Repo) -> Iterator[str]:
    for stage in repo.index.stages:
        sources = (d for d in stage.deps if is_code(d.def_path) or d.def_path == "params.yaml")
        if stage.cmd_changed or any(dependency.status() for dependency in sources):
            yield stage.addressing


if __name__ == "__main__":
    with plain_errors(), Repo() as project:
        if stale := list(stale_stages(project)):
            raise EventcapError(f"dvc.lock is behind for {some(stale)}; run `make repro`")
