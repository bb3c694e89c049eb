"""No hang, no orphan and no wrong figure, whatever the text or the machine's settings."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import eventcap
from eventcap.core.errors import EventcapError
from eventcap.core.processes import is_alive
from eventcap.data.annotations import write_annotations
from eventcap.data.submission import write_captions
from eventcap.data.video import Event, Video
from eventcap.scoring.java import coco_file, java_job
from eventcap.scoring.paraphrases import Paraphrases
from eventcap.scoring.scorer import Scorer
from eventcap.scoring.tokenizer import tokenize

# By hand: "the" is a function word, "dog" is exact, "runs" and "running" share a stem; one chunk
# that covers both sentences has no penalty. (0.25 + 0.75 + 0.6 * 0.75) / 1.75.
STEMMED = ("the dog runs", "the dog running", 100 * 1.45 / 1.75)


def meteor(scorer, own, reference):
    videos = [Video("a", 1, (Event(0, 1, reference),))]
    return scorer.captions({"a": [Event(0, 1, own)]}, [videos]).metrics()["meteor"]


def test_line_breaks_stay_inside_their_sentence():
    sentences = ["a\rb", "c\r\nd\ve\ff", "", "g\u2028h\x85i", "Plan T.", "plan b", ""]
    assert tokenize(sentences) == ["a b", "c d e f", "", "g h i", "plan t", "plan b", ""]


def test_separators_and_long_sentences(scorer):
    assert meteor(scorer, "a ||| b\nc", "a ||| b c") == 100
    assert 0 < meteor(scorer, "a man " * 1600, "a man walks to a door") < 5


def test_an_endless_alignment_is_refused(scorer):
    with pytest.raises(EventcapError, match="long and repetitive"):
        meteor(scorer, "a " * 3000, "a " * 2000)
    assert meteor(scorer, *STEMMED[:2]) == pytest.approx(STEMMED[2])


def test_two_scorers_at_once_under_odd_settings(monkeypatch, tmp_path):
    for name in ("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"):
        monkeypatch.setenv(name, "-Duser.language=de -Duser.country=DE -XX:+UseG1GC")
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    (tmp_path / "my files").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "my files"))
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lambda _: meteor(Scorer(), *STEMMED[:2]), range(2)))
    assert found == pytest.approx([STEMMED[2]] * 2)
    assert not list((tmp_path / "my files").iterdir())


def test_a_read_only_installation(tmp_path):
    """Root may write anywhere, so the folders' times must also show that nothing was written."""
    packages = tmp_path / "site-packages"
    for source in coco_file(""), Path(eventcap.__file__).parent:
        shutil.copytree(source, packages / source.name, copy_function=os.symlink)
    folders = [packages, *(path for path in packages.rglob("*") if path.is_dir())]
    write_annotations(tmp_path / "r.json", [Video("a", 1, (Event(0, 1, STEMMED[1]),))])
    write_captions(tmp_path / "p.json", {"a": [Event(0, 1, STEMMED[0])]})
    command = [sys.executable, "-B", "-m", "eventcap", "score", "../p.json", "../r.json", "--json"]
    for folder in folders:
        folder.chmod(0o555)
        os.utime(folder, (0, 0))
    # `-m` imports from the working directory first.
    printed = subprocess.run(command, cwd=packages, stdout=subprocess.PIPE, check=True).stdout
    assert json.loads(printed)["meteor"] == pytest.approx(STEMMED[2])
    assert [folder for folder in folders if folder.stat().st_mtime] == []


def test_nothing_new_needs_no_java(scorer, monkeypatch):
    first = meteor(scorer, "a cat sits", "the cat sat")
    monkeypatch.setenv("PATH", "")
    assert meteor(scorer, "a cat sits", "the cat sat") == first
    with pytest.raises(EventcapError, match="apt install"):
        Scorer()


def test_a_failing_jvm_is_reported():
    job = java_job(["NoSuchClass"], ["line"] * 100_000)
    with pytest.raises(EventcapError, match="NoSuchClass"), job as result:
        result()


@pytest.mark.parametrize("cache", ["fresh", "damaged", "unwritable"])
def test_paraphrases_that_can_match_are_kept_in_order(tmp_path, monkeypatch, cache):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    table = tmp_path / "table.gz"
    entries = b".1\nmany\na lot of\n.2\nmany\nplenty\n.3\na lot of\nmany\n.4\nlot a\nmany\n"
    table.write_bytes(gzip.compress(entries))
    if cache == "unwritable":
        (tmp_path / "cache").touch()
    if cache == "damaged":
        Paraphrases(table)
        (saved,) = (tmp_path / "cache").rglob("*.npz")
        saved.write_bytes(saved.read_bytes()[:-40])
    Paraphrases(table).write_for(["a lot of dogs", "many dogs"], tmp_path / "kept.gz")
    kept = gzip.decompress((tmp_path / "kept.gz").read_bytes())
    assert kept == b"1\nmany\na lot of\n1\na lot of\nmany\n"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_jvm_outlives_the_command(tmp_path, monkeypatch, stop):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    texts = [f"a man walks past {n} doors and then he sits down" for n in range(300)]
    reference = {"a": {"duration": 1, "timestamps": [[0, 1]] * 300, "sentences": texts}}
    results = {"a": [{"timestamp": [0, 1], "sentence": text} for text in texts]}
    (tmp_path / "r.json").write_text(json.dumps(reference))
    (tmp_path / "p.json").write_text(json.dumps({"results": results}))
    command = [sys.executable, "-m", "eventcap", "score", tmp_path / "p.json", tmp_path / "r.json"]
    with psutil.Popen(command, stderr=subprocess.PIPE) as process:
        while not list(tmp_path.glob("*/paraphrases.gz")) or not (jvms := process.children()):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    deadline = time.monotonic() + 60
    while any(is_alive(jvm.pid) for jvm in jvms):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_java_that_does_not_start_is_named(tmp_path, monkeypatch):
    (tmp_path / "java").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "java").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(EventcapError, match="java does not start; install"):
        Scorer()
