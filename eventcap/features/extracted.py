"""The streams that are computed from video files: fill the cache, then write them from it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from eventcap.core.errors import EventcapError
from eventcap.core.progress import console, progress
from eventcap.data.store import Source, Track, write_stream
from eventcap.data.video import Video
from eventcap.features import sources
from eventcap.features.cache import RowCache, file_key
from eventcap.features.config import ExtractConfig
from eventcap.features.extractor import Extractor, Job, Outcome
from eventcap.features.imported import durations_agree
from eventcap.features.pca import Pca


class ExtractedStreams:
    def __init__(self, config: ExtractConfig, store: Path, cache: Path) -> None:
        self._config = config
        self._folders = {name: store / name / "source" for name in config.extracted}
        self._streams = {
            name: sources.save_weights(stream, self._folders[name])
            for name, stream in config.extracted.items()
        }
        self._caches = {
            name: RowCache(
                cache,
                sources.family(stream, self._folders[name])
                + stream.model_dump_json(exclude={"normalize", "pca"}),
            )
            for name, stream in self._streams.items()
        }
        self._keys: dict[str, str] = {}

    def compute(self, files: Mapping[Video, Path]) -> Iterator[tuple[str, str]]:
        """Bring the cache up to date; yield the id and the fault of each video that has one."""
        jobs: dict[Video, Job] = {}
        for video, path in files.items():
            try:
                key = self._keys[video.id] = file_key(path)
            except OSError as error:
                yield video.id, f"{path}: {error.strerror}"
                continue
            if lacking := [name for name, rows in self._caches.items() if not rows.describe(key)]:
                jobs[video] = (path, lacking)
        console.print(f"extracting {len(jobs)} videos; {len(self._keys) - len(jobs)} are cached")
        outcomes = progress(self._run(list(jobs.values())), "extracting", len(jobs))
        for video, outcome in zip(jobs, outcomes, strict=True):
            if isinstance(outcome, EventcapError):
                yield video.id, str(outcome)
            elif not all(np.isfinite(track.rows).all() for track in outcome.tracks.values()):
                yield video.id, f"{files[video]}: a network gave NaN; check its weights"
            else:
                for name, track in outcome.tracks.items():
                    self._caches[name].write(self._keys[video.id], track, outcome.duration)
        cache = next(iter(self._caches.values()))
        for video, path in files.items():
            entry = cache.describe(self._keys[video.id]) if video.id in self._keys else None
            if entry and not durations_agree(entry[1], video.duration):
                yield (
                    video.id,
                    f"{path}: lasts {entry[1]:.1f} s, not {video.duration:g} as annotated",
                )

    def _run(self, jobs: Sequence[Job]) -> Iterator[Outcome]:
        needed = {name: self._streams[name] for _, names in jobs for name in names}
        if needed and self._config.executor == "ray":
            from eventcap.features.ray_executor import run_on_ray

            return run_on_ray(needed, self._folders, jobs, self._config.ray_address)
        backbones = {n: sources.load_backbone(s, self._folders[n]) for n, s in needed.items()}
        return Extractor(backbones).run(jobs)

    def write(self, ids: Sequence[str], train_ids: Collection[str], pca_from: Path | None) -> None:
        for name, stream in self._streams.items():
            folder, cache = self._folders[name], self._caches[name]
            pca = None
            if stream.pca:
                shared = pca_from and pca_from / name / "source"
                pca = Pca.load(shared) if shared else self._fit_pca(name, stream.pca, train_ids)
                pca.save(folder)
            width = len(pca.components) if pca else cache.read(self._keys[ids[0]]).rows.shape[1]
            family, settings = sources.family(stream, folder), stream.model_dump(mode="json")
            source = Source(family=family, width=width, settings=settings)
            tracks = ((i, _projected(cache.read(self._keys[i]), pca)) for i in ids)
            write_stream(folder.parent, source, tracks, train_ids if stream.normalize else ())

    def _fit_pca(self, name: str, width: int, train_ids: Collection[str]) -> Pca:
        cache, keys = self._caches[name], [self._keys[video_id] for video_id in train_ids]
        total = sum(entry[0] for key in keys if (entry := cache.describe(key)))
        return Pca.fit((cache.read(key).rows for key in keys), total, width, name)


def _projected(track: Track, pca: Pca | None) -> Track:
    return Track(pca(track.rows), track.stride) if pca else track
