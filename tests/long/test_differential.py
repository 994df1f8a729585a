"""More of the generated programs of tests/record/test_differential.py."""

import pytest

from record.generated_programs import generate


@pytest.mark.parametrize("seed", range(100, 400))
def test_a_mixture(compare, seed):
    compare(*generate(seed), status=None)
