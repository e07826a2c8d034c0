"""The index of a mined library: offsets into its source files. The embedded pool is one."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import msgspec

from ...trusted_lean.errors import SetupError
from ...trusted_lean.problem import Problem, Source, compute_digest, split_header
from ...trusted_lean.toolchain import Toolchain
from .task import Split, Task

INDEX = Path(__file__).with_name("builtin.json")


class TaskLocation(msgspec.Struct, array_like=True):
    """Offsets count the characters of the module's body, which follows its header."""

    name: str
    level: int
    start: int
    statement: tuple[int, int]
    proof: tuple[int, int]


class IndexedFile(msgspec.Struct, omit_defaults=True):
    module: str
    digest: str
    domain: str
    split: Split
    tasks: list[TaskLocation]
    checked: bool = True
    """No `sorry` or axiom precedes these tasks, so the proofs in their contexts can be skipped."""


class Index(msgspec.Struct):
    lean: str
    """The Lean version that mined it."""
    imports: list[str]
    files: list[IndexedFile]


def build_header(imports: Sequence[str]) -> str:
    """Return the header that replaces each file's, so that one warm process serves every task.

    `imports` holds module names. For `module` files it is "module" and then whole header items,
    such as `public import A`.
    """
    if imports and imports[0] == "module":
        lines = list(imports)
    else:
        lines = [f"import {module}" for module in imports]
        if imports and all(module.startswith("Init.") for module in imports):
            lines.insert(0, "prelude")
    return "".join(f"{line}\n" for line in lines)


def get_module_path(root: Path, module: str) -> Path:
    return root.joinpath(*module.split(".")).with_suffix(".lean")


def read_module_body(path: Path) -> str:
    text = path.read_text("utf-8-sig")
    _, header_end = split_header(text)
    return text[header_end:]


def compute_body_digest(body: str) -> str:
    return compute_digest(body)[:16]


def build_problem(source: Source, header_length: int, location: TaskLocation) -> Problem:
    start, end = location.statement
    statement = source.text[header_length + start : header_length + end]
    return Problem(source, header_length + location.start, statement)


def build_tasks(index: Index, get_path: Callable[[str], Path]) -> list[Task]:
    """Return the tasks of `index`. `get_path` maps a module name to its source file.

    Raises `SetupError` if a file has changed since it was mined.
    """
    header = build_header(index.imports)
    tasks = []
    for file in index.files:
        path = get_path(file.module)
        body = read_module_body(path)
        if compute_body_digest(body) != file.digest:
            raise SetupError(
                f"{path} is not the file that was mined with Lean {index.lean}. "
                "Restore it, or install that toolchain again."
            )
        source = Source(header + body, file.checked)
        for location in file.tasks:
            task = Task(
                name=location.name,
                problem=build_problem(source, len(header), location),
                split=file.split,
                level=location.level,
                domain=file.domain,
                origin=file.module,
                reference=body[slice(*location.proof)] if file.split == "train" else "",
            )
            tasks.append(task)
    return tasks


def load_builtin_tasks(toolchain: Toolchain) -> list[Task]:
    index = msgspec.json.decode(INDEX.read_bytes(), type=Index)
    return build_tasks(index, partial(get_module_path, toolchain.library_source))
