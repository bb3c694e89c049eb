"""A data set's feature store, from its videos, imported features and subtitles."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from eventcap.core.errors import EventcapError, some
from eventcap.core.files import atomic, final_name, remove, write_json
from eventcap.core.locks import exclusive
from eventcap.core.progress import console, progress
from eventcap.data.annotations import write_annotations
from eventcap.data.store import SPEECH, Track, write_stream
from eventcap.data.subtitles import read_subtitles
from eventcap.data.video import Video, bare_id
from eventcap.features.config import HUB, SEED, URLS, ExtractConfig
from eventcap.features.imported import ImportedFeatures, common_lengths
from eventcap.features.inputs import VideoFolder, find_file

T = TypeVar("T")

SKIPPED = "skipped.json"
_NAMED_SKIPS = 20


class _Roster:
    """The videos still in the store, and why each of the others is not."""

    def __init__(self, videos: Iterable[Video], max_skipped: float) -> None:
        distinct = {bare_id(video.id): Video(video.id, video.duration) for video in videos}
        self._videos, self._max_skipped = list(distinct.values()), max_skipped
        self.skipped: dict[str, str] = {}

    @property
    def kept(self) -> list[Video]:
        return [video for video in self._videos if video.id not in self.skipped]

    def skip(self, video_id: str, cause: str) -> None:
        self.skipped[video_id] = cause
        if len(self.skipped) <= _NAMED_SKIPS:
            console.print(f"skipping {video_id}: {cause}")

    def attempt(self, read: Callable[[Video], T], title: str) -> dict[Video, T]:
        results = {}
        for video in progress(self.kept, title):
            try:
                results[video] = read(video)
            except EventcapError as error:
                self.skip(video.id, str(error))
        return results

    def require_enough(self) -> None:
        count, total = len(self.skipped), len(self._videos)
        if count == total or count / total > self._max_skipped:
            raise EventcapError(
                f"{count} of {total} videos have no usable features ({some(list(self.skipped))}), "
                f"and max_skipped allows {self._max_skipped * 100:g}%. "
                f"The first: {next(iter(self.skipped.values()), 'there are no videos')}"
            )


def build_store(
    root: Path,
    videos: Iterable[Video],
    train_ids: Collection[str],
    config: ExtractConfig,
    out: Path,
    cache: Path,
    pca_from: Path | None = None,
) -> dict[str, str]:
    """Write the store `out`, and return the cause for each video that it had to leave out.

    Normalisation and PCA are fitted on `train_ids`. For rows that must stand in for those of
    another store, `pca_from` names that store, whose PCA is then used.
    """
    roster = _Roster(videos, config.max_skipped)
    alone = exclusive(cache / "lock", f"waiting for another extraction that uses {cache}")
    with alone, atomic(out) as store, ExitStack() as stack:
        readers = {
            name: stack.enter_context(ImportedFeatures(root, stream))
            for name, stream in config.imported.items()
        }

        def check(video: Video) -> dict[str, int]:
            lengths = {name: reader.check(video) for name, reader in readers.items()}
            return common_lengths(video.id, lengths, config.imported)

        lengths = roster.attempt(check, "checking features")
        speech = _read_speech(root, config.speech, roster) if config.speech else {}
        roster.require_enough()
        extracted = None
        if config.extracted:
            from eventcap.features.extracted import ExtractedStreams  # imports torch

            folder = VideoFolder(root / str(config.videos))
            files = roster.attempt(lambda video: folder.find(video.id), "finding videos")
            extracted = ExtractedStreams(config, store, cache)
            for video_id, cause in extracted.compute(files):
                roster.skip(video_id, cause)
            roster.require_enough()

        training = {bare_id(video_id) for video_id in train_ids}
        _write_imported(store, readers, lengths, roster, training)
        kept = roster.kept
        if extracted:
            fitted = [video.id for video in kept if bare_id(video.id) in training]
            extracted.write([video.id for video in kept], fitted, pca_from)
        if spoken := [speech[video] for video in kept if video in speech]:
            write_annotations(store / f"{SPEECH}.json", spoken)
        write_json(store / SKIPPED, roster.skipped)
    if roster.skipped:
        console.print(
            f"left out {len(roster.skipped)} videos; {final_name(out / SKIPPED)} says why"
        )
    return roster.skipped


def _write_imported(
    store: Path,
    readers: Mapping[str, ImportedFeatures],
    lengths: Mapping[Video, Mapping[str, int]],
    roster: _Roster,
    train_ids: Collection[str],
) -> None:
    """Values are checked as they are copied, so that each file is read once.

    Where one is bad, the streams that already hold its video are written again.
    """

    def tracks(name: str) -> Iterator[tuple[str, Track]]:
        for video in progress(roster.kept, f"importing {name}"):
            try:
                track = readers[name].track(video)
            except EventcapError as error:
                roster.skip(video.id, str(error))
            else:
                yield video.id, readers[name].pooled(track, lengths[video][name])
        roster.require_enough()

    left_out: dict[str, int] = {}
    for name, reader in [*readers.items()] * 2:
        if left_out.get(name) != len(roster.skipped):
            remove(store / name)
            fitted = train_ids if reader.stream.normalize else ()
            write_stream(store / name, reader.source, tracks(name), fitted)
            left_out[name] = len(roster.skipped)


def _read_speech(root: Path, patterns: list[str], roster: _Roster) -> dict[Video, Video]:
    def read(video: Video) -> Video:
        path = find_file(root, patterns, video.id)
        return Video(video.id, video.duration, read_subtitles(path) if path else ())

    spoken = {video: v for video, v in roster.attempt(read, "reading speech").items() if v.events}
    roster.require_enough()
    if not spoken:
        raise EventcapError(f"{root / patterns[0]}: no video has subtitles; set speech to []")
    return spoken


def missing_inputs(root: Path, videos: Iterable[Video], config: ExtractConfig) -> list[str]:
    """A line for each kind of file whose absence would stop `build_store`. Reads no rows."""
    ids = [video.id for video in _Roster(videos, 0).kept]
    faults: dict[str, dict[str, str]] = {}
    for name, stream in config.imported.items():
        with ImportedFeatures(root, stream) as reader:
            faults[f"the stream {name}"] = _faults(reader.find, ids)
    if config.extracted:
        faults["a video file"] = _faults(VideoFolder(root / str(config.videos)).find, ids)
    lost = set[str]().union(*faults.values())
    lines = [
        f"{len(causes)} of {len(ids)} videos lack {what} ({some(list(causes))}): "
        + next(iter(causes.values()))
        for what, causes in faults.items()
        if causes and (len(lost) == len(ids) or len(lost) / len(ids) > config.max_skipped)
    ]
    if config.speech and not any(find_file(root, config.speech, i) for i in ids):
        lines.append(f"{root / config.speech[0]}: no video has subtitles")
    for name, extracted in config.extracted.items():
        local = not extracted.weights.startswith((SEED, HUB, *URLS))
        if local and not Path(extracted.weights).expanduser().exists():
            lines.append(f"{extracted.weights}: no such weights for the stream {name}")
    return lines


def _faults(find: Callable[[str], object], ids: Iterable[str]) -> dict[str, str]:
    causes = {}
    for video_id in ids:
        try:
            find(video_id)
        except EventcapError as error:
            causes[video_id] = str(error)
    return causes
