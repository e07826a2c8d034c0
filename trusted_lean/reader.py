"""Runs `Reader.lean`, which locates the commands of Lean text with Lean's own parser."""

import asyncio
import hashlib
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Literal, Self

import msgspec

from . import project
from .cache import ResultCache
from .errors import InvalidTaskError
from .options import VerifierOptions
from .pool import Pool
from .problem import Problem, Source, split_header
from .process import LaunchConfig
from .programs import ensure_programs
from .sandbox.host import Sandbox
from .toolchain import Notify

PROGRAM = "Reader"
_TIMEOUT_SECONDS = 600
_FRAGMENTS_PER_REQUEST = 500
_OFFSET_FIELDS = ("start", "stop", "documentation_stop", "keyword_stop", "value_start", "last_hole")

type _Elaborated = Literal["nothing", "notations", "definitions"]


class Segment(msgspec.Struct, rename="camel"):
    """One command, or the part of one before an `in`. Offsets count characters."""

    keyword: str
    """The first token after the doc comment, attributes and modifiers."""
    start: int
    stop: int
    """The end of the last token. For a prefix, that token is the `in`."""
    documentation_stop: int
    """Equal to `start` if there is no doc comment."""
    keyword_stop: int
    value_start: int
    """The offset of the value's `:=`, `where` or first `|`, or `stop` if there is none."""
    visibility: str
    last_hole: int | None
    """The offset of a `sorry`, `admit` or `stop`: one in the value if that has any."""
    is_prefix: bool
    error: str
    """The parser's message, if the segment was delimited by Lean's tokenizer instead."""

    @property
    def has_unfinished_value(self) -> bool:
        return self.last_hole is not None and self.last_hole >= self.value_start


class ParsedFile(msgspec.Struct):
    segments: list[Segment]
    has_imports: bool
    """Its imports are installed, so a segment's `error` is a real syntax error."""


def _convert_offsets(text: str, segments: list[Segment]) -> None:
    """Replace the byte offsets of `segments` by character offsets, in one pass over `text`."""
    if text.isascii():
        return
    encoded = text.encode()
    byte_offsets = {getattr(segment, field) for segment in segments for field in _OFFSET_FIELDS}
    character_offsets: dict[int | None, int | None] = {None: None}
    previous_offset = character_count = 0
    for offset in sorted(byte_offsets - {None}):
        character_count += len(encoded[previous_offset:offset].decode())
        character_offsets[offset] = character_count
        previous_offset = offset
    for segment in segments:
        for field in _OFFSET_FIELDS:
            setattr(segment, field, character_offsets[getattr(segment, field)])


