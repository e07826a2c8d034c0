"""Minimizes a proof: replaces search tactics by their suggestions, and drops what is unused."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from textwrap import dedent, indent

from ....trusted_lean.problem import Problem, Submission
from ....trusted_lean.results import Message, Outcome
from ....trusted_lean.verifier import Verifier

_SEARCH_TACTIC_PATTERN = re.compile(r"\b[a-z_]+\?(?![\w'.])")
_SUGGESTION_PATTERN = re.compile(r"\[apply\] (.*?)(?=\n\s*\[apply\]|\Z)", re.DOTALL)
_LEMMA_LIST_PATTERN = re.compile(r"(?<!\brw) \[([^][\n]+)\]")
_OPTIONAL_CLAUSE_PATTERN = re.compile(
    r" <;> (?:expose_names|subst_vars|\(try [^\n]*?\)(?= <;>|$))"
    r"| \+\w+| generalizing[\w' ]*?(?= <;>|$)",
    re.MULTILINE,
)
_CHAIN_HEAD_PATTERN = re.compile(r"[^\s·][^\n]*? <;> (?!expose_names)")
_IDENTICAL_CASES_PATTERN = re.compile(
    r"(?<=\S)(?:\n( *)· ([^\n]+))(?:\n\1· \2)+(?=\Z|\n(?!\1[· ]))"
)
_MAX_TRIED_SCRIPTS = 40


def convert_to_script(proof: str, lemmas: str = "") -> str:
    """`proof` as a tactic script, which starts with a `have` for each theorem of `lemmas`."""
    if tactic_block := re.fullmatch(r"by\b *\n?(.*)", proof.strip(), re.DOTALL):
        script = dedent(tactic_block[1])
    else:
        script = "exact " + indent(proof.strip(), "  ").lstrip()
    have_steps = re.sub(r"(?m)^theorem ", "have ", lemmas.strip())
    return "\n".join(part for part in (have_steps, script) if part)


def _apply_suggestions(script: str, messages: Sequence[Message]) -> str:
    """`script` with each search tactic, such as `exact?`, replaced by its suggestions."""
    suggestions_by_span: dict[tuple[int, int], list[str]] = defaultdict(list)
    for message in messages:
        if message.part != "proof":
            continue
        if not _SEARCH_TACTIC_PATTERN.search(script, message.start, message.end):
            continue
        if match := _SUGGESTION_PATTERN.search(message.text):
            suggestion = dedent("  " + match[1]).rstrip()
            suggestions_by_span[message.start, message.end].append(suggestion)
    for (start, end), suggestions in sorted(suggestions_by_span.items(), reverse=True):
        distinct = list(dict.fromkeys(suggestions))
        replacement = distinct[0] if len(distinct) == 1 else f"(first | {' | '.join(distinct)})"
        column = start - script.rfind("\n", 0, start) - 1
        script = script[:start] + indent(replacement, " " * column).lstrip() + script[end:]
    return script


def _generate_sublists(names: list[str]) -> Iterator[list[str]]:
    """Each half of `names`, and then `names` without each element."""
    if len(names) < 2:
        return
    midpoint = len(names) // 2
    yield names[:midpoint]
    yield names[midpoint:]
    for index in range(len(names)):
        yield names[:index] + names[index + 1 :]


def _generate_reductions(script: str) -> Iterator[str]:
    """Each script that results from one deletion or merge in `script`."""

    def replace_match(match: re.Match[str], replacement: str) -> str:
        return script[: match.start()] + replacement + script[match.end() :]

    for match in _LEMMA_LIST_PATTERN.finditer(script):
        yield replace_match(match, "")
    for match in _OPTIONAL_CLAUSE_PATTERN.finditer(script):
        yield replace_match(match, "")
    for match in _LEMMA_LIST_PATTERN.finditer(script):
        for names in _generate_sublists(match[1].split(", ")):
            yield replace_match(match, f" [{', '.join(names)}]")
    for match in _CHAIN_HEAD_PATTERN.finditer(script):
        yield replace_match(match, "")
    for match in _IDENTICAL_CASES_PATTERN.finditer(script):
        yield replace_match(match, f" <;> {match[2]}")


async def minimize_proof(
    verifier: Verifier, problem: Problem, script: str, heartbeat_limit: int
) -> str:
    """A greedy reduction of the tactic `script` that the judge accepts, or else `script` itself."""
    has_search_tactic = bool(_SEARCH_TACTIC_PATTERN.search(script))
    baseline = await verifier.run_tactics(
        problem, (), script, heartbeat_limit, with_messages=has_search_tactic
    )
    candidate_limit = min(heartbeat_limit, 2 * baseline.heartbeats + 200)
    best_script = script
    tried_scripts = {script}
    suggested_script = _apply_suggestions(script, baseline.messages)
    candidates = iter([suggested_script, *_generate_reductions(script)])
    while (candidate := next(candidates, None)) and len(tried_scripts) < _MAX_TRIED_SCRIPTS:
        if candidate in tried_scripts:
            continue
        tried_scripts.add(candidate)
        result = await verifier.run_tactics(problem, (), candidate, candidate_limit)
        if not result.reason and not result.goals:
            best_script = candidate
            candidates = _generate_reductions(candidate)
    submission = Submission("by\n" + indent(best_script, "  "))
    verdict = await verifier.check_submission(problem, submission, heartbeat_limit)
    return best_script if verdict.outcome is Outcome.SOLVED else script
