"""Where weights come from: a path, a URL, the hub or a seed."""

import hashlib
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from eventcap.core.errors import EventcapError
from eventcap.features.config import HUB, HUB_NAME, SEED, URLS

WEIGHTS_FILE = "model.safetensors"

_UNREADABLE = (SafetensorError, UnpicklingError, RuntimeError, EOFError, ValueError, LookupError)


@contextmanager
def seeded(weights: str) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(weights.removeprefix(SEED)))
        yield


def from_hub(weights: str, default_file: str = WEIGHTS_FILE) -> tuple[Path, str]:
    """A file of a hub model, and the model's name pinned to the revision that it came from."""
    from huggingface_hub import hf_hub_download

    name = HUB_NAME.fullmatch(weights)
    assert name, "the config checks the form"
    file = name["file"] or default_file
    try:
        path = Path(hf_hub_download(name["repo"], file, revision=name["revision"]))
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise EventcapError(f"{weights}: cannot fetch {file}: {cause}") from None
    commit = path.parents[file.count("/")].name
    return path, f"{HUB}{name['repo']}@{commit}" + (f"/{file}" if name["file"] else "")


def hub_folder(weights: str, files: Sequence[str]) -> tuple[Path, str]:
    """A folder with `files`, all of one revision, and the model's name pinned to it."""
    for file in files:
        path, weights = from_hub(weights, file)
    return path.parent, weights


def fetch(weights: str) -> Path:
    """The checkpoint file that a path, a URL or a name on the hub stands for."""
    if weights.startswith(HUB):
        return from_hub(weights)[0]
    if not weights.startswith(URLS):
        path = Path(weights).expanduser()
        return path / WEIGHTS_FILE if path.is_dir() else path
    name = hashlib.sha256(weights.encode()).hexdigest()[:16] + Path(weights.split("?")[0]).suffix
    path = Path(torch.hub.get_dir()) / "checkpoints" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            torch.hub.download_url_to_file(weights, str(path), progress=False)
        except OSError as error:
            raise EventcapError(f"{weights}: cannot download it: {error}") from None
    return path


class _Ignored:
    """Stands in for each class that a checkpoint names, such as those of mmengine's logs."""

    def __init__(self, *arguments: Any) -> None: ...

    def __setstate__(self, state: Any) -> None: ...


def read_tensors(path: Path) -> dict[str, Tensor]:
    """The tensors of a safetensors or PyTorch file. Nothing that the file names is ever called."""
    if not path.is_file():
        raise EventcapError(f"{path}: no such file of weights (hub models are hf://OWNER/NAME)")
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        zipped = zipfile.is_zipfile(path)
        names = torch.serialization.get_unsafe_globals_in_checkpoint(path) if zipped else []
        with torch.serialization.safe_globals([(_Ignored, name) for name in names]):
            content = torch.load(path, map_location="cpu", weights_only=True)
    except _UNREADABLE:
        raise EventcapError(f"{path}: damaged, or not a checkpoint of plain tensors") from None
    state = content.get("state_dict", content) if isinstance(content, dict) else {}
    return {key: value for key, value in state.items() if isinstance(value, Tensor)}