class LeanReader:
    """A blocking client, which starts Lean on first use and keeps it warm inside a `with` block.

    Its methods raise `InfrastructureError` or `ProcessDiedError` if the Lean process is lost.
    """

    def __init__(self, options: VerifierOptions, notify: Notify) -> None:
        self._options = options
        self._notify = notify
        self._cleanup = ExitStack()
        self._failed_headers: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @cached_property
    def lake_project(self) -> project.Project:
        if not self._options.project:
            return project.Project()
        return project.load_project(Path(self._options.project), self._notify)

    @cached_property
    def _launch(self) -> LaunchConfig:
        sandbox = Sandbox(confine=self._options.sandbox)
        toolchain = project.require_toolchain(self.lake_project.version, self._notify)
        programs = ensure_programs(toolchain, self._notify, (PROGRAM,))
        memory = int(self._options.memory_gb * 2**30)
        return LaunchConfig(replace(programs, project=self.lake_project), sandbox, memory)

    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        """It runs in its own thread, because the caller's thread may be running another."""
        loop = asyncio.new_event_loop()
        thread = threading.Thread(target=loop.run_forever, name="lean-reader", daemon=True)
        thread.start()
        self._cleanup.callback(loop.close)
        self._cleanup.callback(thread.join)
        self._cleanup.callback(loop.call_soon_threadsafe, loop.stop)
        return loop

    @cached_property
    def _pool(self) -> Pool:
        pool = Pool(self._launch, PROGRAM, 1)
        loop = self._loop

        async def close_pool() -> None:
            requests = asyncio.all_tasks() - {asyncio.current_task()}
            for request in requests:
                if request.get_name() == PROGRAM:
                    request.cancel()
                    await asyncio.wait([request])
            await pool.close()

        self._cleanup.callback(
            lambda: asyncio.run_coroutine_threadsafe(close_pool(), loop).result()
        )
        return pool

    def _send_request(self, problem: Problem, **request: object) -> bytes:
        pool = self._pool

        async def send_as_named_task() -> bytes:
            coroutine = pool.send_request(problem, request, _TIMEOUT_SECONDS)
            return await asyncio.create_task(coroutine, name=PROGRAM)

        return asyncio.run_coroutine_threadsafe(send_as_named_task(), self._loop).result()

    @cached_property
    def _cache(self) -> ResultCache:
        cache = ResultCache(self._options.cache_journal_mode)
        self._cleanup.callback(cache.close)
        return cache

    def _read_texts(
        self, header: str, elaborated: _Elaborated, texts: Sequence[str]
    ) -> list[list[Segment]]:
        """Parse `texts` under the imports of `header`. Raises `InvalidTaskError` if those fail."""
        # Lean stops at a tab. Checking the task reports that, so it has to be listed first.
        spaced_texts = [text.replace("\t", " ") for text in texts]
        # The name of the programs' directory is a hash of their sources and of the toolchain.
        environment = (self._launch.programs.directory.name, self.lake_project.digest, header)
        key = hashlib.sha256(msgspec.json.encode((environment, elaborated, spaced_texts))).digest()
        response = self._cache.get(key) if self._options.cache else None
        if response is None:
            response = self._send_request(
                Problem(Source(header), 0, ""),
                ask="segments",
                elaborated=elaborated,
                texts=spaced_texts,
            )
            if self._options.cache:
                self._cache.store_result(key, response)
        results = msgspec.json.decode(response, type=list[list[Segment]])
        for text, segments in zip(texts, results, strict=True):
            _convert_offsets(text, segments)
        return results

    def _is_installed(self, module: str) -> bool:
        library = self._launch.programs.toolchain.prefix / "lib" / "lean"
        is_in_toolchain = (library / f"{module.replace('.', '/')}.olean").is_file()
        return is_in_toolchain or self.lake_project.find_trace(module) is not None

    def read_file(self, text: str) -> ParsedFile:
        """Parse `text` in the cheapest environment in which it has no syntax error.

        Each list of imports costs a process, and definitions are slow to elaborate, so either is
        used only if parsing needs it. Without its imports, `text` is parsed under `Init` alone.
        """
        items, _ = split_header(text)
        header = "".join(f"{item}\n" for item in items)
        modules = [item.split()[-1] for item in items if " " in item]
        if header not in self._failed_headers and all(map(self._is_installed, modules)):
            environments: list[tuple[str, _Elaborated]] = [
                ("", "notations"),
                (header, "notations"),
                (header, "definitions"),
            ]
            with suppress(InvalidTaskError):
                for imports, elaborated in dict.fromkeys(environments):
                    (segments,) = self._read_texts(imports, elaborated, [text])
                    if not any(segment.error for segment in segments):
                        break
                return ParsedFile(segments, has_imports=True)
            self._failed_headers.add(header)
        return ParsedFile(self.read_fragments([text])[0], has_imports=False)

    def read_fragments(self, texts: Sequence[str]) -> list[list[Segment]]:
        """Parse each of `texts` under `Init` alone, and elaborate nothing."""
        results = []
        for batch in batched(texts, _FRAGMENTS_PER_REQUEST, strict=False):
            results += self._read_texts("", "nothing", batch)
        return results

    def find_unfinished_constant(self, problem: Problem) -> str | None:
        """Return a constant of the statement that depends on `sorry`, if there is one.

        Raises `InvalidTaskError` if `problem` does not elaborate.
        """
        name: str | None = msgspec.json.decode(self._send_request(problem, ask="unfinished"))
        return name
