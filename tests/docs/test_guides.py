"""Runs the commands of each guide, and the README's first profile, as an ordinary user."""

import os
import re
import shutil
import subprocess

import clickhouse
import pytest

from recording import ORDINARY_USER, TESTS

ROOT = TESTS.parent

# The viewer would serve until Ctrl-C, so it gets that as soon as it has printed its address.
PRELUDE = """
tokay() {
    [ "$1" = view ] || { command tokay "$@"; return; }
    coproc { exec tokay "$@" --no-open; }
    read -r address <&"${COPROC[0]}"
    kill "$COPROC_PID"
    echo "$address"
}
"""
# What each section's commands must print.
SHOWN = {
    "A first profile": ["sqlite3_step", "http://127.0.0.1:"],
    "A slow program": ["sqlite3_step", "mov ", "http://127.0.0.1:", "running"],
    "Why is it slow when the CPU is idle?": ["any child", "critical path of make", "sleep 0.32"],
    "A stalled event loop": ["Jank", "debugCommand", "nanosleep"],
    "A thread pool": ["liblzma", "pthread_cond"],
    "Find a leak": ["Never freed", "remember  leak.c:4", "in use at the peak"],
    "A JVM": ["com.sun.tools.javac.Main.main", "CompilerThread"],
    "A Python program": ["unparse", "visitor(node)"],
    "A regression gate in CI": ["Before:", "After:"],
    "A container": ["tick", "index:0"],
    "A fleet": ["release=1.5", "Before:"],
}


def sections(path):
    parts = re.split(r"^## (.*)\n", path.read_text(), flags=re.MULTILINE)
    blocks = (re.findall(r"```sh\n(.*?)```", text, re.DOTALL) for text in parts[2::2])
    return dict(zip(parts[1::2], map("".join, blocks), strict=True))


GUIDES = sections(ROOT / "docs" / "guides.md")
GUIDES["A first profile"] = sections(ROOT / "README.md")["A first profile"]


@pytest.fixture
def variables(title, prefix, tmp_path):
    path = {"PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    if title != "A fleet":
        yield path
    elif not clickhouse.PROGRAM:
        pytest.skip("clickhouse-server is absent")
    else:
        with clickhouse.shards(tmp_path, 1) as (server,):
            yield {**path, "TOKAY_FLEET_URL": server.url}


@pytest.mark.parametrize("title", GUIDES)
def test_the_commands_work(title, variables, record_once, program, folder):
    if title == "A JVM" and not shutil.which("javac"):
        pytest.skip("javac is absent")
    if title == "A container" and subprocess.call(["unshare", "-Urm", "true"], **ORDINARY_USER):
        pytest.skip("this machine denies user namespaces")
    work = (ROOT / "examples" / "demo" / "work.sql").read_text()
    (folder / "work.sql").write_text(work.replace("500000", "50000"))
    for build in ("old", "new"):
        (folder / build).mkdir(0o755)
        (folder / build / "benchmark").write_text(f"#!/bin/sh\n{program('record/spin')} 100\n")
        (folder / build / "benchmark").chmod(0o755)

    run = record_once.bare("bash", "-ec", PRELUDE + GUIDES[title], env=variables)
    assert [text for text in SHOWN[title] if text not in run.stdout] == [], run.stdout


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in anchors, f"{page.name}: {name}#{anchor}"
