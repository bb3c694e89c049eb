"""Running pycocoevalcap's jars, so that none hangs or outlives its caller."""

import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import files
from pathlib import Path

from eventcap.core.errors import EventcapError

_INSTALL = (
    "install Java 8 or later: `apt install default-jre-headless`, `brew install openjdk` "
    "or `conda install -c conda-forge openjdk`"
)
_OPTIONS = (
    "-Duser.language=en",  # METEOR cannot read its own settings under a decimal-comma locale
    "-Duser.country=US",
    "-Dfile.encoding=UTF-8",
    "-Dstdout.encoding=UTF-8",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-Xmn16m",
    "-Xmx2g",
)
# Options in these would override ours, or clash with them.
_INHERITED_OPTIONS = ("_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS")
# The optimising compiler costs more than it saves on a short job.
SHORT_JOB = "-XX:TieredStopAtLevel=1"


def require_java() -> str:
    """The path of a `java` program that works."""
    java = shutil.which("java")
    if java is None or not _starts(java):
        fault = f"{java} does not start" if java else "there is none on PATH"
        raise EventcapError(f"scoring captions needs Java, but {fault}; {_INSTALL}")
    return java


def coco_file(name: str) -> Path:
    return Path(str(files("pycocoevalcap").joinpath(name)))


@contextmanager
def java_job(arguments: Sequence[object], lines: Iterable[str]) -> Iterator[Callable[[], bytes]]:
    """Feed `lines` to a JVM while the block runs. Yields a function that waits for its output.

    The JVM is killed when the block ends. If this process is killed, the pipe closes and it exits.
    """
    text = "".join(f"{line}\n" for line in lines).encode()
    command = [require_java(), *_OPTIONS, *map(str, arguments)]
    # Files, not pipes: the JVM never has to wait for a busy interpreter to read.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        jvm = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=output, stderr=errors, env=_environment()
        )

        def feed() -> None:
            assert jvm.stdin is not None
            with suppress(OSError), jvm.stdin:  # a JVM that died is reported by `result`
                jvm.stdin.write(text)

        def result() -> bytes:
            if status := jvm.wait():
                errors.seek(0)
                cause = errors.readline().decode(errors="replace").strip()
                raise EventcapError(f"{command[0]} failed with status {status}: {cause}")
            output.seek(0)
            return output.read()

        try:
            threading.Thread(target=feed, daemon=True).start()
            yield result
        finally:
            jvm.kill()
            jvm.wait()


def rewrite_lines(arguments: Sequence[object], lines: Sequence[str]) -> list[str]:
    """Run a Java program that answers each line with one line."""
    if not lines:
        return []
    with java_job([SHORT_JOB, *arguments], lines) as result:
        answers = result().decode().replace("\r\n", "\n").split("\n")[:-1]
    if len(answers) != len(lines):
        raise EventcapError(f"Java answered {len(lines)} lines with {len(answers)}")
    return answers


@cache
def _starts(java: str) -> bool:
    """macOS has a `java` that only asks for Java to be installed."""
    command = [java, *_OPTIONS, "-version"]
    return subprocess.run(command, capture_output=True, env=_environment()).returncode == 0


def _environment() -> dict[str, str]:
    return {key: value for key, value in os.environ.items() if key not in _INHERITED_OPTIONS}
