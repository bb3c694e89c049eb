"""Spreadsheets and subtitles as annotations."""

import csv
import io
import json

import pytest

from eventcap.core.errors import EventcapError
from eventcap.data.annotations import read_annotations
from eventcap.data.arrays import read_csv_rows
from eventcap.data.times import TimeReader
from eventcap.data.video import UNMEASURED, Event, Video
from eventcap.features.inputs import VideoFolder, find_file
from eventcap.scoring.references import References

PLAIN = "video,start,end,sentence\na,0,12.5,The café opens.\nb,3,62.25,Go\na,20,30,It shuts.\n"
EVENTS = {
    "a": (Event(0, 12.5, "The café opens."), Event(20, 30, "It shuts.")),
    "b": (Event(3, 62.25, "Go"),),
}
ROWS = PLAIN.partition("\n")[2]


def read(folder, content, name="a.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return {video.id: video.events for video in read_annotations(folder / name)}


FORMS = {
    "plain": PLAIN,
    "no header": ROWS,
    "BOM and CRLF": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel's Unicode text": PLAIN.replace(",", "\t").encode("utf-16"),
    "old Mac": PLAIN.replace("\n", "\r"),
    "German": "sep=;\n" + PLAIN.replace(",", ";").replace("2.", "2,"),
    "clock": PLAIN.replace("62.25", "0:01:02.250").replace("12.5", "0:12.5"),
    "title": "Video labels, by start date\n,,,\n\n" + PLAIN + ",,,\n \n",
    "synonyms": "File Name, Start time (s), END_SEC, Description\n" + ROWS,
    "more columns": "".join(f"n,{line},\n" for line in PLAIN.splitlines()),
    "joined files": PLAIN.replace("\nb,", "\nvideo,start,end,sentence\nb,"),
    "joined exports": PLAIN.replace("\nb,", "\n\ufeffvideo,start,end,sentence\n\u202ab,"),
    "a cell of two lines": PLAIN.replace("It shuts.", '"It\nshuts."'),
    "numbered blank rows": "".join(
        f"{n},{r}\n" for n, r in enumerate([*PLAIN.splitlines(), ",,,"])
    ),
    "direction marks": PLAIN.replace("It shuts.", "\u202bIt \u200fshuts.\u202c"),
    "one split": PLAIN.replace("\n", ",train\n").replace("train", "split", 1),
    "file names": PLAIN.replace("\na,", "\nC:\\My videos\\a.MP4,", 1).replace("\nb,", "\nb.mov,"),
    "macOS and the web": PLAIN.replace("é", "e\u0301").replace("It ", "It\xa0"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_way_of_saving_gives_the_same_events(tmp_path, form):
    assert read(tmp_path, FORMS[form]) == EVENTS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PLAIN.replace("Go", "Go, now"), "line 3: more cells than the 4 headings"),
        (PLAIN.replace("Go", '"Go'), "line 3: a stray or unclosed quotation mark"),
        (PLAIN.replace("62.25", "n/a"), "line 3: the end 'n/a' is not a time"),
        (PLAIN.replace("62.25", "0:01:02:06"), "is not a time"),
        (PLAIN.replace("62.25", '"1,250"'), "could be 1250 s or 1.250 s"),
        (PLAIN.replace("\nb,", "\n,"), "line 3: names no video"),
        (PLAIN.replace("\nb,", "\n#NAME?,"), "line 3: the spreadsheet saved an error"),
        (PLAIN + "Total,23,104.75,\n", "line 5: Total has times but no sentence"),
        (PLAIN + "wrapped text\n", "line 5: 'wrapped text' has 1 of 4 cells"),
        ("video,start (ms),end_frame,sentence\n" + ROWS, "no start or end column"),
        ("video,start,end,caption,description\n" + ROWS, "could each be the sentence"),
        ("video,start,end,sentence\n", "holds no videos"),
        (PLAIN.replace("Go", '"Go').replace("shuts.", 'is 24"'), "line 3: a quotation mark opens"),
        (PLAIN.replace("\nb,", "\n7.23457E+18,"), "line 3: the id was rounded"),
        (PLAIN.replace("62.25", "25:30:00"), "line 3: the end '25:30:00' is over a day"),
        ("video,text,split\na,Go,train\nb,Go,\n", "line 3: the split '' is not train"),
        ("video,text,split\na,Go,train\nb,Go,test\n", "names no video for validation"),
        (PLAIN.replace("Go", "رجل يركض.").encode("ascii", "replace"), "line 3: .* question marks"),
        ("", "empty"),
        (PLAIN.encode("cp1252"), "save it as UTF-8"),
    ],
    ids=range(20),
)
def test_a_doubtful_table_is_refused_by_line_and_cause(tmp_path, content, cause):
    with pytest.raises(EventcapError, match=rf"a\.csv: .*{cause}"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("cell", "others", "seconds"),
    [
        ("1,250", ["0,5"], 1.25),
        ("1.250", ["7"], 1.25),
        ("1.030,25", [], 1030.25),
        ("1,030.25", [], 1030.25),
        ("1\xa0030,25", [], 1030.25),
        ("1:02:03,5", [], 3723.5),
        ("75:00", [], 4500),
        ("１２ s", [], 12),
        ("1.25E+01", [], 12.5),
    ],
)
def test_times_by_hand(cell, others, seconds):
    assert TimeReader([cell, *others]).seconds(cell) == seconds


