"""The DVC stages: one file each, named as the stage and its block in params.yaml."""

import sys
from importlib.util import find_spec

from eventcap.core.errors import plain_errors
from eventcap.core.startup import keep_usage_private, spare_the_collector

if not find_spec("mmengine"):
    sys.exit(
        f"error: {sys.executable} lacks eventcap's dependencies. DVC runs the first `python` on "
        "PATH, so activate the environment that has them: source .venv/bin/activate"
    )

from stages.common.keeper import follow_dvc

spare_the_collector()
keep_usage_private()
with plain_errors():
    follow_dvc()  # before the slow imports, during which DVC might be killed
