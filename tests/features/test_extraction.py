import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest
import torch
from PIL import Image
from support import write_video

from eventcap.core.errors import EventcapError
from eventcap.core.files import write_json
from eventcap.data.store import FeatureStore
from eventcap.data.video import Video
from eventcap.features import ray_executor
from eventcap.features.build import build_store
from eventcap.features.cache import file_key
from eventcap.features.decoding import frames_at
from eventcap.features.extractor import Extractor

FRAMES = {"a": 24, "b": 40, "c": 17, "short": 1}
VIDEOS = [Video(name, count / 8) for name, count in FRAMES.items()]


@pytest.fixture
def root(tmp_path, drifting):
    for seed, (name, count) in enumerate(FRAMES.items()):
        write_video(tmp_path / "videos" / f"{name}.mp4", drifting(count, seed))
    return tmp_path


@pytest.fixture
def decoded(monkeypatch):
    """The videos that were extracted, with their streams."""
    calls, extract = [], Extractor._extract

    def spy(self, path, streams, submit):
        calls.append((path.stem, *streams))
        return extract(self, path, streams, submit)

    monkeypatch.setattr(Extractor, "_extract", spy)
    return calls


def build(root, config, videos=VIDEOS, out="store", cache="cache", train=("a", "b"), **more):
    build_store(root, videos, train, config, root / out, root / cache, **more)
    return FeatureStore(root / out)


@pytest.mark.parametrize("change", [{}, {"pca": 4, "precision": "auto"}])
def test_copied_sources_give_the_stored_rows_on_any_number_of_threads(root, configure, change):
    store = build(root, configure("rgb", "flow", "frames", change=change))
    assert [len(store.stream("flow")[name].rows) for name in FRAMES] == [11, 19, 7, 1]
    assert [len(store.stream("frames")[name].rows) for name in FRAMES] == [6, 10, 4, 1]
    assert [stream["a"].stride for stream in store.streams.values()] == [0.25, 0.5, 0.25]
    copies = {n: shutil.copytree(root / "store" / n / "source", root / n) for n in store.streams}
    extractor, threads = Extractor.from_sources(copies), torch.get_num_threads()
    torch.set_num_threads(threads + 2)
    try:
        for video in VIDEOS:
            footage = extractor.footage(root / "videos" / f"{video.id}.mp4")
            assert (footage.id, footage.duration) == (video.id, video.duration)
            for name, track in store.footage(video).tracks.items():
                np.testing.assert_array_equal(footage.tracks[name].rows, track.rows)
        assert torch.get_num_threads() == threads + 2
    finally:
        torch.set_num_threads(threads)


def test_only_what_is_missing_is_computed(root, configure, decoded, drifting):
    def computed(*arguments):
        decoded.clear()
        build(root, *arguments)
        return sorted(decoded)

    assert computed(configure("rgb"), VIDEOS[:2]) == [("a", "rgb"), ("b", "rgb")]
    assert computed(configure("rgb"), VIDEOS[:3]) == [("c", "rgb")]
    assert computed(configure("rgb", change={"pca": 2, "normalize": False}), VIDEOS[:3]) == []
    assert computed(configure("rgb", "flow"), VIDEOS[:1]) == [("a", "flow")]
    for change in [{"weights": "seed:1"}, {"stride": 4}, {"precision": "bfloat16"}]:
        assert computed(configure("rgb", change=change), VIDEOS[:1]) == [("a", "rgb")]
    write_video(root / "videos/b.mp4", drifting(40, seed=9))
    assert computed(configure("rgb"), VIDEOS[:3]) == [("b", "rgb")]
    for entry in root.glob("cache/*/*"):  # as after a power cut
        entry.write_bytes(entry.read_bytes()[:-1])
    assert computed(configure("rgb"), VIDEOS[:1]) == [("a", "rgb")]


KILLED_AT_THE_THIRD_VIDEO = """
import os, signal, sys
from pathlib import Path
from eventcap.data.video import Video
from eventcap.features import build, cache, config

def save_and_die(tensors, path, metadata, save=cache.save_file):
    save(tensors, path, metadata)
    if len(list(path.parent.iterdir())) == 3:
        os.kill(os.getpid(), signal.SIGKILL)

cache.save_file, root = save_and_die, Path(sys.argv[1])
settings = config.ExtractConfig.model_validate_json(sys.argv[2])
videos = [Video("a", 3), Video("b", 5), Video("c", 2), Video("short", 0.1)]
build.build_store(root, videos, ["a", "b"], settings, root / "store", root / "cache")
"""


