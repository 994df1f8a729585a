"""Real servers on loopback have exactly the janks that were asked of them."""

import shutil
import socket
import time
from http.client import HTTPConnection
from pathlib import Path

import pytest

from checks import (
    assert_never_idle_in_jank,
    assert_states_add_up,
    during,
    janks,
    mainly_one_sampler,
    time_ms,
)
from recording import wait_until


def own_janks(run):
    """Without those that other programs on a busy machine have caused."""
    busy = "--state", "running,blocked", "--threads", "index:0"
    return [jank for jank in janks(run) if time_ms(run, *busy, *during(*jank)) > 40]


def share_in(run, jank, text, state):
    query = "--state", state, "--threads", "index:0", *during(*jank)
    return time_ms(run, *query, "--search", text) / time_ms(run, *query)


def connect(port):
    try:
        return socket.create_connection(("127.0.0.1", port)).makefile("rwb", buffering=0)
    except ConnectionRefusedError:
        return None


def test_redis(record):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    options = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--enable-debug-command", "yes"]
    recorder = record.launch("redis-server", *options)
    try:
        server = wait_until(lambda: recorder.poll() is not None or connect(port), "redis")

        def ask(command):
            server.write(f"{command}\r\n".encode())
            return server.readline().decode().strip()

        # Long keys make a search slow, while filling them in takes many short turns.
        for batch in range(200):
            assert ask(f"DEBUG POPULATE 100 {batch}{'a' * 110}") == "+OK"
        assert ask("DEBUG SLEEP 0.3") == "+OK"
        assert all(ask("PING") == "+PONG" for _ in range(200))
        assert ask(f"KEYS *{'a' * 55}b*") == "*0"
        time.sleep(0.3)
        ask("SHUTDOWN NOSAVE")
    except BaseException:
        recorder.terminate()
        raise
    run = record.finish(recorder)

    assert_states_add_up(run)
    assert_never_idle_in_jank(run)
    sleep, search = own_janks(run)
    in_sleep = "--state", "blocked", *during(*sleep)
    assert run.total_ms("debugCommand", *in_sleep) == pytest.approx(300, rel=0.1)
    assert share_in(run, search, "aeMain,keysCommand", "running") > 0.9
    assert run.threads[0]["idle_ms"] > 250


@mainly_one_sampler
def test_node(record):
    script = shutil.copy(Path(__file__).parent / "libraries" / "server.js", record.folder)
    recorder = record.launch("node", script)
    try:
        port = int(recorder.stdout.readline())
        for path in ["/"] * 5 + ["/slow"] + ["/"] * 5 + ["/quit"]:
            client = HTTPConnection("127.0.0.1", port)
            client.request("GET", path)
            assert client.getresponse().read()
            client.close()
            time.sleep(0.03)
    except BaseException:
        recorder.terminate()
        raise
    run = record.finish(recorder)

    assert_states_add_up(run)
    assert_never_idle_in_jank(run)
    (slow,) = own_janks(run)
    assert time_ms(run, *during(*slow)) > 150
    assert share_in(run, slow, "uv_run,slowHandler", "running") > 0.8
    assert run.threads[0]["idle_ms"] > 200
