"""Kill `dvc repro` at random moments, and compare what it ends with to an unbroken run.

python tests/project/kills.py [--kills 20] [--seed 0] [--profile demo]
"""

import argparse
import itertools
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "PYTHONSAFEPATH": "",
}
RESULTS = (
    "reports/metrics/*",
    "reports/headlines/*",
    "reports/tables/*",
    "models/**/*.safetensors",
)
VICTIMS = ("dvc", "both", "stage")


def start(project, targets):
    return subprocess.Popen(
        ["dvc", "repro", *targets],
        cwd=project,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def read_until(dvc, pattern):
    lines = []
    for line in dvc.stdout:
        lines.append(line)
        if re.search(pattern, line):
            return "".join(lines)
    raise AssertionError(f"dvc ended before {pattern}:\n{''.join(lines)}")


def kill(dvc, victim):
    stage = psutil.Process(dvc.pid).children(recursive=True)
    if victim == "stage" and stage:
        for process in stage:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    else:
        (os.kill if victim == "dvc" else os.killpg)(dvc.pid, signal.SIGKILL)
    # If the stage had just ended by itself, DVC goes on.
    with suppress(subprocess.TimeoutExpired):
        dvc.wait(2)
    dvc.kill()
    dvc.communicate()


def finish(project, targets):
    """Run to the end. Gives the output, and when each stage began, with the end last."""
    lines, starts = [], []
    with start(project, targets) as dvc:
        for line in dvc.stdout:
            lines.append(line)
            if found := re.match(r"Running stage '(.+)'", line):
                starts.append((found[1], time.monotonic()))
    assert dvc.returncode == 0, "".join(lines)
    return "".join(lines), [*starts, (None, time.monotonic())]


def results(project):
    files = [path for pattern in RESULTS for path in project.glob(pattern)]
    return {str(path.relative_to(project)): path.read_bytes() for path in files}


def run_with_kills(project, targets, starts, kills, seed):
    """The moments are drawn evenly over the unbroken run, the gaps between stages included."""
    draw = random.Random(seed)
    moments = sorted(draw.uniform(starts[0][1], starts[-2][1]) for _ in range(kills))
    for moment, victim in zip(moments, itertools.cycle(VICTIMS)):
        place = max(n for n, (_, began) in enumerate(starts) if began <= moment)
        later = "|".join(re.escape(stage) for stage, _ in starts[place:-1])
        dvc, delay = start(project, targets), moment - starts[place][1]
        stage = read_until(dvc, f"Running stage '({later})'").split("'")[-2]
        time.sleep(delay)
        kill(dvc, victim)
        print(f"killed {victim} {delay:.1f} s into {stage}", flush=True)
    finish(project, targets)


def differences(folder, profile, targets, kills, seed):
    unbroken, killed = folder / "unbroken", folder / "killed"
    for project in (unbroken, killed):
        init = ["eventcap", "init", project, "--profile", profile]
        subprocess.run(init, env=ENVIRONMENT, check=True)
    run_with_kills(killed, targets, finish(unbroken, targets)[1], kills, seed)
    expected, found = results(unbroken), results(killed)
    assert expected
    print(f"compared {len(expected)} files")
    changed = [name for name in expected | found if expected.get(name) != found.get(name)]
    return changed + [str(path) for path in killed.rglob(".partial-*")]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--profile", default="demo")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit("\n".join(differences(Path(scratch), targets=[], **vars(options))) or None)