@pytest.mark.parametrize(("cell", "other"), [("1,250", "7"), ("1.250", "0,5"), ("1,250", "0.5")])
def test_thousands_or_decimals_are_not_guessed(cell, other):
    with pytest.raises(ValueError, match="could be 1250 s"):
        TimeReader([cell, other]).seconds(cell)


@pytest.mark.parametrize("quoting", [csv.QUOTE_NONE, csv.QUOTE_MINIMAL], ids=["Google", "Excel"])
def test_a_tsv_sentence_keeps_its_quotation_marks(tmp_path, quoting):
    sentences = ['"Go"', '"Stop," he says.', 'A 24" screen']
    text, mark = io.StringIO(), '"' if quoting == csv.QUOTE_MINIMAL else None
    writer = csv.writer(text, delimiter="\t", quoting=quoting, quotechar=mark)
    writer.writerows(("a", 0, 1, sentence) for sentence in sentences)
    assert [e.sentence for e in read(tmp_path, text.getvalue(), "a.tsv")["a"]] == sentences


def test_a_macos_recording_is_found_by_its_pasted_name(tmp_path):
    (file := tmp_path / "Recording at 9.41\u202fAM.mov").touch()
    (video_id,) = read(tmp_path, f"{file.name},0,1,Go")
    assert VideoFolder(tmp_path).find(video_id) == file
    assert find_file(tmp_path, ["{id}.mov"], video_id) == file
    truth = References([[Video(video_id, 1, (Event(0, 1, "Go"),))]])
    assert truth.match({file.stem: "told"}) == {video_id: "told"}


def test_names_that_differ_only_in_their_spaces_stay_apart(tmp_path):
    for file in (files := [tmp_path / "clip 1.mp4", tmp_path / "clip  1.mp4"]):
        file.touch()
    assert [VideoFolder(tmp_path).find(file.stem) for file in files] == files
    assert [find_file(tmp_path, ["{id}.mp4"], file.stem) for file in files] == files


def test_one_stray_quotation_mark_does_not_change_how_a_quoted_tsv_is_read(tmp_path):
    titled = '"Kitchen" labels\nvideo\tstart\tend\tsentence\na\t0\t1\t"Go, now"\n'
    assert read(tmp_path, titled, "a.tsv")["a"][0].sentence == "Go, now"
    with pytest.raises(EventcapError, match="line 1"):
        read(tmp_path, '"a"\t0\t1\t"He says "stop" now."\n', "a.tsv")


def test_files_of_one_name_stay_apart(tmp_path):
    rows = "".join(f"/me/{name},0,1,Go\n" for name in ("x/a.mp4", "y/a.mp4", "x/b.1.mp4"))
    assert list(read(tmp_path, rows)) == ["x/a.mp4", "y/a.mp4", "b.1"]


def test_a_table_may_give_durations_and_no_times(tmp_path):
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("video", "text", "Video length"), ("a", "Go", "1:30")])
    assert read_annotations(tmp_path / "a.csv") == [Video("a", 90, (), ("Go",))]


def subtitles(folder, tag=""):
    folder.mkdir()
    (folder / f"a{tag}.srt").write_text(
        "1\n00:00:00,000 --> 00:00:12,500\nThe <i>café</i>\nopens.\n\n"
        "2\n00:00:20,000 --> 00:00:30,000\nIt shuts.\n",
        "utf-16",
    )
    (folder / f"b.mp4{tag}.VTT").write_text("WEBVTT\n\n00:03.000 --> 01:02.250\nGo\n")
    return folder


@pytest.mark.parametrize("tag", ["", ".en-US", ".pt_BR"])
def test_a_folder_of_subtitles(tmp_path, tag):
    videos = read_annotations(subtitles(tmp_path / "s", tag))
    assert {video.id: video.events for video in videos} == EVENTS
    assert {video.duration for video in videos} == {UNMEASURED}
    (tmp_path / "s" / f"a{tag and '.de'}.vtt").write_text("WEBVTT")
    with pytest.raises(EventcapError, match="describe one video"):
        read_annotations(tmp_path / "s")


