"""An agent can reach nothing but its pipe, and its faults affect only its own attempt."""

import json
import os
import random
import socket

import psutil
import pytest
from support import create_agent, run_attempt, wait_until_async

from leanevo.core.agents import launcher
from leanevo.core.agents.solve_handler import StepObserver
from leanevo.core.tasks import library

SOLVING_AGENT = create_agent('return runtime.submit("by omega")')
RAW_WRITE_TEMPLATE = "import os\nos.write(runtime._channel._output.fileno(), {!r})\nos.read(runtime._channel._input.fileno(), 1)"


async def get_exception_name(runner, code):
    """Return the name of the exception that `code` raises in the sandbox."""
    agent = create_agent(f"import os, socket, subprocess\n{code}\nraise Exception('allowed')")
    result = await run_attempt(runner, agent)
    assert result.outcome == "agent_crashed"
    return result.message.partition(":")[0]


async def test_agent_reads_its_own_files_and_no_others(runner, launch, finished_session, tmp_path):
    (tmp_path / "secret").write_text("hunter2")
    agent = create_agent(
        'return runtime.submit(open("proof.txt").read())', **{"proof.txt": "by omega"}
    )
    assert (await run_attempt(runner, agent)).solved
    for path in [
        tmp_path / "secret",
        f"/proc/{os.getpid()}/environ",
        launch.programs.toolchain.library_source / "Init" / "Core.lean",
        launch.programs.toolchain.prefix / "lib" / "lean" / "Init.olean",
        library.INDEX,
        finished_session / "session.db",
        f"../{agent.id}/proof.txt",
        pytest.__file__,
    ]:
        assert (
            await get_exception_name(runner, f"open({str(path)!r}, 'rb').read()")
            == "PermissionError"
        ), path


async def test_agent_has_no_environment_and_no_other_descriptor(runner):
    code = """
        import os
        def is_open(number):
            try:
                return bool(os.fstat(number))
            except OSError:
                return False
        raise Exception(dict(os.environ), sum(map(is_open, range(3, 200))))
    """
    assert (await run_attempt(runner, create_agent(code))).message.startswith("Exception: ({}, 1)")


async def test_agent_changes_no_file(runner, tmp_path):
    existing_file = tmp_path / "existing"
    existing_file.write_text("text")
    before = existing_file.stat()
    for code in [
        f"open('{tmp_path}/new', 'w')",
        "open('agent.py', 'a')",
        f"os.open('{existing_file}', os.O_RDONLY | os.O_TRUNC)",
        f"os.truncate('{existing_file}', 0)",
        f"os.chmod('{existing_file}', 0)",
        f"os.utime('{existing_file}', (0, 0))",
        f"os.unlink('{existing_file}')",
    ]:
        assert await get_exception_name(runner, code) in ("PermissionError", "OSError"), code
    assert existing_file.stat() == before and list(tmp_path.iterdir()) == [existing_file]


async def test_agent_reaches_no_listener(runner, tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp_socket,
        socket.socket(socket.AF_UNIX) as unix_socket,
    ):
        unix_socket.bind(str(tmp_path / "s"))
        unix_socket.listen()
        for code in [
            f"socket.socket().connect({tcp_socket.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {tcp_socket.getsockname()})",
            f"socket.socket(socket.AF_UNIX).connect('{tmp_path}/s')",
        ]:
            assert await get_exception_name(runner, code) == "OSError"
        for listener in (tcp_socket, unix_socket):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                listener.accept()


async def test_agent_starts_and_signals_no_process_and_leaves_none(runner):
    await run_attempt(runner, SOLVING_AGENT)
    await wait_until_async(
        lambda: not any(child.children() for child in psutil.Process().children())
    )
    before = set(psutil.Process().children(recursive=True))
    for code in [
        "os.fork()",
        "subprocess.run(['/bin/true'])",
        "os.execv('/bin/true', ['true'])",
        f"os.kill({os.getpid()}, 0)",
        "os.setsid()",
    ]:
        assert await get_exception_name(runner, code) in ("OSError", "PermissionError"), code
    await wait_until_async(lambda: set(psutil.Process().children(recursive=True)) <= before, 5)


