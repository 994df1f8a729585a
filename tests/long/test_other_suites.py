"""Other people's tests and servers, at 10 kHz: the results must equal an unprofiled run's.

Every server listens on loopback or on a socket in the test's own folder.
"""

import glob
import http.server
import re
import resource
import signal
import subprocess
import threading
import urllib.request

import pytest

from harness.ports import free_port, is_listening
from recording import wait_until

FAST = ["--rate", 10000]
# What runs here can signal no other process, and reach no address but its own loopback.
ISOLATED = [
    "unshare",
    "--map-root-user",
    "--net",
    "--pid",
    "--fork",
    "--kill-child",
    "--mount-proc",
]
ISOLATED += ["sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh"]
# Without these, they go on until the machine has no more memory or processes.
BOUNDS = {
    "clone": ["--clone-max", 32],
    "zombie": ["--zombie-max", 32],
    "exec": ["--exec-max", 8],
    "pthread": ["--pthread-max", 64],
    "stack": ["--stack-ops", 2000],
    "vforkmany": ["--vforkmany-ops", 100],
    "sleep": ["--sleep-max", 64],
}
PAGE = b"""<body><script>
let sum = 0;
for (let i = 0; i < 3e7; i++) sum = (sum * 31 + i) % 1000003;
document.body.textContent = `sum ${sum}`;
fetch(`/answer/${sum}`);
</script>"""


def words_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))


def run_isolated(record, command, recorded):
    tokay = [record.tokay, "record", "-q", *FAST, "--"] if recorded else []
    # Process ids repeat from one namespace to the next, and programs name files after them.
    own_files = ["env", f"TMPDIR={record.folder}"]
    return record.bare(
        *ISOLATED, *tokay, *own_files, *command, status=None, preexec_fn=limit_memory
    )


@pytest.mark.parametrize("name", words_of("/usr/bin/python3", "-m", "test", "--list-tests"))
def test_cpython(record, name):
    def outcomes(run):
        tally = re.findall(
            r"^(?:Ran \d+ tests?|OK.*|FAILED.*|(?:FAIL|ERROR): .*)", run.stdout, re.MULTILINE
        )
        # A test with two threads that fails here anyway is listed once or twice, by chance.
        return run.status, {re.sub(r"errors=\d+", "errors", line) for line in tally}

    command = ["/usr/bin/python3", "-m", "test", "-v", name]
    alone = run_isolated(record, command, recorded=False)
    assert "Tests result" in alone.stdout
    run = run_isolated(record, command, recorded=True)
    assert outcomes(run) == outcomes(alone)
    assert run.info["complete"], run.stderr


@pytest.mark.parametrize("stressor", words_of("stress-ng", "--stressors"))
def test_stress_ng(record, stressor):
    if stressor == "forkheavy":
        pytest.skip("whatever its options, it fills the disk that holds /tmp")

    def outcome(run):
        return run.status, re.findall(
            r"fail:.*|error:.*|terminated on signal.*", run.stdout + run.stderr
        )

    command = [
        "stress-ng",
        f"--{stressor}",
        1,
        *BOUNDS.get(stressor, []),
        "--timeout",
        1,
        "--verify",
    ]
    run = run_isolated(record, command, recorded=True)
    if outcome(run) != (0, []) and outcome(run_isolated(record, command, False)) != (0, []):
        pytest.skip("it does not pass alone here")
    assert outcome(run) == (0, [])
    assert run.info["complete"], run.stderr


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


def processes_of(run):
    """Each process's id, by its command and title."""
    return {f"{row['command']} {row.get('title', '')}": row["pid"] for row in run.info["processes"]}


def threads_of(run, word):
    pids = {pid for described, pid in processes_of(run).items() if word in described}
    return [thread for thread in run.threads if thread["pid"] in pids]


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
    for kind in ("zygote", "renderer", "utility"):
        assert any(f"--type={kind}" in described for described in processes_of(run)), kind
    assert max(thread["running_ms"] for thread in threads_of(run, "--type=renderer")) > 100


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
    assert (
        max(
            thread["running_ms"]
            for thread in run.threads
            if "Content" in thread["name"] or "Isolated" in thread["name"]
        )
        > 50
    )
