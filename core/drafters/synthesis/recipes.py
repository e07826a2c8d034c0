"""The specifications of tools, and the Python functions that are generated from them."""

import json
import keyword
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

from .program import INDENT, Program

LOOP_ROLES = {
    "variable": "goal.variables[:2]",
    "subject": "goal.recursive_variables[:2]",
    "structure": "goal.structures[:2]",
    "number": "goal.numbers[:2]",
    "fact": "goal.facts[-2:]",
    "definition": "goal.definitions[:3]",
    "function": "goal.recursive_definitions[:2]",
    "premise": "goal.premises(4)",
    "hint": "goal.hints(4)",
    "residues": "goal.residue_cases[:2]",
}
"""The roles that take each value of an expression in turn."""
_LIST_ROLES = {
    "definitions": '", ".join(goal.definitions[:4])',
    "facts": '", ".join(goal.facts[-4:])',
    "premises": '", ".join(goal.premises(6))',
    "hints": '", ".join(goal.hints(6))',
    "differences": '", ".join(f"sq_nonneg ({a} - {b})" for a, b in goal.pairs[:3])',
    "sums": '", ".join(f"sq_nonneg ({a} + {b})" for a, b in goal.pairs[:3])',
    "instances": '" <;> ".join(f"(try have := {law})" for law in goal.instances[:12])',
    "enumeration": "goal.enumeration",
    "all_cases": '" <;> ".join(f"cases {name}" for name in goal.variables[:3])',
    "take_apart": '" <;> ".join(f"cases {name}" for name in goal.structures[:3])',
}
"""The roles that take one string, mostly of several names. A tool returns None if it is empty."""
_UNFOLDING_EXPRESSION = """f"[{', '.join(goal.definitions[:4])}]" if goal.definitions else \"\""""
_OTHERS_EXPRESSION = '" ".join(name for name in goal.variables if name != subject)'
_REMEDY_EXPRESSIONS = {
    "again": "failure.sent",
    "without_blamed": "failure.without(failure.blamed)",
    "first_half": "failure.without(failure.names[len(failure.names) // 2 :])",
    "second_half": "failure.without(failure.names[: len(failure.names) // 2])",
}
_WORDS_OMITTED_FROM_NAMES = {"with", "at", "expose_names", "try", "only", "using", "lax"}
_SYNTAX_OMITTED_FROM_NAMES = re.compile(r"\{(?:variable|subject|others|number)\}|⟨.*⟩")
_MAX_NAME_WORDS = 4


class Tool(Protocol):
    """A specification of a tool. Its `str` describes it in a draft's intent."""

    @property
    def name(self) -> str:
        """The preferred name of the generated function."""

    def render_source(self, name: str) -> str:
        """Returns the Python source of the tool, as a function called `name`."""

    def __hash__(self) -> int: ...


@lru_cache(maxsize=4096)
def get_tool_body(tool: Tool) -> str:
    """Returns the `Program.get_body` of the function that is generated from `tool`."""
    return Program(tool.render_source(tool.name)).get_body(tool.name)


def list_roles(template: str) -> list[str]:
    """Returns the distinct placeholders of `template`, in order."""
    return list(dict.fromkeys(re.findall(r"\{(\w+)\}", template)))


def _render_header(name: str, skip_conditions: list[str]) -> list[str]:
    """Returns the `def` line, and a guard that returns None if any of `skip_conditions` holds."""
    lines = [f"def {name}(goal):"]
    if skip_conditions:
        lines += [f"    if {' or '.join(skip_conditions)}:", "        return None"]
    return lines


def _render_loop_return(call: str, indent: str) -> list[str]:
    """Returns the end of a function that returns the first script that `call` gives in a loop."""
    return [f"{indent}if script := {call}:", f"{indent}    return script", "    return None"]