@pytest.mark.parametrize(
    ("code", "outcome", "reason"),
    [
        ("1 / 0", "agent_crashed", "exception"),
        ("import os; os._exit(0)", "agent_crashed", "exit"),
        ("import ctypes; ctypes.string_at(0)", "agent_crashed", "exit"),
        ("return 5", "agent_crashed", "protocol"),
        ("return {'ok': True}", "agent_crashed", "protocol"),
        ("return {'ok': True, 'proof_body': 'by sorry'}", "rejected", "sorry"),
        ("return {'ok': False, 'proof_body': 'by omega'}", "solved", ""),
        ("return solve(task, runtime)", "agent_crashed", "exception"),
        ("bytearray(2**32)", "out_of_budget", "memory"),
        ("while True: runtime.lookup('Nat')", "out_of_budget", "budget"),
        ("while True:\n  try: runtime.lookup('Nat')\n  except Exception: pass", "out_of_budget", "budget"),
        ("runtime.check('x' * 5_000_000)", "agent_crashed", "protocol"),
        ("runtime.check('\\ud800')", "agent_crashed", "protocol"),
    ],
)  # fmt: skip
async def test_fault_is_classified_and_affects_only_its_attempt(runner, code, outcome, reason):
    result = await run_attempt(runner, create_agent(code), task_heartbeats=300)
    assert (result.outcome, result.reason) == (outcome, reason), result.message
    assert result.heartbeats <= 300
    assert (await run_attempt(runner, SOLVING_AGENT)).solved


@pytest.mark.parametrize(
    ("code", "limit_name", "seconds"),
    [
        ("while True: pass", "CPU_LIMIT_SECONDS", 1),
        ("while True: print('x' * 9999)", "WALL_LIMIT_SECONDS", 0.5),
        ("import time; time.sleep(600)", "WALL_LIMIT_SECONDS", 0.5),
    ],
)
async def test_time_limit_ends_only_its_attempt(runner, monkeypatch, code, limit_name, seconds):
    """Each limit is reached twice, since a timeout causes one retry, so the limits are low."""
    await run_attempt(runner, SOLVING_AGENT)  # Starts the fork server under the default limits.
    with monkeypatch.context() as patch:
        patch.setattr(launcher, limit_name, seconds)
        result = await run_attempt(runner, create_agent(code))
    assert (result.outcome, result.reason) == ("out_of_budget", "time"), result.message
    assert (await run_attempt(runner, SOLVING_AGENT)).solved


async def test_malformed_message_neither_breaks_the_engine_nor_scores(runner):
    generator = random.Random(7)
    calls = ["ready", "check", "run", "sketch", "explain", "show", "premises", "search", "lookup"]
    calls += ["context", "ask", "smoke", "answer", "child", "failure", "verdict"]
    values = [None, -1, 0, 1, 10**40, 1.5, "", "by simp", "\0", "«", [], {}, [{}], "solved"]
    shapes = [
        {"proof": "by simp", "limit": 50, "statement": None},
        {"goal": 0, "tactics": "simp", "limit": 50, "count": 3, "step": 0},
        {"name": "Nat", "words": "add", "count": 3, "messages": [{"role": "user", "content": ""}]},
        {"answer": {"proof_body": "", "proof_context": {}}, "files": {}, "intent": "", "runs": {}},
    ]
    lines = [b"\xff\n", b"\n", b"[" * 50_000 + b"\n", b'{"call": "answer"}\n']
    for _ in range(150):
        message = {"call": generator.choice(calls), **generator.choice(shapes)}
        message[generator.choice([*message, "place"])] = generator.choice(values)
        lines.append(json.dumps(message).encode() + b"\n")
    for line in lines:
        result = await run_attempt(runner, create_agent(RAW_WRITE_TEMPLATE.format(line)))
        assert result.outcome in ("agent_crashed", "rejected"), line


class KillingObserver(StepObserver):
    """Kills the agent's process at its first step, twice."""

    kill_count = 0

    async def before_step(self, number, call):
        if self.kill_count < 2:
            self.kill_count += 1
            descendants = psutil.Process().children(recursive=True)
            forks = [child for child in descendants if "forkserver" in " ".join(child.cmdline())]
            newest_fork = max(forks, key=lambda process: (process.create_time(), process.pid))
            newest_fork.kill()
        return call


async def test_agent_that_is_killed_twice_is_retried(runner):
    agent = create_agent("return runtime.answer(runtime.goal().close('omega'))")
    observer = KillingObserver()
    result = await run_attempt(runner, agent, observer=observer)
    assert result.solved and observer.kill_count == 2
