"""tests/runtimes/test_python.py on every version, their headers, and a cross-check with py-spy."""

import re
import subprocess
import sysconfig
from collections import Counter
from pathlib import Path

import pytest

from recording import TESTS
from runtimes.pythons import MANAGED, PROGRAMS, VERSIONS, script, time_under
from runtimes.test_python import *  # noqa: F403 (its tests run here, with the fixtures below)
from runtimes.test_python import FORKS


@pytest.fixture(params=VERSIONS)
def python(request, python_of):
    return python_of(request.param)


@pytest.fixture
def seconds():
    return 1.5


def printed_by_c(folder, *arguments):
    subprocess.run(["cc", "-w", *arguments, "-o", folder / "probe"], check=True)
    lines = subprocess.check_output([folder / "probe"], text=True).splitlines()
    return dict(line.split() for line in lines)


def test_the_layout_is_that_of_the_headers(python, folder):
    code = "import sys, sysconfig; print(sysconfig.get_path('include'), sys.version_info[1])"
    code += "; print(sys.abiflags)"
    include, minor, *flags = subprocess.check_output([python, "-c", code], text=True).split()
    theirs = printed_by_c(
        folder, f"-I{include}", f"-I{include}/internal", PROGRAMS / "print_layout.c"
    )
    prints = "".join(f'printf("{name} %d\\n", layout->{name});' for name in theirs)
    (folder / "ours.c").write_text(
        '#include <stdio.h>\n#include "runtimes/python/layouts.c"\nint main(void) {'
        f"__auto_type layout = tk_python_layout({minor}, {int(flags == ['t'])}); {prints} }}"
    )
    assert printed_by_c(folder, f"-I{TESTS.parent / 'src'}", folder / "ours.c") == theirs


def test_by_ptrace(run_by, python, folder):
    stacks = run_by("ptrace")(python, script(folder, "shares.py"), 0.5).stacks(*MANAGED)
    assert time_under(stacks, "main", "Model.__init__") > 0.25 * time_under(stacks, "main") > 0


def test_a_python_that_is_loaded_by_dlopen(record, build_program):
    library = Path(sysconfig.get_config_var("LIBDIR")) / sysconfig.get_config_var("INSTSONAME")
    run = record(build_program("runtimes/python/embed.c"), library, FORKS)
    assert time_under(run.stacks(*MANAGED), "<module>", "before_fork", "spin") > 70
    assert all("PyRun_SimpleStringFlags" in stack for stack in run.stacks() if "spin" in stack)


@pytest.mark.parametrize("way", ["launched", "attached"])
def test_py_spy_finds_the_same_shares_in_a_flask_application(run_by, way, conda_forge, folder):
    command = ["/usr/bin/python3", script(folder, "shop.py")]
    run = run_by(way)(*command)
    stacks = run.stacks(*MANAGED, "--focus=main@shop.py")
    ours = Counter()
    for stack, ms in stacks.items():
        ours.update({name.split(".")[-1]: ms / sum(stacks.values()) for name in stack})

    py_spy = conda_forge("py-spy", "py-spy") / "bin" / "py-spy"
    spy = [py_spy, "record", "-r", "500", "-F", "-f", "raw", "-o", folder / "spy", "--", *command]
    subprocess.run(spy, input=b"\n", check=False, capture_output=True)
    lines = (folder / "spy").read_text().splitlines()
    counts = [line.rsplit(" ", 1) for line in lines if re.search(r";main \(", line)]
    total, theirs = sum(int(count) for _, count in counts), Counter()
    for stack, count in counts:
        theirs.update({frame.split()[0]: int(count) / total for frame in stack.split(";")})
    for name in ("listing", "api", "rows", "render", "dumps", "full_dispatch_request", "wsgi_app"):
        assert ours[name] == pytest.approx(theirs[name], abs=0.05), name
    packages = {
        row["name"] for row in run.json("top", "--fold-runtime", "--by=package")["functions"]
    }
    assert {"Flask", "Werkzeug", "Jinja2"} <= packages


@pytest.mark.parametrize("name", ["test_perfmaps", "test_cmd_line", "test_sys"])
def test_cpython_s_own_tests_pass(record_once, name):
    command = ["/usr/bin/python3", "-m", "test", name]
    if not (Path(sysconfig.get_path("stdlib")) / "test" / f"{name}.py").exists():
        pytest.skip(f"the system's Python has no {name}")
    record_once(*command, status=record_once.bare(*command, status=None).status)
