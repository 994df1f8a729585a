"""Whom the server answers, what it refuses, which files it reads, and how it starts."""

import json
import os
import socket
from pathlib import Path
from urllib.parse import unquote

import pytest

from client import ALL_ROWS, NO_DISPLAY, Client, make_recording, viewing

FIREFOX = "https://profiler.firefox.com"


def cause(response, status):
    assert response.status == status
    return json.loads(response.body)["error"]


def test_it_listens_on_loopback_only(server):
    rows = [
        line.split()
        for table in Path("/proc/net").glob("tcp*")
        for line in table.read_text().splitlines()
    ]
    listening = [
        row[1] for row in rows if row[1].endswith(f":{server.port:04X}") and row[3] == "0A"
    ]
    assert listening == [f"0100007F:{server.port:04X}"]


def test_the_page_comes_with_a_strict_policy(server):
    for name, kind in [
        ("", "text/html"),
        ("viewer.js", "text/javascript"),
        ("viewer.css", "text/css"),
    ]:
        response = server.send("GET", server.path + name)
        assert (response.status, bool(response.body)) == (200, True)
        assert response.headers["Content-Type"].startswith(kind)
        policy = response.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        assert response.headers["Referrer-Policy"] == "no-referrer"
        assert "Access-Control-Allow-Origin" not in response.headers


def test_every_path_needs_the_token(server):
    token = server.path.strip("/")
    nearly = token[:-1] + ("1" if token[-1] == "0" else "0")
    assert len(token) == 32
    for start in ("/", "//", f"/{nearly}/", f"/{token[:-1]}/", f"/{token}0/", f"/x/{token}/"):
        assert "token" in cause(server.send("GET", start), 403)
        assert "token" in cause(server.send("POST", f"{start}api/describe"), 403)


def test_the_host_must_be_loopback(server):
    for host in (
        "example.test",
        "localhost.example.test",
        "127.0.0.1.example.test",
        "localhost:1@x",
        "",
    ):
        assert "Host" in cause(server.send("GET", server.path, headers={"Host": host}), 403)
    for host in ("localhost:8000", "LOCALHOST", "[::1]:1"):
        assert server.send("GET", server.path, headers={"Host": host}).status == 200


def test_no_path_leads_to_a_file(server, recordings):
    for path in (f"../../..{recordings[1]}", f"%2e%2e{recordings[1]}", "second.tokay", "api/../x"):
        assert server.send("GET", server.path + path).status in (404, 405)


@pytest.mark.parametrize(
    ("endpoint", "form", "status", "words"),
    [
        ("nothing", "", 404, "no endpoint 'nothing'"),
        ("tree", "first=0", 400, "needs 'count'"),
        ("tree", "first=0&count=1e9", 400, "count: '1e9' is not a whole number"),
        ("tree", "first=0&count=1&colour=red", 400, "'colour'"),
        ("tree", "first=0&count=1&query.focus=mian", 400, "mian"),
        ("tree", "first=0&count=1&query.state=asleep", 400, "asleep"),
        ("tree", "first=0&count=1&steps=shut,1", 400, "'shut' is not one of open"),
        ("tree", "first=0&count=1&file=2", 400, "no file 2"),
        ("tree", "first=%zz", 400, "hexadecimal"),
        ("tree", "first=0\0", 400, "zero byte"),
        ("tracks", "tracks=9&start_ms=0&end_ms=1&width=5", 400, "no thread 9"),
        ("tracks", "tracks=0&start_ms=1&end_ms=1&width=5", 400, "past start_ms"),
        ("marker", "marker=99999", 400, "no marker 99999"),
        ("source", "func=0&first=0&count=1&before=", 400, "'before'"),
    ],
)
def test_a_bad_request_gets_its_cause(server, endpoint, form, status, words):
    assert words in cause(server.post(endpoint, form), status)


def test_a_wrong_method_or_a_huge_body(server):
    assert "POST" in cause(server.send("GET", f"{server.path}api/describe"), 405)
    assert server.send("DELETE", server.path).headers["Allow"] == "GET, HEAD"
    assert "64 MB" in cause(server.post("describe", b"&" * (65 << 20)), 413)


def source_shown(tokay, recording, *flags):
    with viewing(tokay, recording, *flags) as client:
        return client.ask("source", func=0, **ALL_ROWS)


def text_of(listing):
    return "".join(row["text"] for row in listing["rows"])


def test_the_source_of_an_own_recording_has_the_costs_of_annotate(tokay, build, tmp_path):
    (tmp_path / "app.c").write_text("".join(f"line {i} <b>\n" for i in range(1, 31)))
    make_recording(build, tmp_path / "own.tokay", source=str(tmp_path / "app.c"))
    listing = source_shown(tokay, tmp_path / "own.tokay")
    assert listing["problem"] is None
    assert [row["text"] for row in listing["rows"]] == [f"line {i} <b>" for i in range(1, 31)]
    (expected,) = tokay.json("annotate", tmp_path / "own.tokay", "main")["functions"]
    assert {r["line"]: (r["total"], r["self"]) for r in listing["rows"] if r["total"]} == {
        r["line"]: (r["total"], r["self"]) for r in expected["lines"] if r["total"]
    }


