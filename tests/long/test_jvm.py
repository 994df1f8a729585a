"""All of tests/jvm on JDK 21 and 25, a Kotlin program, and javac on the JDK's own sources."""

import subprocess
import zipfile

import pytest

from jvm.java import Programs, system_jdk, time_in
from jvm.test_java import *  # noqa: F403 (its tests run here, with the fixtures below)
from jvm.test_java import check_build, check_split, markers_named
from recording import TESTS, open_folder


@pytest.fixture(params=[21, 25])
def jdk(request, jdk_of):
    return jdk_of(request.param)


def test_javac_on_the_sources_of_java_xml(record_once, jdk, folder):
    with zipfile.ZipFile(jdk.home / "lib" / "src.zip") as sources:
        names = [name for name in sources.namelist() if name.startswith("java.xml/")]
        sources.extractall(folder, names)
    (folder / "files").write_text("\n".join(name for name in names if name.endswith(".java")))
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
    patch = ["--patch-module", "java.xml=java.xml"]
    run = record_once(jdk.javac, "-nowarn", *patch, "-d", "classes", "@files")
    check_build(run, "com.sun.tools.javac.main.JavaCompiler.compile")


@pytest.fixture(scope="module")
def kotlin_jar(conda_forge):
    kotlin = conda_forge("kotlin", "kotlin")
    for place in open_folder():
        class_path = Programs(system_jdk(), place).class_path
        source, jar = TESTS / "jvm" / "programs" / "Pools.kt", place / "pools.jar"
        compiler = kotlin / "libexec" / "kotlin" / "bin" / "kotlinc"
        command = [compiler, "-cp", class_path, "-jvm-target", "17", source]
        subprocess.run([*command, "-include-runtime", "-d", jar], check=True, umask=0o022)
        yield jar


@pytest.mark.parametrize("version", [17, 21, 25])
def test_a_kotlin_program(record, jdk_of, version, kotlin_jar, folder):
    java = Programs(jdk_of(version), folder)
    java.class_path += f":{kotlin_jar}"
    run = record(*java("PoolsKt"), options=["--rate", 2000, "--threads", "pool"])
    check_split(run, record)
    assert time_in(run.stacks(), "PoolsKt.loop", "PoolsKt.mix") > 0.6 * run.said["PoolsKt.compute"]
    made = sorted((thread, span["text"]) for thread, span in markers_named(run, "request"))
    assert made == [(name, name) for name in ("pool-1-thread-1", "pool-1-thread-2")]
    assert {thread["pool"] for thread in run.threads} - {None, "java"} == {
        "pool-1-thread",
        "ForkJoinPool-1-worker",
    }
    functions = run.json("top")["functions"]
    assert {row["category"] for row in functions if row["name"].startswith("kotlin.")} == {"Kotlin"}