@dataclass(frozen=True)
class Recipe:
    """A tool that runs a tactic template, for each binding of its roles to names of the goal."""

    template: str
    """Tactics, with roles in braces."""
    limit: int
    """The heartbeat limit of each run."""
    is_opener: bool = False
    """Whether the remaining goals are passed to `prove`. Otherwise none may remain."""
    max_depth: int | None = None
    """If set, the tool skips goals of a greater depth."""
    heads: tuple[str, ...] = ()
    """If not empty, the tool skips goals with any other head symbol."""
    budget_divisor: int = 4
    """An opener may spend the remaining budget divided by this."""

    def __str__(self) -> str:
        return f"`{self.template}`"

    @property
    def name(self) -> str:
        text = _SYNTAX_OMITTED_FROM_NAMES.sub("", self.template)
        text = text.replace("?", "_search").replace("←", "back")
        distinct_words = dict.fromkeys(re.findall(r"[a-z][a-z_]*", text))
        words = [word for word in distinct_words if word not in _WORDS_OMITTED_FROM_NAMES]
        words = words[:_MAX_NAME_WORDS]
        if self.is_opener:
            words.append("first")
        name = "_".join(words) or "tool"
        is_reserved = keyword.iskeyword(name) or name in LOOP_ROLES or name in _LIST_ROLES
        return f"{name}_tool" if is_reserved else name

    def _list_skip_conditions(self) -> list[str]:
        conditions = []
        if self.max_depth is not None:
            conditions.append(f"goal.depth > {self.max_depth}")
        if len(self.heads) == 1:
            conditions.append(f'goal.head != "{self.heads[0]}"')
        elif self.heads:
            conditions.append(f"goal.head not in ({', '.join(map(json.dumps, self.heads))})")
        return conditions

    def _render_call(self, tactics: str) -> str:
        if self.is_opener:
            return f"goal.split({tactics}, prove, limit={self.limit}, parts={self.budget_divisor})"
        return f"goal.close({tactics}, limit={self.limit})"

    def render_source(self, name: str) -> str:
        roles = list_roles(self.template)
        lines = _render_header(name, self._list_skip_conditions())
        for role in roles:
            if role in _LIST_ROLES:
                lines.append(f"    {role} = {_LIST_ROLES[role]}")
                lines += [f"    if not {role}:", "        return None"]
        if "unfolding" in roles:
            lines.append(f"    unfolding = {_UNFOLDING_EXPRESSION}")

        indent = INDENT
        loop_roles = [role for role in roles if role in LOOP_ROLES]
        for role in loop_roles:
            lines.append(f"{indent}for {role} in {LOOP_ROLES[role]}:")
            indent += INDENT
        if "others" in roles:
            lines += [f"{indent}if not (others := {_OTHERS_EXPRESSION}):", f"{indent}    continue"]

        literal = json.dumps(self.template, ensure_ascii=False)
        if roles:
            lines.append(f"{indent}tactics = f{literal}")
        call = self._render_call("tactics" if roles else literal)
        if loop_roles:
            lines += _render_loop_return(call, indent)
        else:
            lines.append(f"    return {call}")
        return "\n".join(lines)


@dataclass(frozen=True)
class Repair:
    """A tool that applies `remedy` to tactics that failed with `error_kind`, and reruns them."""

    error_kind: str
    remedy: str
    limit: int
    max_depth: int

    def __str__(self) -> str:
        return f"after the error {self.error_kind}"

    @property
    def name(self) -> str:
        return f"repair_{self.error_kind}_{self.remedy}"

    def render_source(self, name: str) -> str:
        call = f"tactics and goal.close(tactics, limit={self.limit})"
        lines = [
            *_render_header(name, [f"goal.depth > {self.max_depth}"]),
            f'    for failure in goal.failures("{self.error_kind}")[:2]:',
            f"        tactics = {_REMEDY_EXPRESSIONS[self.remedy]}",
            *_render_loop_return(call, INDENT * 2),
        ]
        return "\n".join(lines)


@dataclass(frozen=True)
class Decomposition:
    """A tool that states each goal of `depth` as a lemma, and proves that like a task."""

    depth: int
    name: str = "as_lemma"

    def __str__(self) -> str:
        return f"for goals at depth {self.depth}"

    def render_source(self, name: str) -> str:
        header = _render_header(name, [f"goal.depth != {self.depth}", "goal.nesting"])
        return "\n".join([*header, "    return goal.lemma(prove)"])
