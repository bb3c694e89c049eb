"""A bundle: all that inference needs, as JSON and safetensors in one folder.

bundle.json         the format version, the recipe, and what it was trained on
proposer/           a part; called model/ if it is the captioner too
captioner/          a part
sources/STREAM/     what made each stored stream that the parts read
"""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from eventcap.core.config import Config, Name, validate
from eventcap.core.errors import EventcapError
from eventcap.core.files import atomic, read_json, write_json
from eventcap.data.store import SPEECH, FeatureStore
from eventcap.features.config import ExtractConfig, ImportedStream
from eventcap.modeling.inputs import Inputs

FORMAT = 1
MANIFEST = "bundle.json"
SOURCES = "sources"


class TrainingData(Config):
    name: str
    synthetic: bool
    videos: PositiveInt
    usual_seconds: PositiveFloat  # nine in ten of the videos are no longer
    longest_seconds: PositiveFloat

    @classmethod
    def of(cls, name: str, synthetic: bool, durations: Sequence[float]) -> "TrainingData":
        return cls(
            name=name,
            synthetic=synthetic,
            videos=len(durations),
            usual_seconds=float(np.quantile(durations, 0.9, method="higher")),
            longest_seconds=float(max(durations)),
        )


class Manifest(Config):
    format: int
    recipe: str
    trained_on: TrainingData
    proposer: Name
    captioner: Name
    imported: dict[Name, ImportedStream]  # how the files of each imported stream were laid out
    speech: list[str] | None  # likewise for subtitles, if a part reads them


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        cause = f"no {MANIFEST} in it" if folder.is_dir() else "no such folder"
        raise EventcapError(f"{folder}: not a bundle ({cause}); give a folder models/RECIPE")
    content = read_json(path)
    version = content.get("format") if isinstance(content, dict) else None
    if isinstance(version, int) and version != FORMAT:
        raise EventcapError(
            f"{path}: bundle format {version}, but this release reads format {FORMAT}; "
            "upgrade eventcap"
        )
    return validate(Manifest, content, path)


def write_bundle(
    folder: Path,
    recipe: str,
    proposer: Path,
    captioner: Path,
    store: FeatureStore,
    layout: ExtractConfig,
    trained_on: TrainingData,
) -> None:
    """Bundle two saved parts, trained on `store`, which was built from `layout`."""
    parts = {"proposer": proposer, "captioner": captioner}
    if proposer.resolve() == captioner.resolve():
        parts = {"model": proposer}
    inputs = [Inputs.load(part) for part in parts.values()]
    streams = {name: store.stream(name) for each in inputs for name in each.spec.streams}
    for each in inputs:
        for name in each.spec.streams:
            each.require(name, streams[name].source, store.root)
    names = list(parts)
    manifest = Manifest(
        format=FORMAT,
        recipe=recipe,
        trained_on=trained_on,
        proposer=names[0],
        captioner=names[-1],
        imported={name: stream for name, stream in layout.imported.items() if name in streams},
        speech=layout.speech if any(SPEECH in each.expressions for each in inputs) else None,
    )
    with atomic(folder) as scratch:
        write_json(scratch / MANIFEST, manifest.model_dump(mode="json"))
        for name, part in parts.items():
            shutil.copytree(part, scratch / name, copy_function=shutil.copyfile)
        for name, stream in streams.items():
            source = stream.folder / "source"
            shutil.copytree(source, scratch / SOURCES / name, copy_function=shutil.copyfile)
