"""Runs programs that are linked to libtokay."""

import pytest


@pytest.fixture
def linked(program, prefix):
    """Gives a test program's command, which finds the library where any user can read it."""

    def command(name, *arguments):
        return ["env", f"LD_LIBRARY_PATH={prefix / 'lib'}", program(f"api/{name}"), *arguments]

    return command
