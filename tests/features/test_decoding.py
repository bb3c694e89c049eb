import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write_video

from eventcap.core.errors import EventcapError
from eventcap.features import decoding
from eventcap.features.decoding import frames_at, probe
from eventcap.features.flow import window_flow
from eventcap.features.inputs import VideoFolder, list_videos
from eventcap.features.windows import Batch, Sampling, Windows


def counting(count, step=10):
    """Frame n is a flat grey of n * step."""
    return [np.full((48, 64, 3), n * step, np.uint8) for n in range(count)]


def numbers_at(path, times, step=10):
    return [round(picture.mean() / step) for picture in frames_at(path, times)]


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mp4", "libx264", "yuv420p"),
        ("ten-bit.mp4", "libx264", "yuv420p10le"),
        ("full-range.mov", "mjpeg", "yuvj420p"),
        ("grey.mkv", "ffv1", "gray"),
        ("a.mkv", "libx264", "yuv420p"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("a.avi", "mpeg4", "yuv420p"),
        ("b-frames.avi", "libx264", "yuv420p"),
        ("a.ts", "libx264", "yuv420p"),
        ("http:видео %d.mp4", "libx264", "yuv420p"),
    ],
)
def test_every_format_gives_the_frame_on_show(tmp_path, name, codec, pixels):
    path = write_video(tmp_path / name, counting(24), 8, codec, pixels)
    assert probe(path) == pytest.approx(3, abs=0.01)
    assert numbers_at(path, [n / 8 for n in range(24)]) == list(range(24))
    assert numbers_at(path, [99, 1.06, 0]) == [23, 8, 0]


def test_a_variable_frame_rate_is_sampled_by_time(tmp_path):
    path = write_video(tmp_path / "a.mkv", counting(5), times=[0, 0.1, 0.2, 2, 2.5])
    assert numbers_at(path, [0, 0.15, 1, 1.99, 2, 2.4, 2.5]) == [0, 1, 2, 2, 3, 3, 4]


def test_a_live_recording_without_a_duration(tmp_path):
    path = write_video(tmp_path / "a.webm", counting(24), 8, "libvpx-vp9", muxer={"live": "1"})
    assert probe(path) == pytest.approx(3, abs=0.01)
    assert numbers_at(path, [0, 2]) == [0, 16]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_seeking_finds_the_same_frames(tmp_path, name):
    path = write_video(tmp_path / name, counting(60, 4), 1, encoder={"g": "7", "crf": "5"})
    assert numbers_at(path, [1, 20.5, 21, 42, 59.9, 500], 4) == [1, 20, 21, 42, 59, 59]


@pytest.mark.parametrize(("turn", "mirror"), [(90, False), (180, False), (-90, False), (0, True)])
def test_phone_videos_come_out_upright(tmp_path, turn, mirror):
    stored = np.zeros((48, 64, 3), np.uint8)
    stored[:16, :32] = 255
    path = write_video(tmp_path / "a.mp4", [stored] * 2, turn=turn, mirror=mirror)
    shown = np.rot90(stored, turn // 90)[:, :: -1 if mirror else 1]
    assert np.abs(frames_at(path, [0])[0] - shown.astype(float)).mean() < 3
    assert frames_at(path, [0], 32)[0].shape == shown[::2, ::2].shape


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_half_a_download_is_refused(tmp_path, drifting, name):
    muxer = {"movflags": "faststart"} if name == "a.mp4" else {}
    path = write_video(tmp_path / name, drifting(80), codec="mpeg4", muxer=muxer)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(EventcapError, match=f"{name}: (cut short|not a readable video)"):
        frames_at(path, [9.9])


def test_a_playlist_cannot_open_the_file_that_it_names(tmp_path, monkeypatch):
    write_video(tmp_path / "other.mp4", counting(8))
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\nduration 1\n")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(EventcapError, match="not a readable video"):
        frames_at(tmp_path / "a.mp4", [0])
    monkeypatch.setattr(decoding, "_OPTIONS", {})
    assert len(frames_at(tmp_path / "a.mp4", [0])) == 1  # so it is the options that stop it


@pytest.mark.parametrize("limit", ["MAX_SECONDS", "MAX_PIXELS"])
def test_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(decoding, limit, 2)
    with pytest.raises(EventcapError, match="the limit"):
        probe(write_video(tmp_path / "a.mp4", counting(24)))


def test_videos_are_found_by_id(tmp_path):
    for name in ["v_a.MP4", "x/b.mkv", "c.mp4", "c.avi", "._a.mp4", "notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [p.name for p in list_videos(tmp_path)] == ["c.avi", "c.mp4", "v_a.MP4", "b.mkv"]
    folder = VideoFolder(tmp_path)
    assert [folder.find(i).name for i in ["a", "v_b", "c.avi"]] == ["v_a.MP4", "b.mkv", "c.avi"]
    with pytest.raises(EventcapError, match="could be any of"):
        folder.find("c")


def test_linked_folders_are_followed_once(tmp_path):
    for folder in ("videos", "disk"):
        (tmp_path / folder).mkdir()
    (tmp_path / "disk/a.mp4").touch()
    (tmp_path / "videos/train").symlink_to(tmp_path / "disk")
    (tmp_path / "disk/loop").symlink_to(tmp_path / "videos")
    assert list_videos(tmp_path / "videos") == [tmp_path / "videos/train/a.mp4"]


small = st.integers(1, 6)


@given(st.integers(1, 40), small, small, small, st.integers(0, 1))
def test_windows_are_those_of_the_whole_video(frames, window, stride, batch, lookahead):
    windows = Windows(Sampling(None, window, stride, lookahead=lookahead), batch, 30000 / 1001)
    batches = [b for n in range(frames) for b in windows.add(n, (n + 1) * 1001 / 30000)]
    batches += windows.finish(frames - 1)
    found = [np.array(b.pictures)[row].tolist() for b in batches for row in b.index]
    starts = range(0, max(frames - window, 0) + 1, stride)
    assert found == [[min(s + k, frames - 1) for k in range(window + lookahead)] for s in starts]


@pytest.mark.parametrize(("speed", "expected"), [(2, 0.5), (-1, -0.25), (0, 0)])
def test_flow_is_the_motion_over_the_bound(drifting, speed, expected):
    pictures = [picture[None, :, :48] for picture in drifting(3, speed=speed)]
    flow, index = window_flow(Batch(pictures, np.array([[0, 1, 2]])), bound=4)
    assert index.tolist() == [[0, 1]]
    assert np.median(flow, (0, 1, 2, 3)) == pytest.approx([expected, 0], abs=0.03)
