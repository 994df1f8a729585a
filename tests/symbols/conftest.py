"""The fixtures that the tests of symbols share."""

import pytest

from binaries import Resolver, compile_c


@pytest.fixture
def resolve(build):
    return Resolver(build / "tests" / "bin" / "symbols_resolve")


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """The C program with its DWARF. Tests change copies of it."""
    return compile_c(tmp_path_factory.mktemp("program") / "program", "-g")
