"""A loopback stand-in for GitHub Actions, with many projects."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

BUILDS = 4


class Request(NamedTuple):
    path: str
    token: str
    at: float


class GitHub(ThreadingHTTPServer):
    """The mock server. `intercept` may delay a request, or return the reply to it."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.intercept = lambda request: None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Ignores a broken connection, since tests kill clients on purpose."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        token = self.headers.get("authorization", "").removeprefix("Bearer ")
        request = Request(self.path.partition("?")[0], token, time.time())
        self.server.requests.append(request)
        status, headers, body = self.server.intercept(request) or answer(request.path)
        self.send_response(status)
        for name, value in {**headers, "content-length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def answer(path):
    match path.split("/")[1:]:
        case ["repos", "o", "missing", *_]:
            return 404, {}, "{}"
        case ["repos", "o", _, "actions", "runs"]:
            return listing("workflow_runs", [run(n) for n in range(BUILDS, 0, -1)])
        case ["repos", "o", _, "actions", "runs", number, "jobs"]:
            job = {"id": int(number), "name": "linux", "conclusion": "success"}
            return listing("jobs", [job | {"started_at": day(number)}])
        case ["repos", "o", _, "actions", *_, "artifacts"]:
            return listing("artifacts", [])
        case ["repos", "o", project, "actions", "jobs", number, "logs"]:
            return 200, {}, log(project, failed=int(number) % 2)
    return 404, {}, "{}"


def listing(field, rows):
    return 200, {}, json.dumps({"total_count": len(rows), field: rows})


def day(number):
    return f"2024-01-0{number}T00:00:00Z"


def run(number):
    return {
        "id": number,
        "event": "push",
        "head_sha": f"{number:040}",
        "head_branch": "main",
        "status": "completed",
        "created_at": day(number),
    }


def log(project, failed):
    counts = f"Tests run: 2, Failures: {failed}, Errors: 0, Skipped: 0"
    return (
        f" T E S T S\nRunning {project}.FooTest\n{counts}, Time elapsed: 1 sec\n"
        f"Results :\n{counts}\n"
    )
