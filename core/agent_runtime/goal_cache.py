"""The state that all goals of one attempt share."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from textwrap import indent

from .channel import HostChannel
from .holes import Hole
from .replies import Proof


@dataclass
class GoalCache:
    channel: HostChannel
    failure_depths: dict[tuple[object, int, str], int] = field(default_factory=dict)
    """By prover, lemma nesting and goal text, the least depth at which the prover has failed or is
    still running."""
    contributors: dict[str, set[str]] = field(default_factory=dict)
    """By script, the names of the workspace's functions that produced it or a part of it."""
    lemmas: dict[Hole, Proof] = field(default_factory=dict)
    """The lemmas that the judge has accepted, each after its dependencies."""

    def credit_script(self, script: str, subscripts: Iterable[str] = ()) -> str:
        """Credit the caller and the contributors of `subscripts` with `script`, and return it."""
        names = {frame.function_name for frame in self.channel.get_workspace_stack()[:1]}
        for subscript in subscripts:
            names.update(self.contributors.get(subscript, ()))
        self.contributors[script] = names
        return script

    def find_used_lemmas(self, script: str) -> dict[Hole, Proof]:
        """The lemmas that `script` uses, directly or transitively, each after its dependencies."""
        used: list[tuple[Hole, Proof]] = []
        text = script
        for hole, proof in reversed(self.lemmas.items()):
            if re.search(rf"@{hole.name}\b", text):
                used.append((hole, proof))
                text += proof.body
        return dict(reversed(used))

    def build_proof(self, script: str) -> Proof:
        used = self.find_used_lemmas(script)
        declarations = [f"{hole.statement} := {proof.body}" for hole, proof in used.items()]
        return Proof("by\n" + indent(script, "  "), "\n\n".join(declarations))
