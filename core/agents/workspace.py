"""An agent's files. A workspace is immutable, and its id is a hash of its contents."""

import difflib
import hashlib
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from types import MappingProxyType

import msgspec

from ...sessions.records import Agent
from ..errors import InputError

MAX_FILE_COUNT = 64
MAX_TOTAL_BYTES = 2**20
CERTIFICATES_DIRECTORY, RESULTS_DIRECTORY = "certificates", "results"
"""The directories that an export adds beside an agent's files."""
_EXPORT_DIRECTORIES = (CERTIFICATES_DIRECTORY, RESULTS_DIRECTORY)
_VALID_PATH = re.compile(r"(?:\w[\w.-]{0,79}/){0,3}\w[\w.-]{0,79}", re.ASCII)
_IGNORED_PATH = re.compile(r"(?:^|/)(?:[.#]|__pycache__)|~$")


class WorkspaceError(InputError):
    """The files are not a valid workspace."""


def _is_export_path(path: str) -> bool:
    return path.partition("/")[0] in _EXPORT_DIRECTORIES


def _validate_files(files: Mapping[str, str]) -> None:
    total_bytes = sum(len(text.encode()) for text in files.values())
    if len(files) > MAX_FILE_COUNT or total_bytes > MAX_TOTAL_BYTES:
        raise WorkspaceError(f"An agent has at most {MAX_FILE_COUNT} files and 1 MB. Remove some.")
    for path in files:
        is_also_directory = any(other.startswith(f"{path}/") for other in files)
        if not _VALID_PATH.fullmatch(path) or _is_export_path(path) or is_also_directory:
            raise WorkspaceError(f"{path!r} is no plain path inside the workspace. Rename it.")
    if "agent.py" not in files:
        raise WorkspaceError("An agent needs an agent.py that defines solve(task, runtime).")


class Workspace:
    def __init__(self, files: Mapping[str, str]) -> None:
        """`files` maps relative POSIX paths to text. Raises `WorkspaceError` if it is invalid."""
        _validate_files(files)
        self.files: Mapping[str, str] = MappingProxyType(dict(sorted(files.items())))

    @classmethod
    def read_directory(cls, directory: Path) -> Workspace:
        """Ignores hidden files, editor backups, Python caches and the directories of an export."""
        if not (directory / "agent.py").is_file():
            raise WorkspaceError(
                f"{directory} has no agent.py. Name the directory of an exported agent."
            )
        files: dict[str, str] = {}
        for path in directory.rglob("*"):
            name = path.relative_to(directory).as_posix()
            if _is_export_path(name) or path.is_dir() or _IGNORED_PATH.search(name):
                continue
            has_too_many_files = len(files) > MAX_FILE_COUNT
            if path.is_symlink() or has_too_many_files or path.stat().st_size > MAX_TOTAL_BYTES:
                raise WorkspaceError(
                    f"{path} is a link, or exceeds an agent's limit of {MAX_FILE_COUNT} files "
                    "and 1 MB. Remove it."
                )
            try:
                files[name] = path.read_text("utf-8-sig")
            except UnicodeDecodeError as error:
                message = f"{path} is not UTF-8 text. Save it as UTF-8, or remove it."
                raise WorkspaceError(message) from error
        return cls(files)

    @cached_property
    def code_hash(self) -> str:
        return hashlib.sha256(msgspec.json.encode(dict(self.files))).hexdigest()

    @property
    def id(self) -> str:
        return self.code_hash[:10]

    @property
    def agent_record(self) -> Agent:
        return Agent(self.id, self.code_hash, dict(self.files))

    def write_directory(self, directory: Path) -> None:
        for name, text in self.files.items():
            path = directory / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")


def diff_files(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """Return a unified diff of two mappings from path to text."""
    lines: list[str] = []
    for name in sorted({*before, *after}):
        old_lines = before.get(name, "").splitlines()
        new_lines = after.get(name, "").splitlines()
        lines += difflib.unified_diff(old_lines, new_lines, f"a/{name}", f"b/{name}", lineterm="")
    return "\n".join(lines)
