"""Other people's tests and servers, at 10 kHz: the results must equal an unprofiled run's.

Every server listens on loopback or on a socket in the test's own folder.
"""

import glob
import http.server
import re
import signal
import threading
import urllib.request

import pytest

from harness.ports import free_port, is_listening
from recording import wait_until

FAST = ["--rate", 10000]
CPYTHON = [
    "signal",
    "threading",
    "thread",
    "threadsignals",
    "subprocess",
    "select",
    "selectors",
    "poll",
    "epoll",
    "os",
    "asyncio",
]
STRESSORS = {
    "signal": "alarm itimer kill sigabrt sigchld sigfd sigfpe signal signest sigpending sigpipe"
    " sigq sigrt sigsegv sigsuspend sigtrap timer",
    "fork": "fork vfork clone daemon wait zombie",
    "exec": "exec spawn",
    "pthread": "pthread mutex sem",
    "dynamic library": "dynlib",
    "context": "context longjmp switch stack",
}
PAGE = b"""<body><script>
let sum = 0;
for (let i = 0; i < 3e7; i++) sum = (sum * 31 + i) % 1000003;
document.body.textContent = `sum ${sum}`;
fetch(`/answer/${sum}`);
</script>"""


@pytest.mark.parametrize("name", CPYTHON)
def test_cpython(record, name):
    def outcomes(run):
        tally = re.findall(
            r"^(?:Ran \d+ tests?|OK.*|FAILED.*|(?:FAIL|ERROR): .*)", run.stdout, re.MULTILINE
        )
        return run.status, sorted(tally)

    # No resource is switched on, so nothing reaches past loopback.
    command = ["/usr/bin/python3", "-m", "test", "-v", f"test_{name}"]
    bare = outcomes(record.bare(*command, status=None))
    assert any(line.startswith("Ran") for line in bare[1])
    assert outcomes(record(*command, options=FAST, status=None)) == bare


@pytest.mark.parametrize("stressor", " ".join(STRESSORS.values()).split())
def test_stress_ng(record, stressor):
    def outcome(run):
        return run.status, re.findall(
            r"fail:.*|error:.*|terminated on signal.*", run.stdout + run.stderr
        )

    bounds = {
        "clone": ["--clone-max", 32],
        "zombie": ["--zombie-max", 32],
        "exec": ["--exec-max", 8],
        "pthread": ["--pthread-max", 64],
        "stack": ["--stack-ops", 2000],
    }
    command = [
        "stress-ng",
        f"--{stressor}",
        1,
        *bounds.get(stressor, []),
        "--timeout",
        1,
        "--verify",
    ]
    bare = outcome(record.bare(*command, status=None))
    run = record(*command, options=FAST, status=None)
    assert outcome(run) == bare
    assert run.info["complete"]


def test_postgresql_under_pgbench(record, folder):
    tools = max(glob.glob("/usr/lib/postgresql/*/bin"))
    record.bare(f"{tools}/initdb", "--no-sync", "data")
    settings = ["-k", folder, "-c", "listen_addresses=", "-c", "fsync=off"]
    server = record.launch(f"{tools}/postgres", "-D", "data", *settings, options=FAST)
    try:
        wait_until(
            lambda: not record.bare(f"{tools}/pg_isready", "-h", folder, status=None).status,
            "PostgreSQL",
        )
        record.bare(f"{tools}/pgbench", "-h", folder, "-i", "postgres")
        report = record.bare(
            f"{tools}/pgbench", "-h", folder, "-c", 4, "-t", 1000, "postgres"
        ).stdout
        balanced = (
            "select (select sum(abalance) from pgbench_accounts)"
            " = (select sum(delta) from pgbench_history)"
        )
        assert (
            record.bare(f"{tools}/psql", "-h", folder, "-Atc", balanced, "postgres").stdout == "t\n"
        )
    finally:
        server.send_signal(signal.SIGINT)
    run = record.finish(server)
    assert "4000/4000" in report
    assert not re.search("ERROR|PANIC|WARNING|terminated by", run.stderr)
    assert run.sampled_ms("PostgresMain") > 100


