"""A gateway goes away while Trino or Snowflake runs a statement. The stand-ins know only enough of
each protocol to say, when asked a second time, that a table does not exist."""

import json
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import Project, wait_until

BRIEF_TRIES = 6  # What a request gets that is not about a running statement.


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        if self.path.endswith("/cancel"):
            self.do_DELETE()
        else:
            self.server.statements.append(body)
            self.answer(*self.server.accepted())

    def do_GET(self):
        self.server.polls += 1
        if self.server.polls > self.server.outage or self.server.cancelled:
            self.answer(*self.server.outcome())
        elif self.server.polls % 3:
            self.answer(503, "Service Unavailable")
        # Every third is hung up on.

    def do_DELETE(self):
        self.server.cancelled = True
        self.answer(200, {})

    def answer(self, status, value):
        body = json.dumps(value).encode()
        self.send_response_only(status)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Gateway(ThreadingHTTPServer):
    """It fails the first `outage` polls."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = {"host": "127.0.0.1", "port": self.server_port}
        self.statements, self.polls, self.outage, self.cancelled = [], 0, 0, False

    def lookups(self):
        return sum("clicks" in sql.lower() and "SHOW" not in sql for sql in self.statements)


class Trino(Gateway):
    def target(self):
        return {"type": "trino", "user": "etl", "catalog": "lake", "schema": "s", **self.address}

    def accepted(self):
        return 200, {"id": "q", "stats": {}, "nextUri": f"http://127.0.0.1:{self.server_port}/q"}

    def outcome(self):
        return 200, {"id": "q", "stats": {}, "error": {"errorName": "TABLE_NOT_FOUND"}}


class Snowflake(Gateway):
    def target(self):
        names = {"type": "snowflake", "account": "a", "database": "d", "schema": "s"}
        sign_in = {"authenticator": "programmatic_access_token", "token": "a-test-token"}
        return {**names, **sign_in, "protocol": "http", **self.address}

    def accepted(self):
        return 202, {"statementHandle": "h"}

    def outcome(self):
        if "SHOW OBJECTS" in self.statements[-1]:
            return 200, {"resultSetMetaData": {"rowType": [], "numRows": 0}, "data": []}
        return 422, {"code": "002003", "message": "Table 'D.S.CLICKS' does not exist"}


@pytest.fixture(params=[Trino, Snowflake])
def gateway(request):
    with request.param() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def behind(gateway, root, **settings):
    project = Project(root, gateway)
    project.track("clicks", event_time="at", retries=0, **settings)
    return project


def test_a_statement_is_followed_through_an_outage(gateway, root):
    gateway.outage = BRIEF_TRIES
    result = behind(gateway, root).mbplan("adopt")
    assert "its table does not exist" in result.stdout
    result.complains("no news of a statement")
    assert (gateway.lookups(), gateway.cancelled) == (1, False)


def test_an_interrupt_ends_the_wait_and_cancels_the_statement(gateway, root):
    gateway.outage = float("inf")
    with behind(gateway, root).background("adopt") as process:
        wait_until(lambda: gateway.polls >= BRIEF_TRIES)
        process.send_signal(signal.SIGINT)
        process.finish(3).complains("cancelled")
    assert gateway.cancelled


def test_a_timeout_ends_the_wait_too(gateway, root):
    gateway.outage = float("inf")
    behind(gateway, root, batch_timeout="3 seconds").mbplan("adopt", 3).complains("timed out")
    assert gateway.cancelled
