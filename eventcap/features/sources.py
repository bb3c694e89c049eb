"""A stream's `source/` folder: all that it takes to make the same rows on another machine.

source.json         the family, the width and the stream's settings
model.safetensors   the weights, unless the settings pin a revision on the hub
pca.safetensors     the projection, if the stream has one
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from eventcap.core.config import validate
from eventcap.core.errors import EventcapError
from eventcap.data.store import Source
from eventcap.features import clip_backbones
from eventcap.features.backbone import Backbone
from eventcap.features.config import HUB, AnyStream, ExtractedStream, ImageStream, ImportedStream
from eventcap.features.weights import WEIGHTS_FILE, fetch, from_hub, hub_folder

_SAVED_HERE = "."


def save_weights(stream: ExtractedStream, folder: Path) -> ExtractedStream:
    """Put the weights in `folder`, or pin their revision; return settings that say which."""
    folder.mkdir(parents=True, exist_ok=True)
    if stream.weights.startswith(HUB):
        return stream.model_copy(update={"weights": from_hub(stream.weights)[1]})
    if isinstance(stream, ImageStream):
        from eventcap.features import image_backbones  # transformers takes seconds to import

        image_backbones.save_weights(stream, folder)
    else:
        clip_backbones.save_weights(stream, folder)
    return stream.model_copy(update={"weights": _SAVED_HERE})


def read_settings(folder: Path) -> ExtractedStream:
    source = Source.read(folder)
    kind: Any = AnyStream
    made_here = source.settings.get("kind", "imported") != "imported"
    stream = validate(kind, source.settings, folder / "source.json") if made_here else None
    if stream is None or isinstance(stream, ImportedStream):
        raise EventcapError(
            f"{folder}: the features '{source.family}' were imported, so eventcap cannot make "
            "them from a video; give stored features of that family instead"
        )
    return stream


def load_backbone(stream: ExtractedStream, folder: Path) -> Backbone:
    """The backbone of settings that `save_weights` returned for `folder`."""
    on_hub = stream.weights.startswith(HUB)
    if not isinstance(stream, ImageStream):
        checkpoint = fetch(stream.weights) if on_hub else folder / WEIGHTS_FILE
        return clip_backbones.load(stream, checkpoint)
    from eventcap.features import image_backbones

    if on_hub:
        folder, _ = hub_folder(stream.weights, image_backbones.MODEL_FILES)
    return image_backbones.load(stream, folder)


def family(stream: ExtractedStream, folder: Path) -> str:
    """A name for what decides a row's meaning. How often rows come, and rounding, do not."""
    aside = {"normalize", "precision", "stride", "pca"}
    if isinstance(stream, ImageStream):
        aside.add("fps")
    digest = hashlib.sha256(json.dumps(stream.model_dump(exclude=aside), sort_keys=True).encode())
    for path in sorted(folder.iterdir()):
        if path.suffix == ".safetensors" or path.name.startswith("preprocessor"):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"{stream.kind}-{digest.hexdigest()[:12]}"
