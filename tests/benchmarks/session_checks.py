"""Every Lean request of a session, in order and from an empty cache, on leanevo and on the REPL.

    python tests/benchmarks/session_checks.py REPL_BINARY SESSION [--tasks 6]

It takes all the requests on a seeded sample of the session's tasks. Results are shared only within
a task, so the sample keeps the hit rate. The REPL is given each whole proof as a command with
`#print axioms`, and each tactic both as a command under the same heartbeat limit and on a saved
proof state, whichever is cheaper. Neither side is timed while it loads contexts or indexes. The REPL
has no cache, so each distinct request is timed once, and counted as often as it was made.
"""

import argparse
import asyncio
import os
import tempfile
from collections import Counter
from random import Random

from measure import Repl, measure_time

from leanevo.core.operations.step import rebuild_lean_call
from leanevo.core.tasks import stored
from leanevo.sessions.directories import locate_session
from leanevo.sessions.records import Step
from leanevo.sessions.session import Session
from leanevo.trusted_lean.options import VerifierOptions
from leanevo.trusted_lean.problem import Submission
from leanevo.trusted_lean.verifier import Verifier, prepare_launch

BUDGET = 20_000
WARM_UP = ("skip", "exact?", "grind +suggestions", "rw?")


def list_requests(session, task):
    """Yield each request's goal path (None for a check), its tactics or submission, and its limit."""
    paths = {}
    for step in session.list_records(Step, task=task.id):
        goals = paths.setdefault((step.agent, step.terms), {0: ()})
        if step.call == "run":
            call = rebuild_lean_call(step)
            path, limit = goals[call.goal], min(call.limit, BUDGET)
            if first := step.arguments.get("opened"):
                count = int(step.answer.split()[0])
                goals |= {first + n: (*path, ((call.tactics, limit), n)) for n in range(count)}
            yield path, call.tactics, limit
        elif step.call == "check":
            call = rebuild_lean_call(step)
            yield None, Submission(call.proof, call.lemmas, call.statement), BUDGET


async def time_leanevo(launch, workload):
    async with Verifier(launch, VerifierOptions(workers=1)) as verifier:
        for task, _ in workload:
            await verifier.judge_export(task.problem, b"[]")
            await verifier.run_tactics(task.problem, (), "skip", 1)
        for tactics in WARM_UP:
            await verifier.run_tactics(workload[0][0].problem, (), tactics, 1)
        verifier.counts.clear()
        with measure_time() as timing:
            for task, task_requests in workload:
                for path, content, limit in task_requests:
                    if path is None:
                        await verifier.check_submission(task.problem, content, limit)
                    else:
                        await verifier.run_tactics(task.problem, path, content, limit)
        return timing["cpu"], verifier.counts


class ReplEncoder:
    """Encodes one task's requests for the REPL."""

    def __init__(self, repl, task):
        self.repl, self.statement = repl, task.problem.statement
        self.environment = repl.send_request(cmd=task.problem.context)["env"]
        self.states = {}

    def build_command(self, path, tactics, limit):
        script = "".join(f"  ({text})\n  rotate_left {n}\n" for (text, _), n in path)
        text = f"set_option maxHeartbeats {limit} in\n{self.statement} := by\n{script}"
        return {"cmd": f"{text}  ({tactics})\n  all_goals sorry", "env": self.environment}

    def list_encodings(self, path, content, limit):
        if path is None:
            statement = content.statement or self.statement
            name = statement.partition("theorem")[2].split()[0].partition(".{")[0]
            text = f"{content.lemmas}\n{statement} := {content.proof}\n#print axioms {name}"
            yield {"cmd": text, "env": self.environment}
            return
        yield self.build_command(path, content, limit)
        if path not in self.states:
            self.states[path] = self.repl.send_request(
                **self.build_command(path, "sorry", BUDGET)
            ).get("sorries")
        if self.states[path]:
            yield {"tactic": content, "proofState": self.states[path][0]["proofState"]}


def time_cheapest_encoding(repl, encodings):
    """A saved proof state takes no limit, so it is not tried with what has just run into one."""
    times = []
    for encoding in encodings:
        before = repl.read_cpu_seconds()
        reply = repl.send_request(**encoding)
        times.append(repl.read_cpu_seconds() - before)
        if "maximum number of heartbeats" in str(reply):
            break
    return min(times)


def time_repl(binary, toolchain, workload):
    """CPU seconds for all requests, and for the distinct ones."""
    total = distinct = 0
    with Repl(binary, toolchain) as repl:
        for task, task_requests in workload:
            encoder = ReplEncoder(repl, task)
            for text in WARM_UP if task is workload[0][0] else ():
                repl.send_request(**encoder.build_command((), text, BUDGET))
            for request, count in Counter(task_requests).items():
                seconds = time_cheapest_encoding(repl, encoder.list_encodings(*request))
                total, distinct = total + count * seconds, distinct + seconds
    return total, distinct


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repl")
    parser.add_argument("session")
    parser.add_argument("--tasks", type=int, default=6)
    arguments = parser.parse_args()
    with Session(locate_session(arguments.session)) as session:
        tasks = stored.load_stored_tasks(session)
        attempted = session.fetch_rows("SELECT DISTINCT task FROM attempts ORDER BY 1")
        attempted = [
            tasks[id] for (id,) in attempted if id in tasks and tasks[id].split != "held-out"
        ]
        workload = [
            (task, list(list_requests(session, task)))
            for task in Random(0).sample(attempted, arguments.tasks)
        ]
    launch = prepare_launch(VerifierOptions(), print)
    with tempfile.TemporaryDirectory() as os.environ["LEANEVO_CACHE"]:
        leanevo_seconds, counts = asyncio.run(time_leanevo(launch, workload))
    print(f"leanevo took {leanevo_seconds:.1f} s. Now the REPL.", flush=True)
    repl_seconds, repl_miss_seconds = time_repl(arguments.repl, launch.programs.toolchain, workload)
    print(
        f"{counts.total():,} requests on {len(workload)} of {len(attempted)} tasks, "
        f"{counts['hits'] / counts.total():.1%} hits. CPU s: leanevo {leanevo_seconds:.1f}, REPL {repl_seconds:.1f} "
        f"({repl_seconds / leanevo_seconds:.1f}×); on misses alone REPL {repl_miss_seconds:.1f} ({repl_miss_seconds / leanevo_seconds:.2f}×)."
    )


if __name__ == "__main__":
    main()
