"""A digest of everything that a verdict depends on, apart from the task and the submission."""

import hashlib
from functools import cached_property
from pathlib import Path

from .errors import TrustError
from .programs import Programs

_PACKAGE = Path(__file__).parent


class Fingerprint:
    def __init__(self, programs: Programs) -> None:
        self._programs = programs
        self._timestamps = self._read_timestamps()
        self._digests = self._compute_digests()
        # Compiled files are monitored but left out of `value`: they follow from the sources.
        sources = {name: digest for name, digest in self._digests.items() if "built" not in name}
        identity = (str(programs.toolchain), programs.project.digest, sources)
        self.value = hashlib.sha256(
            repr((identity, programs.fallback_modules)).encode()
        ).hexdigest()

    @cached_property
    def _trusted_files(self) -> dict[str, Path]:
        sources = sorted([*_PACKAGE.rglob("*.py"), *_PACKAGE.rglob("*.lean")])
        files = {path.relative_to(_PACKAGE).as_posix(): path for path in sources}
        toolchain = self._programs.toolchain
        built = [
            *sorted(self._programs.directory.rglob("*.*")),
            toolchain.lean,
            toolchain.allocator,
        ]
        for path in built + self._programs.project.traces:
            if path.exists():
                files[f"built/{path.name}"] = path
        return files

    def _read_timestamps(self) -> list[int]:
        return [path.stat().st_ctime_ns for path in self._trusted_files.values()]

    def _compute_digests(self) -> dict[str, str]:
        return {
            name: hashlib.sha256(path.read_bytes()).hexdigest()
            for name, path in self._trusted_files.items()
        }

    def require_unchanged(self) -> None:
        """Raise `TrustError` if a trusted file has changed since the fingerprint was created."""
        try:
            timestamps = self._read_timestamps()
        except FileNotFoundError as error:
            raise TrustError(f"Trusted files changed while in use: {error.filename}.") from error
        if timestamps == self._timestamps:
            return
        differences = self._compute_digests().items() ^ self._digests.items()
        if changed := {name for name, _ in differences}:
            raise TrustError(f"Trusted files changed while in use: {', '.join(sorted(changed))}.")
        self._timestamps = timestamps
