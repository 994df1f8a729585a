"""The schema, expiry, and the way to the server."""

import ssl
import subprocess

import clickhouse
import pytest

from recording import wait_until
from relay import relay

DAY = 86400


def age(fleet, table, days):
    """Makes a table's rows as if they were pushed that much earlier."""
    names = [line.split("\t")[0] for line in fleet.sql(f"DESCRIBE DB.{table}").splitlines()]
    fleet.sql(f"CREATE TABLE DB.copy ENGINE = Memory AS SELECT * FROM DB.{table}")
    fleet.sql(f"TRUNCATE TABLE DB.{table}")
    columns = ", ".join([f"pushed - {days * DAY}", *names[1:]])
    fleet.sql(f"INSERT INTO DB.{table} SELECT {columns} FROM DB.copy")
    fleet.sql("DROP TABLE DB.copy")


def test_a_cluster_without_keeper_is_made_a_server_at_a_time(bare):
    assert "run: tokay fleet init" in bare.refusal("list")
    assert "no cluster 'it'" in bare.refusal("init", "--cluster=it")
    assert "each other server" in bare.run("init", "--cluster=pair").stderr
    assert "a shard is missing" in bare.refusal("list")
    assert "is ready" in bare.run("init", "--cluster=pair", "--url", bare.urls[1]).stderr
    bare.push("a 1\n")
    assert bare.init().total() == 1
    assert "was made with --cluster pair" in bare.refusal("init")


def test_another_schema_version_is_refused(single):
    single.sql("INSERT INTO DB.schema VALUES (now(), 9, 2, 0, 1, '')")
    for command in ["init"], ["list"], ["pull", "-o-"], ["push", single.write("a 1\n")]:
        assert "has schema version 2" in single.refusal(*command)


@pytest.mark.parametrize("engine", ["bare", "current"])
def test_keep(request, engine):
    fleet = request.getfixturevalue(engine).init(cluster=False)
    fleet.push("main;old 1\n")
    for table in "recordings", "samples", "stacks", "frames":
        age(fleet, table, 35)
    assert "for 40 days" in fleet.run("init", "--keep=40d").stderr
    assert "for 40 days" in fleet.run("init").stderr
    assert fleet.total() == 1

    # This one uses a frame that is about to expire.
    fleet.push("main;new 10\n")
    fleet.run("init", "--keep=2d")
    assert fleet.total() == 10
    for table in "recordings", "samples", "stacks":
        wait_until(lambda t=table: fleet.sql(f"SELECT count() FROM DB.{t}") == "1", "expiry")
    wait_until(lambda: fleet.sql("SELECT count() FROM DB.frames") == "2", "expiry")
    assert fleet.total() == 10

    assert "forever" in fleet.run("init", "--keep=forever").stderr
    assert " TTL " not in fleet.sql("SHOW CREATE TABLE DB.samples").replace("\\n", " ")
    fleet.push("main;old 1\n")
    assert fleet.total() == 11


def test_statements_for_keeper_are_valid_in_the_current_engine(current):
    """It has no Keeper, so it only parses them. tests/long runs them, on the old engine."""
    statements = []

    def meddle(statement, forward):
        if "'zookeeper'" in statement or statement.startswith(
            "SELECT count(), materialize(1) FROM system.clusters"
        ):
            return 200, (2).to_bytes(8, "little") + b"\1"
        if " ON CLUSTER " not in statement and not statement.startswith("INSERT"):
            return forward()
        statements.append(statement)
        return 200, b""

    with relay(current.urls[0], meddle) as url:
        current.run("init", "--cluster=pair", "--keep=30d", "--url", url)
    assert sum("ReplicatedReplacingMergeTree" in statement for statement in statements) == 3
    for statement in statements:
        assert current.sql(f"EXPLAIN AST {statement}")


def test_the_password_comes_from_the_environment_or_a_file(single):
    url = single.urls[0].replace("//", "//guarded@")
    assert single.list("--url", url, env={"TOKAY_FLEET_PASSWORD": clickhouse.PASSWORD}) == []
    file = single.write(clickhouse.PASSWORD + "\r\n")
    assert single.list("--url", url, "--password-file", file) == []
    assert single.list("--url", url, env={"TOKAY_FLEET_PASSWORD_FILE": str(file)}) == []
    assert "No such file" in single.refusal("list", "--password-file", single.folder / "none")
    assert "user or password is wrong" in single.refusal("list", "--url", url)


def test_the_password_appears_in_no_message(single):
    secret = {"TOKAY_FLEET_PASSWORD": "hunter2"}
    said = single.run("list", "-v", env=secret, status=1).stderr
    assert "user or password is wrong" in said
    host = single.urls[0].removeprefix("http://")
    for url in (
        f"http://me:hunter2@{host}",
        f"http://{host}/?password=hunter2",
        f"me:hunter2@{host}",
        "http://127.0.0.1:1/hunter2@127.0.0.1",
    ):
        said += single.refusal("list", "--url", url, status=2)
    with relay(single.urls[0], lambda *_: (500, b"DB::Exception: hunter2 hunter2!")) as url:
        said += single.refusal("list", "--url", url, env=secret)
    assert "*** ***!" in said
    assert "hunter2" not in said


def test_tls_is_verified(single):
    def certificate(name):
        pem = single.folder / f"{name}.pem"
        make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a"
        names = f"subjectAltName={name}"
        command = [*make.split(), "-addext", names, "-keyout", pem, "-out", pem]
        subprocess.run(command, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(pem)
        return pem, context

    pem, context = certificate("IP:127.0.0.1")
    with relay(single.urls[0], tls=context) as url:
        assert "not trusted" in single.refusal("list", "--url", url)
        assert single.list("--url", url, "--ca-file", pem) == []
    pem, context = certificate("DNS:other.invalid")
    with relay(single.urls[0], tls=context) as url:
        assert "not trusted" in single.refusal("list", "--url", url, "--ca-file", pem)


def test_a_wrong_url_is_explained(bare, servers):
    with relay(bare.urls[0], lambda *_: (200, b"<html>Welcome</html>")) as url:
        assert "is not ClickHouse's" in bare.refusal("list", "--url", url)
    assert "cannot reach the server" in bare.refusal("list", "--url", url)
    native = f"http://127.0.0.1:{servers[0].tcp_port}"
    assert "usually on port 8123" in bare.refusal("list", "--url", native)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("", "a command must come right after 'fleet'"),
        ("psuh", "did you mean 'push'"),
        ("list", "TOKAY_FLEET_URL"),
        ("list --url=127.0.0.1:8123", "must look like http://HOST:8123"),
        ("list --url=http://127.0.0.1 --database=a`b", "cannot name a database"),
        ("list --tag=release", "is not KEY=VALUE"),
        ("list --since=2026-02-30", "is not a moment"),
        ("list --since=1700000000", "@SECONDS"),
        ("push a --tag=a!=b", "is not KEY=VALUE"),
        ("push", "give a FILE"),
        ("init --keep=30", "whole seconds"),
    ],
)
def test_wrong_usage(tokay, command, words):
    assert words in tokay.run("fleet", *command.split(), status=2, env={}).stderr


def test_other_commands_do_not_load_libcurl(tokay):
    assert "curl" not in subprocess.check_output(["ldd", tokay.path], text=True)
