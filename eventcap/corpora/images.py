"""Captioned images in COCO's layout."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from pydantic import BaseModel, PositiveInt

from eventcap.core.config import Config, InRoot, validate
from eventcap.core.errors import EventcapError, some
from eventcap.core.files import leaves_folder, read_json
from eventcap.data.annotations import Sentence


class _Image(BaseModel):
    id: int | str
    file_name: str


class _Caption(BaseModel):
    image_id: int | str
    caption: Sentence


class _Coco(BaseModel):
    images: list[_Image]
    annotations: list[_Caption]


def read_coco(path: Path) -> dict[str, list[str]]:
    """The captions of each image that has any, by file name."""
    content = validate(_Coco, read_json(path), path)
    names = {image.id: image.file_name for image in content.images}
    for name in names.values():
        if leaves_folder(name):
            raise EventcapError(f"{path}: {name!r} would name a file outside the images' folder")
    captions = defaultdict(list)
    for note in content.annotations:
        if note.image_id not in names:
            raise EventcapError(f"{path}: a caption is for the unlisted image {note.image_id!r}")
        if words := note.caption.split():
            captions[names[note.image_id]].append(" ".join(words))
    if len(captions) < 2:
        raise EventcapError(f"{path}: needs at least two images with captions")
    return dict(captions)


class ImageSet(Config):
    """`captions` and `images` are relative to `root`."""

    root: str
    captions: InRoot
    images: InRoot
    stream: str  # the target's stream whose backbone the images pass through
    count: PositiveInt

    def sample(self, seed: int) -> dict[Path, str]:
        """At most `count` random images, each with one of its captions."""
        root, rng = Path(self.root), np.random.default_rng(seed)
        described = sorted(read_coco(root / self.captions).items())
        chosen = (described[i] for i in np.sort(rng.permutation(len(described))[: self.count]))
        return {root / self.images / name: told[rng.integers(len(told))] for name, told in chosen}

    def missing(self, seed: int) -> list[str]:
        """A line for each thing that would stop pretraining. Opens no image."""
        try:
            absent = [path.name for path in self.sample(seed) if not path.is_file()]
        except EventcapError as error:
            return [str(error)]
        return [f"{Path(self.root) / self.images}: lacks {some(absent)}"] if absent else []
