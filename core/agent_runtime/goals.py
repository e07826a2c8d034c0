"""A saved goal, and the calls that run tactics on it."""

from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from textwrap import indent
from typing import Any

from .feedback import Feedback
from .goal_analyses import GoalAnalyses
from .goal_cache import GoalCache
from .holes import Hole

DEFAULT_STEP_LIMIT = 2000
"""Heartbeats for one tactic, unless the agent passes another `limit`."""
_MAX_BATCH_SIZE = 256

type Prover = Callable[[Goal], str | None]


class Step(Feedback):
    def __init__(self, parent: Goal, reply: dict[str, Any]) -> None:
        super().__init__(parent.cache.channel, reply)
        history = (*parent.history, self.sent)
        self.goals = [
            Goal(parent.cache, goal_id, history, parent.nesting) for goal_id in reply["goals"]
        ]

    @property
    def closes_goal(self) -> bool:
        return self.ok and not self.goals


class Goal(GoalAnalyses):
    """A saved goal. Running a tactic does not modify it."""

    def __init__(
        self, cache: GoalCache, goal_id: int = 0, history: tuple[str, ...] = (), nesting: int = 0
    ) -> None:
        super().__init__(cache.channel, goal_id)
        self.cache = cache
        self.history = history
        """The tactics of each step from the statement of the task, or of the enclosing lemma."""
        self.depth = len(history)
        self.nesting = nesting
        """The number of enclosing lemmas."""
        self._steps: dict[str, Step] = {}

    def run(self, tactics: str, limit: int = DEFAULT_STEP_LIMIT) -> Step:
        """Repeating `tactics` is free, unless they timed out and `limit` is higher now."""
        tactics = tactics.rstrip()
        if self._needs_run(tactics, limit):
            reply = self._channel.call_host("run", goal=self._goal_id, tactics=tactics, limit=limit)
            self._steps[tactics] = Step(self, reply)
        return self._steps[tactics]

    def _needs_run(self, tactics: str, limit: int) -> bool:
        previous = self._steps.get(tactics)
        return previous is None or (previous.error == "heartbeats" and limit > previous.heartbeats)

    def run_batch(self, alternatives: Iterable[str], limit: int = DEFAULT_STEP_LIMIT) -> list[Step]:
        """The step of each of `alternatives`, up to the first that closes the goal."""
        texts = list(dict.fromkeys(tactics.rstrip() for tactics in alternatives))
        steps = []
        for index, tactics in enumerate(texts):
            if self._needs_run(tactics, limit):
                self._send_batch(texts[index : index + _MAX_BATCH_SIZE], limit)
            step = self._steps[tactics]
            steps.append(step)
            if step.closes_goal:
                self.cache.credit_script(step.sent)
                break
        return steps

    def _send_batch(self, texts: Sequence[str], limit: int) -> None:
        """Run the longest prefix of `texts` without a stored step, and store the steps."""
        batch = list(takewhile(lambda tactics: self._needs_run(tactics, limit), texts))
        replies = self._channel.call_host(
            "batch",
            goal=self._goal_id,
            tactics=batch,
            limit=limit,
            reserve=self._channel.reserved_heartbeats,
        )
        for tactics, reply in zip(batch, replies, strict=False):
            self._steps[tactics] = Step(self, reply)

    def failures(self, *kinds: str) -> list[Step]:
        """The steps on this goal that failed with one of these kinds of error, oldest first."""
        return [step for step in self._steps.values() if step.error in kinds]

    def close(self, tactics: str, limit: int = DEFAULT_STEP_LIMIT) -> str | None:
        """`tactics` if they leave no goal, and otherwise None."""
        step = self.run(tactics, limit)
        return self.cache.credit_script(step.sent) if step.closes_goal else None

    def split(
        self, tactics: str, then: Prover, limit: int = DEFAULT_STEP_LIMIT, parts: int = 1
    ) -> str | None:
        """A script that runs `tactics` and closes each subgoal by `then`, or None.

        It fails at once on a subgoal that equals this goal or on which `then` has failed before,
        and after spending more than 1/`parts` of the remaining heartbeats.
        """
        step = self.run(tactics, limit)
        if not step.ok:
            return None

        def close_subgoals() -> list[str] | None:
            scripts = []
            for subgoal in step.goals:
                if str(subgoal) == str(self) or not (script := subgoal._run_prover(then)):
                    return None
                scripts.append(script)
            return scripts

        scripts = self._channel.run_within(self._channel.heartbeats_left // parts, close_subgoals)
        if scripts is None:
            return None
        return self.cache.credit_script(join_scripts(step.sent, scripts), scripts)

    def _run_prover(self, prover: Prover) -> str | None:
        """The script from `prover`, unless it has failed on an equal goal at no greater depth."""
        key = (prover, self.nesting, str(self))
        failure_depths = self.cache.failure_depths
        if key in failure_depths and failure_depths[key] <= self.depth:
            return None
        failure_depths[key] = self.depth
        if script := prover(self):
            del failure_depths[key]
        return script

    def lemma(self, then: Prover) -> str | None:
        """State this goal as a lemma, prove that by `then` from depth 0, and have it judged.

        Returns a script that uses the lemma, or None. `runtime.answer` adds the lemma to the proof.
        """
        exposed_goals = self.run("expose_names").goals
        if not exposed_goals:
            return None
        script = then(Goal(self.cache, exposed_goals[0]._goal_id, nesting=self.nesting + 1))
        return self.state_lemma(script) if script else None

    def state_lemma(self, script: str) -> str | None:
        """State this goal as a lemma with the proof `script`, and have it judged.

        Returns a script that uses the lemma, or None if the judge rejects it.
        """
        description = self._channel.call_host("state", goal=self._goal_id)
        if not description:
            return None
        hole = Hole.from_reply(f"step_{len(self.cache.lemmas) + 1}", description)
        proof = self.cache.build_proof(script)
        verdict = self._channel.call_host(
            "check", proof=proof.body, lemmas=proof.lemmas, statement=hole.statement
        )
        if verdict["error"]:
            return None
        self.cache.lemmas[hole] = proof
        return self.cache.credit_script(f"expose_names; {hole.use}", [script])


def join_scripts(tactics: str, scripts: list[str]) -> str:
    """`tactics`, followed by one script for each goal that they leave."""
    if len(scripts) > 1:
        scripts = ["· " + indent(script, "  ")[2:] for script in scripts]
    return "\n".join([tactics, *scripts])
