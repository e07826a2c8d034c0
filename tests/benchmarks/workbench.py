"""Times `leanevo tui` in a pseudo-terminal, on a session of 1,000 agents and 1,000,000 steps.

    python tests/benchmarks/workbench.py SESSION

The large session is built by repeating the records of SESSION, which must be finished.
"""

import fcntl
import itertools
import math
import os
import pty
import select
import shutil
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path
from random import Random

import numpy as np
import psutil
from msgspec.structs import replace

from leanevo.core import branches
from leanevo.core.agents.workspace import Workspace
from leanevo.sessions.directories import locate_session
from leanevo.sessions.records import Attempt, Benchmark, Draft, Generation, Member, Step
from leanevo.sessions.session import Session

AGENT_COUNT = 1000
STEP_COUNT = 1_000_000
VIEW_KEYS = "2345671"
HOME_KEY = b"\x1b[H"
DOWN_KEY = b"\x1b[B"


def enlarge_session(session):
    """Append copies of random agents, with their attempts and steps, up to the target counts."""
    random = Random(0)
    members = session.list_records(Member)
    last_generation = session.get_last(Generation)
    agent_ids = [member.agent for member in members]
    steps = session.list_records(Step)
    step_templates = itertools.cycle(steps)
    copy_count = AGENT_COUNT - len(agent_ids)
    steps_per_copy = math.ceil((STEP_COUNT - len(steps)) / copy_count)
    for index in range(copy_count):
        original = random.choice(members[1:])
        generation = last_generation.number + 1 + index // 10
        files = branches.load_workspace(session, original.agent).files
        agent = Workspace({**files, "notes.md": str(index)})
        parent_id = random.choice(agent_ids[-50:])
        task_ids = session.get_last(Benchmark, version=original.benchmark).tasks
        records = [
            agent.agent_record,
            Draft("main", f"copy/{index}", generation, parent_id, agent.id, "synthesis", "a copy"),
            replace(original, agent=agent.id, parent=parent_id, generation=generation),
            replace(last_generation, number=generation, champion=agent.id),
        ]
        for attempt in session.list_records(Attempt, agent=original.agent):
            if attempt.task in task_ids:
                records.append(replace(attempt, agent=agent.id))
        for number in range(steps_per_copy):
            records.append(replace(next(step_templates), agent=agent.id, number=number))
        session.append_records(*records)
        agent_ids.append(agent.id)


class Terminal:
    def __init__(self, session_directory, column_count, row_count):
        self.master_fd, slave_fd = pty.openpty()
        window_size = struct.pack("4H", row_count, column_count, 0, 0)
        fcntl.ioctl(slave_fd, termios.TIOCSWINSZ, window_size)
        self.process = subprocess.Popen(
            [Path(sys.executable).with_name("leanevo"), "tui", session_directory],
            stdin=slave_fd,
            stdout=slave_fd,
            stderr=slave_fd,
            env=os.environ | {"TERM": "xterm-256color"},
            start_new_session=True,
        )

    def has_output(self, timeout):
        readable_fds, _, _ = select.select([self.master_fd], [], [], timeout)
        return bool(readable_fds)

    def wait_for_text(self, text):
        """Return the seconds until `text` is written."""
        start_time = time.perf_counter()
        output = b""
        while text.encode() not in output:
            assert self.has_output(timeout=10), f"{text} did not appear"
            output += os.read(self.master_fd, 2**16)
        return time.perf_counter() - start_time

    def press_key(self, key, idle_timeout=0.06):
        """Return the seconds until the last byte of the redraw, or None if there is no redraw."""
        os.write(self.master_fd, key)
        start_time = time.perf_counter()
        latency = None
        while self.has_output(idle_timeout if latency else 0.3):
            os.read(self.master_fd, 2**16)
            latency = time.perf_counter() - start_time
        return latency


def measure_key_latencies(terminal):
    """The milliseconds of each key press that caused a redraw, by view."""
    key_sequences = {key: [key.encode(), HOME_KEY] + [DOWN_KEY] * 20 for key in VIEW_KEYS}
    key_sequences["switch"] = [key.encode() for key in VIEW_KEYS * 2]
    latencies_by_view = {}
    for view, keys in key_sequences.items():
        latencies = [terminal.press_key(key) for key in keys]
        latencies_by_view[view] = [1000 * latency for latency in latencies if latency]
    return latencies_by_view


def measure_event_latency(terminal, session, first_step_number):
    """The most milliseconds that any of ten new errors took to appear."""
    template = session.find_last(Step)
    latencies = []
    for number in range(first_step_number, first_step_number + 10):
        tactic = f"live{number}"
        session.append_records(replace(template, number=number, error="other", sent=tactic))
        latencies.append(terminal.wait_for_text(tactic))
        terminal.press_key(b"")
    return 1000 * max(latencies)


def measure_workbench(session, column_count, row_count):
    """Print the workbench's latencies, memory and idle CPU use at one terminal size."""
    terminal = Terminal(session.directory, column_count, row_count)
    try:
        first_frame_seconds = terminal.wait_for_text("Spent")
        terminal.press_key(b"", idle_timeout=1)
        latencies_by_view = measure_key_latencies(terminal)
        key_latency = np.percentile(np.concatenate(list(latencies_by_view.values())), 95)
        event_latency = measure_event_latency(terminal, session, STEP_COUNT + column_count)
        process = psutil.Process(terminal.process.pid)
        idle_percent = process.cpu_percent(5)
        print(
            f"{column_count}×{row_count}: first frame {first_frame_seconds:.2f} s, key to screen "
            f"{key_latency:.0f} ms at the 95th percentile, live event within {event_latency:.0f} ms, "
            f"{process.memory_info().rss / 1e6:.0f} MB, idle {idle_percent:.1f}% of a core."
        )
        summary = {}
        for view, latencies in latencies_by_view.items():
            summary[view] = (round(np.median(latencies)), round(max(latencies)))
        print("  median and slowest ms by view:", summary)
    finally:
        terminal.process.kill()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        large_directory = Path(temporary_directory) / "large"
        shutil.copytree(locate_session(sys.argv[1]), large_directory)
        with Session(large_directory) as large_session:
            enlarge_session(large_session)
            measure_workbench(large_session, 80, 24)
            measure_workbench(large_session, 200, 50)
