"""Writing the demo's sets, each in the layout of the real data that it stands in for."""

import io
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from PIL import Image
from pydantic import Field, PositiveInt

from eventcap.core.config import Config
from eventcap.core.files import atomic, write_json, write_text
from eventcap.core.progress import progress
from eventcap.data.annotations import write_annotations
from eventcap.data.video import Event, Video
from eventcap.demo.language import describe
from eventcap.demo.pixels import draw_scene, draw_still, write_video
from eventcap.demo.scenes import CAPTIONED, TEACHERS, Scene, plan_scene, plan_still
from eventcap.demo.soundtrack import audio_rows, narrate
from eventcap.outputs.subtitles import srt, webvtt

NARRATED, SRT = 0.8, 0.25  # shares of the captioned videos, and of their subtitle files
DISAGREEMENT = 0.1  # how far the second annotation may move a boundary, in event lengths
VALIDATION_EVERY = 5  # a teacher's set is split 4:1
CAPTIONS_AN_IMAGE = 2


class RenderConfig(Config):
    train_videos: PositiveInt
    val_videos: PositiveInt
    teacher_videos: int = Field(ge=VALIDATION_EVERY)
    images: PositiveInt
    side: int = Field(ge=32, le=1024, multiple_of=2)  # H.264 keeps colour at half the resolution
    fps: int = Field(ge=2, le=60)


def render_demo(folder: Path, config: RenderConfig, seed: int) -> None:
    """Write every set under `folder`, which is replaced only once all is written."""
    with atomic(folder) as scratch, ProcessPoolExecutor() as pool:
        renderer = _Renderer(scratch, config, seed)
        renderer.captioned_set(pool)
        for name in TEACHERS:
            renderer.teacher_set(name, pool)
        renderer.image_set()


@dataclass(frozen=True)
class _Renderer:
    root: Path
    config: RenderConfig
    seed: int

    def captioned_set(self, pool: Executor) -> None:
        folder = self.root / "captions"
        for part in ("videos", "audio", "speech"):
            (folder / part).mkdir(parents=True)
        train = _ids("v_train", self.config.train_videos)
        ids = train + _ids("v_val", self.config.val_videos)
        rendered = pool.map(self._captioned_video, ids, chunksize=8)
        first, second = zip(*progress(rendered, "captions", len(ids)), strict=True)
        write_annotations(folder / "train.json", first[: len(train)])
        write_annotations(folder / "val_1.json", first[len(train) :])
        write_annotations(folder / "val_2.json", second[len(train) :])

    def teacher_set(self, name: str, pool: Executor) -> None:
        (self.root / name / "videos").mkdir(parents=True)
        ids = _ids(name, self.config.teacher_videos)
        rendered = pool.map(partial(self._teacher_video, name), ids, chunksize=8)
        database = {}
        for number, scene in enumerate(progress(rendered, name, len(ids))):
            database[ids[number]] = {
                "duration": scene.duration,
                "subset": "training" if (number + 1) % VALIDATION_EVERY else "validation",
                "annotations": [
                    {"segment": [actor.start, actor.end], "label": actor.meaning.motion}
                    for actor in scene.actors
                    if not actor.faint
                ],
            }
        content = {"version": "demo", "database": database}
        write_json(self.root / name / "annotations.json", content, indent=None)

    def image_set(self) -> None:
        folder = self.root / "images"
        (folder / "images").mkdir(parents=True)
        images = []
        captions: list[dict[str, Any]] = []
        for number, name in enumerate(_ids("image", self.config.images)):
            rng = self._rng(name)
            actor = plan_still(rng)
            picture = Image.fromarray(draw_still(actor, self.config.side, rng)[0])
            picture.save(folder / "images" / f"{name}.jpg", quality=90)
            images.append({"id": number, "file_name": f"{name}.jpg"})
            for _ in range(CAPTIONS_AN_IMAGE):
                caption = describe(actor.meaning, rng)
                captions.append({"id": len(captions), "image_id": number, "caption": caption})
        content = {"images": images, "annotations": captions}
        write_json(folder / "captions.json", content, indent=None)

    def _captioned_video(self, video_id: str) -> tuple[Video, Video]:
        folder, rng = self.root / "captions", self._rng(video_id)
        scene = plan_scene(CAPTIONED, self.config.fps, rng, narrated=rng.random() < NARRATED)
        self._film(folder, video_id, scene, rng)
        np.save(sound := io.BytesIO(), audio_rows(scene, rng))  # its own writes lose their errno
        (folder / "audio" / f"{video_id}.npy").write_bytes(sound.getvalue())
        if scene.narrated:
            suffix, subtitles = ("srt", srt) if rng.random() < SRT else ("vtt", webvtt)
            write_text(folder / "speech" / f"{video_id}.{suffix}", subtitles(narrate(scene, rng)))
        return _annotate(video_id, scene, 0, rng), _annotate(video_id, scene, 1, rng)

    def _teacher_video(self, name: str, video_id: str) -> Scene:
        rng = self._rng(video_id)
        scene = plan_scene(TEACHERS[name], self.config.fps, rng)
        self._film(self.root / name, video_id, scene, rng)
        return scene

    def _film(self, folder: Path, video_id: str, scene: Scene, rng: Generator) -> None:
        frames = draw_scene(scene, self.config.side, self.config.fps, rng)
        write_video(folder / "videos" / f"{video_id}.mp4", frames, self.config.fps)

    def _rng(self, name: str) -> Generator:
        """An item depends on its name and the seed alone, not on the size of any set."""
        return np.random.default_rng([self.seed, *name.encode()])


def _ids(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number:04}" for number in range(count)]


def _annotate(video_id: str, scene: Scene, style: int, rng: Generator) -> Video:
    """Style 0 has the exact boundaries."""
    events = []
    for actor in scene.actors:
        shifts = style * DISAGREEMENT * (actor.end - actor.start) * rng.uniform(-1, 1, 2)
        span = np.array([actor.start, actor.end]) + shifts
        start, end = span.round(2).clip(0, scene.duration).tolist()
        events.append(Event(start, end, describe(actor.meaning, rng, style)))
    return Video(video_id, scene.duration, tuple(sorted(events, key=lambda event: event.start)))
