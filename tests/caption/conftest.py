import json

import numpy as np
import pytest
from ruamel.yaml import YAML
from support import inside, write_video

import stages.bundle
import stages.extract
from benchmarks.caption import untrained_parts
from eventcap.data.annotations import write_annotations
from eventcap.data.store import FeatureStore
from eventcap.data.video import Event, Video
from eventcap.modeling.inputs import Inputs
from stages.common import paths

FPS = 3
FRAMES = {"a": 61, "b": 50, "c": 44, "d": 65}
NETWORK = {"size": 16, "base_channels": 8, "stages": 1}
STREAMS = {
    "frames": {"kind": "image", "weights": "seed:1", "fps": 1, "network": NETWORK},
    "rgb": {"kind": "imported", "files": "arrays/rgb/{id}.npy", "family": "made-up", "width": 6},
}


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """Bundles `frames` (made from videos) and `rgb` (imported), with untrained parts."""
    root, rng = tmp_path_factory.mktemp("project"), np.random.default_rng(0)
    (root / "videos").mkdir()
    (root / "arrays" / "rgb").mkdir(parents=True)
    for name, count in FRAMES.items():
        colours = rng.integers(0, 256, (count, 2, 2, 3), np.uint8)
        write_video(root / "videos" / f"{name}.mp4", colours.repeat(16, 1).repeat(16, 2), FPS)
        np.save(root / "arrays" / "rgb" / f"{name}.npy", rng.normal(size=(20, 6)))
    # Annotated to the whole second, so that no duration is the file's own.
    events = (Event(0, 4, "one"), Event(5, 9, "two"))
    videos = [Video(name, float(round(count / FPS)), events) for name, count in FRAMES.items()]
    write_annotations(root / paths.VIDEOS / "train_1.json", videos[:1])
    write_annotations(root / paths.VIDEOS / "val_1.json", videos[1:])
    write_annotations(root / paths.REFERENCES / "val_1.json", videos[1:])
    write_annotations(root / paths.REFERENCES / "val_2.json", [Video("v_c", 15.0, events[1:])])
    streams = {name: {**stream, "normalize": True} for name, stream in STREAMS.items()}
    settings = {
        "trial": {"steps": None, "val_videos": None, "taught_videos": None},
        "data": {"name": "Noise", "synthetic": True, "root": "."},
        "extract": {"videos": "videos", "streams": streams},
        "recipes": {
            name: {
                "proposer": f"{name}/proposer",
                "captioner": f"{name}/captioner",
                "paper": "ours",
            }
            for name in STREAMS
        },
    }
    YAML().dump(settings, root / "params.yaml")
    with inside(root):
        stages.extract.main()
        store = FeatureStore(paths.FEATURES)
        for name in STREAMS:
            inputs = Inputs.fit([name], store, [store.footage(videos[0])])
            untrained_parts(paths.PARTS / name, inputs, 8, 30, 4)
            stages.bundle.main(name)
    return root


@pytest.fixture
def command(run_cli):
    return lambda *arguments: run_cli("caption", *arguments)


@pytest.fixture
def edit_json():
    def edit(path, **changes):
        path.write_text(json.dumps(json.loads(path.read_text()) | changes))

    return edit
