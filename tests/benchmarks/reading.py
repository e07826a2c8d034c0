"""Measures how `leanevo tasks` scales with the theorems in a file and the rows in a dataset.

Each input is new to the cache. Times are CPU seconds, those of Lean's processes included.
"""

import argparse
import json
import resource
import subprocess
import sys
import uuid
from pathlib import Path
from tempfile import TemporaryDirectory


def write_theorems(path: Path, count: int) -> Path:
    """Each has a `set_option … in`, and follows a proved theorem."""
    commands = [f"-- {uuid.uuid4()}"]
    for n in range(count):
        commands.append(f"/-- Problem {n}. -/\ntheorem u{n} : {n} = {n} := rfl")
        commands.append("set_option maxRecDepth 999 in")
        commands.append(f"theorem t{n} (a : Nat) : a + {n} = {n} + a := by sorry")
    path.write_text("\n".join(commands), "utf-8")
    return path


def write_rows(path: Path, count: int) -> Path:
    """One row in fifty has a `let`, and so needs Lean's parser."""
    with path.open("w", encoding="utf-8") as file:
        for n in range(count):
            binding = f"let c := {uuid.uuid4().int}; " if n % 50 == 0 else ""
            claim = f"{binding}∑ i ∈ Finset.range {n}, |a - i| ≥ (a + b) ^ 2 / {n}"
            statement = f"theorem t{n} (a b : ℝ) (h : 0 < a) : {claim} := by sorry"
            row = {"header": "import Mathlib\nopen Real\n", "formal_statement": statement}
            print(json.dumps(row), file=file)
    return path


def measure_listing(path: Path, count: int, *flags: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "leanevo.tui", "tasks", str(path), *flags]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert len(lines) == count and not any("✗" in line for line in lines)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--theorems", type=int, default=100)
    parser.add_argument("--rows", type=int, default=100_000)
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        lean_path, rows_path = Path(name, "A.lean"), Path(name, "rows.jsonl")
        measure_listing(write_theorems(lean_path, 2), 2, "--check")  # Builds Lean's programs.
        counts = (arguments.theorems, 10 * arguments.theorems)
        for flags in ((), ("--check",)):
            small, large = (
                measure_listing(write_theorems(lean_path, n), n, *flags) for n in counts
            )
            print(
                f"{' '.join(('tasks', *flags))}: {counts[0]} theorems {small:.1f} s, "
                f"{counts[1]} theorems {large:.1f} s, {large / small:.1f}×"
            )
        seconds = measure_listing(write_rows(rows_path, arguments.rows), arguments.rows)
        print(f"tasks: {arguments.rows} rows {seconds:.1f} s")


if __name__ == "__main__":
    main()
