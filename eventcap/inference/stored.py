"""`--features DIR`: a feature store, or files laid out as those that a bundle was trained on."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path, PurePosixPath

from eventcap.core.errors import EventcapError
from eventcap.data.dataset import require_length
from eventcap.data.store import Footage
from eventcap.data.subtitles import read_subtitles
from eventcap.data.video import Video
from eventcap.features.config import ImportedStream
from eventcap.features.durations import stored_seconds
from eventcap.features.imported import ImportedFeatures, common_lengths, durations_agree
from eventcap.features.inputs import find_file
from eventcap.inference.trained import TrainedModel


@contextmanager
def stored_footage(
    model: TrainedModel, folder: Path, ids: Sequence[str]
) -> Iterator[Callable[[Video], Footage]]:
    """Yield what reads one video's features from `folder`."""
    if not folder.is_dir():
        raise EventcapError(f"{folder}: no such folder of features")
    if any(folder.glob("*/index.json")) or not set(model.streams) <= set(model.manifest.imported):
        store = model.open_store(folder)
        if model.manifest.speech and not store.speech:
            raise EventcapError(f"{folder}: holds no speech, but the model reads speech")
        yield lambda video: _fitting(store.footage(video), list(model.streams), folder)
        return
    streams, speech = _layout(model, folder, ids), model.manifest.speech
    if speech and not any(find_file(folder, speech, video_id) for video_id in ids):
        raise EventcapError(f"{folder / speech[0]}: no such files, but the model reads speech")
    with ExitStack() as stack:
        readers = {n: stack.enter_context(ImportedFeatures(folder, s)) for n, s in streams.items()}

        def read(video: Video) -> Footage:
            if not (video.duration or any(stream.stride for stream in streams.values())):
                raise EventcapError(
                    f"{video.id}: has no duration, and its rows no stride; give its video file "
                    "too, or a video_duration column"
                )
            video = Video(video.id, video.duration or stored_seconds(readers.values(), video.id))
            whole = {name: reader.track(video) for name, reader in readers.items()}
            lengths = common_lengths(video.id, {n: len(t.rows) for n, t in whole.items()}, streams)
            tracks = {n: readers[n].pooled(t, lengths[n]) for n, t in whole.items()}
            subtitles = find_file(folder, speech, video.id) if speech else None
            cues = read_subtitles(subtitles) if subtitles else ()
            return Footage(video.id, video.duration, tracks, cues)

        yield read


def _fitting(footage: Footage, streams: Sequence[str], store: Path) -> Footage:
    """Refuse the rows of another video that has the same name. They give a missing duration."""
    lengths = [len(t.rows) * t.stride for t in map(footage.tracks.__getitem__, streams)]
    footage = replace(footage, duration=footage.duration or max(lengths))
    require_length(footage.id, footage.duration, store)
    for track, seconds in zip(map(footage.tracks.__getitem__, streams), lengths, strict=True):
        # Overlapping windows leave up to one of them without a row.
        if not durations_agree(seconds, footage.duration, slack=max(2 * track.stride, 5)):
            raise EventcapError(
                f"{store}: the features of {footage.id} last {seconds:.1f} s, "
                f"but the video {footage.duration:.1f} s"
            )
    return footage


def _layout(model: TrainedModel, folder: Path, ids: Sequence[str]) -> Mapping[str, ImportedStream]:
    """The training layout, less as many of its shared leading folders as `folder` stands for."""
    streams = model.manifest.imported
    paths = {name: [PurePosixPath(p) for p in stream.patterns] for name, stream in streams.items()}
    levels = zip(*(path.parent.parts for each in paths.values() for path in each), strict=False)
    shared = list(takewhile(lambda names: len(set(names)) == 1, levels))
    expected = []
    for dropped in range(len(shared) + 1):
        rest = {n: [PurePosixPath(*p.parts[dropped:]) for p in each] for n, each in paths.items()}
        if any(p.is_absolute() or ".." in p.parts for each in rest.values() for p in each):
            continue
        files = {name: [str(path) for path in each] for name, each in rest.items()}
        expected.append(", ".join(each[0] for each in files.values()))
        for video_id in ids:
            with suppress(EventcapError):  # such an id is named when its turn comes
                if any(find_file(folder, patterns, video_id) for patterns in files.values()):
                    return {n: s.model_copy(update={"files": files[n]}) for n, s in streams.items()}
    laid_out = f", and has none of these videos as {expected[0]}" if expected else ""
    raise EventcapError(f"{folder}: not a feature store{laid_out}")
