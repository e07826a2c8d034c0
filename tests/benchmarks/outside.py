"""Evolves on one half of each JSONL set of theorems, and evaluates on the other half.

    python tests/benchmarks/outside.py DIRECTORY SET.jsonl… [--seeds 3]

The rows alternate between the halves in the order of their statements' SHA-256 hashes. Every setting
is the default. Each set's evolved agents are also evaluated on the other sets. The arm `general-tools` has
every general-purpose tool that applies to the set, and does not evolve. The same command resumes.
"""

import argparse
import asyncio
import hashlib
import json
from pathlib import Path

import msgspec

from leanevo.core import branches
from leanevo.core.agents.seeds import build_starting_agent
from leanevo.core.agents.workspace import Workspace
from leanevo.core.config.settings import Settings
from leanevo.core.drafters.synthesis.evidence import Evidence, query_goals, query_tactics
from leanevo.core.drafters.synthesis.grammar import build_general_tools
from leanevo.core.drafters.synthesis.program import TOOLS_FILE, Program
from leanevo.core.operations.compare.arms import Arm
from leanevo.core.operations.compare.experiment import run_experiment
from leanevo.core.task_sources import specs
from leanevo.sessions.session import Session
from leanevo.trusted_lean.verifier import Verifier, prepare_launch

BASELINES = ("seed", "tactic:grind", "tactic:try?")


def write_split_copy(source_file, output_directory):
    """Copies `source_file` with alternating `split` labels, and returns the copy's path."""
    rows = [json.loads(line) for line in source_file.read_text().splitlines()]
    rows.sort(key=lambda row: hashlib.sha256(row["formal_statement"].encode()).digest())
    for index, row in enumerate(rows):
        row["split"] = "test" if index % 2 else "valid"
    output_file = output_directory / source_file.name
    output_file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return output_file


def load_best_agent(run):
    with Session(Path(run["session"])) as session:
        return branches.resolve_agent(session, "main", "best")


async def build_general_tools_agent(tasks_file):
    """Orders the closers by ascending limit, and then the openers by descending weight."""
    settings = Settings()
    tasks = specs.load_tasks([f"{tasks_file}:train"], settings, print)
    options = settings.verifier_options
    async with Verifier(prepare_launch(options, print), options) as verifier:
        goals = [goal for _, goal in await query_goals(tasks, verifier)]
        tactics = await query_tactics(tasks[0], verifier)
    weights = build_general_tools(Evidence([], tactics, small_pool_goals=goals))
    closers = sorted((tool for tool in weights if not tool.is_opener), key=lambda tool: tool.limit)
    openers = sorted((tool for tool in weights if tool.is_opener), key=lambda tool: -weights[tool])

    files = build_starting_agent(None, settings).files
    program = Program(files[TOOLS_FILE])
    for tool in closers + openers:
        source = tool.render_source(tool.name)
        program = program.with_tool(tool.name, source, len(program.call_chain))
    return Workspace({**files, TOOLS_FILE: program.text})


def run_comparison(tasks_file, seed_count, extra_arms=()):
    arms = [*map(Arm.from_text, ("default", *BASELINES)), *extra_arms]
    settings = {"tasks": str(tasks_file)}
    report = run_experiment(tasks_file.with_suffix(""), arms, seed_count, settings, lambda _: None)
    return msgspec.to_builtins(report)


def print_report(name, report, agents):
    distinct_count = len({agent.id for agent in agents})
    print(f"{name}: {report['total']} tasks, {distinct_count} distinct agents")
    for arm in report["arms"]:
        solved_counts = [run["solved"] for run in arm["runs"]]
        rate = "{value:.0%} ({low:.0%} to {high:.0%})".format_map(arm["rate"])
        print(f"  {arm['name']}: {solved_counts}, {rate}, p = {arm['first_against_it']['p']:.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    arguments.directory.mkdir(exist_ok=True)

    evolved_agents = {}
    for source_file in arguments.sets:
        tasks_file = write_split_copy(source_file, arguments.directory)
        default_arm = run_comparison(tasks_file, arguments.seeds)["arms"][0]
        evolved_agents[tasks_file] = [load_best_agent(run) for run in default_arm["runs"]]

    for tasks_file, agents in evolved_agents.items():
        general_agent = asyncio.run(build_general_tools_agent(tasks_file))
        arms = [Arm("general-tools", agent=general_agent, evolves=False)]
        for other_file, other_agents in evolved_agents.items():
            if other_file == tasks_file:
                continue
            for seed, agent in enumerate(other_agents):
                name = f"evolved on {other_file.stem}, seed {seed}"
                arms.append(Arm(name, agent=agent, evolves=False))
        print_report(tasks_file.stem, run_comparison(tasks_file, arguments.seeds, arms), agents)


if __name__ == "__main__":
    main()