FIRST = "1\n00:00:01,000 --> 00:00:02,000\nGo\n\n"
SCROLLING = (
    "WEBVTT\n\n0:00 --> 0:02\n \nwe<00:00:00.500><c> go</c>\n\n0:02 --> 0:02.010\nwe go\n \n\n"
    "0:02.010 --> 0:04\nwe go\nright<00:00:03.000><c> now</c>\n"
)
SCROLLING_SRT = (
    "1\n0:00 --> 0:02\n\nwe go\n\n2\n0:02 --> 0:02,010\nwe go\n \n\n"
    "3\n0:02,010 --> 0:04\nwe go\nright now\n"
)


@pytest.mark.parametrize(
    ("content", "sentences"),
    [
        ("0:01 --> 0:02\nIt shows\n42\n\n0:03 --> 0:04\n7\n", ["It shows 42", "7"]),
        (FIRST.replace("\n", "\r\r\n") * 2, ["Go", "Go"]),
        (FIRST + "2\n0:03 --> 0:04\n3\n", ["Go", "3"]),
        ("\nWEBVTT\n\n0:01 --> 0:02\nGo\n\nNOTE check\n\nb\n0:03 --> 0:04\nOn", ["Go", "On"]),
        (FIRST.replace("Go", "salt&regular &amp; oil"), ["salt&regular & oil"]),
        (FIRST.replace("Go", r"<span>a</span><br>b\N<ruby>c<rt>see</rt></ruby>"), ["a b c"]),
        (FIRST.replace("Go", "Open\n10:00 - 11:00"), ["Open 10:00 - 11:00"]),
        (SCROLLING, ["we go", "right now"]),
        (SCROLLING_SRT, ["we go", "right now"]),
        (f"0:00 --> 0:00,010\n \n\n{FIRST}{FIRST}", ["Go", "Go"]),
        (f"\ufeff{FIRST}" * 2, ["Go", "Go"]),
        (FIRST.replace("Go", "\u202bرجل\u202c\n&rlm;<s>يركض</s>"), ["رجل يركض"]),
        (FIRST.replace("Go", "می\u200cدود"), ["می\u200cدود"]),
    ],
    ids=range(13),
)
def test_a_cue_holds_its_own_words_and_no_others(tmp_path, content, sentences):
    assert [event.sentence for event in read(tmp_path, content, "a.srt")["a"]] == sentences


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("2\n00:00:03:000 --> 00:00:04:000\nOn", "line 6: expected"),
        ("2\n00:00:03,000 - 00:00:04,000\nOn", "line 6: expected"),
        ("2\n00:00:03 -> 00:00:04\nOn", "line 6: expected"),
        ("2\n-00:00:00,500 --> 00:00:04,000\nOn", "line 6: expected"),
        ("2\n00:00:0", "cut short within cue 2"),
        ("2\n", "cut short within cue 2"),
    ],
)
def test_a_broken_cue_never_joins_the_one_before(tmp_path, rest, cause):
    with pytest.raises(EventcapError, match=cause):
        read(tmp_path, FIRST + rest, "a.srt")


def test_a_split_column_keeps_validation_and_test_rows_out_of_training(tmp_path):
    (path := tmp_path / "a.csv").write_text("video,text,Split\na,x,Train\nb,x,val\nc,x,test\n")
    found = [[v.id for v in read_annotations(path, part)] for part in ("training", "validation")]
    assert found == [["a"], ["b"]]


def test_feature_rows_as_pandas_saves_them(tmp_path):
    (tmp_path / "a.csv").write_text(",0,1\n0,0.5,2\n1,3,4\n")
    assert read_csv_rows(tmp_path / "a.csv").tolist() == [[0.5, 2], [3, 4]]


def test_a_reversed_cue_is_left_for_the_repair_to_count(tmp_path):
    assert read(tmp_path, "0:09 --> 0:02\nGo", "a.srt") == {"a": (Event(9, 2, "Go"),)}


def test_every_layout_scores_and_signs_alike(tmp_path, eventcap):
    subtitles(tmp_path / "s")
    (tmp_path / "r.csv").write_text(FORMS["German"], "utf-8")
    records = {
        key: {
            "duration": 70,
            "timestamps": [[event.start, event.end] for event in events],
            "sentences": [event.sentence for event in events],
        }
        for key, events in EVENTS.items()
    }
    (tmp_path / "r.json").write_text(json.dumps(records).replace("It ", "It\\u00a0"))
    found = {"a": [{"segment": [0, 12.5], "score": 1}], "b": [{"segment": [3, 62], "score": 1}]}
    (tmp_path / "p.json").write_text(json.dumps({"results": found}))
    compared = {"a": 75, "b": 75, "difference": 0, "low": 0, "high": 0, "p": 1}
    for command, recall in ("score p.json", 75), ("compare p.json p.json", compared):
        layouts = "r.json", "r.csv", "s", "s/a.srt s/b.mp4.VTT"
        (printed,) = {eventcap(f"{command} {references} --json")[1] for references in layouts}
        assert json.loads(printed)["recall"] == recall
