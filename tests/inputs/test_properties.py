"""What is written comes back, whatever the text and the times."""

import csv
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eventcap.data.annotations import read_annotations, write_annotations
from eventcap.data.dataset import SplitConfig, repaired
from eventcap.data.submission import read_captions, write_captions
from eventcap.data.text import detokenize, tokenize
from eventcap.data.video import UNMEASURED, Event, Video
from eventcap.outputs.subtitles import srt, webvtt

LETTERS = "abéñжλשعकุ犬の한🐕"
words = st.text(LETTERS + "\"',;|<>&-=", min_size=1, max_size=6)
sentences = st.lists(words, min_size=1, max_size=4).map(" ".join)
times = st.integers(0, 86_400_000).map(lambda thousandths: thousandths / 1000)


def events(text=sentences, time=times):
    return st.lists(st.builds(Event, time, time, text), min_size=1, max_size=4).map(tuple)


def videos(told, duration=UNMEASURED):
    return [Video(k, duration, own, tuple(e.sentence for e in own)) for k, own in told.items()]


def by_id(values):
    return st.dictionaries(
        st.text("ab-é犬1", min_size=1, max_size=4), values, min_size=1, max_size=3
    )


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    return lambda name: tmp_path_factory.mktemp("property") / name


@given(by_id(events(st.text(), st.floats(-1e6, 1e6))))
def test_json_is_never_altered(fresh, told):
    write_annotations(path := fresh("a.json"), videos(told, 9.5))
    assert read_annotations(path) == videos(told, 9.5)
    write_captions(path := fresh("p.json"), told)
    assert read_captions(path) == {key: list(own) for key, own in told.items()}


@given(
    by_id(events()),
    st.permutations(["video", "start", "end", "sentence"]),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(".,"),
    st.booleans(),
)
def test_a_spreadsheet_in_any_dialect(fresh, told, columns, separator, encoding, mark, as_clock):
    def cell(time):
        clock = f"{time // 3600:.0f}:{time // 60 % 60:02.0f}:{time % 60:06.3f}"
        return (clock if as_clock else f"{time:.4f}").replace(".", mark)

    with (path := fresh("a.csv")).open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, columns, delimiter=separator)
        writer.writeheader()
        writer.writerows(
            {"video": key, "start": cell(e.start), "end": cell(e.end), "sentence": e.sentence}
            for key, own in told.items()
            for e in own
        )
    assert read_annotations(path) == videos(told)


@given(events(), events(st.text(LETTERS + "1,", min_size=1)))
def test_our_subtitles_read_back(fresh, marked_up, plain):
    for name, write, own in ("a.vtt", webvtt, marked_up), ("a.srt", srt, plain):
        (path := fresh(name)).write_text(write(own), "utf-8")
        assert read_annotations(path)[0].events == own


@given(events(st.text(" a\n\0"), st.floats(-5, 15)))
def test_repair_accounts_for_each_event_and_leaves_nothing_to_repair(own):
    report, again = Counter(), Counter()
    video = repaired(Video("a", 10, own), report)
    dropped = sum(count for what, count in report.items() if what.startswith("dropped"))
    assert len(video.events) + dropped == len(own)
    assert all(0 <= event.start < event.end <= 10 and event.sentence for event in video.events)
    assert repaired(video, again) == video and not +again


@given(st.text(LETTERS + " .,。؟।"))
def test_tokens_lose_no_character(sentence):
    assert "".join(detokenize(tokenize(sentence)).lower().split()) == "".join(sentence.split())


@pytest.mark.parametrize("seed", range(3))
def test_a_split_has_its_share_and_follows_its_seed(seed):
    def drawn(seed, prefix=""):
        split = SplitConfig(val=0.2, seed=seed)
        return {number for number in range(2000) if split.validates(f"{prefix}clip{number}")}

    assert len(drawn(seed)) == pytest.approx(400, abs=54)  # three deviations
    assert len(drawn(seed) & drawn(seed + 1)) == pytest.approx(80, abs=27)
    assert drawn(seed, "v_") == drawn(seed)
