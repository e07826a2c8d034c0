"""Problems, their source files, and the submissions that claim to prove them."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

import msgspec

# Comments, then one item of a file's header. This only routes a task to a process: Lean reads
# the header itself, and refuses a file whose imports are not that process's.
_HEADER_ITEM = re.compile(
    r"\s+|--[^\n]*|(?P<comment>/-(?![-!]))"
    r"|(?P<item>(?:module|prelude)\b|(?:public\s+)?(?:meta\s+)?import\s+(?:all\s+)?[\w.«»']+)"
)
_COMMENT_DELIMITER = re.compile(r"/-|-/")
_BLOCK_LENGTH = 4096

MAX_SUBMISSION_LENGTH = 500_000
"""In characters."""


@lru_cache(maxsize=16)
def _hash_prefixes(text: str) -> list[hashlib._Hash]:
    """The SHA-256 state after each multiple of `_BLOCK_LENGTH` characters of `text`."""
    states = [hashlib.sha256()]
    for end in range(_BLOCK_LENGTH, len(text) + 1, _BLOCK_LENGTH):
        states.append(states[-1].copy())
        states[-1].update(text[end - _BLOCK_LENGTH : end].encode())
    return states


def compute_digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def _find_comment_end(text: str, start: int) -> int:
    depth = 0
    for delimiter in _COMMENT_DELIMITER.finditer(text, start):
        depth += 1 if delimiter[0] == "/-" else -1
        if depth == 0:
            return delimiter.end()
    return len(text)


def split_header(text: str) -> tuple[list[str], int]:
    """Return a file's `module`, `prelude` and `import` items, and the offset of their end."""
    items, position, end = [], 0, 0
    while match := _HEADER_ITEM.match(text, position):
        position = _find_comment_end(text, position) if match["comment"] else match.end()
        if match["item"]:
            items.append(" ".join(match["item"].split()))
            end = position
    return items, end


@dataclass(frozen=True)
class Source:
    """A Lean file. Tasks from one file share the work of elaborating it."""

    text: str
    proofs_checked: bool = False
    """The miner has checked its theorems, so their proofs are skipped and they are assumed."""

    @cached_property
    def id(self) -> str:
        return compute_digest(self.text, str(self.proofs_checked))[:32]

    @cached_property
    def imports(self) -> tuple[str, ...]:
        return tuple(split_header(self.text)[0])

    @property
    def is_module(self) -> bool:
        return "module" in self.imports


@lru_cache(maxsize=64)
def _create_header_source(header: str) -> Source:
    """Problems with one header share its source, and so its digest and imports."""
    return Source(header.replace("\r\n", "\n").rstrip() + "\n")


@dataclass(frozen=True)
class Problem:
    """A statement, elaborated just after the first `offset` characters of a source."""

    source: Source
    offset: int
    statement: str
    """A `theorem` up to, and without, its `:=`."""

    @classmethod
    def from_header(cls, header: str, statement: str) -> Problem:
        source = _create_header_source(header)
        return cls(source, len(source.text), statement.replace("\r\n", "\n").strip())

    @property
    def context(self) -> str:
        return self.source.text[: self.offset]

    @cached_property
    def id(self) -> str:
        """The digest of the context, the statement and `proofs_checked`. It resumes from a shared
        hash state, so that the ids of all of a file's problems take linear time."""
        text, block = self.source.text, self.offset // _BLOCK_LENGTH
        state = _hash_prefixes(text)[block].copy() if block else hashlib.sha256()
        remainder = text[block * _BLOCK_LENGTH : self.offset]
        state.update(f"{remainder}\0{self.statement}\0{self.source.proofs_checked}".encode())
        return state.hexdigest()[:32]

    @cached_property
    def byte_offset(self) -> int:
        return len(self.context.encode())


def terminate_statement(statement: str) -> str:
    """Return `statement` in a form that `:=` can follow, even if it ends in a comment."""
    last_line = statement.rpartition("\n")[2]
    return statement + "\n" if "--" in last_line else statement


class Submission(msgspec.Struct, frozen=True):
    proof: str
    """The text after `:=`."""
    lemmas: str = ""
    """Helper lemmas and plain definitions, which precede the statement."""
    statement: str | None = None
    """A `theorem` of the agent's own to prove in the task's context. That solves no task."""

    def normalise_line_ends(self) -> Submission:
        """Return a copy with LF line ends, as Lean reads a file."""
        texts = (text and text.replace("\r\n", "\n") for text in msgspec.structs.astuple(self))
        return Submission(*texts)
