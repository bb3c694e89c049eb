import contextlib
import json

import av
import numpy as np
import pytest
from ruamel.yaml import YAML

import stages.bundle
import stages.extract
from benchmarks.caption import untrained_parts
from eventcap.data.annotations import write_annotations
from eventcap.data.store import FeatureStore
from eventcap.data.video import Event, Video
from eventcap.modeling.inputs import Inputs
from stages.common import params, paths

FPS = 3
FRAMES = {"a": 61, "b": 50, "c": 44, "d": 65}
NETWORK = {"size": 16, "base_channels": 8, "stages": 1}
STREAMS = {
    "frames": {"kind": "image", "weights": "seed:1", "fps": 1, "network": NETWORK},
    "rgb": {"kind": "imported", "files": "arrays/rgb/{id}.npy", "family": "made-up", "width": 6},
}


@pytest.fixture(scope="session")
def write_video():
    def write(path, frames, codec="libx264", fps=FPS):
        with av.open(str(path), "w") as container:
            stream = container.add_stream(codec, fps)
            context = stream.codec_context
            context.height, context.width = frames.shape[1:3]
            context.pix_fmt, context.thread_count = "yuv420p", 1
            for frame in frames:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
            container.mux(stream.encode())
        return path

    return write


@pytest.fixture(scope="session")
def in_project():
    @contextlib.contextmanager
    def enter(root):
        params._all_params.cache_clear()
        with contextlib.chdir(root):
            yield
        params._all_params.cache_clear()

    return enter


@pytest.fixture(scope="session")
def project(tmp_path_factory, write_video, in_project):
    """Bundles `frames` (made from videos) and `rgb` (imported), with untrained parts."""
    root, rng = tmp_path_factory.mktemp("project"), np.random.default_rng(0)
    (root / "videos").mkdir()
    (root / "arrays" / "rgb").mkdir(parents=True)
    for name, count in FRAMES.items():
        colours = rng.integers(0, 256, (count, 2, 2, 3), np.uint8)
        write_video(root / "videos" / f"{name}.mp4", colours.repeat(16, 1).repeat(16, 2))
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
    with in_project(root):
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
