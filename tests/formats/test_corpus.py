"""Other tools' real files, against the Firefox Profiler's answers for them."""

import subprocess
import sys

TOO_OLD = {"fxp-gecko-1.json": "version 3", "fxp-processed-3.json": "version 24"}

# The check asks for a file's `threads` and `info` again for each case. This answers from a cache.
CACHING_TOKAY = """#!/bin/sh
case $1 in threads | info) ;; *) exec "$TOKAY" "$@" ;; esac
answer="$0.$1.${2##*/}"
[ -e "$answer" ] || { "$TOKAY" "$@" >"$answer.$$" && mv "$answer.$$" "$answer"; } || exit
exec cat "$answer"
"""


def test_every_case_of_the_corpus(tokay, shared, tmp_path, monkeypatch):
    program = tmp_path / "tokay"
    program.write_text(CACHING_TOKAY)
    program.chmod(0o755)
    monkeypatch.setenv("TOKAY", str(tokay.path))
    command = [sys.executable, shared / "tools" / "check-corpus", program]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_file_opens_or_is_too_old(tokay, shared):
    files = [
        path
        for path in (shared / "corpus").glob("**/*")
        if path.is_file()
        and path.parent.name != "LICENSES"
        and not path.name.endswith((".md", ".expected.json.gz", ".ref-stacks.txt"))
    ]
    assert files
    for path in files:
        done = tokay.run("top", path, status=int(path.name in TOO_OLD))
        assert TOO_OLD.get(path.name, "") in done.stderr
