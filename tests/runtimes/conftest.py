from jvm.conda import conda_forge  # noqa: F401 (pytest finds fixtures here)
from runtimes.pythons import python_of, run_by  # noqa: F401
