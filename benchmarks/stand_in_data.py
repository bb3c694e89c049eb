"""A profile's data folder: the real annotations, with generated features of the true sizes, names
and formats. Nothing can be learned from them."""

import json
import shutil
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import real_data

I3D = "i3d_25fps_stack64step64_2stream_npy"
I3D_STRIDE, VGGISH_STRIDE, C3D_STRIDE, TSN_STRIDE = 2.56, 0.96, 8 / 30, 0.5
MISSING = 0.09  # of BMT's download
GLOVE_WORDS = 2_196_017
_SCENES, _ROWS_A_SCENE = 4096, 8


class Features:
    """Runs of rows around a few scenes, so that k-means and GloVe have work of the usual kind."""

    def __init__(self, width: int) -> None:
        self.rng = np.random.default_rng(width)
        self.scenes, self.noise = self.rng.random((2, _SCENES, width), np.float32) ** 4

    def __call__(self, seconds: float, stride: float) -> NDArray[np.float32]:
        count = int(seconds / stride)  # none for the shortest videos, as in the real download
        scenes = self.rng.integers(_SCENES, size=count // _ROWS_A_SCENE + 1).repeat(_ROWS_A_SCENE)
        return self.scenes[scenes[:count]] + self.noise[self.rng.integers(_SCENES, size=count)]


def _draw(video_id: str, salt: str = "") -> float:
    return zlib.crc32((salt + video_id.removeprefix("v_")).encode()) / 2**32


def _sampled(path: Path, share: float) -> dict[str, Any]:
    return {key: v for key, v in json.loads(path.read_bytes()).items() if _draw(key) < share}


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _write_npy(pattern: Path, durations: dict[str, float], width: int, stride: float) -> None:
    pattern.parent.mkdir(parents=True, exist_ok=True)
    features = Features(width)
    for key, seconds in durations.items():
        np.save(pattern.with_name(pattern.name.format(key)), features(seconds, stride))


def _write_i3d(folder: Path, durations: dict[str, float]) -> None:
    for stream in ("rgb", "flow"):
        _write_npy(folder / f"{{}}_{stream}.npy", durations, 1024, I3D_STRIDE)


def _write_glove(root: Path, videos: Iterable[Any], share: float) -> None:
    from eventcap.data.text import Vocabulary

    words = Vocabulary.fit(s for video in videos for s in video["sentences"]).words
    words += [f"unused{number}" for number in range(round(GLOVE_WORDS * share) - len(words))]
    vectors = [" ".join(f"{x:.5f}" for x in row) for row in Features(300).noise - 0.2]
    with (root / "glove.840B.300d.txt").open("w") as file:
        file.writelines(f"{word} {vectors[n % len(vectors)]}\n" for n, word in enumerate(words))


def _activitynet_annotations(root: Path, share: float) -> dict[str, float]:
    """Gives the duration of every video, the unannotated test videos among them."""
    real = real_data("annotations")
    captions = [f"activitynet-captions/{split}.json" for split in ("train", "val_1", "val_2")]
    actions, subsets = (
        f"activitynet-actions/{name}" for name in ("anet_anno_action.json", "video_info_new.csv")
    )
    files = {name: _sampled(real / name, share) for name in [*captions, actions]}
    for name, videos in files.items():
        _write(root / name, json.dumps(videos))
    shutil.copyfile(real / subsets, root / subsets)
    _write_glove(root, files[captions[0]].values(), share)
    durations = {key: video["duration_second"] for key, video in files.pop(actions).items()}
    return durations | {k: v["duration"] for own in files.values() for k, v in own.items()}


def _thumos(root: Path, share: float) -> None:
    real, durations = real_data("annotations") / "thumos14", dict[str, float]()
    for path in [*real.glob("*/*_val.txt"), *real.glob("*/*_test.txt")]:
        rows = [line.split() for line in path.read_text().splitlines() if line.strip()]
        rows = [row for row in rows if _draw(row[0]) < share]
        _write(root / path.relative_to(real), "".join("  ".join(row) + "\n" for row in rows))
        for video, _, end in rows:
            durations[video] = max(durations.get(video, 0), float(end) + 10)
    _write_i3d(root / "features", durations)


def _qvhighlights(root: Path, share: float) -> None:
    path = real_data("annotations") / "qvhighlights/highlight_val_release.jsonl"
    queries = [q for q in map(json.loads, path.read_text().splitlines()) if _draw(q["vid"]) < share]
    _write(root / path.name, "".join(json.dumps(query) + "\n" for query in queries))
    _write_i3d(root / "features", {query["vid"]: query["duration"] for query in queries})


def activitynet(root: Path, share: float) -> None:
    durations = _activitynet_annotations(root, share)
    found = {key: seconds for key, seconds in durations.items() if _draw(key, "lost") > MISSING}
    _write_i3d(root / I3D, found)
    _write_npy(root / "vggish_npy/{}.npy", found, 128, VGGISH_STRIDE)
    _thumos(root / "thumos14", share)
    _qvhighlights(root / "qvhighlights", share)


def activitynet_c3d(root: Path, share: float) -> None:
    import h5py

    durations, features = _activitynet_annotations(root, share), Features(500)
    with h5py.File(root / "sub_activitynet_v1-3.c3d.hdf5", "w") as file:
        for key, seconds in durations.items():
            file[f"{key}/c3d_features"] = features(seconds, C3D_STRIDE).astype(np.float64)


def youcook2(root: Path, share: float) -> None:
    real, database = real_data("annotations") / "youcook2", {}
    splits = {"training": "train.json", "validation": "val.json"}
    videos = {subset: _sampled(real / name, share) for subset, name in splits.items()}
    for subset, own in videos.items():
        for key, video in own.items():
            pairs = zip(video["timestamps"], video["sentences"], strict=True)
            steps = [{"segment": span, "sentence": sentence} for span, sentence in pairs]
            database[key[2:]] = {
                "duration": video["duration"],
                "subset": subset,
                "annotations": steps,
            }
    _write(root / "youcookii_annotations_trainval.json", json.dumps({"database": database}))
    _write_glove(root, videos["training"].values(), share)
    durations = {key: video["duration"] for key, video in database.items()}
    _write_npy(root / "features/{}_resnet.npy", durations, 2048, TSN_STRIDE)
    _write_npy(root / "features/{}_bn.npy", durations, 1024, TSN_STRIDE)


PROFILES: dict[str, Callable[[Path, float], None]] = {
    "activitynet": activitynet,
    "activitynet-c3d": activitynet_c3d,
    "youcook2": youcook2,
}
