import pytest


@pytest.fixture
def eventcap(run_cli):
    return lambda line: run_cli(*line.split())