@pytest.mark.parametrize("maker", [{"host": "elsewhere"}, {"user": "someone-else"}])
def test_any_other_profile_shows_only_what_is_under_source_dir(tokay, build, tmp_path, maker):
    allowed, recording = tmp_path / "src", tmp_path / "other.tokay"
    allowed.mkdir()
    (tmp_path / "src-private").mkdir()
    (allowed / "app.c").write_text("public\n" * 30)
    (tmp_path / "src-private" / "key").write_text("secret\n" * 30)
    (allowed / "link.c").symlink_to(tmp_path / "src-private" / "key")
    (allowed / "up").symlink_to(tmp_path)
    os.mkfifo(allowed / "pipe.c")

    private = "src-private/key"
    for name in (
        tmp_path / private,
        f"../{private}",
        allowed / ".." / private,
        "link.c",
        f"up/{private}",
        "pipe.c",
    ):
        make_recording(build, recording, source=str(name), **maker)
        listing = source_shown(tokay, recording, "--source-dir", allowed)
        assert (text_of(listing), bool(listing["problem"])) == ("", True)
        assert sum(row["total"] for row in listing["rows"])

    make_recording(build, recording, source=str(allowed / "app.c"), **maker)
    assert "--source-dir" in source_shown(tokay, recording)["problem"]
    assert "public" in text_of(source_shown(tokay, recording, "--source-dir", allowed))


def test_a_busy_port(tokay, server, recordings):
    done = tokay.run("view", recordings[0], "--port", server.port, status=1, env=NO_DISPLAY)
    assert (done.stdout, f"port {server.port} is in use" in done.stderr) == ("", True)


def test_a_wrong_file_query_or_folder_is_refused_before_any_url(tokay, recordings, raw):
    for flags, status, words in [
        (["missing.tokay"], 1, "missing.tokay"),
        (["--focus", "mian"], 2, "mian"),
        (["--port", "70000"], 2, "70000"),
        (["--source-dir", "no-folder"], 1, "no-folder"),
        (["--firefox", recordings[1]], 2, "one file"),
    ]:
        done = tokay.run("view", recordings[0], *flags, status=status, env=NO_DISPLAY)
        assert (done.stdout, words in done.stderr) == ("", True)


def test_without_a_display_it_prints_the_ssh_line(tokay, server, recordings):
    with viewing(tokay, recordings[0]) as client:
        assert client.path != server.path
    assert f"ssh -L {client.port}:127.0.0.1:{client.port} {socket.gethostname()}" in client.messages


@pytest.fixture
def browser(tmp_path):
    """A stand-in for the browser, and the pipe on which it tells the URL that it was given."""
    script, pipe = tmp_path / "a browser", tmp_path / "opened"
    os.mkfifo(pipe)
    script.write_text(f'#!/bin/sh\nprintf %s "$1" >"{pipe}"\n')
    script.chmod(0o755)
    return {"BROWSER": str(script)}, pipe


def test_it_opens_the_browser_unless_told_not_to(tokay, recordings, raw, browser):
    with viewing(tokay, recordings[0], env=browser[0]) as client:
        assert browser[1].read_text() == client.url
    assert "ssh" not in client.messages

    for flags in ([], ["--no-open"]):
        with viewing(tokay, recordings[0], *flags, env={"BROWSER": "/no/browser"}) as client:
            assert client.ask("describe")
        assert ("/no/browser" in client.messages) == (not flags)


def test_firefox_gets_the_profile_and_no_other_origin_does(
    tokay, recordings, raw, browser, tmp_path
):
    with viewing(tokay, recordings[0], "--firefox", "--threads=io", env=browser[0]) as client:
        assert browser[1].read_text() == client.url
        assert client.url.startswith(f"{FIREFOX}/from-url/")
        served = Client(unquote(client.url.split("/")[4]))
        assert served.url.startswith("http://127.0.0.1:")

        for method in ("OPTIONS", "GET"):
            response = served.send(method, served.path, headers={"Origin": FIREFOX})
            assert response.status == 200
            assert response.headers["Access-Control-Allow-Origin"] == FIREFOX
        (tmp_path / "got.json").write_bytes(response.body)

        for origin in (f"{FIREFOX}.example.test", "http://profiler.firefox.com", "null"):
            response = served.send("GET", served.path, headers={"Origin": origin})
            assert FIREFOX in cause(response, 403)
            assert "Access-Control-Allow-Origin" not in response.headers
        assert served.send("GET", "/profile.json", headers={"Origin": FIREFOX}).status == 403
        assert (
            served.send("POST", served.path.replace("profile.json", "api/describe")).status == 404
        )

    expected = tokay.json("top", recordings[0], "--threads=io")["total"]
    assert tokay.json("top", tmp_path / "got.json")["total"] == expected
