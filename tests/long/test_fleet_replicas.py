"""A fleet on two shards of two replicas each, with ZooKeeper: one `init` serves them all."""

import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import clickhouse
import pytest

from harness.ports import free_port
from recording import wait_until

ZOOKEEPER = Path("/usr/share/java/zookeeper.jar")
SETTINGS = """<zookeeper><node><host>127.0.0.1</host><port>{keeper}</port></node></zookeeper>
<distributed_ddl><path>/ddl</path></distributed_ddl>
<interserver_http_host>127.0.0.1</interserver_http_host>
<interserver_http_port>{port}</interserver_http_port>
<macros><shard>{shard}</shard><replica>{port}</replica></macros>"""


@pytest.fixture
def servers(tmp_path):
    if not (clickhouse.PROGRAM and ZOOKEEPER.exists() and shutil.which("java")):
        pytest.skip("clickhouse-server or ZooKeeper is absent")
    keeper = free_port()
    (tmp_path / "zoo.cfg").write_text(
        f"dataDir={tmp_path}/zoo\nclientPort={keeper}\nclientPortAddress=127.0.0.1\n"
        "admin.enableServer=false\nforceSync=no\n"
    )
    main = "org.apache.zookeeper.server.ZooKeeperServerMain"
    with ExitStack() as stack:
        java = subprocess.Popen(["java", "-Xmx128m", "-cp", ZOOKEEPER, main, tmp_path / "zoo.cfg"])
        stack.callback(java.wait)
        stack.callback(java.kill)
        wait_until(lambda: list(tmp_path.glob("zoo/*/snapshot.*")), "ZooKeeper")
        started = [clickhouse.Server(tmp_path / f"server-{i}") for i in range(4)]
        for i, server in enumerate(started):
            more = SETTINGS.format(keeper=keeper, port=free_port(), shard=i // 2)
            server.configure({"square": [started[:2], started[2:]]}, more)
            stack.callback(server.stop)
            server.start()
        yield started


def test_a_replica_may_go_but_not_a_shard(tokay, servers, tmp_path):
    def fleet(*args, **options):
        return tokay.run("fleet", *args, "--url", servers[0].url, **options)

    def total():
        fleet("pull", "-o", tmp_path / "pulled")
        return tokay.json("top", tmp_path / "pulled")["total"]

    def caught_up():
        behind = "SELECT sum(queue_size) + sum(log_max_index >= log_pointer AND log_max_index) "
        return all(clickhouse.sql(s.url, behind + "FROM system.replicas") == "0" for s in servers)

    assert "is ready" in fleet("init", "--cluster=square", "--keep=30d").stderr
    for i in range(40):
        (tmp_path / f"{i}.folded").write_text(f"main;f{i} 1\n")
    wait_until(caught_up, "the replicas")
    fleet("push", *tmp_path.glob("*.folded"))
    count = "SELECT count() FROM tokay.{}_local"
    for table, rows in (
        ("recordings", 40),
        ("samples", 40),
        ("stacks", 40),
        ("frames", 41),
        ("lanes", 1),
    ):
        query, both = count.format(table), 2 * rows
        wait_until(
            lambda q=query, n=both: sum(int(clickhouse.sql(s.url, q)) for s in servers) == n, table
        )
    assert total() == 40

    servers[2].stop()
    # The first query may meet a connection that has just died.
    fleet("list", status=None)
    assert total() == 40
    servers[3].stop()
    assert "a shard is missing" in fleet("list", status=1).stderr
