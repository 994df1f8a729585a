"""Pushes that fail or race, shards that go, and answers that lie."""

import subprocess
import threading

import clickhouse
import pytest

from relay import relay

PROFILE = "main;work 7\n"
TABLES = ["frames", "stacks", "lanes", "samples", "recordings"]


@pytest.mark.parametrize("arrives", [False, True], ids=["lost request", "lost answer"])
def test_a_push_that_fails_at_any_insert_is_whole_or_unseen(cluster, arrives):
    for done, table in enumerate(TABLES):

        def meddle(statement, forward, table=table):
            fails = statement.startswith(f"INSERT INTO `{cluster.database}`.{table} ")
            answer = forward() if arrives or not fails else None
            return None if fails else answer

        profile = cluster.write(f"app-{table} 1 1.0: cycles:\n\t 10 in_{table} (/app)\n")
        with relay(cluster.urls[0], meddle) as url:
            assert "the request failed" in cluster.refusal("push", profile, "--url", url)
        assert len(cluster.list()) == done + (arrives and table == "recordings")
        cluster.run("push", profile)
        assert cluster.total() == done + 1


def test_a_push_that_times_out_and_lands_after_its_retry_counts_once(cluster):
    held, retried, landed = threading.Event(), threading.Event(), threading.Event()

    def meddle(statement, forward):
        if not statement.startswith(f"INSERT INTO `{cluster.database}`.recordings"):
            return forward()
        held.set()
        retried.wait()
        forward()
        return landed.set()

    with relay(cluster.urls[0], meddle) as url:
        # On a busy machine, an earlier request may be the one that times out.
        for timeout_s in (2**i / 4 for i in range(10) if not held.is_set()):
            flags = ["--url", url, f"--timeout={timeout_s}s"]
            assert "no answer in time" in cluster.refusal("push", cluster.write(PROFILE), *flags)
        cluster.push(PROFILE)
        retried.set()
        assert landed.wait(clickhouse.PATIENCE_S)
    assert cluster.sql("SELECT count(), uniqExact(id) FROM DB.recordings") == "2\t1"
    assert (len(cluster.list()), cluster.total()) == (1, 7)


def test_racing_pushes_count_once(cluster):
    files = [cluster.write(f"main;f{i} 1\n") for i in range(40)]
    everyone = threading.Barrier(3)

    def meddle(statement, forward):
        answer = forward()
        if "GLOBAL IN" in statement:
            everyone.wait(clickhouse.PATIENCE_S)
        return answer

    with relay(cluster.urls[0], meddle) as url:
        command = [cluster.tokay.path, "fleet", "push", "-q", "--url", url, *files]
        racers = [subprocess.Popen(command, env=cluster.env) for _ in range(3)]
        assert [racer.wait() for racer in racers] == [0, 0, 0]
    assert cluster.sql("SELECT count() FROM DB.recordings") == "120"
    assert all(int(cluster.sql("SELECT count() FROM DB.samples_local", i)) for i in (0, 1))
    assert cluster.total() == cluster.total("--url", cluster.urls[1]) == 40


def test_a_push_during_a_pull_changes_nothing_in_it(cluster):
    def meddle(statement, forward):
        if ".samples" in statement:
            cluster.push("main;work 100\n")
        return forward()

    cluster.push(PROFILE)
    with relay(cluster.urls[0], meddle) as url:
        assert cluster.total("--url", url) == 7
    assert cluster.total() == 107


def test_an_unreadable_file_does_not_hold_up_the_others(single):
    done = single.run("push", single.write(""), "-", status=1, input=PROFILE)
    assert "is empty" in done.stderr
    assert single.total() == 7


@pytest.mark.parametrize("table", ["frames", "stacks", "samples"])
def test_a_shard_that_lost_rows_is_an_error(cluster, table):
    cluster.run("push", *(cluster.write(f"main;f{i} 1\n") for i in range(40)))
    cluster.sql(f"TRUNCATE TABLE DB.{table}_local", shard=1)
    complaint = cluster.refusal("pull", "-o", cluster.folder / "out")
    assert f"rows of {table}" in complaint
    assert "a shard has lost data" in complaint
    assert not (cluster.folder / "out").exists()


def test_a_missing_shard_is_an_error(cluster, servers):
    cluster.run("push", *(cluster.write(f"main;f{i} 1\n") for i in range(40)))
    # This user's profile would skip it.
    guarded = {
        "TOKAY_FLEET_URL": servers[0].url.replace("//", "//guarded@"),
        "TOKAY_FLEET_PASSWORD": clickhouse.PASSWORD,
    }
    servers[1].stop()
    try:
        for command in ["list"], ["pull", "-o-"], ["push", cluster.write(PROFILE)]:
            assert "a shard is missing" in cluster.refusal(*command, env=guarded)
    finally:
        servers[1].start()
    assert cluster.total(env=guarded) == 40

    cluster.push("".join(f"f{i} 1\n" for i in range(200)))
    assert "Limit for result exceeded" in cluster.refusal("pull", "-o-", env=guarded)


def test_a_shard_that_left_the_cluster_is_an_error(cluster):
    cluster.sql("INSERT INTO DB.schema_local VALUES (now(), 99, 1, 0, 3, 'pair')")
    assert "the cluster pair had 3, and now has 2" in cluster.refusal("list")
    assert cluster.init().list() == []


@pytest.mark.parametrize(
    "ending",
    [
        b"Code: 241, e.displayText() = DB::Exception: Memory limit, e.what() = DB::Exception\n",
        b"\r\n__exception__\r\nabcdefghijklmnop\r\nCode: 241. DB::Exception: Memory limit "
        b"(version 25.11)\r\n55 abcdefghijklmnop\r\n__exception__\r\n",
    ],
    ids=["old", "current"],
)
def test_a_failure_after_status_200_is_an_error(single, ending):
    single.push(PROFILE)
    for table, kept in (".recordings", 0), (".recordings", 9), (".samples", None), ("INSERT", 0):

        def meddle(statement, forward, table=table, kept=kept):
            return (200, forward()[1][:kept] + ending) if table in statement else forward()

        command = ["push", single.write("b 1\n")] if table == "INSERT" else ["pull", "-o-"]
        with relay(single.urls[0], meddle) as url:
            complaint = single.refusal(*command, "--url", url)
        assert complaint == f"tokay: {url}/: ClickHouse says: Memory limit\n"
