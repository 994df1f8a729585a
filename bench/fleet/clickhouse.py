"""Starts Debian's clickhouse-server on loopback, for the tests and the benchmark."""

import os
import shutil
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness.ports import free_port

PROGRAM = shutil.which("clickhouse-server", path=f"{os.environ['PATH']}:/usr/sbin")
PATIENCE_S = 240
PASSWORD = "pass: wörd&=%41"

CONFIG = """<yandex>
<logger><level>warning</level><log>{folder}/log</log></logger>
<listen_host>127.0.0.1</listen_host>
<http_port>{http_port}</http_port><tcp_port>{tcp_port}</tcp_port>
<path>{folder}/</path><tmp_path>{folder}/tmp/</tmp_path>
<users_config>users.xml</users_config><default_profile>default</default_profile>
<mark_cache_size>268435456</mark_cache_size><timezone>Asia/Tokyo</timezone>
<keep_alive_timeout>1</keep_alive_timeout>
<remote_servers>{clusters}</remote_servers>{more}
</yandex>"""
USER = """<{0}><password>{1}</password><profile>{0}</profile><quota>default</quota>
<networks><ip>127.0.0.1</ip></networks></{0}>"""
# The user "guarded" has a password, only reads, and would have answers cut short in silence.
USERS = f"""<yandex>
<profiles><default></default><guarded>
<readonly>2</readonly><skip_unavailable_shards>1</skip_unavailable_shards>
<max_result_rows>100</max_result_rows><result_overflow_mode>break</result_overflow_mode>
</guarded></profiles>
<quotas><default></default></quotas>
<users>{USER.format("default", "")}{USER.format("guarded", PASSWORD.replace("&", "&amp;"))}</users>
</yandex>"""
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def sql(url: str, statement: str) -> str:
    """The answer as tab-separated text."""
    try:
        with OPENER.open(url, statement.encode(), PATIENCE_S) as answer:
            return str(answer.read().decode().removesuffix("\n"))
    except urllib.error.HTTPError as error:
        raise RuntimeError(error.read().decode()) from None


class Server:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.http_port, self.tcp_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.http_port}"
        self.process: subprocess.Popen[bytes] | None = None

    def configure(self, clusters: dict[str, list[list["Server"]]], more: str = "") -> None:
        """Each cluster is a list of shards, and each shard a list of replicas."""

        def shard(replicas: list[Server]) -> str:
            ports = (f"<host>127.0.0.1</host><port>{each.tcp_port}</port>" for each in replicas)
            listed = "".join(f"<replica>{port}</replica>" for port in ports)
            return f"<shard><internal_replication>true</internal_replication>{listed}</shard>"

        text = "".join(f"<{n}>{''.join(map(shard, s))}</{n}>" for n, s in clusters.items())
        self.folder.mkdir(exist_ok=True)
        (self.folder / "users.xml").write_text(USERS)
        (self.folder / "config.xml").write_text(
            CONFIG.format(**vars(self), clusters=text, more=more)
        )

    def start(self) -> None:
        assert PROGRAM
        with (self.folder / "output").open("w") as output:
            command = [PROGRAM, f"--config-file={self.folder / 'config.xml'}"]
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=output)
        deadline = time.monotonic() + PATIENCE_S
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                sql(self.url, "SELECT 1")
            except OSError:
                time.sleep(0.02)
            else:
                return
        raise RuntimeError(f"ClickHouse did not start: {(self.folder / 'output').read_text()}")

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()


@contextmanager
def shards(folder: Path, count: int) -> Iterator[list[Server]]:
    """Running servers, which are the shards of the cluster "pair"."""
    servers = [Server(folder / f"shard-{i}") for i in range(count)]
    with ExitStack() as stack:
        for server in servers:
            server.configure({"pair": [[each] for each in servers]})
            stack.callback(server.stop)
            server.start()
        yield servers
