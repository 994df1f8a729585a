"""Runs the Java programs of this folder on a JDK, and asks questions of their stacks."""

import re
import shutil
from pathlib import Path

import pytest

from recording import BUILD


class Jdk:
    def __init__(self, home):
        self.home = Path(home)
        self.java, self.javac = self.home / "bin" / "java", self.home / "bin" / "javac"
        release = (self.home / "release").read_text()
        self.version = int(re.search(r'JAVA_VERSION="(\d+)', release)[1])
        self.include = [f"-I{self.home}/include", f"-I{self.home}/include/linux"]


def system_jdk():
    javac = shutil.which("javac")
    if not javac or not (BUILD / "share" / "java" / "tokay.jar").exists():
        pytest.skip("no JDK is installed")
    return Jdk(Path(javac).resolve().parent.parent)


class Programs:
    """A copy of the compiled programs, and of tokay.jar, that any user can read."""

    def __init__(self, jdk, folder):
        self.jdk = jdk
        classes = shutil.copytree(BUILD / "tests" / "programs" / "jvm", folder / "classes")
        jar = shutil.copy(BUILD / "share" / "java" / "tokay.jar", folder)
        for path in (classes, Path(jar), *classes.iterdir()):
            path.chmod(0o755)
        self.class_path = f"{classes}:{jar}"

    def __call__(self, *words):
        """The command for options, a class and its arguments."""
        native = ["--enable-native-access=ALL-UNNAMED"] if self.jdk.version >= 24 else []
        return [self.jdk.java, *native, "-cp", self.class_path, *words]


def time_in(stacks, *names):
    """Milliseconds in the stacks that have these frames in this order. A name is a regex."""

    def matches(stack):
        frames = iter(stack)
        return all(any(re.fullmatch(name, frame) for frame in frames) for name in names)

    return sum(ms for stack, ms in stacks.items() if matches(stack))


def whole_share(run, *query):
    """The part of the Java threads' samples that reach their outermost frame, with no gap."""
    stacks = run.stacks("--by", "thread", *query)
    java = {stack[0] for stack in stacks if "call_stub" in stack}
    sampled = {
        stack: ms for stack, ms in stacks.items() if stack[0] in java and stack[-1] != "(unsampled)"
    }
    return 1 - time_in(sampled, r"\(truncated\)|\(unwalkable.*") / sum(sampled.values())


def check_stress(run):
    """What must hold after Stress.java, however long it ran."""
    assert run.said["unloaded"] > 0
    assert run.info["complete"]
    stacks = run.stacks("--threads", "unload", "--implementation", "managed")
    even, odd = r"Stress\$Plugin[02468]\.run", r"Stress\$Plugin[13579]\.run"
    assert time_in(stacks, "Stress.runEven", even) > 0
    assert time_in(stacks, "Stress.runOdd", odd) > 0
    assert time_in(stacks, "Stress.runEven", odd) + time_in(stacks, "Stress.runOdd", even) == 0
    for thread, method in [("deoptimize", "sum"), ("exceptions", "fail")]:
        stacks = run.stacks("--threads", thread, "--implementation", "managed")
        assert time_in(stacks, f"Stress.{thread}", f"Stress.{method}") > 0
        foreign = rf"Stress\.(?!(check|{thread}|{method}|lambda.*)$).*"
        wrong = [stack for stack, ms in stacks.items() if time_in({stack: ms}, foreign)]
        assert not wrong, wrong
