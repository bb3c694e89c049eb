"""Read a teacher's set, drop the videos that the target reserves, and build its features."""

from pathlib import Path

from eventcap.core.errors import EventcapError
from eventcap.core.files import atomic
from eventcap.corpora.teachers import TeacherSet
from eventcap.data.annotations import write_annotations
from eventcap.data.dataset import held_out
from eventcap.data.store import FeatureStore
from eventcap.features.build import build_store
from eventcap.features.config import ExtractConfig
from eventcap.modeling.inputs import Expression, stream_names
from stages.common import paths
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import load_split
from stages.weak.paths import TEACHER_SETS


def main(name: str) -> None:
    config = load_params(f"teacher_data.{name}", TeacherSet)
    streams = stream_names([load_params("bmn.input", Expression)])
    extraction = config.extraction(load_params("extract", ExtractConfig), streams)
    reserved = load_split(paths.VIDEOS, "heldout") + load_split(paths.VIDEOS, "val")
    marked = config.marked([video.id for video in reserved])
    videos, sources = config.timed(marked, extraction), {v.id: v.source for v in marked}
    held = held_out({sources[video.id] for video in videos}, config.heldout)
    splits = {
        "train": [video for video in videos if sources[video.id] not in held],
        "heldout": [video for video in videos if sources[video.id] in held],
    }
    with atomic(TEACHER_SETS / name) as folder:
        root, train_ids = Path(config.root), [video.id for video in splits["train"]]
        out, cache = folder / "features", paths.WORK / "teacher_data" / name
        build_store(root, videos, train_ids, extraction, out, cache, pca_from=paths.FEATURES)
        stores = FeatureStore(out), FeatureStore(paths.FEATURES)
        for stream in streams:
            made = [store.stream(stream).source for store in stores]
            config.require_family(stream, *((source.family, source.width) for source in made))
        for split, members in splits.items():
            if not any(video.id in stores[0] for video in members):
                raise EventcapError(
                    f"{root}: no {split} video has both spans and features; add videos, or "
                    f"change teacher_data.{name}.heldout"
                )
            write_annotations(folder / f"{split}_1.json", members)


if __name__ == "__main__":
    run(main)
