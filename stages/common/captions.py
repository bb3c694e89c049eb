"""The files of a table row: top.json, and true_N.json for each reference file."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from eventcap.core.files import atomic
from eventcap.data.submission import write_captions
from eventcap.data.video import Event, Video, bare_id
from eventcap.segments import Spans
from stages.common.splits import load_references

# Given the spans of each video, it gives an event for each span.
Describe = Callable[[list[Spans]], list[list[Event]]]


def write_row(
    folder: Path, videos: Sequence[Video], proposals: Mapping[str, Spans], describe: Describe
) -> None:
    """Caption the proposals and the true segments of `videos`, in one call of `describe`."""
    files = {"top": proposals} | {
        f"true_{number}": {video.id: video.spans for video in references}
        for number, references in enumerate(load_references(), 1)
    }
    wanted: dict[str, list[Spans]] = {bare_id(video.id): [np.empty((0, 2))] for video in videos}
    for spans_of in files.values():
        for video_id, spans in spans_of.items():
            wanted.get(bare_id(video_id), []).append(spans)
    described = describe([np.concatenate(spans) for spans in wanted.values()])
    events = dict(zip(wanted, map(iter, described), strict=True))
    with atomic(folder) as scratch:
        for name, spans_of in files.items():
            captions = {
                video_id: [next(events[bare_id(video_id)]) for _ in spans]
                for video_id, spans in spans_of.items()
                if bare_id(video_id) in events
            }
            write_captions(scratch / f"{name}.json", captions)
