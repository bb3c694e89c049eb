import base64
import io
import json
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from support import write_video

from eventcap.core.errors import EventcapError
from eventcap.reporting.figures import most_alike
from eventcap.reporting.results import load_results

HOSTILE = '<script>alert(1)</script> costs $5^{ or $6 \x01 猫 "><img src=//example.org>'


class Page(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tags, self.text = [], ""
        self.source = Path("reports/index.html").read_text()
        self.feed(self.source)
        self.images = [attributes["src"] for tag, attributes in self.tags if tag == "img"]
        self.videos = re.findall(r"<h4>v_(val\d+) ", self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def figure_text(name):
    return " ".join(ElementTree.parse(f"reports/figures/{name}.svg").getroot().itertext())


def built():
    files = [Path("reports/index.html"), *Path("reports").glob("[ft]*/*")]
    return {path: path.read_bytes() for path in files}


def test_reports_are_whole_stable_and_keep_sentences_as_text(project):
    path = Path("reports/predictions/row1.json")
    submission = json.loads(path.read_text())
    for events in submission["results"].values():
        events[0]["sentence"] = HOSTILE
    path.write_text(json.dumps(submission))
    del project.params["anchors"]["models"]["row2"]  # its curves linger
    project.run("tables", "figures", "page")
    first, page = built(), Page()

    for name in ("codebook", "recall", "gates", "curves", "timelines"):
        assert "synthetic" in figure_text(name)
    assert "costs $5^{ or $6" in figure_text("timelines")
    assert "row1" in figure_text("curves") and "row2" not in figure_text("curves")
    assert HOSTILE in page.text and "Synthetic data." in page.text
    assert not {tag for tag, _ in page.tags} & {"script", "link", "iframe"}
    assert len(page.images) == 5 and all(src.startswith("data:") for src in page.images)
    ids = {attributes.get("id") for _, attributes in page.tags}
    assert all(attributes["href"][1:] in ids for tag, attributes in page.tags if tag == "a")
    assert not any(str(Path.cwd()).encode() in content for content in first.values())

    project.run("tables", "figures", "page")
    assert built() == first


def write_clip(path, seconds):
    """Black in its first half and white in its second."""
    shades = [255 * (second >= seconds / 2) for second in range(seconds)]
    write_video(Path(path), [np.full((128, 224, 3), shade, np.uint8) for shade in shades], fps=1)


def test_examples_are_the_best_and_worst_videos_with_frames_from_across_them(project):
    rows = load_results(Path("reports/details/ours"))
    scores = [rows[f"row{number}"]["events"].per_video for number in range(3)]
    ranked = sorted(scores[0], key=lambda video: -sum(own[video]["soda_c"] for own in scores))
    Path("videos").mkdir()
    for video, record in json.loads(Path("data/prepared/videos/val_1.json").read_text()).items():
        write_clip(f"videos/{video}.mp4", round(record["duration"]))
    project.params["extract"]["videos"] = "videos"
    project.params["page"] |= {"examples": 2, "thumbnails": 2}
    project.run("page")

    page = Page()
    assert page.videos[:4] == [*ranked[:2], ranked[-1], ranked[-2]]
    assert len(set(page.videos)) == 6
    pictures = [Image.open(io.BytesIO(base64.b64decode(s.split(",")[1]))) for s in page.images]
    assert [round(np.mean(picture) / 255) for picture in pictures] == [0, 1] * 6
    assert pictures[0].size == (112, 64)


def test_everything_is_built_when_a_profile_leaves_whole_papers_out(project):
    project.params["student"]["models"] = project.params["recipes"] = {}
    project.params["tables"]["left_out"] = {"wu": "it needs teachers"}
    project.run("evaluate wu", "evaluate ours", "tables", "figures", "page")
    assert "Row0; Row1; Row2: left out: it needs teachers." in Page().text
    assert "Row1 against Row0" in Path("reports/tables/wu-5.md").read_text()
    drawn = {path.stem for path in Path("reports/figures").glob("*.svg")}
    assert drawn == {"codebook", "recall", "curves"}
    assert Page().text.count("Left out: params.yaml defines none") == 2


def test_an_unknown_video_is_refused_by_name(project):
    project.params["figures"]["codebook_videos"] = ["v_val1", "v_nowhere"]
    with pytest.raises(EventcapError, match=r"figures\.codebook_videos: no features for v_nowhere"):
        project.run("figures")


def test_the_videos_most_alike_share_the_most_distinct_codewords():
    words = {"a": [1, 1, 1, 2], "b": [1, 1, 1, 5], "c": [7, 8, 9], "d": [9, 7]}
    assert most_alike({video: np.array(own) for video, own in words.items()}) == ["c", "d"]


def test_every_report_says_when_the_metrics_cannot_read_the_script(project):
    for path in Path("data/prepared/references").iterdir():
        videos = json.loads(path.read_text())
        for video in videos.values():
            video["sentences"] = ["Собака бежит."] * len(video["sentences"])
        path.write_text(json.dumps(videos))
    project.run("evaluate ours", "tables", "figures", "page")
    assert "non-ASCII" in json.loads(Path("reports/headlines/ours.json").read_text())["warning"]
    note = "100% of the letters in the references are not ASCII"
    assert f'<p class="warning">{note}' in Page().source and "Собака бежит." in Page().text
    for form in ("md", "csv", "tex"):
        assert note[4:] in Path(f"reports/tables/recipes.{form}").read_text()
