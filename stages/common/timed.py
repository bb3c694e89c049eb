"""Where our own recipes take their timed sentences from."""

from pathlib import Path

from eventcap.core.config import Config
from eventcap.core.errors import EventcapError
from eventcap.data.store import FeatureStore
from eventcap.data.video import Video
from stages.common.splits import load_split


class TimedEntry(Config):
    events: str  # the prepared events, or a folder that `align` wrote

    def load(self, store: FeatureStore) -> tuple[list[Video], list[Video]]:
        """The training videos and the held-out ones."""
        folder = Path(self.events)
        if not (train := load_split(folder, "train", store)):
            raise EventcapError(f"{folder}: no timed sentences; best-weak needs only paragraphs")
        return train, load_split(folder, "heldout", store)
