"""Decides what a drafter may read, so that no validation or held-out theorem reaches it.

A drafter reads train tasks only. But a train task's context can declare a theorem of another split,
which the agent may read and Lean may print, so the text of an attempt on it can carry that theorem.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ...sessions.records import Attempt, Step
from ...trusted_lean.problem import Problem, Source
from ..tasks.identity import compute_identities, normalize_statement
from ..tasks.task import Task
from .declarations import CLAIMS, as_theorem, find_declarations

_NAME_CALLS = frozenset({"premises", "search"})
"""Runtime calls that return only the names of theorems."""
_GOAL_CALLS = frozenset({"run", "check", "sketch", "explain", "show", "state", "lookup", "ask"})
"""Runtime calls that reveal a theorem only by naming it. Any other is assumed to read context."""
_NAME_COMPONENT = re.compile(r"«[^»]*»|[\w'?!]+")


@dataclass(frozen=True)
class _ProtectedTheorem:
    offset: int
    name: str
    """The last component of the qualified name."""
    has_proof: bool


def _get_short_name(statement: str) -> str:
    return normalize_statement(statement)[0].rpartition(".")[2]


class Redactor:
    def __init__(self, tasks: Sequence[Task]) -> None:
        protected = [task.problem for task in tasks if task.split in ("validation", "held-out")]
        train = [task for task in tasks if task.split == "train"]
        self._protected_identities = set(compute_identities(protected))
        identities = compute_identities([task.problem for task in train])
        self._visible_task_ids = {
            task.id
            for task, identity in zip(train, identities, strict=True)
            if identity not in self._protected_identities
        }
        self._problems_by_source: dict[str, list[Problem]] = defaultdict(list)
        for problem in protected:
            self._problems_by_source[problem.source.text].append(problem)
        self._theorems_by_source: dict[str, list[_ProtectedTheorem]] = {}

    def is_task_visible(self, task: Task) -> bool:
        """Whether `task` is a train task with no copy in another split of the session."""
        return task.id in self._visible_task_ids

    def is_attempt_visible(self, task: Task, attempt: Attempt, steps: Sequence[Step]) -> bool:
        """Whether the text that the agent and Lean wrote during `attempt` may be shown."""
        if not (theorems := self._list_protected_theorems(task)):
            return True
        texts = [attempt.message, attempt.proof, attempt.lemmas]
        for step in steps:
            if step.call in _GOAL_CALLS:
                texts += [step.sent, step.answer, str(step.arguments.get("lemmas", ""))]
                texts.append(str(step.arguments.get("statement", "")))
            elif step.call not in _NAME_CALLS:
                return False
        return not _mentions_any_theorem(texts, theorems)

    def is_proof_visible(self, task: Task, proof: str) -> bool:
        """Whether an agent's proof of `task` may be shown. It could be a copy of any proof that
        the context has."""
        theorems = self._list_protected_theorems(task)
        has_proofs = any(theorem.has_proof for theorem in theorems)
        return not (has_proofs or _mentions_any_theorem([proof], theorems))

    def _list_protected_theorems(self, task: Task) -> list[_ProtectedTheorem]:
        """The validation and held-out theorems in the context of `task`, and their copies."""
        source = task.problem.source
        if source.text not in self._theorems_by_source:
            self._theorems_by_source[source.text] = self._scan_source(source)
        theorems = self._theorems_by_source[source.text]
        return [theorem for theorem in theorems if theorem.offset < task.problem.offset]

    def _scan_source(self, source: Source) -> list[_ProtectedTheorem]:
        declarations = find_declarations(source.text)
        claims = [declaration for declaration in declarations if declaration.keyword in CLAIMS]
        problems = [Problem(source, claim.start, as_theorem(claim, "example")) for claim in claims]
        identities = compute_identities(problems)
        theorems = [
            _ProtectedTheorem(claim.start, _get_short_name(problem.statement), not claim.has_sorry)
            for claim, problem, identity in zip(claims, problems, identities, strict=True)
            if identity in self._protected_identities
        ]
        # Lean's parser located mined tasks, so `find_declarations` may have missed some.
        matched_names = {theorem.name for theorem in theorems}
        unmatched_names = set(_NAME_COMPONENT.findall(source.text)) - matched_names
        for problem in self._problems_by_source.get(source.text, ()):
            name = _get_short_name(problem.statement)
            if name in unmatched_names:
                theorems.append(_ProtectedTheorem(problem.offset, name, has_proof=True))
        return theorems


def _mentions_any_theorem(texts: Iterable[str], theorems: Iterable[_ProtectedTheorem]) -> bool:
    names = {theorem.name for theorem in theorems}
    return any(not names.isdisjoint(_NAME_COMPONENT.findall(text)) for text in texts)


_create_redactor = lru_cache(maxsize=4)(Redactor)


def get_redactor(tasks: Mapping[str, Task]) -> Redactor:
    """The redactor for a session's `tasks`. Drafts share it, so each source is read once."""
    return _create_redactor(tuple(tasks.values()))
