"""Starts `tokay view`, and talks to it as the page does."""

import base64
import contextlib
import getpass
import http.client
import json
import os
import signal
import socket
import subprocess
from urllib.parse import urlencode, urlsplit

ROOT_NODE = 0
ALL_ROWS = {"first": 0, "count": 2000}
NO_DISPLAY = {
    name: value
    for name, value in os.environ.items()
    if name not in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
}


def options_of(flags):
    """["--focus=f", "--invert"] as a query."""
    return [flag.removeprefix("--").partition("=")[::2] for flag in flags]


def encode(fields):
    form = []
    for name, value in fields.items():
        if name in ("query", "before"):
            form += [(name, ""), *((f"{name}.{k}", v) for k, v in options_of(value))]
        elif isinstance(value, list) and value and isinstance(value[0], (list, tuple)):
            form.append((name, ";".join(",".join(map(str, row)) for row in value)))
        elif isinstance(value, list):
            form.append((name, ",".join(map(str, value))))
        else:
            form.append((name, str(value).lower() if isinstance(value, bool) else value))
    return urlencode(form)


def strip(text, width):
    return list(base64.b64decode(text).ljust(width, b"\0"))


class Client:
    def __init__(self, url, process=None):
        self.url = url
        self.process = process
        self.port = urlsplit(url).port
        self.path = urlsplit(url).path

    def send(self, method, path, body=None, headers=None):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            response.body = response.read()
            return response

    def post(self, endpoint, form):
        return self.send("POST", f"{self.path}api/{endpoint}", form)

    def ask(self, endpoint, **fields):
        response = self.post(endpoint, encode(fields))
        assert response.status == 200, response.body
        return json.loads(response.body)

    def command(self, **view):
        """The words of "Copy as command", as a shell reads them."""
        script = "printf '%s\\0' " + self.ask("command", **view)["command"]
        done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True)
        return done.stdout.split("\0")[:-1]

    def whole_tree(self, **view):
        """Every row, each with its `path` of names."""
        rows, path = [], []
        while True:
            tree = self.ask(
                "tree", steps=[("open-all", ROOT_NODE)], first=len(rows), count=2000, **view
            )
            for row in tree["rows"]:
                path[row["depth"] :] = [row["name"]]
                rows.append({**row, "path": tuple(path)})
            if len(rows) == tree["row_count"]:
                return {**tree, "rows": rows}


@contextlib.contextmanager
def viewing(tokay, *args, env=None):
    """Gives a client, and checks that Ctrl-C then ends the server cleanly."""
    with subprocess.Popen(
        [tokay.path, "view", *map(str, args)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env={**NO_DISPLAY, **(env or {})},
    ) as process:
        try:
            url = process.stdout.readline().strip()
            assert url, process.stderr.read()
            client = Client(url, process)
            yield client
        finally:
            process.send_signal(signal.SIGINT)
        client.messages = process.stderr.read()
        assert process.wait() == 0, client.messages


def make_recording(build, path, seed=1, source="app.c", host=None, user=None):
    """Saves a random profile, and returns its raw rows."""
    maker = build / "tests" / "bin" / "server_make_recording"
    who = [host or socket.gethostname(), user or getpass.getuser()]
    done = subprocess.run([maker, path, str(seed), source, *who], capture_output=True, check=True)
    return json.loads(done.stdout)
