"""An HTTP server that stands between tokay and ClickHouse, and makes things go wrong."""

import http.server
import threading
import urllib.error
import urllib.parse
import urllib.request
from contextlib import contextmanager, suppress

import clickhouse


@contextmanager
def relay(url, meddle=lambda statement, forward: forward(), tls=None):
    """Gives its URL. `meddle` returns a status and a body, like `forward`, or None to hang up."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            parameters = urllib.parse.parse_qs(urllib.parse.urlsplit(self.path).query)
            statement = parameters["query"][0] if "query" in parameters else body.decode()

            def forward():
                request = urllib.request.Request(url + self.path, body, dict(self.headers))
                try:
                    with clickhouse.OPENER.open(request) as answer:
                        return answer.status, answer.read()
                except urllib.error.HTTPError as error:
                    return error.code, error.read()

            if answer := meddle(statement, forward):
                with suppress(OSError):
                    self.send_response(answer[0])
                    self.send_header("Content-Length", len(answer[1]))
                    self.end_headers()
                    self.wfile.write(answer[1])

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
