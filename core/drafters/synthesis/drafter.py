"""Samples a few edits from the evidence on a parent's failures, and applies them."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from ....trusted_lean.verifier import Verifier
from ...config.settings import Settings
from ..chooser import Chooser, InapplicableEditError
from ..drafter import DraftMode, DraftRequest, Proposal
from . import generation_edits, scouts, selection_edits
from .evidence import Evidence, collect_evidence
from .program import INDENT, TOOLS_FILE, Program, get_node_text

_EMPTY_TOOLS_FILE = '''\
"""Each tool takes a goal, and returns a tactic script that closes it or None."""


def prove(goal):
    return None
'''
_FAST_PATH = """\
from tactics import prove

    if script := {runtime}.within({runtime}.heartbeats_left // 2, lambda: prove({runtime}.goal())):
        return {runtime}.answer(script)
    """

Edit = Callable[[Program, Evidence, Chooser], tuple[Program, str]]
"""Returns the edited program and the edit's intent, or raises `InapplicableEditError`."""

_EDITS: dict[str, Edit] = {
    "invent": generation_edits.add_generated_tool,
    "imitate": generation_edits.add_pattern_tool,
    "repair": generation_edits.add_repair_tool,
    "decompose": generation_edits.add_lemma_tool,
    "graft": selection_edits.copy_donor_tools,
    "stock": selection_edits.add_general_tool,
    "prune": selection_edits.prune_tools,
    "reorder": selection_edits.reorder_tools,
    "retune": selection_edits.tune_parameter,
}
"""Each edit by its option name in `improver.json`."""


@dataclass(frozen=True)
class _Phase:
    """One step of a draft: it samples a number of edits, and then the kind of each."""

    key: str
    """Its decision name in `improver.json`."""
    count_weights: dict[int, float]
    edit_weights: dict[str, float]
    """By key of `_EDITS`."""


_NEW_TOOL_WEIGHTS: dict[str, float] = {"invent": 6, "imitate": 2}
_REFINEMENT_WEIGHTS = {"retune": 1.5, "repair": 0.5, "decompose": 0.2}
_GENERAL_TOOLS_PHASE = _Phase("stock", {6: 1}, {"stock": 1})
_MERGE_PHASE = _Phase("gather", {12: 1}, {"graft": 1})
_REFINEMENT_PHASE = _Phase("adjust", {0: 2, 1: 1}, _REFINEMENT_WEIGHTS)
_PHASES: dict[DraftMode, list[_Phase]] = {
    "improve": [
        _Phase("borrow", {0: 0.2, 4: 2, 8: 4}, {"graft": 1}),
        _GENERAL_TOOLS_PHASE,
        _Phase("prune", {0: 0.3, 1: 4}, {"prune": 1}),
        _Phase("reorder", {0: 1, 1: 3}, {"reorder": 1}),
        _Phase("explore", {1: 2, 2: 3, 3: 2}, _NEW_TOOL_WEIGHTS | _REFINEMENT_WEIGHTS),
    ],
    "scout": [_Phase("scout", {2: 1}, _NEW_TOOL_WEIGHTS)],
    "gather": [
        _MERGE_PHASE,
        _GENERAL_TOOLS_PHASE,
        _Phase("drop", {1: 1}, {"prune": 1}),
        _Phase("sort", {1: 1}, {"reorder": 1}),
        _REFINEMENT_PHASE,
    ],
}


def ensure_tools_file(files: Mapping[str, str]) -> dict[str, str]:
    """Returns `files` with a `tactics.py`. If one has to be added, `solve` calls it first.

    Raises `InapplicableEditError` if that call cannot be inserted into `agent.py`.
    """
    if TOOLS_FILE in files:
        return dict(files)
    agent = Program(files["agent.py"])
    solve = agent.functions.get("solve")
    body = solve and solve.child_by_field_name("body")
    parameters = solve and solve.child_by_field_name("parameters")
    if (
        not body
        or not parameters
        or parameters.named_child_count != 2
        or body.start_point.column != len(INDENT)
    ):
        raise InapplicableEditError("agent.py has no plain `solve(task, runtime)`")
    runtime_name = get_node_text(parameters.named_children[1]).partition(":")[0]
    agent = agent.insert_before(body, _FAST_PATH.format(runtime=runtime_name))
    return {**files, "agent.py": agent.text, TOOLS_FILE: _EMPTY_TOOLS_FILE}


def _run_phase(
    phase: _Phase, program: Program, evidence: Evidence, chooser: Chooser
) -> tuple[Program, list[str]]:
    edit_weights = phase.edit_weights
    if evidence.rewards_lemmas and "decompose" in edit_weights:
        edit_weights = edit_weights | {"decompose": sum(edit_weights.values())}
    intents = []
    edit_count = chooser.sample_learned_option(f"edits that {phase.key}", phase.count_weights)
    for _ in range(edit_count):
        apply_edit = _EDITS[chooser.sample_learned_option(phase.key, edit_weights)]
        with suppress(InapplicableEditError):
            program, intent = apply_edit(program, evidence, chooser)
            intents.append(intent)
    return program, intents


def apply_edits(
    program: Program, evidence: Evidence, chooser: Chooser, mode: DraftMode = "improve"
) -> tuple[Program, list[str]]:
    """Runs the phases of `mode`. Returns the program, and the intent of each edit that applied."""
    program = parent = scouts.remove_scout_branch(program)
    intents = []
    for phase in _PHASES[mode]:
        if phase is _REFINEMENT_PHASE and not evidence.is_parent_complete:
            continue  # A scout cannot test these edits, so at most one is unverified at a time.
        if phase is _GENERAL_TOOLS_PHASE and not evidence.small_pool_goals:
            continue
        program, phase_intents = _run_phase(phase, program, evidence, chooser)
        intents += phase_intents
        if phase is _MERGE_PHASE and not intents:
            break  # Pruning and reordering alone do not justify a full evaluation.
    if intents and mode == "scout":
        new_tools = [name for name in program.tool_names if name not in parent.tool_names]
        return scouts.add_scout_branch(program, new_tools), ["scout", *intents]
    return program, intents


@dataclass(frozen=True)
class SynthesisDrafter:
    verifier: Verifier
    settings: Settings

    async def propose_child(self, request: DraftRequest, chooser: Chooser) -> Proposal:
        try:
            files = ensure_tools_file(request.parent.workspace.files)
            evidence = await collect_evidence(request, self.verifier, self.settings)
            parent = Program(files[TOOLS_FILE])
            child, intents = apply_edits(parent, evidence, chooser, request.mode)
        except InapplicableEditError as error:
            return Proposal(None, "", str(error))
        if intents:
            return Proposal({**files, TOOLS_FILE: child.text}, "; ".join(intents))
        if request.mode == "gather":
            return Proposal(None, "", "no other agent has a tool that is worth its cost here")
        return Proposal(None, "", "no edit found a place in tactics.py")
