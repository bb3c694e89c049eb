import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

from eventcap.api import caption
from eventcap.data.submission import read_captions
from eventcap.data.subtitles import read_subtitles
from eventcap.project.create import create_project


@pytest.fixture
def frames(project):
    return "--model", project / "models/frames"


@pytest.fixture
def stored(project):
    return "--model", project / "models/rgb", "--features", project / "data/features"


def test_json_is_printed_as_a_submission(command, project, frames):
    status, out, _ = command(project / "videos", *frames)
    Path("out.json").write_text(out)
    assert status == 0
    assert read_captions(Path("out.json")) == caption(project / "videos", frames[1])


@pytest.mark.parametrize("form", ["vtt", "srt"])
def test_subtitles_hold_the_same_events(command, project, frames, form):
    assert command(project / "videos", *frames, "--format", form)[0] == 0
    written = {path.stem: list(read_subtitles(path)) for path in Path("captions").iterdir()}
    assert written == caption(project / "videos", frames[1])
    _, out, _ = command(project / "videos/a.mp4", *frames, "--format", form)
    assert out == Path(f"captions/a.{form}").read_text()
    command(project / "videos/a.mp4", *frames, "-o", f"named.{form}")
    assert out == Path(f"named.{form}").read_text()


def test_broken_files_are_named_and_the_rest_go_on(command, project, frames):
    shutil.copytree(project / "videos", "mixed")
    Path("mixed/b.mp4").write_text("not a video")
    Path("empty").mkdir()
    status, out, err = command("mixed", "gone.mp4", "empty", *frames)
    assert (status, list(json.loads(out)["results"])) == (1, ["a", "c", "d"])
    assert all(f"error: {name}: " in err for name in ("mixed/b.mp4", "gone.mp4", "empty"))


def test_a_video_without_features_is_named_and_the_rest_go_on(command, stored):
    Path("v.json").write_text(json.dumps({"lost": {"duration": 9}, "v_b": {"duration": 17}}))
    status, out, err = command("v.json", *stored)
    assert (status, list(json.loads(out)["results"])) == (1, ["v_b"])
    assert "no features for the video lost" in err


def test_videos_of_one_name_keep_their_own_events(command, project, frames):
    for folder, name in (("x", "a"), ("y", "b")):
        Path(folder).mkdir()
        shutil.copy(project / f"videos/{name}.mp4", f"{folder}/clip.mp4")
    assert command("x", "y", "x/clip.mp4", *frames, "--format", "vtt", "-o", "out")[0] == 0
    assert sorted(p.name for p in Path("out").iterdir()) == ["x_clip.mp4.vtt", "y_clip.mp4.vtt"]


def test_a_users_subtitles_are_replaced_only_by_force(command, project, frames):
    shutil.copytree(project / "videos", "mine")
    Path("mine/c.srt").write_text("my own work")
    status, _, err = command("mine", *frames, "--format", "srt", "-o", "mine")
    assert status == 1 and "mine/c.srt: exists" in err
    assert [path.read_text() for path in Path("mine").glob("*.srt")] == ["my own work"]
    assert command("mine", *frames, "--format", "srt", "-o", "mine", "--force")[0] == 0
    assert read_subtitles(Path("mine/c.srt"))


def test_force_replaces_events_kept_beside_their_videos(command, project, frames):
    shutil.copytree(project / "videos", "mine")
    Path("mine/events.json").write_text("{}")
    assert command("mine", *frames, "-o", "mine/events.json", "--force")[0] == 0
    assert list(read_captions(Path("mine/events.json"))) == ["a", "b", "c", "d"]


@pytest.mark.parametrize("target", ["v.json", "link.json", "a.mp4", "bundle/bundle.json"])
def test_not_even_force_replaces_an_input(command, project, target):
    Path("v.json").write_text(json.dumps({"b": {"duration": 17}}))
    Path("link.json").symlink_to("v.json")
    shutil.copy(project / "videos/a.mp4", ".")
    shutil.copytree(project / "models/rgb", "bundle")
    before = Path(target).read_bytes()
    options = "--model", "bundle", "--features", project / "data/features", "--force"
    status, _, err = command("v.json", "a.mp4", *options, "-o", target)
    assert status == 1 and f"error: {target}: " in err
    assert Path(target).read_bytes() == before


