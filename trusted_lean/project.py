"""The built libraries of a Lake project, and the options that its files are elaborated with."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from . import toolchain
from .cache_directory import Notify
from .errors import ProjectError
from .lake import MANIFEST, Lake
from .toolchain import PINNED_VERSION, Toolchain, parse_version

_OLDEST_VERSION = (4, 33)
_LAKEFILES = ("lakefile.toml", "lakefile.lean")


class _Trace(msgspec.Struct, rename="camel"):
    dep_hash: str
    """Lake's hash of everything that a module was built from."""


@dataclass(frozen=True)
class Project:
    libraries: tuple[Path, ...] = ()
    """The directories of built modules, the root package's first."""
    digest: str = ""
    """Of its options, and of Lake's hash of each built module's inputs."""
    version: str = PINNED_VERSION
    options: tuple[tuple[str, str], ...] = ()
    """Lean options, as `lean -D` takes them."""
    source_directories: tuple[Path, ...] = ()
    lake: Lake | None = None

    @property
    def traces(self) -> list[Path]:
        """Lake rewrites one whenever it builds a library's root, or anything that it imports."""
        return [path for library in self.libraries for path in sorted(library.glob("*.trace"))]

    def find_source(self, module: str) -> Path | None:
        return _find_module_file(self.source_directories, module, ".lean")

    def find_trace(self, module: str) -> Path | None:
        """Return Lake's record of the last build of `module`, or None if there was none."""
        return _find_module_file(self.libraries, module, ".trace")


def _find_module_file(directories: Sequence[Path], module: str, suffix: str) -> Path | None:
    parts = [part.strip("«»") for part in re.findall(r"«[^»]*»|[^.]+", module)]
    paths = (directory / ("/".join(parts) + suffix) for directory in directories)
    return next((path for path in paths if path.is_file()), None)


def require_toolchain(version: str, notify: Notify) -> Toolchain:
    if version == PINNED_VERSION:
        return toolchain.ensure_toolchain(notify)
    if installed := toolchain.find_toolchain(version):
        return installed
    raise ProjectError(
        f"The project uses Lean {version}, which is not installed, or only as a build with an "
        f"unsound GMP. Run: elan toolchain install v{version}"
    )


def find_enclosing_project(file: Path) -> Path | None:
    """Return the directory of the Lake project that contains `file`, if there is one."""
    for directory in file.resolve().parents:
        if any((directory / name).exists() for name in _LAKEFILES):
            return directory
    return None


def read_version(directory: Path) -> str:
    """Return the Lean version in the project's `lean-toolchain`, if leanevo supports it."""
    try:
        declared = (directory / "lean-toolchain").read_text("utf-8-sig").strip()
    except (OSError, UnicodeDecodeError) as error:
        raise ProjectError(f"{directory} is no Lake project ({error}). Check --project.") from error
    match = re.fullmatch(r"(?:.*:)?v?(\d+\.\d+\.[\w.-]+)", declared)
    if not match or parse_version(match[1]) < _OLDEST_VERSION:
        raise ProjectError(
            f"{directory} uses {declared}, and leanevo needs Lean {PINNED_VERSION} or later. "
            f"Put leanprover/lean4:v{PINNED_VERSION} in its lean-toolchain, and build it again."
        )
    return match[1]


def read_input_hash(trace: Path) -> str:
    """Return the hash in a trace file, or "" if Lake would consider the file invalid."""
    try:
        return msgspec.json.decode(trace.read_bytes(), type=_Trace).dep_hash
    except OSError, msgspec.MsgspecError:
        return ""


def _read_input_hashes(library: Path) -> dict[str, str]:
    traces = sorted(library.rglob("*.trace"))
    return {
        ".".join(trace.relative_to(library).with_suffix("").parts): read_input_hash(trace)
        for trace in traces
    }


def _find_typical_source(modules: Sequence[str], directories: Sequence[Path]) -> Path | None:
    """Return a source file of the largest library among `modules`."""
    by_library: dict[str, list[str]] = defaultdict(list)
    for module in modules:
        by_library[module.partition(".")[0]].append(module)
    largest = max(by_library.values(), key=len, default=[])
    sources = (_find_module_file(directories, module, ".lean") for module in largest)
    return next(filter(None, sources), None)


def _read_options(lake: Lake, file: Path) -> tuple[tuple[str, str], ...]:
    """Linters are never run, and an option that a task's imports do not declare is ignored."""
    options = []
    for name, value in sorted(lake.set_up_file(file).options.items()):
        plain_name = name.removeprefix("weak.")
        if not plain_name.startswith(("linter.", "warningAsError")):
            text = str(value).lower() if isinstance(value, bool) else str(value)
            options.append((f"weak.{plain_name}", text))
    return tuple(options)


def load_project(
    directory: Path, notify: Notify = lambda _: None, file: Path | None = None
) -> Project:
    """Return the project in `directory`, with the Lean options of `file` or else of its largest
    library. Raises `ProjectError` if it is not a built project of a supported Lean version."""
    version = read_version(directory)
    not_built = ProjectError(f"{directory} is not built. Run `lake build` there first.")
    if not (directory / MANIFEST).exists():
        raise not_built
    lake = Lake(require_toolchain(version, notify), directory.resolve())
    libraries, sources = lake.read_search_paths()
    hashes = [_read_input_hashes(library) for library in libraries]
    if not any(hashes):
        raise not_built
    file = file or _find_typical_source(list(hashes[0]), sources) or lake.directory / MANIFEST
    options = _read_options(lake, file.resolve())
    digest = hashlib.sha256(repr((hashes, options)).encode()).hexdigest()
    return Project(tuple(libraries), digest, version, options, tuple(sources), lake)
