import pytest

from eventcap.scoring.scorer import Scorer


@pytest.fixture(scope="session")
def scorer():
    with Scorer() as shared:
        yield shared
