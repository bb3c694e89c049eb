"""Caption videos from Python.

from eventcap.api import caption

for event in caption("talk.mp4", model="models/semantic")["talk"]:
    print(event.start, event.end, event.sentence)
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from eventcap.bundle import SOURCES, read_manifest
from eventcap.core.errors import EventcapError
from eventcap.core.startup import keep_usage_private
from eventcap.data.store import Footage, Source
from eventcap.data.video import Event, Video
from eventcap.inference.items import Item, OnError, gather
from eventcap.zero_shot.config import ZERO_SHOT, ZeroShotConfig

if TYPE_CHECKING:
    from eventcap.features.extractor import Extractor
    from eventcap.inference.trained import TrainedModel
    from eventcap.zero_shot.model import ZeroShotModel

AnyPath = str | PathLike[str]

VIDEOS_A_BATCH = 64


def _raise(error: EventcapError) -> None:
    raise error


class Model:
    """A bundle, or zero-shot. Its networks load at the first video and are kept for later calls."""

    def __init__(self, model: AnyPath | ZeroShotConfig | None = None) -> None:
        keep_usage_private()
        self._model = ZeroShotConfig() if model is None or model == ZERO_SHOT else model
        self.manifest = None
        if not isinstance(self._model, ZeroShotConfig):
            self.manifest = read_manifest(Path(self._model))

    @property
    def description(self) -> str:
        if isinstance(self._model, ZeroShotConfig):
            return f"{ZERO_SHOT}, with {self._model.vlm}"
        assert self.manifest
        data = self.manifest.trained_on
        return f"{self.manifest.recipe}, trained on {data.name}" + " (synthetic)" * data.synthetic

    def caption(
        self,
        inputs: AnyPath | Iterable[AnyPath],
        features: AnyPath | None = None,
        on_error: OnError = _raise,
    ) -> dict[str, list[Event]]:
        """Each video's events, by id. A video that fails goes to `on_error`, and is left out."""
        items = self.gather(inputs, features, on_error)
        return {item.id: list(item.events) for item in self.run(items, features, on_error)}

    def gather(
        self, inputs: AnyPath | Iterable[AnyPath], features: AnyPath | None, on_error: OnError
    ) -> list[Item]:
        """The quick half of `caption`: which videos there are, and whether they can be read."""
        paths = [Path(inputs)] if isinstance(inputs, str | PathLike) else list(map(Path, inputs))
        if features is not None and not self.manifest:
            raise EventcapError(f"{ZERO_SHOT} needs video files; --features needs a --model")
        if features is None and self.manifest:
            needs = [f"{name} ({s.family})" for name, s in self.manifest.imported.items()]
            if needs := needs + ["speech"] * bool(self.manifest.speech):
                raise EventcapError(
                    f"{self._model}: trained on imported {', '.join(needs)}, which eventcap cannot "
                    "make from a video; give such features with --features, or leave out --model"
                )
        return gather(paths, features is not None, on_error)

    def run(
        self, items: Sequence[Item], features: AnyPath | None, on_error: OnError
    ) -> Iterator[Item]:
        """The slow half of `caption`: the items with their events, as they become ready."""
        if not items:
            return
        if not self.manifest:
            yield from self._zero_shot.run(items, on_error)
            return
        if features is None:
            found = self._extracted(items, on_error)
        else:
            found = self._stored(items, Path(features), on_error)
        while batch := list(islice(found, VIDEOS_A_BATCH)):
            stories = self._trained.events([footage for _, footage in batch])
            for (item, footage), events in zip(batch, stories, strict=True):
                yield replace(
                    item, duration=item.duration or footage.duration, events=tuple(events)
                )

    def _extracted(
        self, items: Sequence[Item], on_error: OnError
    ) -> Iterator[tuple[Item, Footage]]:
        outcomes = self._extractor.footages(item.path for item in items if item.path)
        for item, outcome in zip(items, outcomes, strict=True):
            if isinstance(outcome, EventcapError):
                on_error(outcome)
            else:
                yield item, outcome

    def _stored(
        self, items: Sequence[Item], folder: Path, on_error: OnError
    ) -> Iterator[tuple[Item, Footage]]:
        from eventcap.inference.stored import stored_footage

        with stored_footage(self._trained, folder, [item.id for item in items]) as read:
            for item in items:
                try:
                    yield item, read(Video(item.id, item.duration))
                except EventcapError as error:
                    on_error(error)

    @cached_property
    def _trained(self) -> "TrainedModel":
        from eventcap.inference.trained import TrainedModel

        assert not isinstance(self._model, ZeroShotConfig)
        return TrainedModel(Path(self._model))

    @cached_property
    def _extractor(self) -> "Extractor":
        from eventcap.features.extractor import Extractor

        folders = {name: self._trained.folder / SOURCES / name for name in self._trained.streams}
        for name, folder in folders.items():
            self._trained.require(name, Source.read(folder), folder)
        return Extractor.from_sources(folders)

    @cached_property
    def _zero_shot(self) -> "ZeroShotModel":
        from eventcap.zero_shot.model import ZeroShotModel

        assert isinstance(self._model, ZeroShotConfig)
        return ZeroShotModel(self._model)


def caption(
    inputs: AnyPath | Iterable[AnyPath],
    model: AnyPath | ZeroShotConfig | None = None,
    features: AnyPath | None = None,
    on_error: OnError = _raise,
) -> dict[str, list[Event]]:
    """`eventcap caption` as a function. For several calls, keep a `Model`."""
    return Model(model).caption(inputs, features, on_error)
