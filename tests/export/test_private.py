"""--strip-private, checked by searching everything that each format's output holds."""

import base64
import gzip
import re
import subprocess

import pytest

import gecko

PERF = """\
# hostname : secret-host.corp
# cmdline : /usr/bin/app --token=secret-token
app@secret-host 7 1.000000: cycles:
\t  4010 leaf (/home/secretuser/secret folder/libleaf.so)
  /home/secretuser/secret-sources/leaf.c:12
\t  4020 main (/root/secret-build/app)

db: secretuser 8 1.000001: cycles:
\t  4010 odd (/srv/homes/me/secret-work/odd.so)
unreadable secret line
"""
GECKO = gecko.profile(
    gecko.thread(
        "Web https://secret.example",
        [
            ["run (https://secret.example/a.js?key=secret:1:2)", "f (file:///secret/b.js:3)"],
            ["run (https://secret.example/other.js:1:2)", "load data:text/plain,secret"],
            ["g (C:\\Users\\Secret Name\\secret\\g.js:3)"],
            ['process 12:"python secret.py --secret"'],
        ],
        markers=[
            ("Load 1: https://secret.example/x", {"type": "Network", "URI": "https://secret/x"}),
            ("Note", {"type": "Text", "name": "secret text"}),
            ("Read", {"type": "FileIO", "filename": "/data/secret.db", "size": 12}),
        ],
    )
)
FORMATS = ["tokay", "firefox", "pprof", "folded", "speedscope", "svg", "html"]


def unpacked(data):
    """The bytes, and whatever is packed in them."""
    if data.startswith(b"\x1f\x8b"):
        return gzip.decompress(data)
    if data.startswith(b"\x89TOKAY"):
        return data + unpacked_chunks(data)
    embedded = re.findall(rb"H4sI[\w+/=]+", data)
    return data + b"".join(unpacked(base64.b64decode(text)) for text in embedded)


def unpacked_chunks(data):
    at, found = 12, b""
    while at < len(data):
        size = int.from_bytes(data[at + 6 : at + 10], "little")
        if data[at + 5]:
            frame = data[at + 14 : at + 14 + size]
            found += subprocess.run(
                ["zstd", "-dc"], input=frame, capture_output=True, check=True
            ).stdout
        at += 14 + size
    return found


@pytest.mark.parametrize("to", FORMATS)
@pytest.mark.parametrize("content", [PERF, GECKO], ids=["perf", "gecko"])
def test_nothing_private_is_left(work, monkeypatch, to, content):
    if to not in re.findall(r"(\w+): ", work.tokay.run("export", "--help").stdout):
        pytest.skip(f"this build has no {to} export")
    monkeypatch.setenv("HOME", "/srv/homes/me")
    source = work.write(content, "secret-file")
    flags = ["--by=thread", "--threads=!secret-filter"]
    private = re.compile(rb"secret.{0,30}", re.I)
    assert private.search(unpacked(work.export(source, to, *flags).read_bytes()))
    stripped = unpacked(work.export(source, to, *flags, "--strip-private").read_bytes())
    assert private.findall(stripped) == []


def test_the_numbers_and_the_code_stay(work):
    out = work.export(work.write(PERF), "tokay", "--strip-private")
    nodes = work.tokay.json("tree", out)["nodes"]
    assert {(node["name"], node["library"], node["total"]) for node in nodes} == {
        ("main", "~/app", 1),
        ("leaf", "~/libleaf.so", 1),
        ("odd", "/srv/homes/me/secret-work/odd.so", 1),
    }


def test_functions_that_come_to_look_alike_stay_apart(work):
    stacks = [["f (in /home/me/a/x.so)"], ["f (in /home/me/b/x.so)"]]
    out = work.export(work.write(gecko.of_stacks(*stacks)), "tokay", "--strip-private")
    assert [row["total"] for row in work.tokay.json("top", out)["functions"]] == [1, 1]


def test_markers_keep_their_names_and_times(work):
    out = work.export(work.write(GECKO), "tokay", "--strip-private")
    markers = work.tokay.json("markers", out)["markers"]
    assert ("Note", 0, 1) in [(m["name"], m["start_ms"], m["end_ms"]) for m in markers]
