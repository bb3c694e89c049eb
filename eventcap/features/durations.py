"""The durations that spreadsheets, subtitles and some teachers' sets do not give."""

from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from eventcap.core.errors import EventcapError
from eventcap.core.limits import MAX_SECONDS
from eventcap.data.dataset import require_length
from eventcap.data.video import Video
from eventcap.features.config import ExtractConfig
from eventcap.features.imported import ImportedFeatures
from eventcap.features.inputs import VideoFolder

NO_DURATIONS = "gives no durations; set videos, or an imported stream's stride"


def can_measure(config: ExtractConfig) -> bool:
    return config.videos is not None or any(s.stride for s in config.imported.values())


def stored_seconds(readers: Iterable[ImportedFeatures], video_id: str) -> float:
    """The time that the rows cover, by those streams whose stride is known."""
    seconds = max(r.count(video_id) * r.stream.stride for r in readers if r.stream.stride)
    require_length(video_id, seconds, "the features")
    return seconds


class Durations(ExitStack):
    """From a video's file or, failing that, from rows of a known stride. Use it in a `with`."""

    def __init__(self, root: Path, config: ExtractConfig) -> None:
        super().__init__()
        self._root, self._config = root, config
        strided = (stream for stream in config.imported.values() if stream.stride)
        self._readers = [self.enter_context(ImportedFeatures(root, s)) for s in strided]

    def of(self, video_id: str) -> float | None:
        """None where building the store will meet the same fault, and skip the video by name."""
        from eventcap.features.decoding import probe  # most sets have durations, and need no PyAV

        if not can_measure(self._config):
            raise EventcapError(f"{self._root}: an annotation file {NO_DURATIONS}")
        if self._config.videos is not None:
            try:
                return probe(self._folder.find(video_id))
            except EventcapError:
                if self._config.extracted:
                    return None
                if not self._readers:
                    raise
        try:
            return stored_seconds(self._readers, video_id)
        except EventcapError:
            return None

    def of_annotated(self, video: Video) -> float:
        """A video that will be skipped lasts as long as its events: it still counts in a score."""
        last = max([1.0, *(event.end for event in video.events)])
        return self.of(video.id) or min(last, MAX_SECONDS)

    @cached_property
    def _folder(self) -> VideoFolder:
        return VideoFolder(self._root / str(self._config.videos))
