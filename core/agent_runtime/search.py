"""Best-first proof search over an AND-OR graph.

A node is a goal, and goals that print alike share one. An edge is a move that ran, and it proves
its node once all of its subgoals are proved. A node's cost is the sum of the costs of the moves
that lead to it, and the cheapest pending move in the whole graph runs next. Tactics that have been
failing expensively in this search cost more.
"""

import heapq
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count

from .channel import OutOfBudgetError
from .goals import Goal, Step, join_scripts

LIMIT_GROWTH = 4
"""The factor by which a move's limit grows each time it is retried."""
MAX_DEPTH = 24
_MIN_LIMIT = 50
_FREE_FAILURE_HEARTBEATS = 150
_COST_PER_DOUBLING = 0.45
"""Added to a tactic's cost for each doubling of its mean failure above the free amount."""
_TIMEOUT_COST = 0.5
"""Added to a move's cost for each goal on which the same text has reached its limit."""
_PROVED_SIBLING_BONUS = 0.25
"""Subtracted from a subgoal's cost for each subgoal before it, down to its parent's cost."""
_IDENTIFIER = re.compile(r"(?<![\w.'])[\w']+")
_METAVARIABLE = re.compile(r"(?<![\w\])'!?])\?\w")


@dataclass(frozen=True)
class Move:
    tactics: str
    cost: float = 0.0
    """Added to its rule's cost."""
    limit: int = 500
    """Heartbeats for the first try."""
    must_close: bool = False
    """If true, the move fails when it leaves a goal."""
    subgoal_cost: float | None = None
    """What its subgoals cost more than its goal. By default, its rule's cost and its own."""
    delay: float = 0.0
    """If it succeeds, the cost that it adds to the other moves of its goal."""
    lemma_count: int = 0
    """How many of its last subgoals are lemmas. Each is judged alone once the proof is complete."""


@dataclass(frozen=True)
class Refutation:
    """Yielded in place of a move, it marks the goal as false, which ends all work on it."""


@dataclass(frozen=True)
class Rule:
    generate: Callable[[Goal], Iterable[Move | Refutation]]
    """Yields a goal's moves, cheapest first. It is resumed after each move has run."""
    cost: float = 0.0
    max_depth: int = MAX_DEPTH
    """The greatest `goal.depth` at which the rule is tried."""

    @property
    def name(self) -> str:
        return getattr(self.generate, "__name__", "")


@dataclass(eq=False)
class _Node:
    goal: Goal
    cost: float
    is_lemma_part: bool
    """Whether it was first reached inside the proof of a lemma."""
    delay: float = 0.0
    edges: list[_Edge] = field(default_factory=list)
    waiting_edges: list[_Edge] = field(default_factory=list)
    """The edges of other nodes that have it as a subgoal."""
    proof: _Edge | None = None
    is_refuted: bool = False
    suspended: list[tuple[float, _Job]] = field(default_factory=list)
    """The jobs that came due while no open goal depended on this node, with their priorities."""

    @property
    def is_open(self) -> bool:
        return not self.proof and not self.is_refuted


@dataclass(eq=False)
class _Edge:
    parent: _Node
    move: Move
    step: Step
    subgoal_cost: float
    rule_name: str
    children: list[_Node] = field(default_factory=list)
    """The nodes of the subgoals so far. A subgoal gets one when those before it are proved."""

    def is_lemma(self, subgoal_index: int) -> bool:
        return subgoal_index >= len(self.step.goals) - self.move.lemma_count


@dataclass(frozen=True)
class _Job:
    """Runs `move` if there is one, and then takes the next of `moves`."""

    node: _Node
    rule: Rule
    move: Move | None = None
    moves: Iterator[Move | Refutation] | None = None


