"""What tests of several folders need: video files, and stages run in this process."""

import os
import sys
from contextlib import chdir, contextmanager
from fractions import Fraction
from importlib import import_module
from pathlib import Path

import av
import numpy as np

from stages.common import params

ROOT = Path(__file__).resolve().parents[1]


def activated():
    """The variables of a user who has activated the environment."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return os.environ | {"PATH": path, "PYTHONSAFEPATH": ""}


@contextmanager
def inside(project):
    """A stage reads params.yaml once, so this process must forget it on the way in and out."""
    params._all_params.cache_clear()
    try:
        with chdir(project):
            yield
    finally:
        params._all_params.cache_clear()


def run_stages(project, *commands):
    """Each command is a stage's name, and its item if it has any: "teacher action"."""
    with inside(project):
        for name, *item in map(str.split, commands):
            import_module(f"stages.{name}").main(*item)


def write_video(path, pictures, fps=8, codec="libx264", pixels="yuv420p", times=None, **more):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", options=more.get("muxer", {})) as file:
        stream = file.add_stream(codec, fps, options=more.get("encoder", {}))
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.pix_fmt = pixels
        stream.codec_context.thread_count = 1
        if times:
            stream.codec_context.time_base = Fraction(1, 1000)
        if "turn" in more:
            stream.set_display_rotation(more["turn"], hflip=more.get("mirror", False))
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            if times:
                frame.pts, frame.time_base = round(times[number] * 1000), Fraction(1, 1000)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path
