"""Extracts the proof from a model's reply."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from textwrap import dedent, indent

from ..lean_syntax import MODIFIERS, find_statement_end, mask_comments

_REASONING = re.compile(r"\A.*</(?:think|thinking|reasoning)>", re.DOTALL | re.IGNORECASE)
_CODE_FENCE = re.compile(
    r"^[ \t]*(?P<mark>`{3,}|~{3,})[ \t]*(?P<language>[\w ]*?)[ \t]*\n(?P<code>.*?)(?:(?P=mark)|\Z)",
    re.DOTALL | re.MULTILINE,
)
_INLINE_PROOF = re.compile(r"`+(by\b[^`]+)`+")
_THEOREM_START = re.compile(
    rf"{MODIFIERS}(?:(?:theorem|lemma)\s+(?P<name>[^\s:({{\[⦃]+)|example\b)"
)
_COMMAND_START = re.compile(
    rf"^(?:{MODIFIERS}(?:theorem|lemma|example|def|abbrev|instance)|import|open|set_option"
    r"|namespace|section|end|variable|universe|#\w+)(?=\s|$)",
    re.MULTILINE,
)
_CONTEXT_COMMAND = re.compile(r"(?:import|namespace|section|end|variable|universe|#\w+)\b")
_LEMMA_KEYWORD = re.compile(rf"^({MODIFIERS})lemma\b")
_TRAILING_DOCSTRING = re.compile(r"\n/--(?:(?!-/).)*-/\s*\Z", re.DOTALL)
_TERM_START = re.compile(r"(?:by|fun|calc)\b|[λ⟨@]|[A-Z][\w']*\.\w")
_PROSE_LINE = re.compile(
    r"^(?:\*\*|#+ |[A-Z][a-z']*,? [a-z`].*[a-z`][.:!]\s*$|[A-Z][a-z]+[:!]\s*$)"
)
_TACTIC_BLOCK = re.compile(r"by\b[ ]*(?P<first>[^\n]*)\n?(?P<rest>.*)", re.DOTALL)
_CLAUSE_BREAK = re.compile(r"\n(?=(?:termination_by|decreasing_by|where)\b)")
_CONTINUED_LINE_END = re.compile(r"(?:\bby|=>|:=|[,\[(⟨])$")


@dataclass(frozen=True)
class Proof:
    body: str
    """The text after `:=`. Empty if the reply has no proof."""
    lemmas: str = ""


def _split_commands(code: str) -> list[str]:
    """The commands in `code`, each without the docstring of the next."""
    starts = [match.start() for match in _COMMAND_START.finditer(mask_comments(code))]
    commands = [code[start:end] for start, end in pairwise([*starts, len(code)])]
    return [_TRAILING_DOCSTRING.sub("", command).rstrip() for command in commands]


def _get_proof_text(theorem: str) -> str:
    """The proof of `theorem` as a term. Equations become a `fun`."""
    proof = theorem[find_statement_end(theorem) :]
    if proof.startswith(":="):
        return proof.removeprefix(":=")
    return f"fun\n{proof}" if proof else ""


def _normalize_indentation(body: str) -> str:
    """`body`, with a leading `by` block indented as Lean requires."""
    body = body.strip()
    if not (block := _TACTIC_BLOCK.fullmatch(body)):
        return body
    first_line = block["first"]
    other_lines, *clauses = _CLAUSE_BREAK.split(dedent(block["rest"]).strip("\n"), maxsplit=1)
    if clauses:
        other_lines = dedent(other_lines)
    if not other_lines:
        return f"by {first_line}".strip()
    if other_lines[0].strip() and _CONTINUED_LINE_END.search(first_line):
        other_lines = indent(other_lines, "  ")
    tactics = f"{first_line}\n{other_lines}" if first_line else other_lines
    return "\n".join(["by", indent(tactics, "  "), *clauses])


def _iterate_code_blocks(reply: str) -> Iterator[str]:
    """The parts of `reply` that may be Lean code, last first."""
    fences = list(_CODE_FENCE.finditer(reply))
    lean_fences = [fence for fence in fences if "lean" in fence["language"].lower()]
    if fences:
        for fence in reversed(lean_fences or fences):
            yield dedent(fence["code"])
    elif (inline_proofs := _INLINE_PROOF.findall(reply)) and not _COMMAND_START.search(reply):
        yield inline_proofs[-1]
    else:
        code_lines = [line for line in dedent(reply).split("\n") if not _PROSE_LINE.match(line)]
        yield "\n".join(code_lines).strip("`\n")


def _get_theorem_name(command: str) -> str | None:
    """The last component of the name: empty for an `example`, and None for any other command."""
    if not (match := _THEOREM_START.match(command)):
        return None
    return (match["name"] or "").rstrip(".").rpartition(".")[2]


def _join_helper_commands(commands: list[str], task_name: str | None) -> str:
    """The latest version of each command that a proof of the theorem `task_name` may need."""
    helpers = {}
    for command in commands:
        name = _get_theorem_name(command)
        if not _CONTEXT_COMMAND.match(command) and name not in (task_name, ""):
            helpers[name or command] = _LEMMA_KEYWORD.sub(r"\1theorem", command)
    return "\n\n".join(helpers.values())


def extract_proof(reply: str, statement: str) -> Proof:
    """The last proof of `statement` in `reply`, and the helper declarations that precede it."""
    text = _REASONING.sub("", reply.replace("\r\n", "\n")).replace("\t", "  ")
    blocks = [block for block in _iterate_code_blocks(text) if block.strip()]
    if not blocks:
        return Proof("")
    last_block = blocks[0]
    commands = []
    for block in reversed(blocks):
        commands += _split_commands(block)
    task_name = _get_theorem_name(mask_comments(statement).strip())
    names = [_get_theorem_name(command) for command in commands]
    theorem_indices = [index for index, name in enumerate(names) if name is not None]
    task_indices = [index for index in theorem_indices if names[index] == task_name]
    is_task_proved = any("sorry" not in mask_comments(commands[index]) for index in task_indices)
    ends_with_theorem = any(map(_THEOREM_START.match, _split_commands(last_block)))
    if is_task_proved or ends_with_theorem:
        main_index = (task_indices or theorem_indices)[-1]
        body = _get_proof_text(commands[main_index])
        commands = commands[:main_index]
    else:
        body = dedent(last_block).strip("\n").removeprefix(":=")
        if not _TERM_START.match(body.strip()):
            body = f"by\n{body}"
    return Proof(_normalize_indentation(body), _join_helper_commands(commands, task_name))
