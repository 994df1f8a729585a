"""Servers on loopback, and a fleet of each test's own in them."""

import itertools
import json
import shutil
import subprocess
import sys
from pathlib import Path

import clickhouse
import pytest

from tools import installed

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE.parent / "formats"), str(HERE.parent / "export")]

CHDB = "chdb@3.4.0"
# The engine takes a server on its own port for itself, and so needs none that listens.
CHDB_CONFIG = """<clickhouse><tcp_port>1</tcp_port><remote_servers><pair><shard><replica>
<host>127.0.0.1</host><port>1</port></replica></shard></pair></remote_servers></clickhouse>"""
NUMBERS = itertools.count()


class Fleet:
    def __init__(self, tokay, folder, urls):
        self.tokay, self.folder, self.urls = tokay, folder, urls
        self.database = f"fleet_{next(NUMBERS)}"
        self.env = {"TOKAY_FLEET_URL": urls[0], "TOKAY_FLEET_DATABASE": self.database}

    def run(self, *args, env=None, **options):
        return self.tokay.run("fleet", *args, env={**self.env, **(env or {})}, **options)

    def refusal(self, *args, status=1, **options):
        complaint = self.run(*args, status=status, **options).stderr
        assert complaint.count("\n") == 1, complaint
        return complaint

    def init(self, *flags, cluster=True):
        for url in self.urls if cluster else self.urls[:1]:
            self.run("init", "--url", url, *["--cluster=pair"] * cluster, *flags)
        return self

    def sql(self, statement, shard=0):
        return clickhouse.sql(self.urls[shard], statement.replace("DB.", f"{self.database}."))

    def write(self, content):
        content = json.dumps(content) if isinstance(content, dict | list) else content
        path = self.folder / f"profile-{next(NUMBERS)}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def push(self, content, *flags, **options):
        return self.run("push", self.write(content), *flags, **options)

    def list(self, *flags, **options):
        return json.loads(self.run("list", "--json", *flags, **options).stdout)["recordings"]

    def pull(self, *flags, **options):
        out = self.folder / f"pulled-{next(NUMBERS)}.tokay"
        self.run("pull", "-o", out, *flags, **options)
        return out

    def nodes(self, path, *query):
        """The total of each node, by its path of names, libraries and categories."""
        above, totals = [], {}
        for node in self.tokay.json("tree", path, *query)["nodes"]:
            above[node["depth"] :] = [(node["name"], node["library"], node["category"])]
            totals.setdefault(tuple(above), []).append(node["total"])
        return {(path, i): t for path in totals for i, t in enumerate(sorted(totals[path]))}

    def total(self, *flags, **options):
        return self.tokay.json("top", self.pull(*flags, **options))["total"]


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    if not clickhouse.PROGRAM:
        pytest.skip("clickhouse-server is absent")
    with clickhouse.shards(tmp_path_factory.mktemp("clickhouse"), 2) as started:
        yield started


@pytest.fixture(scope="session")
def current_engine(tmp_path_factory):
    """The URL of chdb, which is installed on first use."""
    if not shutil.which("npm"):
        pytest.skip("npm is absent")
    npm = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", CHDB, "--prefix"]
    home = installed(CHDB, lambda folder: subprocess.run([*npm, folder], check=True))
    folder = tmp_path_factory.mktemp("chdb")
    (folder / "config.xml").write_text(CHDB_CONFIG)
    command = ["node", HERE / "current_engine.mjs", home / "node_modules" / "chdb", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}"
        finally:
            process.kill()


@pytest.fixture
def bare(tokay, tmp_path, servers):
    """A fleet on the two shards, before `init`."""
    return Fleet(tokay, tmp_path, [server.url for server in servers])


@pytest.fixture
def cluster(bare):
    return bare.init()


@pytest.fixture
def single(bare):
    return bare.init(cluster=False)


@pytest.fixture
def current(tokay, tmp_path, current_engine):
    """A fleet in the current engine, before `init`."""
    return Fleet(tokay, tmp_path, [current_engine])


@pytest.fixture(params=["two shards", "current engine"])
def fleet(request):
    if request.param == "two shards":
        return request.getfixturevalue("cluster")
    return request.getfixturevalue("current").init()
