"""Scoring files: what `eventcap score` and `eventcap compare` do."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np

from eventcap.core.config import validate
from eventcap.core.errors import EventcapError
from eventcap.data.annotations import read_annotations
from eventcap.data.arrays import NpyFile
from eventcap.data.submission import read_submission
from eventcap.data.subtitles import SUBTITLE_SUFFIXES, read_subtitled
from eventcap.data.video import Event, Proposals, Video
from eventcap.scoring.proposals import score_proposals
from eventcap.scoring.protocol import Protocol, RecallProtocol
from eventcap.scoring.retrieval import score_retrieval
from eventcap.scoring.scorer import Scorer
from eventcap.scoring.scores import Scores

File = str | PathLike[str]


def score(
    predictions: File,
    *references: File,
    tious: Sequence[float] | None = None,
    max_proposals: int | None = None,
    variant: int = 2018,
) -> Scores:
    """Score a captions or proposals file against annotations, or one `.npy` against another.

    For proposals, `tious` and `max_proposals` apply to average recall too.
    """
    return score_all([predictions], references, tious, max_proposals, variant)[0]


def score_all(
    predictions: Sequence[File],
    references: Sequence[File],
    tious: Sequence[float] | None = None,
    max_proposals: int | None = None,
    variant: int = 2018,
) -> list[Scores]:
    """`score` for several submissions, which share the work that they have in common."""
    paths, reference_paths = [Path(p) for p in predictions], [Path(p) for p in references]
    if any(path.suffix.lower() == ".npy" for path in paths):
        return [_score_embeddings(path, reference_paths) for path in paths]

    given = {"tious": None if tious is None else list(tious), "max_proposals": max_proposals}
    settings = {key: value for key, value in given.items() if value is not None}
    protocol = validate(Protocol, {**settings, "variant": variant}, "options")
    submissions = [read_submission(path) for path in paths]
    truth = _read_references(reference_paths)
    scorer, results = None, []
    for path, submission in zip(paths, submissions, strict=True):
        if any(isinstance(found, Proposals) for found in submission.values()):
            proposals = cast(dict[str, Proposals], submission)
            recall = validate(RecallProtocol, settings, "options")
            with _naming(path):
                results.append(score_proposals(proposals, truth, protocol, recall))
        else:
            scorer = scorer or Scorer()
            captions = cast(dict[str, list[Event]], submission)
            with _naming(path):
                results.append(scorer.captions(captions, truth, protocol))
    return results


def _read_references(paths: Sequence[Path]) -> list[list[Video]]:
    """Subtitle files, of one video each, together make one reference."""
    subtitles = [path for path in paths if path.suffix.lower() in SUBTITLE_SUFFIXES]
    references = []
    for path in (path for path in paths if path not in subtitles[1:]):
        videos = read_subtitled(subtitles) if path in subtitles else read_annotations(path)
        if not any(video.events for video in videos):
            raise EventcapError(f"{path}: has no timestamps, which scoring needs")
        references.append(videos)
    return references


def _score_embeddings(queries: Path, candidates: Sequence[Path]) -> Scores:
    if len(candidates) != 1:
        raise EventcapError(f"{queries}: retrieval takes one .npy file of candidates")
    arrays = _read_array(queries), _read_array(candidates[0])
    with _naming(f"{queries}, {candidates[0]}"):
        return score_retrieval(*arrays)


def _read_array(path: Path) -> Any:
    try:
        return np.asarray(NpyFile(path))
    except ValueError as error:
        raise EventcapError(f"{path}: not a .npy array of numbers: {error}") from None


@contextmanager
def _naming(file: object) -> Iterator[None]:
    try:
        yield
    except EventcapError as error:
        raise EventcapError(f"{file}: {error}") from None
