"""A proof with holes: a self-contained lemma for each hole, and their assembly into one proof."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from .channel import HostChannel
from .feedback import Feedback
from .holes import Hole
from .replies import Proof


class Sketch(Feedback):
    """`ok` means that the proof elaborates, apart from its holes."""

    def __init__(self, channel: HostChannel, reply: dict[str, Any], lemmas: str) -> None:
        super().__init__(channel, reply)
        self._proof = self.sent.replace("\r\n", "\n")
        self._lemmas = lemmas
        self.holes = [
            Hole.from_reply(f"step_{reply['step']}_{number}", entry)
            for number, entry in enumerate(reply["holes"], 1)
        ]

    def assemble(self, proofs: Mapping[Hole, Proof]) -> Proof:
        """The whole proof. `proofs` must have a proof of every hole's statement."""
        body = self._proof
        last_first = sorted(self.holes, key=lambda hole: hole.span, reverse=True)
        for (start, end), holes in groupby(last_first, lambda hole: hole.span):
            body = body[:start] + _format_replacement(list(holes)) + body[end:]
        declarations = [self._lemmas]
        for hole in self.holes:
            declarations += [proofs[hole].lemmas, f"{hole.statement} := {proofs[hole].body}"]
        unique_declarations = dict.fromkeys(text for text in declarations if text.strip())
        return Proof(body, "\n\n".join(unique_declarations))


def _format_replacement(holes: Sequence[Hole]) -> str:
    """The text that replaces one `sorry`. After `<;>`, that stands for several `holes`."""
    tactic = " | ".join(hole.use for hole in holes)
    if len(holes) > 1:
        tactic = f"first | {tactic}"
    prefix = "" if holes[0].tactic else "by "
    return f"({prefix}expose_names; {tactic})"
