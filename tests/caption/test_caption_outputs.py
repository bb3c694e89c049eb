import av
import numpy as np
import pytest
from chromium import CHROMIUM, opened
from hypothesis import given
from hypothesis import strategies as st
from support import write_video

from eventcap.data.subtitles import read_subtitles
from eventcap.data.video import Event
from eventcap.features.decoding import frames_at, probe
from eventcap.inference.items import Item
from eventcap.outputs.destination import Destination
from eventcap.outputs.page import lanes
from eventcap.outputs.playable import browsers_play, write_playable
from eventcap.outputs.subtitles import srt, webvtt

MARKUP = '</script><img src=x onerror="document.title=1"> <b>&amp; --> {\\an8}'


def test_subtitles_written_out_by_hand():
    events = [Event(0, 1.5, "R&D <b>"), Event(3599.9996, 36000.25, "犬\n\nが")]
    assert webvtt(events) == (
        "WEBVTT\n\n00:00:00.000 --> 00:00:01.500\nR&amp;D &lt;b&gt;\n\n"
        "01:00:00.000 --> 10:00:00.250\n犬 が\n"
    )
    assert srt(events) == (
        "1\n00:00:00,000 --> 00:00:01,500\nR&D ＜b＞\n\n2\n01:00:00,000 --> 10:00:00,250\n犬 が\n\n"
    )


PIECES = [MARKUP, "a", "<i>", "\n\n", "\r", "&lt;", "00:00:01.000 --> 00:00:02.000"]


@given(st.lists(st.sampled_from(PIECES)).map(lambda pieces: "x" + "".join(pieces)))
def test_a_sentence_stays_the_text_of_one_cue(tmp_path_factory, sentence):
    path, line = tmp_path_factory.getbasetemp() / "cue.txt", " ".join(sentence.split())
    path.write_text(webvtt([Event(1, 2, sentence)]), encoding="utf-8")
    assert read_subtitles(path) == (Event(1, 2, line),)
    path.write_text(srt([Event(1, 2, sentence)]), encoding="utf-8")
    (cue,) = read_subtitles(path)
    assert cue.sentence.translate(str.maketrans("＜＞｛｝＼＆", "<>{}\\&")) == line


def test_overlapping_events_get_lanes_of_their_own():
    assert lanes([Event(0, 5), Event(2, 9), Event(5, 7), Event(6, 8)]) == [0, 1, 0, 2]


def sweeping(seconds):
    """Five frames a second, of which number n has its column n white."""
    frames = np.zeros((5 * seconds, 48, 64, 3), np.uint8)
    frames[range(len(frames)), :, range(len(frames))] = 255
    return frames


def test_a_playable_copy_keeps_the_clock(tmp_path):
    original, copy = write_video(tmp_path / "a.avi", sweeping(8), 5, "mpeg4"), tmp_path / "a.mp4"
    write_playable(original, copy)
    assert browsers_play(copy) and not browsers_play(original)
    assert probe(copy) == pytest.approx(8, abs=0.05)
    assert [p.mean((0, 2)).argmax() for p in frames_at(copy, [0, 1, 6.1, 7.9])] == [0, 5, 30, 39]


def test_a_playable_copy_keeps_the_sound(tmp_path, real_data):
    write_playable(real_data("clips") / "test.avi", tmp_path / "copy.mp4")
    with av.open(tmp_path / "copy.mp4") as container:
        sound = np.concatenate([f.to_ndarray()[0] for f in container.decode(audio=0)])
    assert len(sound) / 48_000 == pytest.approx(6.56, abs=0.2) and sound.std() > 1e-3


PLAY = """(async () => {
  const section = document.querySelectorAll("section")[NUMBER];
  const video = section.querySelector("video");
  const until = async test => {
    for (let tries = 0; !test(); tries++) {
      if (video.error || tries > 1200) throw new Error(video.error?.message ?? `never ${test}`);
      await new Promise(done => setTimeout(done, 25));
    }
  };
  section.querySelectorAll(".timeline button")[1].click();
  const sought = video.currentTime;
  await until(() => video.currentTime > 5.2 && section.querySelector("li .now"));
  video.pause();
  return {
    sought, width: video.videoWidth,
    name: section.querySelector("h2").firstChild.data,
    row: section.querySelector("li .now .sentence").textContent,
    cue: video.textTracks[0].activeCues[0].getCueAsHTML().textContent,
  };
})()"""


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_page_plays_and_seeks_in_chromium(tmp_path):
    names = {"<b>50% #1?.mp4": "libx264", "old & odd.avi": "mpeg4"}
    events = (Event(0, 5, "first"), Event(5, 12, MARKUP))
    items = [
        Item(name, 12, write_video(tmp_path / name, sweeping(12), 5, codec), events)
        for name, codec in names.items()
    ]
    destination = Destination(items, "html", tmp_path / "out", [], force=False)
    (page,) = destination.write(items, MARKUP, pytest.fail)
    assert len(list(page.parent.glob("index_files/*"))) == 1
    with opened(page, tmp_path / "profile") as tab:
        for number, name in enumerate(names):
            played = tab.evaluate(PLAY.replace("NUMBER", str(number)))
            assert played.pop("sought") == pytest.approx(5, abs=0.05)
            assert played == {"width": 64, "name": name, "row": MARKUP, "cue": MARKUP}
        assert tab.evaluate("[document.title, document.images.length]") == [
            "2 videos · eventcap",
            4,
        ]
