"""A page follows a file that is still being recorded."""

import json
import re
import signal
import socket
import subprocess

import pytest

from client import ALL_ROWS, NO_DISPLAY, Client, viewing
from recording import wait_until

# It works a little for each line that it reads, and ends with 7.
WORKER = "while read n; do i=0; while [ $i -lt $n ]; do i=$((i+1)); done; echo done; done; exit 7"


@pytest.fixture
def recorder(tokay, tmp_path):
    """Gives a function that starts a recording of WORKER."""
    started = []

    def start(*options):
        command = [tokay.path, "record", "-o", tmp_path / "live.tokay", *options]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(
            subprocess.Popen(
                [*command, "--", "sh", "-c", WORKER], text=True, env=NO_DISPLAY, **pipes
            )
        )
        return started[0]

    yield start
    for process in started:
        with process:
            process.kill()


def work(process):
    print(20000, file=process.stdin, flush=True)
    assert process.stdout.readline() == "done\n"


def line_with(process, pattern):
    return next(found[0] for line in process.stderr if (found := re.search(pattern, line)))


def grown_past(client, total):
    def grown():
        client.ask("poll")
        tree = client.whole_tree(query=["--by=thread"])
        return tree["total"] > total and tree

    return wait_until(grown, "more samples in the page")


def is_closed(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


def test_record_view(tokay, recorder, tmp_path):
    process = recorder("--view")
    client = Client(line_with(process, r"http://127\S+"))
    first = client.ask("describe")
    assert first["live"]
    assert not any("cut" in warning for warning in first["profiles"][0]["warnings"])
    assert client.send("POST", "/api/poll", "").status == 403

    work(process)
    earlier = grown_past(client, 5)
    functions = client.ask("functions", sort="name", **ALL_ROWS)["rows"]
    work(process)
    later = grown_past(client, earlier["total"] + 5)
    assert client.ask("describe")["generation"] > first["generation"]

    # A function keeps its id, and a node its meaning.
    for row in functions:
        assert client.ask("function", func=row["func"])["name"] == row["name"]
    paths = {row["node"]: row["path"] for row in earlier["rows"]}
    assert later["rows"][0]["node"] in paths
    assert all(paths.get(row["node"], row["path"]) == row["path"] for row in later["rows"])

    process.stdin.close()
    line_with(process, "until Ctrl-C")
    wait_until(lambda: not client.ask("poll")["live"], "the page to see the end")
    assert client.ask("describe")["profiles"][0]["complete"]
    expected = tokay.json("tree", tmp_path / "live.tokay")["nodes"]
    assert sorted(
        (r["depth"], r["name"], round(r["total"], 6)) for r in client.whole_tree()["rows"]
    ) == sorted((r["depth"], r["name"], round(r["total"], 6)) for r in expected)

    process.send_signal(signal.SIGINT)
    assert (process.wait(), process.stdout.read()) == (7, "")
    wait_until(lambda: is_closed(client.port), "the viewer to end")


def test_the_viewer_ends_with_a_recorder_that_is_killed(recorder):
    process = recorder("--view")
    client = Client(line_with(process, r"http://127\S+"))
    process.kill()
    wait_until(lambda: is_closed(client.port), "the viewer to end")


def test_a_flight_recorder_is_followed_as_it_drops_its_past(tokay, recorder, tmp_path):
    process = recorder("--keep-last=1s")
    work(process)
    wait_until((tmp_path / "live.tokay").exists, "the file")
    with viewing(tokay, tmp_path / "live.tokay") as client:

        def start_ms():
            assert client.ask("poll")["live"]
            return client.ask("describe")["profiles"][0]["start_unix_ms"]

        first = wait_until(start_ms, "the first part")
        wait_until(lambda: start_ms() > first, "the oldest part to go")

        # What a killed recorder leaves is a cut file, and is said to be.
        process.kill()
        wait_until(lambda: not client.ask("poll")["live"], "the page to see the end")
        assert "shown up to there" in json.dumps(client.ask("describe"))


def test_a_file_that_was_cut_is_not_live(tokay, recordings, raw, tmp_path):
    (tmp_path / "cut.tokay").write_bytes(recordings[0].read_bytes()[:-5])
    with viewing(tokay, tmp_path / "cut.tokay") as client:
        description = client.ask("describe")
        assert client.ask("poll") == {"live": False, "generation": 0}
    assert (description["live"], description["profiles"][0]["complete"]) == (False, False)
    assert "shown up to there" in client.messages