def test_an_id_never_becomes_a_path(command, project):
    Path("arrays/sub").mkdir(parents=True)
    shutil.copy(project / "arrays/rgb/a.npy", "arrays/sub/a.npy")
    Path("v.json").write_text(json.dumps({"sub/a": {"duration": 20}, "../a": {"duration": 20}}))
    options = "--model", project / "models/rgb", "--features", "arrays", "--format", "vtt"
    status, _, err = command("v.json", *options, "-o", "out")
    assert status == 1 and "outside its folder" in err
    assert list(Path().rglob("*.vtt")) == [Path("out/sub_a.vtt")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--format", "vtt", "-o", "all.vtt"], "4 videos need a file each"),
        (["--format", "srt", "-o", "all.json"], "does not fit --format srt"),
        (["--model", "nowhere"], "nowhere: not a bundle"),
        (["--features", "."], "--features needs a --model"),
        (["--model", "m", "--vlm", "x"], "--vlm is a setting of zero-shot"),
    ],
)
def test_mistakes_get_one_line(command, project, options, message):
    status, out, err = command(project / "videos", *options)
    assert (status, out, len(err.splitlines())) == (1, "", 1) and message in err


def run_python(code, folder, *arguments):
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-P", "-c", code, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def test_the_working_directory_alone_decides_whose_code_runs(tmp_path, project, stored):
    lab, code = tmp_path / "lab", "from eventcap.cli import main; main()"
    create_project(lab, "tiny", None)
    edited = lab / "eventcap/outputs/subtitles.py"
    edited.write_text(edited.read_text().replace("WEBVTT", "WEBVTT edited"))
    video = project / "videos/a.mp4"
    inside = run_python(code, lab / "stages", "caption", video, *stored, "--format", "vtt")
    assert inside.stdout.startswith("WEBVTT edited\n") and "-->" in inside.stdout
    assert inside.stderr.count("using the code in") == 1
    for folder, handed_over in ((lab, True), (tmp_path, False)):
        mistake = run_python(code, folder, "caption", video, "--model", lab / "models/m")
        assert mistake.returncode == 1 and "not a bundle" in mistake.stderr
        assert len(mistake.stderr.splitlines()) == 1 + handed_over


@pytest.mark.parametrize(("module", "heavy"), [("cli", "numpy"), ("api", "torch")])
def test_imports_stay_light(tmp_path, module, heavy):
    code = f"import sys, eventcap.{module}; print({heavy!r} in sys.modules)"
    assert run_python(code, tmp_path).stdout == "False\n"


@pytest.mark.parametrize("labels", ["v.csv", "subtitles"])
def test_stored_features_give_the_duration_that_labels_lack(command, project, stored, labels):
    Path("v.csv").write_text("video,start,end,sentence\nb.mp4,0,4,one\n")
    Path("subtitles").mkdir()
    Path("subtitles/b.srt").write_text("0:00 --> 0:04\none\n")
    Path("v.json").write_text(json.dumps({"b": {"duration": 17}}))
    assert command(labels, *stored)[:2] == (0, command("v.json", *stored)[1])
    # These arrays have no stride, so they cannot tell.
    status, _, err = command(labels, *stored[:3], project / "arrays")
    assert status == 1 and "b: has no duration" in err
    assert command(labels, project / "videos/b.mp4", *stored[:3], project / "arrays")[0] == 0


def test_not_even_force_replaces_subtitles_that_are_read(command, stored):
    Path("mine").mkdir()
    Path("mine/b.srt").write_text("0:00 --> 0:04\nmy own work\n")
    status, _, err = command("mine", *stored, "--format", "srt", "-o", "mine", "--force")
    assert status == 1 and "is among the inputs" in err
