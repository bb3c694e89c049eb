"""What a frozen teacher makes of the target's videos: computed once, for all its students."""

import json
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from eventcap.core.files import atomic
from eventcap.data.store import Footage
from eventcap.data.video import bare_id
from eventcap.proposals.bmn import Bmn


class Lessons:
    """Joined logits and base features, a row a video, in half precision."""

    def __init__(self, ids: Sequence[str], logits: Tensor, features: Tensor) -> None:
        self.ids, self.logits, self.features = list(ids), logits, features
        self._rows = {bare_id(video_id): row for row, video_id in enumerate(ids)}

    @classmethod
    def given(cls, teacher: Bmn, footage: Sequence[Footage]) -> "Lessons":
        tables: list[Tensor] = []
        for row, outputs in enumerate(teacher.outputs(footage)):
            tables = tables or [x.half().new_empty(len(footage), *x.shape) for x in outputs]
            for table, output in zip(tables, outputs, strict=True):
                table[row] = output
        return cls([video.id for video in footage], *tables)

    def on(self, footage: Sequence[Footage]) -> tuple[Tensor, Tensor]:
        rows = torch.tensor([self._rows[bare_id(video.id)] for video in footage])
        return self.logits.index_select(0, rows), self.features.index_select(0, rows)

    def save(self, path: Path) -> None:
        with atomic(path) as scratch:
            tensors = {"logits": self.logits, "features": self.features}
            save_file(tensors, scratch, {"ids": json.dumps(self.ids)})

    @classmethod
    def load(cls, path: Path) -> "Lessons":
        with safe_open(path, "pt") as file:
            return cls(json.loads(file.metadata()["ids"]), **load_file(path))
