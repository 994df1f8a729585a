"""A Flask application, and a client for it in the same thread."""

import json
import sys
import time

import flask

app = flask.Flask(__name__)
PAGE = app.jinja_env.from_string("{% for row in rows %}<li>{{ row.name }}</li>{% endfor %}")


def rows():
    return [{"id": i, "name": f"item <{i}>"} for i in range(200)]


@app.route("/list")
def listing():
    return PAGE.render(rows=rows())


@app.route("/api")
def api():
    return json.dumps(sorted(rows(), key=lambda row: row["name"]))


def main():
    client = app.test_client()
    end = time.thread_time() + 3
    while time.thread_time() < end:
        client.get("/list")
        client.get("/api")


print("ready 1", flush=True)
sys.stdin.readline()
main()
