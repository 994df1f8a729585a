"""Runs every fuzz target for a moment, from its seeds."""

import shutil

import pytest

from fuzz import fuzz


@pytest.fixture(scope="module", autouse=True)
def _built():
    if not shutil.which("clang"):
        pytest.skip("clang is absent")
    fuzz.build()


@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_survives_its_mutated_seeds(target, tmp_path):
    executions, failure = fuzz.run(target, seconds=1, corpus=tmp_path)
    assert not failure, failure
    assert executions > 0
