import json
import shutil
from itertools import pairwise

import numpy as np
import pytest
from support import run_stages

from eventcap.api import Model, caption
from eventcap.bundle import TrainingData, write_bundle
from eventcap.captioning import kinds as captioners
from eventcap.captioning.captioner import Captioner
from eventcap.core.errors import EventcapError
from eventcap.data.store import FeatureStore, Footage, Track
from eventcap.data.submission import read_captions
from eventcap.features.config import ExtractConfig
from eventcap.inference.trained import TrainedModel
from eventcap.proposals import kinds as proposers
from eventcap.proposals.anchors import AnchorProposer

VAL = "data/prepared/references/val_1.json"


@pytest.fixture(scope="module")
def predictions(project):
    run_stages(project, "predict frames", "predict rgb")
    return {path.stem: read_captions(path) for path in project.glob("reports/predictions/*")}


@pytest.fixture
def copy(project, tmp_path):
    return shutil.copytree(project / "models/frames", tmp_path / "elsewhere")


def test_a_bundle_is_json_and_safetensors_and_names_no_local_path(project):
    files = [path for path in (project / "models/frames").rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".safetensors"}
    assert not any(str(project).encode() in path.read_bytes() for path in files)
    assert [path.name for path in (project / "models/frames/sources").iterdir()] == ["frames"]
    assert Model(project / "models/frames").description == "frames, trained on Noise (synthetic)"


def test_a_copied_bundle_gives_the_pipelines_events_from_video_files(project, predictions, copy):
    expected, model = predictions["frames"], Model(copy)
    assert all(len(events) > 1 for events in expected.values())
    assert model.caption([project / "videos" / f"{name}.mp4" for name in "dcb"]) == expected
    assert model.caption(project / "videos/c.mp4") == {"c": expected["c"]}
    # The test can fail: some event ends with its video, where the annotation is a third out.
    assert {events[-1].end for events in expected.values()} & {16.67, 14.67, 21.67}


@pytest.mark.parametrize("folder", ["data/features", ".", "arrays", "arrays/rgb"])
def test_stores_and_arrays_give_the_pipelines_events(project, predictions, folder):
    assert caption(project / VAL, project / "models/rgb", project / folder) == predictions["rgb"]


def test_predict_writes_a_row_for_the_tables(project, predictions):
    row = {path.stem: read_captions(path) for path in project.glob("data/predictions/rgb/*")}
    assert {name: list(captions) for name, captions in row.items()} == {
        "top": ["b", "c", "d"],
        "true_1": ["b", "c", "d"],
        "true_2": ["v_c"],
    }
    assert [(event.start, event.end) for event in row["true_1"]["d"]] == [(0, 4), (5, 9)]
    assert row["true_2"]["v_c"] == row["true_1"]["c"][1:]
    assert 50 < len(row["top"]["b"]) <= 100


def test_a_later_format_is_refused_before_its_keys_are(copy, edit_json):
    edit_json(copy / "bundle.json", format=2, novelty=True)
    with pytest.raises(EventcapError, match=r"format 2, but this release reads format 1; upgrade"):
        Model(copy)


def test_a_part_cannot_lie_outside_its_bundle(copy, edit_json):
    edit_json(copy / "bundle.json", proposer="../other")
    with pytest.raises(EventcapError, match=r"bundle\.json: proposer"):
        Model(copy)


def test_damaged_weights_are_named(project, copy):
    (copy / "captioner/weights.safetensors").write_bytes(b"\x80\x04not tensors")
    with pytest.raises(EventcapError, match="captioner: damaged weights"):
        caption(project / "videos/a.mp4", copy)


def test_features_of_another_family_are_refused(project, tmp_path, edit_json):
    store = shutil.copytree(project / "data/features", tmp_path / "store")
    edit_json(store / "rgb/source/source.json", family="other")
    with pytest.raises(EventcapError, match=r"rgb is other .* trained on made-up"):
        caption(project / VAL, project / "models/rgb", store)


def test_another_videos_rows_are_refused(project, tmp_path):
    (tmp_path / "b.json").write_text(json.dumps({"b": {"duration": 300}}))
    with pytest.raises(EventcapError, match=r"features of b last 17.0 s, but the video 300.0 s"):
        caption(tmp_path / "b.json", project / "models/rgb", project / "data/features")


def test_imported_features_cannot_be_made_from_a_video(project):
    with pytest.raises(EventcapError, match=r"trained on imported rgb \(made-up\).*--features"):
        caption(project / "videos/a.mp4", project / "models/rgb")


def test_a_wrong_folder_of_arrays_is_told_the_layout(project, tmp_path):
    with pytest.raises(EventcapError, match=r"none of these videos as arrays/rgb/\{id\}\.npy"):
        caption(project / VAL, project / "models/rgb", tmp_path)


def test_a_model_that_reads_speech_never_runs_without_it(project, copy, edit_json):
    edit_json(copy / "bundle.json", speech=["speech/{id}.vtt"])
    with pytest.raises(EventcapError, match="trained on imported speech"):
        caption(project / "videos/a.mp4", copy)
    shutil.copytree(project / "models/rgb", copy, dirs_exist_ok=True)
    edit_json(copy / "bundle.json", speech=["speech/{id}.vtt"])
    with pytest.raises(EventcapError, match=r"speech/\{id\}\.vtt: no such files"):
        caption(project / VAL, copy, project)
    with pytest.raises(EventcapError, match="features: holds no speech"):
        caption(project / VAL, copy, project / "data/features")


def test_one_part_in_both_roles_is_stored_and_loaded_once(project, tmp_path, monkeypatch):
    class Both(AnchorProposer, Captioner):
        pass

    monkeypatch.setattr(Captioner, "__init__", AnchorProposer.__mro__[1].__init__)
    monkeypatch.setattr(proposers, "KINDS", [Both])
    monkeypatch.setattr(captioners, "KINDS", [])
    part, store = project / "models/parts/rgb/proposer", FeatureStore(project / "data/features")
    streams = json.loads((project / "models/rgb/bundle.json").read_text())["imported"]
    layout, data = ExtractConfig(streams=streams), TrainingData.of("Noise", True, [20])
    write_bundle(tmp_path / "both", "both", part, part, store, layout, data)
    names = {path.name for path in (tmp_path / "both").iterdir()}
    assert names == {"bundle.json", "model", "sources"}
    model = TrainedModel(tmp_path / "both")
    assert model.captioner is model.proposer


def test_two_hours_are_read_in_windows_of_the_training_length(project):
    model = TrainedModel(project / "models/rgb")
    rows = np.random.default_rng(0).standard_normal((7200, 6), np.float32)
    lengths, find = [], model.proposer.find_events
    model.proposer.find_events = lambda videos: lengths.append(videos[0].duration) or find(videos)
    (events,) = model.events([Footage("long", 7200, {"rgb": Track(rows, 1.0)})])
    assert max(lengths) <= 25
    assert events[0].start < 20 and 7180 < events[-1].end <= 7200
    assert all(a.start < a.end <= b.start for a, b in pairwise(events))


def test_a_long_video_with_as_few_rows_as_in_training_is_read_whole(project):
    video = Footage("sparse", 7200, {"rgb": Track(np.ones((20, 6), np.float32), 360.0)})
    assert len(list(TrainedModel(project / "models/rgb").windows(video))) == 1
