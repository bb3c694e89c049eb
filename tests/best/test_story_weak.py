import json
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from support import run_stages

from eventcap.bundle import TrainingData, write_bundle
from eventcap.core.errors import EventcapError
from eventcap.data.annotations import read_annotations, write_annotations
from eventcap.data.store import FeatureStore, Source, write_stream
from eventcap.data.submission import read_captions
from eventcap.data.video import Video
from eventcap.features.config import ExtractConfig
from eventcap.inference.trained import TrainedModel
from eventcap.segments import tiou
from eventcap.story.alignment import AlignmentConfig, align, best_cuts


@pytest.mark.parametrize("count", [1, 2, 4, 7])
def test_no_other_cuts_gain_more(count):
    gains = np.random.default_rng(count).normal(size=(count, 8, 8))
    everything = ([0, *inner, 7] for inner in combinations(range(1, 7), count - 1))
    best = max(everything, key=lambda c: sum(gains[k][s] for k, s in enumerate(pairwise(c))))
    assert best_cuts(gains).tolist() == best


def test_each_term_brings_the_spans_nearer_the_truth(make_videos, inputs, settings):
    videos = make_videos(150, 0, noise=0.9)
    told = [(video, [e.sentence for e in events]) for video, events in videos]

    def overlap(**changes):
        aligned = align(told, inputs, AlignmentConfig(**settings["align"] | changes))
        assert [[e.sentence for e in own] for own in aligned] == [said for _, said in told]
        pairs = zip(sum(aligned, ()), (e for _, events in videos for e in events), strict=True)
        return np.mean([tiou([a.start, a.end], [b.start, b.end]) for a, b in pairs])

    lengths, uniform, matched = overlap(cohesion=0, rounds=0), overlap(rounds=0), overlap()
    assert lengths + 0.05 < uniform < matched - 0.02
    assert matched > 0.85


def test_more_sentences_than_cells_and_too_many(make_videos, inputs, settings):
    video, config = make_videos(1, 0)[0][0], AlignmentConfig(**settings["align"])
    (events,) = align([(video, ["a dog"] * 40)], inputs, config)
    assert len(events) == 40
    assert all(a.start < a.end == b.start for a, b in pairwise(events))
    with pytest.raises(EventcapError, match="video0-0: 251 sentences"):
        align([(video, ["a dog"] * 251)], inputs, config)


@pytest.fixture
def make_project(make_videos, settings):
    def make(folder, retime=None, changes=None):
        train, val = make_videos(12, 0), make_videos(3, 1)
        for name, videos in {"train": train, "val": val}.items():
            annotated = [Video(video.id, video.duration, tuple(own)) for video, own in videos]
            write_annotations(folder / f"{name}.json", annotated)
        records = json.loads((folder / "train.json").read_text())
        for record in records.values() if retime else ():
            record["timestamps"] = retime(record["timestamps"])
        (folder / "train.json").write_text(json.dumps(records))
        tracks = [(video.id, video.tracks["rgb"]) for video, _ in train + val]
        write_stream(folder / "data/features/rgb", Source(family="", width=12, settings={}), tracks)
        models = {
            "best": {"events": "data/prepared/events"},
            "weak": {"events": "data/aligned/weak"},
        }
        short = {"train": {"epochs": 2, "batch_size": 8, "lr": 0.01}}
        data = {"name": "", "synthetic": True, "root": ".", "heldout": 0.2, "word_vectors": None}
        parts = {"proposer": "finder/weak", "captioner": "teller/weak"}
        rgb = {"kind": "imported", "files": "{id}.npy", "family": "unread"}
        values = {
            "seed": 0,
            "distributed": {"processes": 1, "machines": 1},
            "trial": {"steps": None, "val_videos": None, "taught_videos": None},
            "data": data | {"train": ["train.json"], "val": ["val.json"]},
            "extract": {"streams": {"rgb": rgb | {"width": 1, "normalize": False}}},
            "align": {"weak": settings["align"]},
            **{
                k: {"settings": settings[k] | short, "models": models} for k in ("finder", "teller")
            },
            "ablation": {name: parts | {"changes": own} for name, own in (changes or {}).items()},
        }
        (folder / "params.yaml").write_text(json.dumps(values))
        run_stages(folder, "prepare", "align weak", "finder weak", "teller weak")
        return folder

    return make


def test_scrambled_timestamps_change_best_and_not_best_weak(make_project, tmp_path):
    rng = np.random.default_rng(0)
    retimings = {
        "true": None,
        "scrambled": lambda spans: np.sort(rng.uniform(0, 32, (len(spans), 2))).tolist(),
        "none": lambda spans: None,
    }
    projects = [make_project(tmp_path / name, retime) for name, retime in retimings.items()]

    def content(project, part):
        return [path.read_bytes() for path in sorted((project / "models/parts" / part).iterdir())]

    for part in ("finder/weak", "teller/weak"):
        assert (
            content(projects[0], part) == content(projects[1], part) == content(projects[2], part)
        )
    for project in projects[:2]:
        run_stages(project, "finder best")
    assert content(projects[0], "finder/best") != content(projects[1], "finder/best")
    with pytest.raises(EventcapError, match="no timed sentences"):
        run_stages(projects[2], "finder best")


def test_ablation_rows_change_one_setting_each(make_project, tmp_path):
    changes = {
        "many": {"choice": {"recall_weight": 50}},
        "single": {"choice": {"recall_weight": 50, "max_events": 1}},
        "likeliest": {"consensus": None},
        "pair": {"selection": {"max_overlap": 1, "min_score": 0, "max_events": 2}},
    }
    run_stages(make_project(tmp_path, changes=changes), "ablation")
    rows = {n: read_captions(tmp_path / f"data/captions/ours/ablation/{n}.json") for n in changes}
    counts = {name: {len(story) for story in row.values()} for name, row in rows.items()}
    assert min(counts["many"]) > 2
    assert (counts["single"], counts["pair"]) == ({1}, {2})
    assert all(e.sentence.endswith(".") for story in rows["likeliest"].values() for e in story)

    file = tmp_path / "params.yaml"
    file.write_text(file.read_text().replace('"recall_weight": 50', '"recal_weight": 50'))
    with pytest.raises(EventcapError, match=r"ablation.many.changes.choice.recal_weight: unknown"):
        run_stages(tmp_path, "ablation")


def test_an_unchanged_ablation_row_is_what_the_bundle_predicts(make_project, tmp_path):
    project = make_project(tmp_path, changes={"same": {}})
    file = project / "data/prepared/videos/val_1.json"
    # The first video's cells do not end on hundredths of a second, and the others need windows.
    videos = zip(read_annotations(file), (31.37, 64.0, 96.0), strict=True)
    write_annotations(file, [replace(video, duration=duration) for video, duration in videos])
    run_stages(project, "ablation")
    store, parts = FeatureStore(project / "data/features"), project / "models/parts"
    write_bundle(
        project / "bundle",
        "weak",
        parts / "finder/weak",
        parts / "teller/weak",
        store,
        ExtractConfig.model_construct(streams={}),
        TrainingData.of("", True, [32.0]),
    )
    predicted = TrainedModel(project / "bundle").events(
        [store.footage(video) for video in read_annotations(file)]
    )
    row = read_captions(project / "data/captions/ours/ablation/same.json")
    assert list(row.values()) == predicted
