"""Writes a solve as a Lean file that does not depend on leanevo."""

import json
import re
from collections.abc import Sequence

from .problem import Problem, Submission, split_header, terminate_statement

_LIMITS = ("set_option maxHeartbeats 0", "set_option maxRecDepth 100000")
"""At least what the worker and the judge allow."""


def _insert_options(context: str, options: Sequence[tuple[str, str]]) -> str:
    """Set a project's options after the header. As in Lake, a `weak.` option that the imports do
    not declare is no error."""
    commands = []
    for name, value in options:
        is_literal = value in ("true", "false") or value.isdecimal()
        literal = value if is_literal else json.dumps(value, ensure_ascii=False)
        prefix = "#guard_msgs (drop error) in " if name.startswith("weak.") else ""
        commands.append(f"\n{prefix}set_option {name.removeprefix('weak.')} {literal}\n")
    header_end = split_header(context)[1]
    return context[:header_end] + "".join(commands) + context[header_end:]


def build_certificate(
    problem: Problem,
    submission: Submission,
    theorem: str,
    axioms: Sequence[str],
    toolchain: str,
    options: Sequence[tuple[str, str]] = (),
) -> str:
    """Return the text of the certificate.

    It has the whole context, earlier proofs included, so that plain `lean` assumes nothing.
    `options` are those of the project in which the solve was checked.
    """
    submission = submission.normalise_line_ends()
    axiom_list = ", ".join(axioms) or "none"
    if problem.source.proofs_checked:
        axiom_list += ", and those of the file's earlier theorems"
    lines = [
        f"-- Toolchain: {toolchain}",
        f"-- Axioms: {' '.join(axiom_list.splitlines())}",
        _insert_options(problem.context, options).rstrip(),
        "",
        *_LIMITS,
    ]
    if "warningAsError" in problem.context:
        lines.append("set_option warningAsError false")
    lines.append("")
    if submission.lemmas.strip():
        lines += [submission.lemmas.rstrip(), ""]
    lines.append(f"{terminate_statement(problem.statement)} := {submission.proof.rstrip()}")
    lines += ["", f"#print axioms _root_.{theorem}"]
    return "\n".join(lines) + "\n"


def get_certificate_name(name: str, digest: str) -> str:
    """Return a portable file name, which `digest` makes unique."""
    stem = re.sub(r"[^\w.-]+", "_", name, flags=re.ASCII).strip(".-")[:100]
    return f"{stem}-{digest[:8]}.lean"
