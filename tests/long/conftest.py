"""The fixtures that the slow checks take from other folders."""

from api.conftest import linked  # noqa: F401
from jvm.conda import conda_forge, jdk_of  # noqa: F401
from outside.samplers import by_perf, by_ptrace, outside  # noqa: F401
from record.generated_programs import compare  # noqa: F401
from runtimes.pythons import python_of, run_by  # noqa: F401
