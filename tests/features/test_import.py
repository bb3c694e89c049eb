import subprocess
import sys
import tracemalloc

import h5py
import numpy as np
import pytest

from eventcap.core.errors import EventcapError
from eventcap.core.files import read_json
from eventcap.data.store import FeatureStore
from eventcap.data.subtitles import read_subtitles
from eventcap.data.video import Event, Video
from eventcap.features.build import build_store, missing_inputs

ROWS = np.arange(1, 61, dtype=np.float32).reshape(20, 3)
VIDEOS = [Video("v_a", 20), Video("b", 20)]


def imported(files="{id}.npy", **more):
    plain = {"kind": "imported", "family": "f", "width": 3, "stride": 1.0, "normalize": True}
    return plain | {"files": files} | more


def build(root, config, videos=VIDEOS):
    build_store(root, videos, ["a"], config, root / "store", root / "cache")
    return FeatureStore(root / "store")


def test_every_layout_gives_the_same_rows(tmp_path, configure):
    np.save(tmp_path / "a.npy", ROWS.astype(">f8"))
    np.save(tmp_path / "v_b.npy", np.asfortranarray(ROWS * 2, np.float16))
    for name, rows in [("v_a", ROWS), ("v_b", ROWS * 2)]:
        np.savetxt(tmp_path / f"{name}.csv", rows, delimiter=",", header="f0,f1,f2", comments="")
        with h5py.File(tmp_path / "c3d.hdf5", "a") as one, h5py.File(tmp_path / name, "w") as own:
            one[f"{name}/c3d_features"] = own[name] = rows
    streams = {
        "npy": imported(stride=0.96),
        "csv": imported("{id}.csv", stride=None),
        "c3d": imported("c3d.hdf5", dataset="{id}/c3d_features", stride=None),
        "tsp": imported(["v_a", "v_b"], dataset="{id}", stride=None),
    }
    for name, stream in build(tmp_path, configure(streams=streams)).streams.items():
        np.testing.assert_array_equal([stream["a"].rows, stream["b"].rows], [ROWS, ROWS * 2])
        assert stream["a"].stride == (0.96 if name == "npy" else 1)
        np.testing.assert_allclose(stream.normalization[0], ROWS.mean(0))  # of train alone


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (0, "cut short"),
        (200, "cut short"),
        (ROWS[:0], "no rows"),
        (np.where(ROWS == 8, np.nan, ROWS), "row 2 holds NaN"),
        (np.full((20, 3), 1e300), "infinite"),
        (ROWS * 0, "only zeros"),
        (ROWS[:, :2], r"\(20, 2\), not \(rows, 3\)"),
        (ROWS.T, "transposed"),
        (ROWS[:10], "10 rows 1 s apart cannot fit a video of 20 s"),
        (ROWS.astype(object), "not an array of numbers"),
    ],
)
def test_a_bad_file_is_named_and_its_video_left_out_of_all(tmp_path, configure, content, cause):
    for name in ["a", "a_other", "b_other"]:
        np.save(tmp_path / f"{name}.npy", ROWS)
    if isinstance(content, int):
        (tmp_path / "b.npy").write_bytes((tmp_path / "a.npy").read_bytes()[:content])
    elif content is not None:
        np.save(tmp_path / "b.npy", content)
    streams = {"other": imported("{id}_other.npy"), "rgb": imported()}
    with pytest.raises(EventcapError, match=rf"1 of 2 videos.*b\.npy: .*{cause}"):
        build(tmp_path, configure(streams=streams))
    assert not (tmp_path / "store").exists()
    store = build(tmp_path, configure(streams=streams, max_skipped=0.5))
    assert [list(stream) for stream in store.streams.values()] == [["v_a"], ["v_a"]]
    assert list(read_json(tmp_path / "store" / "skipped.json")) == ["b"]


def test_streams_of_one_stride_may_differ_by_one_row(tmp_path, configure):
    config = configure(streams={"rgb": imported(), "flow": imported("{id}_flow.npy")})
    np.save(tmp_path / "a.npy", ROWS)
    np.save(tmp_path / "a_flow.npy", ROWS[:19])
    np.testing.assert_array_equal(
        build(tmp_path, config, VIDEOS[:1]).stream("rgb")["a"].rows, ROWS[:19]
    )
    np.save(tmp_path / "a_flow.npy", ROWS[:18])
    with pytest.raises(EventcapError, match="rgb has 20 rows but flow"):
        build(tmp_path, config, VIDEOS[:1])


def test_an_id_stays_inside_the_folder(tmp_path, configure):
    np.save(tmp_path / "a.npy", ROWS)
    (tmp_path / "set").mkdir()
    with pytest.raises(EventcapError, match="outside its folder"):
        build(tmp_path / "set", configure(streams={"rgb": imported()}), [Video("../a", 20)])


