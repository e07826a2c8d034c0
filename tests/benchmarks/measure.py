"""What the benchmarks share: CPU clocks, and a client for leanprover-community/repl."""

import ctypes
import json
import os
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil


def read_process_cpu_seconds(pid):
    """Return the CPU time of a running process. psutil counts it only in steps of 10 ms."""
    clock_id = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock_id))
    return time.clock_gettime(clock_id.value)


def read_total_cpu_seconds():
    """Return the CPU time of this process and all its descendants, running or exited."""
    total = 0.0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with suppress(psutil.Error, OSError):
            times = process.cpu_times()
            total += read_process_cpu_seconds(process.pid)
            total += times.children_user + times.children_system
    return total


@contextmanager
def measure_time():
    """Yield a dictionary that gets the block's `wall` and `cpu` seconds, and its `python` share."""
    timing = {}
    cpu_start = read_total_cpu_seconds()
    wall_start, python_start = time.perf_counter(), time.process_time()
    yield timing
    timing["wall"] = time.perf_counter() - wall_start
    timing["python"] = time.process_time() - python_start
    timing["cpu"] = read_total_cpu_seconds() - cpu_start


class Repl:
    def __init__(self, binary, toolchain, environment=()):
        """Start it as `lake env` would. Without LEAN_SYSROOT it runs `lean` for every command."""
        variables = {**os.environ, "LEAN_SYSROOT": str(toolchain.prefix), "LEAN_BACKTRACE": "0"}
        variables.update(environment)
        self.process = subprocess.Popen(
            [binary],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=variables,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def send_request(self, **request):
        self.process.stdin.write(json.dumps(request, ensure_ascii=False) + "\n\n")
        self.process.stdin.flush()
        lines = []
        while line := self.process.stdout.readline().strip("\n"):
            lines.append(line)
        return json.loads("".join(lines))

    def read_cpu_seconds(self):
        return read_process_cpu_seconds(self.process.pid)

    def check_theorem(self, environment, text, name):
        """Return whether the theorem `name` in `text` elaborates without an error or `sorry`."""
        reply = self.send_request(cmd=f"{text}\n#print axioms {name}", env=environment)
        return not has_error(reply) and "sorryAx" not in json.dumps(reply)


def has_error(reply):
    messages = reply.get("messages", [])
    return "message" in reply or any(message["severity"] == "error" for message in messages)
