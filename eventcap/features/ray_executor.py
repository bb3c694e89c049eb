"""The extractor on a Ray cluster. Workers read videos at the driver's paths and return rows."""

import os
import tempfile
import uuid
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import eventcap
from eventcap.core.errors import EventcapError
from eventcap.features.config import ExtractedStream
from eventcap.features.extractor import Extractor, Job, Outcome
from eventcap.features.sources import load_backbone

_RETRIES = 3
_loaded: dict[str, Extractor] = {}  # in a worker: the extractor of the current run


def run_on_ray(
    streams: Mapping[str, ExtractedStream],
    folders: Mapping[str, Path],
    jobs: Sequence[Job],
    address: str | None,
) -> Iterator[Outcome]:
    """As `Extractor.run`. The video of a worker that dies goes to another."""
    with cluster(address) as ray:
        sources = {
            name: (stream, {path.name: path.read_bytes() for path in folders[name].iterdir()})
            for name, stream in streams.items()
        }
        # Inside a list, the weights travel only to a worker that asks for them.
        run, shipped = uuid.uuid4().hex, [ray.put(sources)]
        resources = ray.cluster_resources()
        gpus = int("GPU" in resources)
        task = ray.remote(num_cpus=1, num_gpus=gpus, max_calls=0, max_retries=_RETRIES)(_extract)

        errors = ray.exceptions

        def outcome(path: Path, result: Any) -> Outcome:
            try:
                return ray.get(result)
            except (errors.WorkerCrashedError, errors.NodeDiedError, errors.OutOfMemoryError):
                return EventcapError(f"{path}: {_RETRIES + 1} workers in a row died on it")

        started: deque[tuple[Path, Any]] = deque()
        for path, names in jobs:
            started.append((path, task.remote(run, shipped, (path.absolute(), names))))
            if len(started) > 8 * resources.get("CPU", 1):
                yield outcome(*started.popleft())
        while started:
            yield outcome(*started.popleft())


def _extract(run: str, shipped: list[Any], job: Job) -> Outcome:
    import ray

    if run not in _loaded:
        _loaded.clear()
        backbones = {}
        for name, (stream, files) in ray.get(shipped[0]).items():
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                for file, content in files.items():
                    Path(folder, file).write_bytes(content)
                backbones[name] = load_backbone(stream, Path(folder))
        _loaded[run] = Extractor(backbones)
    (outcome,) = _loaded[run].run([job])
    return outcome


@contextmanager
def cluster(address: str | None) -> Iterator[Any]:
    """Yield `ray`, connected: as the caller left it, to `address`, or to a Ray started here."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError:
        raise EventcapError(
            "executor is ray, but Ray is missing: pip install 'ray==2.61.*'"
        ) from None
    if ray.is_initialized():
        yield ray
        return
    try:
        if address:
            _connect(ray, address)
        else:
            _start_on_loopback(ray)
        yield ray
    finally:
        ray.shutdown()


def _connect(ray: Any, address: str) -> None:
    try:
        ray.init(address, runtime_env={"py_modules": [eventcap]}, logging_level="warning")
    except (ConnectionError, ValueError) as error:
        raise EventcapError(f"ray_address: no Ray cluster at {address}: {error}") from None


def _start_on_loopback(ray: Any) -> None:
    """Ray has no public switch for either patch. Should it drop a name, it is never started."""
    with (
        # In cluster mode, Ray swaps 127.0.0.1 for the address on the route to a public DNS server.
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        mock.patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),
        # With the dashboard and usage reports both off, this process would still start, and ask
        # three clouds' metadata services where it runs. Tasks do not need it.
        mock.patch("ray._private.services.start_api_server", return_value=(None, None)),
    ):
        ray.init(
            "local",
            include_dashboard=False,
            resources={"TPU": 0},  # describing a TPU takes a metadata service too
            logging_level="warning",
        )
