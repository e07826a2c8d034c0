"""Formats a step and a verdict for the stepper."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from rich.text import Text

from ....core.operations.step import StepDetail
from ....sessions.records import Attempt, Step
from ....trusted_lean.results import Message
from .. import render
from ..render import Span, format_heading, format_line, format_plain

_CALL_TITLES = {
    "show": "Read the goal",
    "state": "Stated the goal as a lemma",
    "premises": "Searched for premises",
    "explain": "Read Lean's messages in full",
    "context": "Read the context",
}
_SEVERITY_COLOURS = {"error": "red", "warning": "yellow"}
_MAX_CARET_WIDTH = 40
_MAX_GRAPH_DEPTH = 20


def _get_step_marker(step: Step) -> Span:
    if step.error:
        return "✗ ", "red"
    if "opened" in step.arguments:
        return "→ ", "cyan"
    if step.answer in ("0 goals", "solved"):
        return "✓ ", "green"
    return "  "


def format_step_row(step: Step, is_changed: bool) -> Text:
    """The step's row in the list. `is_changed` marks one whose text the user replaced."""
    sent_text = " ".join(step.sent[:200].split())
    label: Span
    if step.call == "run":
        label = sent_text
    elif step.call == "ask":
        label = ("ask the model", "dim")
    else:
        label = (f"{step.call} {sent_text}", "dim")
    return format_line(
        f"{step.number + 1:>3} ", _get_step_marker(step), "✎ " if is_changed else "", label
    )


def _annotate_source(source: str, part: str, messages: Sequence[Message]) -> Text:
    """`source`, with each message about `part` below the line on which it starts."""
    text = render.format_code(source, ".lean")
    annotations: dict[int, list[Text]] = defaultdict(list)
    for message in messages:
        if message.part != part:
            continue
        colour = _SEVERITY_COLOURS.get(message.severity, "cyan")
        text.stylize(f"underline {colour}", message.start, message.end)
        preceding_text = source[: message.start]
        column = len(preceding_text.rpartition("\n")[2])
        width = max(1, len(source[message.start : message.end].partition("\n")[0]))
        carets = " " * min(column, _MAX_CARET_WIDTH) + "^" * min(width, _MAX_CARET_WIDTH)
        annotations[preceding_text.count("\n")] += [
            format_plain(f"{carets} {message.kind}", f"bold {colour}"),
            format_plain(message.text, colour),
        ]
    lines = []
    for index, source_line in enumerate(text.split("\n", allow_blank=True)):
        lines += [source_line, *annotations[index]]
    return render.join_lines(lines)


def format_lean_result(
    proof: str, lemmas: str, detail: StepDetail | None, answer: str
) -> list[Text]:
    """The text sent to Lean, with Lean's messages and the remaining goals.

    `detail` is None until Lean has supplied it. `answer` is shown unless a message is an error.
    """
    messages = detail.messages if detail else ()
    parts = [_annotate_source(lemmas, "lemmas", messages)] if lemmas else []
    parts += [
        format_plain(message.text, "red") for message in messages if message.part == "statement"
    ]
    parts.append(_annotate_source(proof, "proof", messages))
    if not any(message.severity == "error" for message in messages):
        parts.append(format_plain(answer, "dim" if detail is None else ""))
    for number, goal in enumerate(detail.goals_left if detail else [], 1):
        parts += [format_heading(f"Goal {number} left"), render.format_code(goal, ".lean")]
    return parts


def format_step(step: Step, detail: StepDetail | None) -> Text:
    """The contents of the step panel."""
    if step.call == "ask":
        title = f"Reply ({step.error})" if step.error else "Reply"
        parts = [format_plain(title, "bold"), format_plain(step.answer)]
        parts += [format_heading("Prompt"), format_plain(step.sent)]
    elif step.call in ("run", "check", "sketch"):
        answer = step.answer
        if answer == "0 goals":
            answer = "No goals are left. Only the judge gives a verdict."
        parts = format_lean_result(step.sent, step.arguments.get("lemmas", ""), detail, answer)
    else:
        title = _CALL_TITLES.get(step.call, f"{step.call} {step.sent}")
        parts = [format_plain(title, "bold"), format_plain(step.answer)]
    return render.join_lines(parts)


def _format_context_node(node: Mapping[str, Any], depth: int) -> Text:
    marker: Span = "·"
    if node.get("verified"):
        marker = ("✓", "green")
    elif node.get("downgraded"):
        marker = ("✗", "red")
    indent = "  " * min(depth, _MAX_GRAPH_DEPTH)
    label = f" {node['id']} ({node['kind']}) {node['label']}"
    return format_line(indent, marker, label, (f" {node.get('feedback', '')}", "dim"))


def _format_proof_context(proof_context: Mapping[str, Any]) -> list[Text]:
    """The nodes depth first from the root, then the unreachable ones, then the problems."""
    unvisited_nodes = {node["id"]: node for node in proof_context.get("nodes", [])}
    child_ids = defaultdict(list)
    for parent_id, child_id in proof_context.get("edges", []):
        child_ids[parent_id].append(child_id)
    lines = []
    stack = [(node_id, 0) for node_id in reversed([proof_context.get("root"), *unvisited_nodes])]
    while stack:
        node_id, depth = stack.pop()
        if node := unvisited_nodes.pop(node_id, None):
            lines.append(_format_context_node(node, depth))
            stack += [(child_id, depth + 1) for child_id in reversed(child_ids[node_id])]
    for problem in proof_context.get("problems", []):
        lines.append(format_plain(f"Invalid: {problem}", "yellow"))
    return lines


def format_verdict(attempt: Attempt) -> Text:
    """The judge's verdict, the proof and the proof context."""
    if attempt.solved:
        axioms = ", ".join(attempt.axioms) or "none"
        parts = [
            format_plain("The judge says: solved", "bold green"),
            format_plain(f"Axioms: {axioms}"),
        ]
        if attempt.depth:
            parts.append(
                format_plain(f"It uses {attempt.lemmas_used} lemmas, {attempt.depth} deep.")
            )
    else:
        outcome = attempt.outcome.replace("_", " ")
        title = f"Not solved: {outcome} ({attempt.reason})"
        parts = [format_plain(title, "bold red"), format_plain(attempt.message)]
    if attempt.proof:
        source = f"{attempt.lemmas}\n{attempt.proof}".strip()
        parts += [format_heading("Proof"), render.format_code(source, ".lean")]
    parts.append(format_heading("Proof context"))
    context_lines = _format_proof_context(attempt.proof_context)
    parts += context_lines or [format_plain("The attempt ended without one.", "dim")]
    return render.join_lines(parts)
