"""`tokay record --push`: parts reach the server once, through its outages."""

import threading

import pytest

from recording import wait_until
from relay import relay

# Works until its input ends.
WORK = "import select, sys\nwhile not select.select([0], [], [], 0)[0]: sum(range(20000)); "
WORK += "select.select([0], [], [], 0.01)\nprint('done'); sys.exit(3)"


@pytest.fixture
def launch(record_once, single):
    def start(url, *options):
        flags = ["--push", "--every=200ms", "--url", url, *options]
        return record_once.launch("/usr/bin/python3", "-c", WORK, options=flags, env=single.env)

    return start


def spooled(folder):
    return list(folder.glob(".local/state/tokay/spool/*/*.tokay"))


def test_the_parts_add_up_to_the_recording_through_an_outage(record_once, launch, single, folder):
    away, failures = threading.Event(), []

    # The server takes the parts, but tokay does not hear of it.
    def meddle(statement, forward):
        answer = forward()
        if away.is_set() and (failures or ".recordings FORMAT" in statement):
            return failures.append(statement)
        return answer

    with relay(single.urls[0], meddle) as url:
        process = launch(url, "-o", record_once.path, "--tag=run=1", "--host=web-1")
        wait_until(lambda: len(single.list()) >= 2, "parts")
        away.set()
        wait_until(lambda: len(failures) >= 2 and len(spooled(folder)) >= 3, "spooling")
        waiting = spooled(folder)
        away.clear()
        wait_until(lambda: not any(path.exists() for path in waiting), "the retry")
        run = record_once.finish(process, status=3)
    assert run.stdout == "done\n"
    assert run.stderr.count("spooling, and trying again") == 1
    assert not list(folder.glob(".local/state/tokay/spool/*/*"))
    pulled = single.pull("--tag=run=1", "--host=web-1")
    for state in "running", "all":
        wanted = single.nodes(run.path, "--state", state)
        assert single.nodes(pulled, "--state", state) == pytest.approx(wanted, rel=1e-6)


@pytest.mark.long
def test_the_parts_live_bytes_add_up_to_the_recordings(record_once, launch, single):
    process = launch(single.urls[0], "-o", record_once.path, "--memory-interval=4K")
    wait_until(lambda: len(single.list()) >= 3, "parts")
    run = record_once.finish(process, status=3)
    pulled = single.pull()
    for value in "allocated", "live":
        total = single.tokay.json("tree", pulled, "--value", value)["total"]
        assert total == pytest.approx(run.json("tree", "--value", value)["total"], rel=1e-6)
        assert total > 0


def test_the_spool_is_bounded_and_outlives_the_recorder(record_once, launch, single, folder):
    away = threading.Event()
    away.set()
    with relay(single.urls[0], lambda _, forward: None if away.is_set() else forward()) as url:
        process = launch(url, "--spool-size=24K", "--tag=run=1")
        (first, *_) = sorted(wait_until(lambda: spooled(folder), "a part"))
        wait_until(lambda: not first.exists(), "a full spool")
        run = record_once.finish(process, status=3)
        assert "the spool is full" in run.stderr
        assert "tokay fleet push --spooled" in run.stderr
        assert not run.path.exists()
        assert sum(path.stat().st_size for path in first.parent.iterdir()) <= 24 * 1024

        damaged, *whole = spooled(folder)
        damaged.write_bytes(b"")
        away.clear()
        done = single.run("push", "--spooled", "--url", url, env={"HOME": str(folder)})
    assert "is empty" in done.stderr
    assert spooled(folder) == []
    assert len(single.list("--tag=run=1")) == len(whole)


def test_a_silent_server_delays_only_the_end(record_once, launch, single, folder):
    over = threading.Event()
    with relay(single.urls[0], lambda *_: over.wait() and None) as url:
        process = launch(url)
        wait_until(lambda: len(spooled(folder)) >= 3, "parts")
        run = record_once.finish(process, status=3)
        over.set()
    assert "no answer in time" in run.stderr


def test_mistakes_show_before_the_program_runs(record_once, folder):
    url = "--url=http://127.0.0.1:1"
    for options, status, words in [
        (["--push"], 2, "TOKAY_FLEET_URL"),
        (["--every=1m"], 2, "--every needs --push"),
        (["--push", url, "--every=60"], 2, "a bare number is ms"),
        (["--push", url, "--open"], 2, "--open needs a file"),
        (["--push", url, "--spool=/dev/null/spool"], 1, "spool"),
    ]:
        assert words in record_once("touch", "ran", options=options, status=status).stderr
    assert not (folder / "ran").exists()
