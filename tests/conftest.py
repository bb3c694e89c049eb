import subprocess
import sys

import pytest
from hypothesis import settings
from support import ROOT

from eventcap import cli

UNPACK = ROOT.parent / "shared" / "data" / "unpack"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    # As long as all the rest together, so it starts first, on a worker of its own.
    items.sort(key=lambda item: item.path.name != "test_pipeline.py")


@pytest.fixture(scope="session")
def real_data(tmp_path_factory):
    """`real_data("scoring")` is the folder of that research set, which the project cannot ship."""
    root = tmp_path_factory.mktemp("real")

    def unpack(name):
        if not UNPACK.exists():
            pytest.skip(f"needs the research set '{name}' in ../shared/data")
        if not (root / name).exists():
            subprocess.run([sys.executable, UNPACK, root, name], check=True, capture_output=True)
        return root / name

    return unpack


@pytest.fixture
def run_cli(monkeypatch, capsys, tmp_path):
    """Run `eventcap` in an empty folder, and give its status, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["eventcap", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        out, err = capsys.readouterr()
        code = ended.value.code
        return (1, out, err + code) if isinstance(code, str) else (code, out, err)

    return run
