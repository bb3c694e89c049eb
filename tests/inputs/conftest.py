import av
import numpy as np
import pytest

from stages.common import params


@pytest.fixture
def eventcap(run_cli):
    return lambda line: run_cli(*line.split())


@pytest.fixture
def stage(monkeypatch):
    """Run a stage in a project's folder, and stay there."""

    def run(module, folder="."):
        monkeypatch.chdir(folder)
        params._all_params.cache_clear()
        try:
            module.main()
        finally:
            params._all_params.cache_clear()

    return run


@pytest.fixture(scope="session")
def write_video():
    def write(path, seconds, fps=1):
        path.parent.mkdir(parents=True, exist_ok=True)
        with av.open(str(path), "w") as file:
            stream = file.add_stream("mpeg4", fps, width=16, height=16)
            for _ in range(round(seconds * fps)):
                frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8), "rgb24")
                file.mux(stream.encode(frame))
            file.mux(stream.encode())

    return write
