"""Installed as sitecustomize: records what each stage really imports, opens and reads of params."""

import atexit
import json
import os
import sys

opened = set()


def note(event, arguments):
    if event == "open" and isinstance(arguments[0], str | os.PathLike):
        opened.add(os.path.abspath(arguments[0]))  # noqa: PTH100


def report():
    modules = [m for name, m in sys.modules.items() if name.startswith(("eventcap", "stages"))]
    params = sys.modules.get("stages.common.params")
    record = {
        "command": " ".join(["python", *sys.orig_argv[1:]]),
        "modules": [module.__file__ for module in modules],
        "opened": sorted(opened),
        "params": list(params.read_so_far) if params else [],
    }
    with open(os.environ["STAGE_AUDIT"], "a") as log:  # noqa: PTH123
        log.write(json.dumps(record) + "\n")


if len(sys.orig_argv) > 2 and sys.orig_argv[2].startswith("stages."):
    sys.addaudithook(note)
    atexit.register(report)