def test_all_that_is_missing_is_listed(tmp_path, configure):
    np.save(tmp_path / "a.npy", ROWS)
    c3d = {"kind": "c3d", "weights": "absent.pth", "normalize": False}
    config = configure(streams={"rgb": imported(), "c3d": c3d}, speech=["{id}.vtt"])
    lines = missing_inputs(tmp_path, VIDEOS, config)
    expected = [
        "1 of 2 videos lack the stream rgb",
        "2 of 2 videos lack a video",
        "subtitles",
        "absent",
    ]
    assert all(part in line for part, line in zip(expected, lines, strict=True))
    lenient = configure(streams={"rgb": imported()}, max_skipped=0.5)
    assert missing_inputs(tmp_path, VIDEOS, lenient) == []


def test_the_stage_imports_features_and_speech_without_torch(tmp_path):
    prepared = tmp_path / "data/prepared/videos"
    prepared.mkdir(parents=True)
    for split, name in [("train", "a"), ("val", "b")]:
        (prepared / f"{split}_1.json").write_text(f'{{"{name}": {{"duration": 20}}}}')
        np.save(tmp_path / f"{name}.npy", ROWS)
    (tmp_path / "a.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello\n")
    extract = {"speech": ["{id}.vtt", "{id}.srt"], "streams": {"rgb": imported()}}
    (tmp_path / "params.yaml").write_text(f"data: {{root: .}}\nextract: {extract}")
    code = "import sys, stages.extract as s; s.main(); assert 'torch' not in sys.modules"
    subprocess.run(
        [sys.executable, "-c", f"import os; os.chdir({str(tmp_path)!r}); {code}"], check=True
    )
    store = FeatureStore(tmp_path / "data/features")
    assert [store.footage(video).speech for video in VIDEOS] == [(Event(1, 2, "Hello"),), ()]


SRT = (
    "1\n00:00:01,500 --> 00:00:03,000\n{\\an8}<i>Tom & Zoë</i>\nwave\n\n"
    "2\n01:00:00,000 --> 01:00:02,250\n1 < 2\n"
)
VTT = (
    "WEBVTT\n\nSTYLE\n::cue { color: red }\n\nintro\n00:01.500 --> 00:03.000 align:start\n"
    "<v Ann>Tom &amp; <00:02.000><c.loud>Zoë</c>\nwave\n\nNOTE not speech\n\n"
    "00:05.000 --> 00:06.000\n\n01:00:00.000 --> 01:00:02.250\n1 &lt; 2"
)


@pytest.mark.parametrize("text", [SRT, SRT.replace("\n\n", "\n"), VTT])
@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_subtitles(tmp_path, text, start, newline):
    (tmp_path / "a").write_bytes((start + text.replace("\n", newline)).encode())
    expected = (Event(1.5, 3, "Tom & Zoë wave"), Event(3600, 3602.25, "1 < 2"))
    assert read_subtitles(tmp_path / "a") == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SRT.replace("01:00:02", "01:00:0x"), "line 7: expected"),
        (SRT.replace("01:00:02", "00:00:02"), "line 7: the cue ends before"),
        ("just words", "neither WebVTT nor SRT"),
    ],
)
def test_bad_subtitles(tmp_path, text, cause):
    (tmp_path / "a").write_text(text, "utf-8")
    with pytest.raises(EventcapError, match=cause):
        read_subtitles(tmp_path / "a")


@pytest.mark.parametrize(("first", "rows"), [("0,1,2", 20), ("7,8,9", 21), ("nan,1,2", None)])
def test_a_csv_header_is_told_from_a_row(tmp_path, configure, first, rows):
    np.savetxt(tmp_path / "a.csv", ROWS, delimiter=",", header=first, comments="")
    config = configure(streams={"rgb": imported("{id}.csv")})
    if rows:
        assert len(build(tmp_path, config, VIDEOS[:1]).stream("rgb")["a"].rows) == rows
    else:
        with pytest.raises(EventcapError, match="row 0 holds NaN"):
            build(tmp_path, config, VIDEOS[:1])


def test_an_import_holds_one_video_at_a_time(tmp_path, configure):
    videos = [Video(f"a{number}", 256) for number in range(40)]
    for video in videos:
        np.save(tmp_path / f"{video.id}.npy", np.ones((256, 256), np.float32))
    config = configure(streams={"rgb": imported(width=256)})
    tracemalloc.start()
    build_store(tmp_path, videos, ["a0"], config, tmp_path / "store", tmp_path / "cache")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "store/rgb/rows.f32").stat().st_size / 4


def test_pooling_averages_rows_and_makes_another_family(tmp_path, configure):
    for name in "ab":
        np.save(tmp_path / f"{name}.npy", ROWS)
    streams = build(tmp_path, configure(streams={"x": imported(), "y": imported(pool=8)})).streams
    # Rows 0-7, 8-15 and 16-19 of a ramp have the values of their middles.
    np.testing.assert_allclose(streams["y"]["a"].rows[:, 0], [11.5, 35.5, 53.5])
    assert streams["y"]["a"].stride == 8
    assert streams["x"].source.family != streams["y"].source.family
