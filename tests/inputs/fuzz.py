"""python tests/inputs/fuzz.py [--seconds N] [--seed N] [TARGET...]

Damages a sound sample of each input at random, and reads it. Anything but a result, or an
EventcapError of one or two lines, is a crash. The files of each distinct crash are kept.
"""

import argparse
import itertools
import json
import random
import re
import shutil
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

from fuzz_targets import TARGETS
from ruamel.yaml.error import YAMLWarning

from eventcap.core.errors import EventcapError

# fmt: off
WORDS = [
    b"", b"\0", b"\n", b"\r", b"\t", b" ", b'"', b"'", b",", b";", b":", b".", b"-", b"|", b"\\",
    b"[", b"]", b"{", b"}", b"(", b"<", b">", b"&", b"&#", b"*", b"#", b"%", b"?", b"/", b"../",
    b"-->", b"\xff", b"\xef\xbb\xbf", b"\xff\xfe", b"\\ud800", b"\\n", b"\\u0000", b"v_", b"0",
    b"-1", b"1e999", b"1e-999", b"1e308", b"nan", b"NaN", b"Infinity", b"null", b"true", b"[]",
    b"{}", b"1,250", b"99:99", b"9" * 30, b"9" * 5000, b"a" * 300, b"[" * 60, b"&a ", b"*a ",
    b"<<: ", b"!keep ", b"!drop ", b"!replace ", b"!!int ", b"!!set ", b"!!binary ", b"!!omap ",
    b"!!python/name:os.getcwd ", b"? ", b"- ", b"---\n", b"%YAML 1.1\n---\n", b"2020-13-45",
    b"extends: a\n", *(text.encode() for text in ("é", "犬", "٣", "²", "１", "\u2028", "\x85")),
]
VALUES = [
    None, True, 0, -1, 1, 2**63, 10**400, 0.5, 1e308, -1e308, 5e-324, float("nan"), float("inf"),
    "", " ", "a\nb\nc", "\0", "\ud800", "../a", "/a", "v_", "a" * 5000, [], [[]], [0], [1, 0],
    [None, None], {}, {"": {}},
]
# fmt: on


def damage(content: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice([1, 1, 1, 2, 3, 8])):
        content = rng.choice([_splice, _splice, _swap_word, _swap_value, _move_line])(content, rng)
    return content


def _splice(content, rng):
    start = rng.randrange(len(content) + 1)
    end = start + rng.choice([0, 0, 1, 1, 4, 20, len(content)])
    new = rng.choice([rng.choice(WORDS), rng.randbytes(1), content[start:end] * 2])
    return content[:start] + new + content[end:]


def _swap_word(content, rng):
    if not (words := list(re.finditer(rb"[\w.]+", content))):
        return content
    word = rng.choice(words)
    new = rng.choice([rng.choice(WORDS), rng.choice(WORDS) + word[0], rng.choice(words)[0]])
    return content[: word.start()] + new + content[word.end() :]


def _move_line(content, rng):
    lines = content.split(b"\n")
    lines[rng.randrange(len(lines))] = rng.choice([b"", *lines])
    return b"\n".join(lines)


def _swap_value(content, rng):
    """Keeps JSON well-formed, so that the damage reaches what reads its values."""
    try:
        holder = [json.loads(content)]
    except (ValueError, RecursionError):
        return _swap_word(content, rng)
    node, key = holder, 0
    while isinstance(inner := node[key], dict | list) and inner and rng.random() < 0.85:
        node, key = inner, rng.choice(list(inner if isinstance(inner, dict) else range(len(inner))))
    value, chance = rng.choice(VALUES), rng.random()
    if node is not holder and chance < 0.15:
        del node[key]
    elif isinstance(node, dict) and chance < 0.3:
        node[str(value)] = node.pop(key)
    else:
        node[key] = value
    return json.dumps(holder[0]).encode()


def attempt(name: str, seed: str, folder: Path) -> str:
    """Give "read" or "refused", or raise what crashed and leave its file in `folder`."""
    files, read = TARGETS[name]
    rng = random.Random(f"{name} {seed}")
    victim = rng.choice(sorted(files))
    for file, content in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).unlink(missing_ok=True)  # ext4 flushes a file that is written over
        (folder / file).write_bytes(damage(content, rng) if seed and file == victim else content)
    try:
        read(folder)
    except EventcapError as error:
        assert str(error).count("\n") < 2, str(error)
        return "refused"
    return "read"


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("targets", nargs="*", default=list(TARGETS))
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore", YAMLWarning)
    root, end = Path(tempfile.mkdtemp(prefix="fuzz-")), time.monotonic() + options.seconds
    outcomes = {name: Counter() for name in options.targets}
    spent, crashes, slowest = Counter(dict.fromkeys(outcomes, 0.0)), set(), 0.0
    for number in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
        name, start = min(spent, key=spent.get), time.process_time()
        try:
            outcome = attempt(name, f"{options.seed} {outcomes[name].total()}", root / name)
        except Exception as error:
            outcome, frame = "crashed", traceback.extract_tb(error.__traceback__)[-1]
            if (place := (name, type(error), frame.filename, frame.lineno)) not in crashes:
                crashes.add(place)
                kept = shutil.copytree(root / name, root / f"crash-{number}")
                print(f"{name}: {error!r:.200} at {frame.filename}:{frame.lineno}; see {kept}")
        outcomes[name][outcome] += 1
        spent[name] += (seconds := time.process_time() - start)
        slowest = max(slowest, seconds)
    for name, counts in outcomes.items():
        print(f"{name:20}", ", ".join(f"{n} {outcome}" for outcome, n in sorted(counts.items())))
    total = sum(counts.total() for counts in outcomes.values())
    print(f"{total} inputs, {len(crashes)} distinct crashes; the slowest took {slowest:.1f} s")
    if crashes:
        sys.exit(1)
    shutil.rmtree(root)


if __name__ == "__main__":
    main()
