"""One server on two random recordings, for the tests that only ask it questions."""

import pytest

from client import make_recording, viewing


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    return folder / "first one.tokay", folder / "second.tokay"


@pytest.fixture(scope="session")
def raw(build, recordings):
    """The rows of the first recording."""
    make_recording(build, recordings[1], seed=2)
    return make_recording(build, recordings[0], seed=1)


@pytest.fixture(scope="session")
def server(tokay, recordings, raw):
    with viewing(tokay, *recordings) as client:
        yield client
