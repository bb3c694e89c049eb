"""A project folder as training leaves it, with random outputs in place of the models'."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from eventcap.core.files import write_json, write_text
from eventcap.data.annotations import write_annotations
from eventcap.data.store import Source, Track, write_stream
from eventcap.data.submission import in_order, write_captions, write_proposals
from eventcap.data.video import Event, Video
from eventcap.semantics.descriptor import Codebook
from stages.common import paths
from stages.weak.paths import EMBEDDINGS, GATES

_WORDS = [
    ["A man", "A woman", "The child", "A dog", "Two people", "The cook"],
    ["lifts", "throws", "washes", "paints", "carries", "drops"],
    ["a ball", "the box", "a red cup", "some rope", "the old chair"],
    ["in the garden.", "by the door.", "on a table.", "again.", "with care."],
]
_EMPTY_BLOCKS = "supplied captioner_sm teacher_data pairing supervised_bmn pretrained_matcher"
_MODEL_BLOCKS = "captioner matcher pair_lstm finder teller"


class Inventor:
    def __init__(self, seed: int = 0) -> None:
        self.random = np.random.default_rng(seed)

    def sentence(self) -> str:
        return " ".join(options[self.random.integers(len(options))] for options in _WORDS)

    def video(self, name: str) -> Video:
        edges = np.cumsum([0, *self.random.uniform(3, 15, self.random.integers(2, 6))]).round(2)
        events = tuple(
            Event(a, b, self.sentence()) for a, b in zip(edges, edges[1:].tolist(), strict=False)
        )
        return Video(name, float(edges[-1]), events, tuple(e.sentence for e in events))

    def retold(self, event: Event, noise: float, moved: bool) -> Event:
        start, end = np.sort(self.random.normal([event.start, event.end], 6 * noise * moved))
        sentence = self.sentence() if self.random.random() < noise else event.sentence
        return Event(max(start, 0), max(end, 0.1), sentence)

    def guesses(
        self, videos: Sequence[Video], noise: float, count: int = 0, moved: bool = True
    ) -> dict[str, list[Event]]:
        """`count` events a video, or one for each true event."""
        return {
            video.id: [
                self.retold(video.events[place % len(video.events)], noise, moved)
                for place in range(count or len(video.events))
            ]
            for video in videos
        }


def write_project(
    videos: int, rows: int, proposals: int = 100, codewords: int = 200
) -> dict[str, Any]:
    """Fill the working directory, and return its params. Row `row0` is exact; later ones worsen."""
    invent = Inventor()
    val = [invent.video(f"v_val{number}") for number in range(videos)]
    references = [val, val[: videos - videos // 10]]
    train = [invent.video(f"v_train{number}") for number in range(2 * videos)]
    write_annotations(paths.EVENTS / "train_1.json", train)
    write_annotations(paths.VIDEOS / "val_1.json", [Video(v.id, v.duration) for v in val])
    for number, file in enumerate(references, 1):
        write_annotations(paths.REFERENCES / f"val_{number}.json", file)

    names = [f"row{number}" for number in range(rows)]
    for name, noise in zip(names, np.arange(rows) / rows, strict=True):
        top, folder = invent.guesses(val, noise, proposals), paths.CAPTIONS / "estevam" / name
        write_captions(folder / "top.json", top)
        for number, file in enumerate(references, 1):
            write_captions(folder / f"true_{number}.json", invent.guesses(file, noise, moved=False))
        ranked = {video: in_order(events) for video, events in top.items()}
        for paper in ("estevam", "wu"):
            write_proposals(paths.PROPOSALS / paper / f"{name}.json", ranked)
        write_captions(paths.PREDICTIONS / f"{name}.json", invent.guesses(val, noise))
        _write_arrays(name, [video.id for video in val], noise, invent.random)

    rgb, vectors = (invent.random.normal(size=(codewords, 16)).astype(np.float32) for _ in "ab")
    tracks = [(v.id, Track(rgb[invent.random.integers(codewords, size=30)], 1)) for v in val]
    write_stream(paths.FEATURES / "rgb", Source(family="random", width=16, settings={}), tracks)
    Codebook("rgb", rgb).save(paths.CODEBOOK)
    save_file({"vectors": vectors}, paths.GLOVE)
    params = _params(names)
    write_json(Path("params.yaml"), params)
    return params


def _write_arrays(name: str, ids: list[str], noise: float, random: np.random.Generator) -> None:
    seen = random.normal(size=(len(ids), 8))
    embeddings = {"videos": seen, "paragraphs": seen + random.normal(0, 2 * noise, seen.shape)}
    EMBEDDINGS.mkdir(parents=True, exist_ok=True)
    save_file(embeddings, EMBEDDINGS / f"{name}.safetensors", {"ids": json.dumps(ids)})
    weights = [{"epoch": e, "teacher": t, "weight": 0.5} for e in (1, 2) for t in ("a", "b")]
    write_json(GATES / f"{name}.json", weights)
    losses = "".join(f"{epoch}\t{noise + 1 / epoch}\n" for epoch in range(1, 31))
    write_text(paths.CURVES / "anchors" / name / "plots/metrics/loss.tsv", f"step\tloss\n{losses}")


def _params(names: list[str]) -> dict[str, Any]:
    def table(paper: str, *columns: str) -> dict[str, Any]:
        rows = {name: {"label": name.capitalize()} for name in names}
        compare = [[name, names[0]] for name in names[1:]]
        return {
            "title": paper,
            "paper": paper,
            "columns": columns,
            "rows": rows,
            "compare": compare,
        }

    params: dict[str, Any] = {key: {} for key in _EMPTY_BLOCKS.split()}
    params |= {key: {"models": {}} for key in _MODEL_BLOCKS.split()}
    return params | {
        "data": {"name": "invented", "synthetic": True, "root": "."},
        "extract": {"videos": None, "speech": [], "streams": {"rgb": {}}},
        "paragraph_lstm": {},
        "zero_shot": {},
        "ablation": {},
        "anchors": {"models": {name: {} for name in names}},
        "student": {"models": {name: {"gate": "learned"} for name in names}},
        "embed": {name: {} for name in names},
        "caption": {name: {"paper": "estevam"} for name in names},
        "recipes": {name: {} for name in names},
        "evaluate": {
            "variants": [2018, 2021],
            "tious": [0.3, 0.5, 0.7, 0.9],
            "videos": str(paths.VIDEOS / "val_1.json"),
            "resamples": 1000,
        },
        "tables": {
            "left_out": {},
            "show": {
                "estevam-1": table("estevam", "gt.meteor", "learned.meteor", "learned.cider"),
                "estevam-2": table("estevam", "proposals.f1"),
                "wu-1": table("wu", "ranking.ar_100", "ranking.auc"),
                "wu-5": table("wu", "to_text.r_1", "to_video.medr"),
                "recipes": table("ours", "events.meteor", "events.soda_c"),
            },
        },
        "figures": {"codebook_videos": [], "codebook_seconds": 28, "timeline_videos": []},
        "page": {"title": "Invented", "examples": 3, "thumbnails": 8},
    }
