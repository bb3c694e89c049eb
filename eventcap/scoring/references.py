"""Which videos are scored, which predictions belong to them, and what a score is signed with."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence, Sized
from importlib.metadata import version
from typing import TypeVar

from eventcap.core.errors import EventcapError, some
from eventcap.data.video import Video, as_typed, bare_id

T = TypeVar("T")

# Raise this whenever a change could move a score.
SCORER_VERSION = 2

_ODD_SPACE = re.compile(r"[^\S\x00-\x7f]")  # every metric takes it for a plain one


class References:
    """The videos that have timed events, by bare id: in each file, and (`videos`) in any."""

    def __init__(self, files: Sequence[Sequence[Video]]) -> None:
        self.files = [{bare_id(v.id): v for v in videos if v.events} for videos in files]
        if not self.files or not all(self.files):
            raise EventcapError("scoring needs timed events in every reference file")
        self.videos = sorted({video for file in self.files for video in file})

    def of(self, video: str) -> list[Video]:
        return [file[video] for file in self.files if video in file]

    def match(self, predictions: Mapping[str, T]) -> dict[str, T]:
        """The predictions by bare id, extra videos included."""
        matched: dict[str, T] = {}
        for video, found in predictions.items():
            if bare_id(video) in matched:
                raise EventcapError(f"the video {bare_id(video)} appears with and without 'v_'")
            matched[bare_id(video)] = found
        unanswered = {as_typed(video): video for video in self.videos if video not in matched}
        for extra in sorted(matched.keys() - self.videos):
            if as_typed(extra) in unanswered:
                matched[unanswered.pop(as_typed(extra))] = matched.pop(extra)
        if matched.keys().isdisjoint(self.videos):
            expected = [video.id for video in self.files[0].values()]
            raise EventcapError(
                "no video in common with the references: "
                f"found {some(list(predictions)) or 'none'}; expected {some(expected)}"
            )
        return matched

    def coverage(self, matched: Mapping[str, Sized]) -> dict[str, int]:
        present = [matched[video] for video in self.videos if video in matched]
        return {
            "videos": len(self.videos),
            "videos_missing": len(self.videos) - len(present),
            "videos_extra": len(matched) - len(present),
            "videos_empty": sum(not len(found) for found in present),
        }

    def signature(self, settings: Mapping[str, object], libraries: Iterable[str] = ()) -> str:
        """Scores are comparable if their signatures are equal. A file's layout does not count."""
        hashes = "+".join(_hash(file) for file in self.files)
        return signature({**settings, "refs": hashes}, libraries)


def signature(settings: Mapping[str, object], libraries: Iterable[str] = ()) -> str:
    versions = {"eventcap-scorer": SCORER_VERSION, **{name: version(name) for name in libraries}}
    return "|".join(
        f"{key}:{','.join(f'{v:g}' for v in value) if isinstance(value, list) else value}"
        for key, value in {**settings, **versions}.items()
    )


def coverage_notes(coverage: Mapping[str, int]) -> list[str]:
    unanswered = coverage["videos_missing"] + coverage["videos_empty"]
    note = f"{unanswered} of {coverage['videos']} videos have no predictions and score 0."
    return [note] if unanswered else []


def _hash(file: Mapping[str, Video]) -> str:
    content = [
        (key, [(float(e.start), float(e.end), _spaced(e.sentence)) for e in file[key].events])
        for key in sorted(file)
    ]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:8]


def _spaced(sentence: str) -> str:
    return (sentence if sentence.isascii() else _ODD_SPACE.sub(" ", sentence)).strip()