class _FailureStatistics:
    """Groups moves by their rule and their first word."""

    def __init__(self) -> None:
        self._run_counts: Counter[tuple[str, str]] = Counter()
        self._failed_heartbeats: Counter[tuple[str, str]] = Counter()
        self._timeout_counts: Counter[str] = Counter()

    def record_step(self, rule: Rule, move: Move, step: Step) -> None:
        group = (rule.name, move.tactics.partition(" ")[0])
        self._run_counts[group] += 1
        if not step.ok:
            self._failed_heartbeats[group] += step.heartbeats
        if step.error == "heartbeats":
            self._timeout_counts[move.tactics] += 1

    def compute_penalty(self, rule: Rule, move: Move) -> float:
        group = (rule.name, move.tactics.partition(" ")[0])
        mean = self._failed_heartbeats[group] / (self._run_counts[group] + 1)
        doublings = math.log2(max(1, mean / _FREE_FAILURE_HEARTBEATS))
        return _COST_PER_DOUBLING * doublings + _TIMEOUT_COST * self._timeout_counts[move.tactics]


class ProofSearch:
    def __init__(
        self, rules: Sequence[Rule], retry_cost: float, estimate: Callable[[Goal], float]
    ) -> None:
        self._rules = rules
        self._retry_cost = retry_cost
        self._estimate = estimate
        self._nodes: dict[str, _Node] = {}
        self._queue: list[tuple[float, int, float, _Job]] = []
        self._sequence = count()
        self._statistics = _FailureStatistics()

    def find_script(self, goal: Goal, is_accepted: Callable[[str], bool]) -> str | None:
        """The first script for `goal` that `is_accepted`, or None once `goal` is refuted or the
        moves or the budget run out."""
        with suppress(OutOfBudgetError):
            root = self._get_node(goal, 0.0, is_lemma_part=False)
            while self._queue and not root.is_refuted:
                self._run_next_job(root)
                if root.proof:
                    if is_accepted(script := _build_script(root)):
                        return script
                    root.proof = None
        return None

    def _run_next_job(self, root: _Node) -> None:
        key, _, priority, job = heapq.heappop(self._queue)
        if not job.node.is_open:
            return
        if key < self._compute_key(priority, job):
            self._push_job(priority, job)
        elif _is_needed(job.node, root, set()):
            self._run_job(job, priority)
        else:
            job.node.suspended.append((priority, job))

    def _compute_key(self, priority: float, job: _Job) -> float:
        penalty = self._statistics.compute_penalty(job.rule, job.move) if job.move else 0
        return priority + job.node.delay + penalty

    def _push_job(self, priority: float, job: _Job) -> None:
        key = self._compute_key(priority, job)
        heapq.heappush(self._queue, (key, next(self._sequence), priority, job))

    def _get_node(self, goal: Goal, cost: float, is_lemma_part: bool) -> _Node:
        text = str(goal)
        if node := self._nodes.get(text):
            self._resume_jobs(node, set())
            return node
        node = self._nodes[text] = _Node(goal, cost, is_lemma_part)
        # Goals that share a metavariable cannot be proved one at a time.
        node.is_refuted = goal.depth > 0 and bool(_METAVARIABLE.search(text))
        node.delay = self._estimate(goal)
        for rule in self._rules:
            if goal.depth <= min(rule.max_depth, MAX_DEPTH):
                self._push_job(cost + rule.cost, _Job(node, rule))
        return node

    def _resume_jobs(self, node: _Node, visited: set[_Node]) -> None:
        """Requeue the suspended jobs of `node` and of the open nodes below it."""
        if node in visited or not node.is_open:
            return
        visited.add(node)
        while node.suspended:
            self._push_job(*node.suspended.pop())
        for edge in node.edges:
            for child in edge.children:
                self._resume_jobs(child, visited)

    def _run_job(self, job: _Job, priority: float) -> None:
        node, rule, moves = job.node, job.rule, job.moves
        if job.move:
            self._run_move(node, rule, job.move, priority)
        elif moves is None:
            moves = iter(rule.generate(node.goal))
        if moves is None:  # A retry.
            return
        if not node.is_open:  # The rule resumes only if the judge rejects the proof.
            self._push_job(priority, _Job(node, rule, moves=moves))
            return
        move = next(moves, None)
        if isinstance(move, Refutation):
            node.is_refuted = True
        elif move:
            self._push_job(node.cost + rule.cost + move.cost, _Job(node, rule, move, moves))

    def _run_move(self, node: _Node, rule: Rule, move: Move, priority: float) -> None:
        # A step of the proof runs again in the final check, and in a lemma's own check too.
        run_count = 3 if node.is_lemma_part else 2
        max_limit = max(_MIN_LIMIT, node.goal.cache.channel.heartbeats_left // run_count)
        step = node.goal.run(move.tactics, min(move.limit, max_limit))
        self._statistics.record_step(rule, move, step)
        if step.error == "heartbeats" and move.limit < max_limit:
            retry = replace(move, limit=move.limit * LIMIT_GROWTH)
            self._push_job(priority + self._retry_cost, _Job(node, rule, retry))
        if step.ok and not (move.must_close and step.goals) and not _is_repeated(node, step):
            node.delay += move.delay
            added_cost = rule.cost + move.cost if move.subgoal_cost is None else move.subgoal_cost
            edge = _Edge(node, move, step, node.cost + added_cost, rule.name)
            node.edges.append(edge)
            self._advance_edge(edge)

    def _advance_edge(self, edge: _Edge) -> None:
        """Open the edge's next unproved subgoal, or prove its parent if there is none."""
        if edge.parent.proof:
            return
        for index in range(len(edge.children), len(edge.step.goals)):
            is_lemma_part = edge.parent.is_lemma_part or edge.is_lemma(index)
            cost = max(edge.parent.cost, edge.subgoal_cost - _PROVED_SIBLING_BONUS * index)
            child = self._get_node(edge.step.goals[index], cost, is_lemma_part)
            edge.children.append(child)
            if not child.proof:
                child.waiting_edges.append(edge)
                return
        edge.parent.proof = edge
        for waiting in edge.parent.waiting_edges:
            if all(child.proof for child in waiting.children):
                self._advance_edge(waiting)


@cache
def _normalize_names(goal: Goal) -> list[str]:
    """The target and the hypotheses of `goal`, with local names numbered by first occurrence."""
    local_names = {item.name for item in goal.hypotheses}
    numbers: dict[str, str] = {}

    def rename_identifier(match: re.Match[str]) -> str:
        name = match[0]
        return numbers.setdefault(name, f"#{len(numbers)}") if name in local_names else name

    texts = [goal.target, *[item.type for item in goal.hypotheses if item.sort == "proof"]]
    return [_IDENTIFIER.sub(rename_identifier, text) for text in texts]


def _is_repeated(node: _Node, step: Step) -> bool:
    """Whether an earlier move on `node` left the goals of `step`, up to accessible local names."""

    def are_equivalent(old: Goal, new: Goal) -> bool:
        has_same_access = ("✝" in str(old)) == ("✝" in str(new))
        return has_same_access and _normalize_names(old) == _normalize_names(new)

    return bool(step.goals) and any(
        len(edge.step.goals) == len(step.goals)
        and all(map(are_equivalent, edge.step.goals, step.goals, strict=True))
        for edge in node.edges
    )


def _is_needed(node: _Node, root: _Node, visited: set[_Node]) -> bool:
    """Whether a chain of open goals leads from `root` to `node`."""
    if not node.is_open or node in visited:
        return False
    visited.add(node)
    return node is root or any(
        _is_needed(edge.parent, root, visited) for edge in node.waiting_edges
    )


def _build_script(node: _Node) -> str:
    """The script of a proved node. A lemma that the judge rejects alone stays a `have`."""
    edge = node.proof
    assert edge is not None
    scripts = []
    for index, child in enumerate(edge.children):
        script = _build_script(child)
        if edge.is_lemma(index):
            script = edge.step.goals[index].state_lemma(script) or script
        scripts.append(script)
    goal_cache = node.goal.cache
    script = goal_cache.credit_script(join_scripts(edge.step.sent, scripts), scripts)
    goal_cache.contributors[script].add(edge.rule_name)
    return script
