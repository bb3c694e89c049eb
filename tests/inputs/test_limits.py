"""Input past a limit is refused by name, within a cap on memory and processor time."""

import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

CAPPED = """
import json, resource, sys
from pathlib import Path
from eventcap.core.errors import EventcapError
from eventcap.core.files import read_yaml
from eventcap.data.annotations import read_annotations
from eventcap.data.submission import read_submission
from eventcap.data.video import Video
from eventcap.features.config import ImportedStream
from eventcap.features.imported import ImportedFeatures
from eventcap.inference.items import gather

def fail(error):
    raise error

def rows(path):
    stream = ImportedStream(kind="imported", files="{id}.npy", family="f", width=8, normalize=False)
    ImportedFeatures(path.parent, stream).track(Video(path.stem, 60))

used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
readers, found = {".yaml": read_yaml, ".npy": rows, ".submission": read_submission}, {}
for path in Path(sys.argv[1]).iterdir():
    try:
        readers.get(path.suffix, lambda path: gather([path], True, fail))(path)
    except EventcapError as error:
        found[path.name] = str(error)
print(json.dumps(found))
"""


def sparse(size, start=b""):
    def write(path):
        with path.open("wb") as file:
            file.write(start)
            file.truncate(size)

    return write


def npy(rows, size):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, 8)}}".ljust(117) + "\n"
    return sparse(128 + size, b"\x93NUMPY\1\0\x76\0" + header.encode())


def video(side=16, fps=1):
    def write(path):
        with av.open(str(path), "w") as file:
            stream = file.add_stream("ffv1", fps, width=16, height=16)
            for _ in range(30):
                frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8), "rgb24")
                file.mux(stream.encode(frame))
        if side != 16:  # in AVI's two headers alone
            sides = [number.to_bytes(4, "little") * 2 for number in (16, side)]
            path.write_bytes(path.read_bytes().replace(*sides))

    return write


def told(**record):
    return json.dumps({"a": {"duration": 9} | record})


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
CASES = {
    "large.json": (sparse(2**30 + 1), "limit of 1024 MB"),
    "roomless.json": (sparse(2**29), "too large for the memory"),
    "large.csv": (sparse(2**27 + 1), "limit of 128 MB"),
    "large.srt": (sparse(2**24 + 1), "limit of 16 MB"),
    "large.yaml": (sparse(2**18 + 1), "limit of 0.25 MB"),
    "endless.csv": (lambda path: path.symlink_to("/dev/zero"), "limit of 128 MB"),
    "deep.json": ("[" * 10**6, "nested too deeply"),
    "deep.yaml": ("- " * 10**4, "limit of 50 levels"),
    "circular.yaml": ("&a [*a]", "limit of 50 levels"),
    "aliases.yaml": (ALIASES, "limit of 100000 values"),
    "events.json": (told(sentences=["Go"] * 10_001), "at most 10000 items"),
    "events.csv": ("a,0,1,Go\n" * 10_001, "limit of 10000 events"),
    "events.srt": ("0:00 --> 0:01\nGo\n" * 10_001, "limit of 10000 cues"),
    "events.submission": (json.dumps({"results": {"a": [0] * 10_001}}), "limit of 10000 items"),
    "sentence.json": (told(sentences=["a" * 10_001]), "at most 10000 characters"),
    "sentence.csv": ("a,0,1," + "a" * 10_001, "limit of 10000 characters"),
    "sentence.srt": ("0:00 --> 0:01\n" + "<b " * 10**6, "limit of 10000 characters"),
    "long.json": (told(duration=86_401), "limit of 24 hours"),
    "long.mkv": (video(fps=Fraction(1, 3600)), "limit of 24 hours"),
    "wide.avi": (video(side=8200), "limit of 8192"),
    "promising.npy": (npy(10**12, 64), "cut short"),
    "long.npy": (npy(2**25, 2**30), "cannot fit a video of 60 s"),
}
AT_THE_LIMIT = {
    "most.json": told(duration=86_400, sentences=["a" * 10_000] + ["Go"] * 9_999),
    "most.csv": "a,0,1,Go\n" * 9_999 + "a,0,1," + "a" * 10_000,
}


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a cap on memory")
    folder = tmp_path_factory.mktemp("limits")
    for name, content in ({name: case[0] for name, case in CASES.items()} | AT_THE_LIMIT).items():
        content(folder / name) if callable(content) else (folder / name).write_text(content)
    command = [sys.executable, "-c", CAPPED, folder]
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2]))


@pytest.mark.parametrize("name", CASES)
def test_past_a_limit(refusals, name):
    assert f"{name}: " in refusals[name] and CASES[name][1] in refusals[name]


def test_at_a_limit(refusals):
    assert not refusals.keys() & AT_THE_LIMIT.keys()
