"""For each parser: sound files, and a call that reads them and uses what it read."""

import io
import json
from collections import Counter
from pathlib import Path

import h5py
import numpy as np

from eventcap.bundle import read_manifest
from eventcap.core.config import validate
from eventcap.core.files import read_yaml, remove
from eventcap.corpora.actions import read_marked
from eventcap.corpora.images import read_coco
from eventcap.data.annotations import read_annotations, write_annotations
from eventcap.data.dataset import DataConfig, repaired, untimed
from eventcap.data.store import FeatureStore
from eventcap.data.submission import captions_json, read_captions, read_proposals
from eventcap.data.text import detokenize, tokenize
from eventcap.data.video import Video
from eventcap.data.word_vectors import read_word_vectors
from eventcap.features.config import ExtractConfig, ImportedStream
from eventcap.features.imported import ImportedFeatures
from eventcap.project.profiles import dump_yaml, profile_params
from eventcap.scoring.proposals import score_proposals

ROOT = Path(__file__).resolve().parents[2]
ROWS = np.arange(1, 13, dtype=np.float32).reshape(4, 3)
STREAM = {"kind": "imported", "family": "f", "width": 3, "stride": 1.0, "normalize": True}
TOLD = {"duration": 30.5, "timestamps": [[0, 12.4], [3, 31]], "sentences": ["A dog.", " It runs"]}
STEP = {"segment": [1.5, 9], "sentence": "chop onions", "label": "Ballet"}
DATABASE = {"database": {"a": {"duration": 20.1, "subset": "validation", "annotations": [STEP]}}}
CSV = (
    "My labels\n\nVideo;Start (s);End;Caption;video_duration\n"
    'clips/a.mp4;0;12,5;"A dog; ""Rex""";90\nclips/a.mp4;0:00:03.5;1:02;犬が走る。;90\nb;1;2;Go;\n'
)
SRT = "1\n00:00:01,500 --> 00:00:03,000\n{\\an8}<i>Tom &#38; Zoë</i>\n\n2\n0:05 --> 0:06\nwave\n"
VTT = "WEBVTT\n\nNOTE a\n\nintro\n00:01.500 --> 00:03.000 align:start\n<v A>Tom &amp; <00:02.0>Z\n"
PARAMS = """\
data: {name: A, synthetic: false, root: "{data}", train: [a.csv], val: [], heldout: 0.05,
  split: {val: 0.2, seed: 0}, word_vectors: null}
extract:
  videos: videos # a comment
  streams:
    frames: &frames {kind: image, weights: "hf://a/b", fps: 1e0, normalize: true}
    again: *frames
    rgb: {kind: imported, files: ["{id}.npy"], family: f, width: 3, normalize: true}
"""
PROFILE = "extends: b\ndata: {train: [b.csv]}\nextract:\n  streams: !keep [rgb, frames]\n"
PARENT = "extract:\n  streams: !drop [again]\nrender: !replace {}\n"


def annotations(name):
    def read(folder):
        videos = read_annotations(folder / name)
        remove(folder / "out")
        for video in videos:
            timed = Video(video.id, video.duration or 60, video.events)
            assert all(event.start < event.end for event in repaired(timed, Counter()).events)
            [detokenize(tokenize(sentence)) for sentence in untimed(video).paragraph]
        write_annotations(folder / "out", videos)

    return read


def submission(folder):
    truth = read_annotations(folder / "r.json")
    score_proposals(read_proposals(folder / "p.json"), [truth]).summary()


def teacher(layout, name):
    return lambda folder: [v.video(v.duration or 60) for v in read_marked(layout, [folder / name])]


def params(folder):
    content = validate(dict[str, object], read_yaml(folder / "params.yaml"), "params.yaml")
    validate(DataConfig, content.get("data"), "params.yaml")
    validate(ExtractConfig, content.get("extract"), "params.yaml")


def features(files, **more):
    def read(folder):
        with ImportedFeatures(folder, ImportedStream(files=files, **STREAM, **more)) as reader:
            assert reader.check(Video("a", 4)) == len(rows := reader.track(Video("a", 4)).rows)
            assert rows.dtype == np.float32 and np.isfinite(rows).all()

    return read


def store(folder):
    for video_id, track in FeatureStore(folder).stream("rgb").items():
        assert len(track.rows) and np.isfinite(track.times).all(), video_id


