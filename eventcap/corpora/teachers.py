"""A teacher's set: the videos that it may learn from, with features that match the target's."""

from collections.abc import Collection, Iterable
from pathlib import Path

from pydantic import Field

from eventcap.core.config import Config, InRoot, Name, Share
from eventcap.core.errors import EventcapError, some
from eventcap.core.limits import MAX_SECONDS
from eventcap.corpora.actions import Layout, Marked, read_marked
from eventcap.data.video import UNMEASURED, Video, bare_id
from eventcap.features.build import missing_inputs
from eventcap.features.config import ExtractConfig, ImportedStream
from eventcap.features.durations import NO_DURATIONS, Durations, can_measure


class TeacherSet(Config):
    """All paths but `root` are relative to it."""

    root: str
    layout: Layout
    annotations: list[InRoot] = Field(min_length=1)
    subsets: list[str] | None  # None takes every video
    heldout: float = Field(gt=0, lt=1)
    videos: InRoot | None  # on which to run the target's backbones
    streams: dict[Name, ImportedStream]  # or features made beforehand
    max_skipped: Share

    def extraction(self, target: ExtractConfig, names: Iterable[str]) -> ExtractConfig:
        """How to make the streams `names`, so that they can stand in for the target's."""
        streams = {}
        for name in names:
            if name not in target.streams:
                raise EventcapError(f"{self.root}: the target has no stream {name} to match")
            theirs, ours = target.streams[name], self.streams.get(name)
            if ours is None and (self.videos is None or name in target.imported):
                raise EventcapError(f"{self.root}: list the teacher's {name} under its streams")
            if ours is not None and ours.normalize != theirs.normalize:
                raise EventcapError(f"{self.root}: {name} must set normalize as the target's does")
            if ours is not None and isinstance(theirs, ImportedStream):
                self.require_family(name, (ours.family, ours.width), (theirs.family, theirs.width))
            streams[name] = ours or theirs
        own = {"videos": self.videos, "speech": None, "max_skipped": self.max_skipped}
        return target.model_copy(update=own | {"streams": streams})

    def require_family(self, name: str, ours: tuple[str, int], theirs: tuple[str, int]) -> None:
        if ours != theirs:
            raise EventcapError(
                f"{self.root}: {name} is {ours[0]} ({ours[1]} wide), but the target's is "
                f"{theirs[0]} ({theirs[1]} wide); a teacher must read the same family"
            )

    def marked(self, reserved: Collection[str]) -> list[Marked]:
        """The videos of its subsets that have spans, less the target's `reserved` ones."""
        paths = [Path(self.root) / name for name in self.annotations]
        videos, barred = read_marked(self.layout, paths), set(map(bare_id, reserved))
        if self.subsets is not None:
            wanted, known = {s.lower() for s in self.subsets}, {v.subset for v in videos}
            if unknown := sorted(wanted - known):
                found = some(sorted(filter(None, known))) or "none; set subsets to null"
                raise EventcapError(f"{paths[0]}: no subset {unknown[0]}; it has {found}")
            videos = [video for video in videos if video.subset in wanted]
        videos = [v for v in videos if v.spans and not barred & {v.source, bare_id(v.id)}]
        if not videos:
            raise EventcapError(f"{paths[0]}: no annotated video that the target does not reserve")
        return videos

    def timed(self, marked: Iterable[Marked], extraction: ExtractConfig) -> list[Video]:
        """With durations. Where the annotations give none, the files or the features do."""
        with Durations(Path(self.root), extraction) as durations:
            videos = [v.video(v.duration or durations.of(v.id) or MAX_SECONDS) for v in marked]
        return [video for video in videos if video.events]

    def missing(
        self, target: ExtractConfig, names: Iterable[str], reserved: Collection[str]
    ) -> list[str]:
        """A line for each thing that would stop this teacher. Reads no features."""
        try:
            extraction, marked = self.extraction(target, names), self.marked(reserved)
            videos = [Video(video.id, UNMEASURED) for video in marked]
            lines = missing_inputs(Path(self.root), videos, extraction)
        except EventcapError as error:
            return [str(error)]
        if marked[0].duration or can_measure(extraction):
            return lines
        return [*lines, f"{self.root}: {self.layout} {NO_DURATIONS}"]
