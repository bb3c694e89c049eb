"""The ActivityNet challenge's submission files: captions, and scored proposals."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

from eventcap.core.config import validate
from eventcap.core.errors import EventcapError, printable
from eventcap.core.files import read_json, write_text
from eventcap.core.limits import MAX_EVENTS
from eventcap.data.annotations import Sentence, Span, VideoId
from eventcap.data.video import Event, Proposals
from eventcap.segments import as_spans


@with_config(ConfigDict(allow_inf_nan=False))
class _Caption(TypedDict):
    sentence: Sentence
    timestamp: Span


@with_config(ConfigDict(allow_inf_nan=False))
class _Proposal(TypedDict):
    segment: Span
    score: float


def captions_json(captions: Mapping[str, Sequence[Event]]) -> str:
    return _submission_json(
        {
            video: [
                {"sentence": e.sentence, "timestamp": [float(e.start), float(e.end)]}
                for e in events
            ]
            for video, events in captions.items()
        }
    )


def write_captions(path: Path, captions: Mapping[str, Sequence[Event]]) -> None:
    write_text(path, captions_json(captions))


def write_proposals(path: Path, proposals: Mapping[str, Proposals]) -> None:
    results = {
        video: [
            {"segment": span, "score": score}
            for span, score in zip(found.spans.tolist(), found.scores.tolist(), strict=True)
        ]
        for video, found in proposals.items()
    }
    write_text(path, _submission_json(results))


def read_submission(path: Path) -> dict[str, list[Event]] | dict[str, Proposals]:
    """Captions or proposals, whichever the file holds."""
    results = _read_results(path)
    first = next((items[0] for items in results.values() if items), None)
    if isinstance(first, dict) and "segment" in first and "sentence" not in first:
        return _proposals(results, path)
    return _captions(results, path)


def read_captions(path: Path) -> dict[str, list[Event]]:
    """Each video's events, in file order."""
    return _captions(_read_results(path), path)


def read_proposals(path: Path) -> dict[str, Proposals]:
    """Each video's spans, best first. Those of a captions file keep their order."""
    return {
        video: found if isinstance(found, Proposals) else in_order(found)
        for video, found in read_submission(path).items()
    }


def in_order(events: Sequence[Event]) -> Proposals:
    """Events as proposals, the first being the best."""
    spans = as_spans([(event.start, event.end) for event in events])
    return Proposals(spans, np.linspace(1, 0, len(spans), endpoint=False))


def _submission_json(results: dict[str, list[dict[str, Any]]]) -> str:
    external_data = {"used": False, "details": ""}
    submission = {"version": "VERSION 1.0", "external_data": external_data, "results": results}
    return json.dumps(submission, ensure_ascii=False, allow_nan=False) + "\n"


def _read_results(path: Path) -> dict[str, list[Any]]:
    content = read_json(path)
    if not isinstance(content, dict) or "results" not in content:
        raise EventcapError(f'{path}: not a submission, which lists its videos under "results"')
    results = validate(dict[VideoId, list[Any]], content["results"], path, "results")
    for video, items in results.items():
        if len(items) > MAX_EVENTS:
            raise EventcapError(
                f"{path}: {printable(video)} has more than the limit of {MAX_EVENTS} items"
            )
    return results


def _captions(results: dict[str, list[Any]], path: Path) -> dict[str, list[Event]]:
    return {
        video: [Event(c["timestamp"][0], c["timestamp"][1], c["sentence"]) for c in captions]
        for video, captions in validate(dict[str, list[_Caption]], results, path, "results").items()
    }


def _proposals(results: dict[str, list[Any]], path: Path) -> dict[str, Proposals]:
    ranked = {}
    for video, items in validate(dict[str, list[_Proposal]], results, path, "results").items():
        scores = np.array([item["score"] for item in items], dtype=np.float64)
        order = np.argsort(-scores, kind="stable")
        ranked[video] = Proposals(as_spans([i["segment"] for i in items])[order], scores[order])
    return ranked