def _npy():
    np.save(file := io.BytesIO(), ROWS)
    return file.getvalue()


def _hdf5():
    with h5py.File(file := io.BytesIO(), "w") as archive:
        archive.create_dataset("v_a/c3d_features", data=ROWS, track_times=False)
    return file.getvalue()


def _encoded(content):
    if isinstance(content, dict | list):
        content = json.dumps(content, indent=1)
    return content.encode() if isinstance(content, str) else content


_MANIFEST = json.loads((ROOT / "tests/caption/format_1/bundle/bundle.json").read_bytes())
_CAPTION = {"sentence": "A dog", "timestamp": [0, 12.4]}
_QUERY = {"vid": "a_60.0_210.0", "duration": 150, "relevant_windows": [[4, 8]]}
_TARGETS = {
    "annotations": ({"a.json": {"v_a": TOLD, "b": {"duration": 3}}}, annotations("a.json")),
    "youcook2": ({"a.json": DATABASE}, annotations("a.json")),
    "csv": ({"a.csv": CSV}, annotations("a.csv")),
    "tsv": ({"a.tsv": "a\t1\t2.5\tGo\r\nb\t0\t1,030.5\tOn\r\n"}, annotations("a.tsv")),
    "subtitles": ({"s/a.srt": SRT, "s/b.vtt": VTT}, annotations("s")),
    "captions": (
        {"p.json": {"results": {"v_a": [_CAPTION, _CAPTION], "b": []}}},
        lambda folder: captions_json(read_captions(folder / "p.json")).encode(),
    ),
    "proposals": (
        {"p.json": {"results": {"a": [{"segment": [0, 9], "score": 0.9}]}}, "r.json": {"a": TOLD}},
        submission,
    ),
    "activitynet": ({"a.json": DATABASE}, teacher("activitynet", "a.json")),
    "bsn": (
        {
            "a.json": {"v_a": {"duration_second": 9.5, "annotations": [STEP]}},
            "video_info_new.csv": "video,seconds,subset\nv_a,9.5,training\n",
        },
        teacher("activitynet", "a.json"),
    ),
    "thumos": ({"Dive_val.txt": "video_1  10.5 14.2\nvideo_2  1 2\n"}, teacher("thumos", ".")),
    "qvhighlights": ({"q.jsonl": json.dumps(_QUERY)}, teacher("qvhighlights", "q.jsonl")),
    "youtube-highlights": (
        {"a/match_label.json": [[[0, 100], [50, 150]], [-1, 1]]},
        teacher("youtube-highlights", "."),
    ),
    "coco": (
        {
            "c.json": {
                "images": [{"id": n, "file_name": f"{n}.jpg"} for n in (1, 2)],
                "annotations": [{"image_id": n, "caption": "A cat."} for n in (1, 2)],
            }
        },
        lambda folder: read_coco(folder / "c.json"),
    ),
    "word-vectors": (
        {"w.txt": "the 1 2.5\n. . . 5 6\ndog -7 8e-1\n"},
        lambda folder: read_word_vectors(folder / "w.txt", {"the", "dog", "."}),
    ),
    "params": ({"params.yaml": PARAMS}, params),
    "profiles": (
        {"demo.yaml": PARAMS, "a.yaml": PROFILE, "b.yaml": PARENT},
        lambda folder: dump_yaml(profile_params(folder, "a", Path("/data"))),
    ),
    "npy": ({"a.npy": _npy()}, features("{id}.npy")),
    "feature-csv": ({"a.csv": "f0,f1,f2\n" + "1,2.5,-3e1\n" * 4}, features("{id}.csv")),
    "hdf5": ({"a.h5": _hdf5()}, features("a.h5", dataset="{id}/c3d_features")),
    "store": (
        {
            "rgb/index.json": {"format": 1, "videos": {"a": [0, 3, 1.0], "v_b": [3, 1, 0.5]}},
            "rgb/source/source.json": {"family": "f", "width": 3, "settings": {}},
            "rgb/rows.f32": ROWS.tobytes(),
        },
        store,
    ),
    "bundle": (
        {"bundle.json": _MANIFEST | {"imported": {"rgb": STREAM | {"files": "{id}.npy"}}}},
        read_manifest,
    ),
}
TARGETS = {
    name: ({file: _encoded(content) for file, content in files.items()}, read)
    for name, (files, read) in _TARGETS.items()
}
