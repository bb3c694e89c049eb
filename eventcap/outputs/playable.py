"""Browsers play few formats. A video in any other gets a copy in H.264 and AAC."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av

from eventcap.core.files import atomic
from eventcap.features.decoding import VideoFile, open_video

MAX_SIDE = 1280
_MP4 = ({"h264"}, {"aac", "mp3"})
_CODECS = {".mp4": _MP4, ".m4v": _MP4, ".webm": ({"vp8", "vp9", "av1"}, {"opus", "vorbis"})}
_SAMPLE_RATE = 48_000
_TICK = Fraction(1, 90_000)


def browsers_play(path: Path) -> bool:
    pictures, sounds = _CODECS.get(path.suffix.lower(), (set(), set()))
    with open_video(path) as file:
        container, video = file.container, file.stream.codec_context
        audio = [stream.codec_context for stream in container.streams.audio[:1]]
        return (
            container.format.name.startswith(("mov", "matroska"))
            and video.codec.canonical_name in pictures
            and video.pix_fmt in ("yuv420p", "yuvj420p")
            and all(sound and sound.codec.canonical_name in sounds for sound in audio)
        )


def write_playable(path: Path, copy: Path) -> None:
    """An upright copy whose clock is that of the events: it starts at the first frame."""
    with (
        atomic(copy) as scratch,
        open_video(path) as video,
        open_video(path) as source,  # read again, for its sound
        scratch.open("wb") as file,
        av.open(file, "w", "mp4") as out,
    ):
        rate = Fraction(video.rate).limit_denominator(1001)
        pictures = out.add_stream("libx264", rate, {"preset": "veryfast", "crf": "23"})
        pictures.codec_context.time_base = _TICK
        heard = any(stream.codec_context for stream in source.container.streams.audio[:1])
        sound = out.add_stream("aac", _SAMPLE_RATE, layout="stereo") if heard else None
        samples = _samples(source) if heard else iter(())
        codec, start, last, sound_end = pictures.codec_context, 0.0, -1, 0.0
        for frame, until in video.frames():
            if last < 0:
                size = video.scaler.shown_size(frame)
                factor = min(1, MAX_SIDE / max(size))
                codec.width, codec.height = (2 * max(1, round(side * factor / 2)) for side in size)
                codec.pix_fmt = "yuv420p"
            pixels = video.scaler.scale(frame, codec.width, codec.height, "BILINEAR")
            shown = av.VideoFrame.from_ndarray(pixels.copy(), "rgb24")
            shown.time_base, last = _TICK, max(round(start / _TICK), last + 1)
            shown.pts, start = last, until
            out.mux(pictures.encode(shown))
            while sound and sound_end < until and (piece := next(samples, None)):
                sound_end = piece.time or 0
                out.mux(sound.encode(piece))
        out.mux(pictures.encode())
        if sound:
            out.mux(sound.encode())


def _samples(source: VideoFile) -> Iterator[av.AudioFrame]:
    """The sound from the first picture's time on, as one unbroken run of samples."""
    video, audio = source.stream, source.container.streams.audio[0]
    starts = [float((s.start_time or 0) * (s.time_base or 0)) for s in (audio, video)]
    position = round((starts[0] - starts[1]) * _SAMPLE_RATE)
    resampler = av.AudioResampler("fltp", "stereo", _SAMPLE_RATE)
    for packet in source.container.demux(audio):
        try:
            frames = packet.decode()
        except av.InvalidDataError:  # AVI files often begin or end with part of a packet
            continue
        for frame in frames:
            frame.pts = None
            for piece in resampler.resample(frame):
                piece.pts, piece.time_base = position, Fraction(1, _SAMPLE_RATE)
                if position >= 0:
                    yield piece
                position += piece.samples
