"""A trained model as a folder of JSON and safetensors, which loads without running any code."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from eventcap.core.config import Config, validate
from eventcap.core.device import default_device
from eventcap.core.errors import EventcapError
from eventcap.core.files import atomic, read_json, write_json
from eventcap.modeling.inputs import Inputs


class Part(nn.Module):
    """A subclass names its `kind` and `spec_type`, and builds itself from `spec` and `inputs`."""

    kind: ClassVar[str]
    spec_type: ClassVar[type[Config]]

    def __init__(self, spec: Any, inputs: Inputs) -> None:
        super().__init__()
        self.spec, self.inputs = spec, inputs

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def save(self, folder: Path) -> None:
        with atomic(folder) as scratch:
            write_json(scratch / "part.json", {"kind": self.kind, "spec": self.spec.model_dump()})
            self.inputs.save(scratch)
            weights = {name: value.cpu().contiguous() for name, value in self.state_dict().items()}
            save_file(weights, scratch / "weights.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return load_part(folder, [cls])


P = TypeVar("P", bound=Part)


class _Header(Config):
    kind: str
    spec: dict[str, Any]


def load_part(folder: Path, kinds: Iterable[type[P]]) -> P:
    """The model in `folder`, ready for inference. It must be one of `kinds`."""
    path = folder / "part.json"
    header = validate(_Header, read_json(path), path)
    known = {kind.kind: kind for kind in kinds}
    if header.kind not in known:
        raise EventcapError(f"{path}: a {header.kind} model, but expected {' or '.join(known)}")
    kind = known[header.kind]
    spec = validate(kind.spec_type, header.spec, path, "spec")
    try:
        part = kind(spec, Inputs.load(folder))
        weights = load_file(folder / "weights.safetensors")
    except SafetensorError as error:
        raise EventcapError(f"{folder}: damaged weights ({error})") from None
    shapes = {name: value.shape for name, value in part.state_dict().items()}
    if shapes != {name: value.shape for name, value in weights.items()}:
        raise EventcapError(f"{folder}: the weights do not fit the code of the {kind.kind} model")
    part.load_state_dict(weights)
    return part.to(default_device()).eval()