def test_nginx_under_wrk(record, folder):
    port = free_port()
    paths = "".join(
        f"{kind}_temp_path {folder}/{kind};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "index.html").write_text("hello\n" * 1000)
    (folder / "nginx.conf").write_text(
        f"daemon off; worker_processes 2; pid {folder}/pid; events {{}}"
        f"http {{ {paths} access_log off; server {{ listen 127.0.0.1:{port}; root {folder}; }} }}"
    )
    server = record.launch(
        "/usr/sbin/nginx", "-e", "stderr", "-c", folder / "nginx.conf", options=FAST
    )
    try:
        wait_until(lambda: is_listening(port), "nginx")
        url = f"http://127.0.0.1:{port}/"
        report = record.bare("wrk", "-t1", "-c16", "-d3s", "--timeout", "60s", url).stdout
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert direct.open(url).read() == (folder / "index.html").read_bytes()
    finally:
        server.send_signal(signal.SIGQUIT)
    run = record.finish(server)
    assert "Requests/sec" in report
    assert not re.search("Socket errors|Non-2xx", report)
    assert all(line.startswith("tokay: ") for line in run.stderr.splitlines())
    assert run.sampled_ms("ngx_process_events_and_timers") > 100


@pytest.fixture
def page():
    """Serves PAGE. `answers` are the sums that browsers have sent back."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path.startswith("/answer/"):
                server.answers.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(PAGE)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.url = [], f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_chromium_with_its_sandbox(record, folder, page):
    quiet = (
        "--disable-quic --no-first-run --disable-background-networking"
        " --disable-component-update --disable-sync"
    )
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    command = [
        "chromium",
        "--headless",
        "--disable-gpu",
        *quiet.split(),
        only_loopback,
        "--dump-dom",
        page.url,
    ]
    bare = record.bare(*command, f"--user-data-dir={folder}/bare")
    run = record(*command, f"--user-data-dir={folder}/recorded", options=FAST)
    assert re.search(r"sum \d+", bare.stdout)
    assert run.stdout == bare.stdout
    assert not re.search("seccomp-bpf failure|Received signal|FATAL", run.stderr)
    assert len(run.threads) > 20


def test_firefox_with_its_sandbox(record, folder, page):
    # Firefox's own requests go to a proxy, which is the test's server. Those to loopback never do.
    preferences = {
        "network.proxy.type": 1,
        "network.proxy.http": '"127.0.0.1"',
        "network.proxy.http_port": page.server_port,
        "network.proxy.share_proxy_settings": "true",
        "network.proxy.ssl": '"127.0.0.1"',
        "network.proxy.ssl_port": page.server_port,
        "network.proxy.failover_direct": "false",
        "network.proxy.allow_bypass": "false",
        "network.dns.forceResolve": '"127.0.0.1"',
        "network.captive-portal-service.enabled": "false",
        "network.connectivity-service.enabled": "false",
        "datareporting.policy.dataSubmissionEnabled": "false",
    }
    pictures = []
    for name, start in (
        ("bare", record.bare),
        ("recorded", lambda *words: record(*words, options=FAST)),
    ):
        record.bare("mkdir", name)
        lines = (f'user_pref("{key}", {value});\n' for key, value in preferences.items())
        (folder / name / "user.js").write_text("".join(lines))
        picture = folder / f"{name}.png"
        run = start(
            "firefox-esr", "--headless", "--profile", name, "--screenshot", picture, page.url
        )
        assert not re.search("sandbox violation|exited on signal", run.stderr)
        pictures.append(picture.read_bytes())
    assert pictures[0] == pictures[1]
    assert len(page.answers) == 2
    assert len(run.threads) > 20
