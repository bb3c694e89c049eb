"""params.yaml, the only place that a run's settings come from."""

from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from typing_extensions import TypeForm

from eventcap.core.config import Seed, validate
from eventcap.core.errors import EventcapError
from eventcap.core.files import read_yaml

T = TypeVar("T")

PARAMS = Path("params.yaml")

# What this stage has read so far: part of what identifies its checkpoints.
read_so_far: dict[str, Any] = {}


@cache
def _all_params() -> Any:
    return read_yaml(PARAMS)


def load_params(key: str, kind: TypeForm[T]) -> T:
    """The block at a dotted `key`, validated. dvc.yaml lists the same key under the stage."""
    value = _all_params()
    for step in key.split("."):
        if not isinstance(value, dict) or step not in value:
            raise EventcapError(f"{PARAMS}: {key}: missing")
        value = value[step]
    read_so_far[key] = value
    return validate(kind, value, PARAMS, key)


def load_seed() -> int:
    return load_params("seed", Seed)
