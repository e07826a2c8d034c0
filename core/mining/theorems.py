"""Asks Lean for a file's theorems, and for each theorem's level."""

from contextlib import suppress

import msgspec

from ...trusted_lean.errors import InvalidTaskError
from ...trusted_lean.pool import Pool
from ...trusted_lean.problem import Problem, Source, Submission
from ...trusted_lean.results import Outcome
from ...trusted_lean.verifier import Verifier
from ..tasks.library import TaskLocation
from .near_duplicates import Candidate

LEVEL_1_TACTICS = ("rfl", "simp", "omega", "grind")
LEVEL_1_HEARTBEATS = 4000
MAX_LEVEL_2_PROOF_LINES = 4
_FILE_TIMEOUT_SECONDS = 600


class _Theorem(msgspec.Struct):
    """As `Miner.lean` reports it. Offsets count bytes from the start of the source."""

    name: str
    shape: str
    start: int
    statement: int
    statement_end: int
    proof: int
    end: int
    checked: bool


class _MinerResponse(msgspec.Struct):
    theorems: list[_Theorem]


async def list_theorems(
    pool: Pool, module: str, header: str, body: str
) -> dict[Candidate, TaskLocation]:
    """Return the public theorems that precede the first command that fails under `header`.

    Their levels are 0. Raises `InvalidTaskError` if `header` fails.
    """
    source = Source(header + body)
    response = await pool.send_request(Problem(source, 0, ""), {}, _FILE_TIMEOUT_SECONDS)
    encoded = source.text.encode()

    def convert_offset(byte_offset: int) -> int:
        return len(encoded[:byte_offset].decode()) - len(header)

    locations = {}
    for theorem in msgspec.json.decode(response, type=_MinerResponse).theorems:
        candidate = Candidate(module, theorem.name, theorem.shape, theorem.checked)
        locations[candidate] = TaskLocation(
            name=theorem.name,
            level=0,
            start=convert_offset(theorem.start),
            statement=(convert_offset(theorem.statement), convert_offset(theorem.statement_end)),
            proof=(convert_offset(theorem.proof), convert_offset(theorem.end)),
        )
    return locations


async def compute_level(verifier: Verifier, problem: Problem, reference: str) -> int:
    """Return 1 if one of `LEVEL_1_TACTICS` solves `problem`, else 2 or 3 by `reference` length."""
    for tactic in LEVEL_1_TACTICS:
        with suppress(InvalidTaskError):  # A session sets such a task aside, with the reason.
            submission = Submission(f"by {tactic}")
            result = await verifier.check_submission(problem, submission, LEVEL_1_HEARTBEATS)
            if result.outcome is Outcome.SOLVED:
                return 1
    proof = reference.removeprefix(":=").strip().removeprefix("by").strip()
    return 2 if len(proof.splitlines()) <= MAX_LEVEL_2_PROOF_LINES else 3
