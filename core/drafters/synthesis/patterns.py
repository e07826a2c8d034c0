"""Generalises the steps of known proofs of train tasks, by replacing names with roles."""

import re
from collections import Counter
from typing import NamedTuple

from .evidence import Evidence, GoalView

_STEP_SEPARATOR = re.compile(
    r"--[^\n]*|<;>|;|\n(?![^[]*\])|\bwith\s*(?=\n|\|)|\|[^|\n]*=>|·|\ball_goals\b"
)
_UNSUPPORTED_STEP = re.compile(
    r"[{}()\"]|:=|=>|^(?:match|calc|show|suffices|have|let|expose_names)\b"
)
_THEOREM_APPLICATION = re.compile(r"(?:exact|apply|refine) [^\W\d]\w*[._]")
_SIMPA_USING_THEOREM = re.compile(r"simpa\b.* using [^\W\d]\w*[._]")
_CONSTRUCTOR_PATTERN = re.compile(r"⟨[^⟨⟩]*⟩")
_PATTERN_VARIABLE = re.compile(r"\b(?!rfl\b)\w[\w']*")
_ARGUMENT_LIST = re.compile(r"(.*?)\[(.*)\](.*)")
_GENERALIZED_NAMES = re.compile(r"(?<=\{subject\} generalizing ).*")
_IDENTIFIER = re.compile(r"[^\W\d][\w.'?!]*")
_KEYWORDS = frozenset({"with", "at", "generalizing", "rfl", "_"})
_UNKNOWN_ROLE = "?"
_MAX_STEPS = 4


class ProofPattern(NamedTuple):
    template: str
    is_opener: bool
    """Whether more steps follow it in the proof."""


def _strip_namespace(name: str) -> str:
    return name.rpartition(".")[2]


def _generalise_arguments(tactic: str, arguments: str, names_by_role: dict[str, list[str]]) -> str:
    """Returns the bracketed list of the roles of `arguments`. A rewrite keeps only its first."""
    names = [name.strip() for name in arguments.split(",")]
    is_rewrite = tactic in ("rw", "rewrite", "rwa")
    definitions = set(map(_strip_namespace, names_by_role["definition"]))
    roles = set()
    for name in names[:1] if is_rewrite else names:
        if name.startswith("←"):
            roles.add("← {premise}")
        elif name in names_by_role["fact"]:
            roles.add("{fact}" if is_rewrite else "{facts}")
        elif _strip_namespace(name) in definitions:
            roles.add("{definition}" if is_rewrite else "{definitions}")
        elif is_rewrite:
            roles.add("{premise}")
        else:
            roles.add("{hints}" if "simp" in tactic else "{premises}")
    return f"[{', '.join(sorted(roles))}]"


def _generalise_identifiers(
    text: str, roles: list[str], names_by_role: dict[str, list[str]]
) -> str:
    """Replaces each identifier of `text` with the first of `roles` that it has."""

    def replace_identifier(match: re.Match[str]) -> str:
        identifier = match[0]
        if identifier in _KEYWORDS:
            return identifier
        for role in roles:
            if identifier in map(_strip_namespace, names_by_role[role]):
                return f"{{{role}}}"
        return f"{{{_UNKNOWN_ROLE}}}"

    return _IDENTIFIER.sub(replace_identifier, text)


def generalise_step(step: str, goal: GoalView) -> str | None:
    """Returns the template of `step`.

    Returns None if its syntax is unsupported, a name has no role in `goal`, or a role repeats.
    """
    if _THEOREM_APPLICATION.match(step):
        return "apply {premise}"
    if _SIMPA_USING_THEOREM.match(step):
        return "simpa using {premise}"
    if _UNSUPPORTED_STEP.search(step):
        return None
    tactic, _, operands = step.replace(" only ", " ").partition(" ")
    operands = _CONSTRUCTOR_PATTERN.sub(
        lambda match: _PATTERN_VARIABLE.sub("_", match[0]), operands
    )
    list_match = _ARGUMENT_LIST.fullmatch(operands)
    prefix, arguments, suffix = list_match.groups() if list_match else (operands, "", "")

    candidate_roles = []
    if "induction" in tactic:
        candidate_roles += ["subject", "function"]
    if "⟨" in operands:
        candidate_roles.append("structure")
    candidate_roles += ["variable", "fact", "definition"]

    names_by_role = goal.get_names_by_role()
    prefix = _generalise_identifiers(prefix, candidate_roles, names_by_role)
    suffix = _generalise_identifiers(suffix, candidate_roles, names_by_role)
    if arguments:
        arguments = _generalise_arguments(tactic, arguments, names_by_role)
    template = _GENERALIZED_NAMES.sub("{others}", f"{tactic} {prefix}{arguments}{suffix}".strip())
    roles = re.findall(r"\{(.*?)\}", template)
    has_repeated_role = len(set(roles)) < len(roles)
    return None if _UNKNOWN_ROLE in roles or has_repeated_role else template


def split_steps(proof: str) -> list[str]:
    """Returns the tactic steps of `proof`. A term proof becomes one `exact` step."""
    body = proof.removeprefix(":=").strip()
    script = body.removeprefix("by") if re.match(r"by\b", body) else f"exact {body}"
    return [" ".join(step.split()) for step in _STEP_SEPARATOR.split(script) if step.strip()]


def count_patterns(evidence: Evidence) -> Counter[ProofPattern]:
    """Counts the known proofs in which each pattern occurs.

    A pattern is one of a proof's first steps or, if all of those generalise, the first and the last
    distinct one in sequence.
    """
    counts = Counter[ProofPattern]()
    for proof, goal in evidence.known_proofs:
        templates = [generalise_step(step, goal) for step in split_steps(proof)[:_MAX_STEPS]]
        usable = [template for template in templates if template and evidence.has_tactic(template)]
        # `is not` distinguishes the last step from an earlier one with an equal template.
        patterns = {ProofPattern(template, template is not templates[-1]) for template in usable}
        distinct = list(dict.fromkeys(usable))
        if len(usable) == len(templates) and len(distinct) > 1:
            patterns.add(ProofPattern(f"{distinct[0]} <;> {distinct[-1]}", is_opener=False))
        counts.update(sorted(patterns))
    return counts