def test_a_killed_run_is_resumed_and_leaves_nothing_behind(root, configure, decoded):
    config = configure("rgb")
    run = [sys.executable, "-c", KILLED_AT_THE_THIRD_VIDEO, root, config.model_dump_json()]
    assert subprocess.run(run).returncode == -signal.SIGKILL
    assert not (root / "store").exists() and len(list(root.rglob(".partial-*"))) == 2
    build(root, config)
    assert sorted(decoded) == [("c", "rgb"), ("short", "rgb")]
    assert not list(root.rglob(".partial-*"))
    build(root, config, out="unbroken", cache="other")
    for file in ("rows.f32", "index.json"):
        assert len({(root / out / "rgb" / file).read_bytes() for out in ("store", "unbroken")}) == 1


def test_videos_of_one_size_date_and_opening_are_told_apart(tmp_path):
    for name in "ab":
        (tmp_path / name).write_bytes(bytes(2**19) + name.encode() * 2**19)
        os.utime(tmp_path / name, (0, 0))
    assert file_key(tmp_path / "a") != file_key(tmp_path / "b")


def test_a_broken_video_is_named_while_the_rest_go_on(root, configure, decoded):
    (root / "videos/a.mp4").write_text("<html>Not found</html>")
    with pytest.raises(EventcapError, match=r"1 of 4 videos.*a\.mp4: not a readable video"):
        build(root, configure("rgb"))
    assert not (root / "store").exists()
    decoded.clear()
    assert list(build(root, configure("rgb", max_skipped=0.25)).stream("rgb")) == [
        "b",
        "c",
        "short",
    ]
    assert decoded == [("a", "rgb")]
    with pytest.raises(EventcapError, match=r"lasts 5\.0 s, not 50 as annotated"):
        build(root, configure("rgb"), [Video("b", 50)])


def test_pca_is_that_of_the_training_rows(root, configure):
    raw = build(root, configure("rgb"), out="raw").stream("rgb")
    config = configure("rgb", change={"pca": 3})
    reduced = build(root, config).stream("rgb")
    train = np.concatenate([raw["a"].rows, raw["b"].rows]).astype(float)
    axes = np.linalg.svd(train - train.mean(0))[2][:3]
    expected = (raw["c"].rows - train.mean(0)) @ axes.T
    np.testing.assert_allclose(abs(reduced["c"].rows), abs(expected), atol=2e-3)
    own = build(root, config, out="own", train=["c"]).stream("rgb")
    shared = build(root, config, out="shared", train=["c"], pca_from=root / "store").stream("rgb")
    assert shared.source.family == reduced.source.family
    assert len({raw.source.family, reduced.source.family, own.source.family}) == 3


def test_a_still_image_embeds_as_a_frame_does(root, configure, drifting):
    path = write_video(root / "videos/a.mp4", drifting(24))
    stored = build(root, configure("frames"), VIDEOS[:1]).stream("frames")["a"].rows
    files = [root / f"{row}.png" for row in range(6)]
    for file, picture in zip(files, frames_at(path, np.arange(0.25, 3, 0.5).tolist()), strict=True):
        Image.fromarray(picture).save(file)
    extractor = Extractor.from_sources({"frames": root / "store/frames/source"})
    np.testing.assert_array_equal(extractor.embed_images("frames", files), stored)


def test_imported_features_cannot_be_made_again(tmp_path):
    write_json(tmp_path / "source.json", {"family": "bmt", "width": 3, "settings": {}})
    with pytest.raises(EventcapError, match="'bmt' were imported"):
        Extractor.from_sources({"rgb": tmp_path})


def test_ray_stays_on_loopback_and_outlives_a_worker(root, configure, monkeypatch):
    pytest.importorskip("ray")
    monkeypatch.setenv("RAY_OVERRIDE_RESOURCES", '{"CPU": 1}')
    expected = build(root, configure("rgb"), out="local", cache="local-cache").stream("rgb")
    extract, marker = ray_executor._extract, root / "killed"

    def die_once(run, shipped, job):
        if job[0].stem == "b" and not marker.exists():
            marker.touch()
            psutil.Process().kill()
        return extract(run, shipped, job)

    monkeypatch.setattr(ray_executor, "_extract", die_once)
    # Earlier tests may have left a connection to the model hub open in this process.
    earlier = {connection.laddr for connection in psutil.Process().net_connections()}
    with ray_executor.cluster(None):
        found = build(root, configure("rgb", executor="ray")).stream("rgb")
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        assert not any("dashboard.py" in " ".join(member.cmdline()) for member in family)
        hosts = {c.laddr.ip for p in family for c in p.net_connections() if c.laddr not in earlier}
        assert hosts and hosts <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert marker.exists()
    for name in FRAMES:
        np.testing.assert_array_equal(found[name].rows, expected[name].rows)
