"""The distribution's own programs: stripped, optimised and without frame pointers."""

import random
import shutil

import pytest

from recording import TESTS

SQL = """
create table t as with recursive n(i) as (select 1 union all select i + 1 from n where i < 150000)
    select i, printf('%x', i * 2654435761 % 1000003) as word from n;
create index by_word on t(word);
select count(*), sum(a.i - b.i) from t a join t b using (word);
"""
PYTHON = """
import json, re, zlib
rows = [{"id": i, "word": "%x" % (i * 2654435761)} for i in range(100000)]
text = json.dumps(sorted(json.loads(json.dumps(rows)), key=lambda row: row["word"]))
print(len(re.findall("a[0-9]+b", text)), len(zlib.compress(text.encode())))
"""
# A pattern that is compiled to machine code has no unwind table.
GIT = """
rm -rf repo; cp -r src/record repo; cd repo; git init -q -b main; git add -A
git -c user.name=tokay -c user.email=tokay@example.com commit -qm first
git gc -q --aggressive; git fsck; git rev-parse HEAD^{tree}; git grep -cP '(*NO_JIT)tk_' | cksum
"""
# Compiles part of this project. tests/long/test_scale.py builds all of it.
MAKEFILE = """
all: $(patsubst %.c,%.o,$(wildcard src/wire/*.c src/base/[a-c]*.c))
\tcksum $^
%.o: %.c
\t@cc -O1 -D_GNU_SOURCE -Isrc -Iinclude -c $< -o $@
"""


def assert_whole(run):
    """Time that no sample caught has no stack, whole or cut."""
    stacks = {stack: ms for stack, ms in run.stacks().items() if stack[-1] != "(unsampled)"}
    cut = {stack: ms for stack, ms in stacks.items() if stack[0] == "(truncated)"}
    assert sum(stacks.values()) > 100
    assert sum(cut.values()) <= 0.005 * sum(stacks.values()), cut
    assert run.info["quality"]["lost"] == 0


@pytest.fixture
def sources(record_once, folder):
    for name in ("src", "include"):
        if (TESTS.parent / name).is_dir():
            shutil.copytree(TESTS.parent / name, folder / "staged" / name)
    record_once.bare("sh", "-c", "cp -r staged/* .")


def test_sqlite3(record):
    run = record.unharmed("/usr/bin/sqlite3", ":memory:", input=SQL)
    assert_whole(run)
    assert run.total_ms("sqlite3_step") > 0.8 * run.threads[0]["running_ms"]


def test_python3(record):
    assert_whole(record.unharmed("/usr/bin/python3", "-c", PYTHON))


@pytest.mark.long
def test_xz_on_two_threads(record, folder):
    (folder / "data").write_text(random.Random(1).randbytes(600_000).hex())
    run = record.unharmed("sh", "-c", "/usr/bin/xz -T2 --block-size=300k -c data | cksum")
    assert_whole(run)
    assert sum(thread["name"] == "xz" for thread in run.threads) == 3


@pytest.mark.long
def test_git(record, sources):
    assert_whole(record.unharmed("sh", "-ec", GIT))


def test_make(record, sources, folder):
    (folder / "Makefile").write_text(MAKEFILE)
    run = record.unharmed("make", "-B", "-j2")
    assert_whole(run)
    assert sum(thread["name"] == "cc1" for thread in run.threads) > 5
