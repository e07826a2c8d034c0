"""Helpers that several test files share."""

import asyncio
import json
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from textwrap import dedent

import psutil

from leanevo.core.agents.solve_handler import StepObserver
from leanevo.core.agents.workspace import Workspace
from leanevo.core.config.attempt import AttemptConfig
from leanevo.core.config.settings import Settings
from leanevo.core.llm.gateway import reply_without_model
from leanevo.core.tasks.task import Task
from leanevo.sessions.session import Session
from leanevo.trusted_lean.problem import Problem

DATA = Path(__file__).with_name("data")
COMMAND = [sys.executable, "-P", "-m", "leanevo.tui"]


def read_rows(name):
    return [json.loads(line) for line in (DATA / name).read_text("utf-8").split("\n") if line]


def run_command(*arguments, status=0, **options):
    """Runs `leanevo`, and asserts its exit status unless `status` is None."""
    process = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        timeout=300,
        **options,
    )
    assert "Traceback" not in process.stderr, process.stderr
    assert status in (None, process.returncode), process.stderr
    return process


def run_json_command(*arguments, **options):
    return json.loads(run_command(*arguments, "--json", **options).stdout)


def get_session_summary(directory, *flags):
    status = run_json_command("status", directory, *flags)
    return status["agents"], status["coefficient"], status["champion"], status["spent"]


def count_rows(directory, table):
    if not (directory / "session.db").exists():
        return 0
    with Session(directory) as session:
        return session.fetch_value(f"SELECT count(*) FROM {table}")


def get_state(directory, *flags):
    return run_json_command("status", directory, *flags)["state"]


def start_command(*arguments, **options):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options
    )


def have_exited(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != "zombie":
                return False
    return True


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out waiting for the condition"
        time.sleep(0.02)
    return result


async def wait_until_async(condition, seconds=90):
    async with asyncio.timeout(seconds):
        while not (result := condition()):
            await asyncio.sleep(0.02)
    return result


def write_small_tasks(path):
    double = "def double : Nat → Nat\n  | 0 => 0\n  | n + 1 => double n + 2\n"
    forms = [
        (1, "(xs : List Nat) : ({n} :: xs ++ []).length = xs.length + 1"),
        (1, "(a : Nat) : a + {n} + 0 = a + {n}"),
        (2, "(a b : Nat) (h : a + {n} < b) : a < b"),
        (2, "(p q : Prop) (h : p ∧ q) : q ∧ {n} = {n} ∧ p"),
        (3, "(k : Nat) : double k + {n} = 2 * k + {n}"),
    ]
    with path.open("w") as file:
        for n in range(1, 9):
            for form, (level, claim) in enumerate(forms):
                statement = f"theorem form{form}_{n} {claim.format(n=n)} := by"
                row = {"formal_statement": statement, "header": double, "level": level}
                print(json.dumps(row), file=file)


def create_task(statement="theorem t (a b : Nat) : a + b = b + a", header=""):
    return Task("t", Problem.from_header(header, statement), "train", 1, "test")


def create_agent(body, **files):
    """A workspace whose `solve` has this body."""
    lines = "".join(f"    {line}\n" for line in dedent(body).strip().split("\n"))
    return Workspace({"agent.py": f"def solve(task, runtime):\n{lines}", **files})


async def run_attempt(
    runner, workspace, task=None, ask=reply_without_model, observer=None, **settings
):
    config = AttemptConfig(Settings(**settings))
    return await runner.run_attempt(
        workspace, task or create_task(), config, ask, observer or StepObserver()
    )


def create_completion(text, finish="stop", usage=(50, 20)):
    body = {
        "id": "c",
        "object": "chat.completion",
        "created": 0,
        "model": "m",
        "choices": [
            {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text}}
        ],
    }
    if usage:
        counts = dict(zip(("prompt_tokens", "completion_tokens"), usage, strict=True))
        body["usage"] = counts | {"total_tokens": sum(usage)}
    return 200, body, {}


def create_error_response(status, message="no", **headers):
    return status, {"error": {"message": message, "type": "error"}}, headers


class ModelServer(ThreadingHTTPServer):
    """An OpenAI-compatible service on loopback. `respond(body)` gives (status, JSON, headers);
    the header `trickle` sends the body a byte at a time."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}/v1"
        self.respond = lambda body: create_completion("by omega")
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Ignores connection errors, since some tests make the client disconnect."""

    def set_responses(self, *responses):
        """Returns `responses` in order, and then repeats the last."""
        queue = list(responses)
        self.respond = lambda body: queue.pop(0) if len(queue) > 1 else queue[0]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(body | {"at": time.monotonic(), "headers": headers})
        status, reply, headers = self.server.respond(body)
        data = json.dumps(reply).encode()
        self.send_response(status)
        response_headers = {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **headers,
        }
        for name, value in response_headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        while "trickle" in headers and data:
            self.wfile.write(data[:1])
            data = data[1:]
            time.sleep(0.05)
        self.wfile.write(data)

    def log_message(self, *_):
        pass
