import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shell():
    """Run a command as a user with the environment activated would, and give all that it prints."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(folder, *command, fails=False, **variables):
        environment = os.environ | {"PATH": path, "PYTHONSAFEPATH": ""} | variables
        result = subprocess.run(
            [str(word) for word in command],
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert bool(result.returncode) == fails, result.stdout
        assert "Traceback" not in result.stdout, result.stdout
        return result.stdout

    return run
