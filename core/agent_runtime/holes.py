"""A goal, restated as a self-contained lemma."""

from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Hole:
    name: str
    statement: str
    """A `theorem` with the goal's whole local context as its binders."""
    use: str
    """The tactic that closes the goal with that theorem, after `expose_names`."""
    span: tuple[int, ...] = ()
    """The start and end offsets of its `sorry` in a sketch."""
    tactic: bool = True
    """Whether that `sorry` is a tactic, and not a term."""

    @classmethod
    def from_reply(cls, name: str, reply: dict[str, Any]) -> Self:
        universes = f".{{{', '.join(reply['universes'])}}}" if reply["universes"] else ""
        return cls(
            name=name,
            statement=f"theorem {name}{universes}{reply['signature']}",
            use=" ".join([f"exact @{name}", *reply["arguments"]]),
            span=tuple(reply.get("span", ())),
            tactic=reply.get("tactic", True),
        )
