"""Asks Lake about a workspace, in a way that builds nothing and fetches nothing."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from .errors import ProjectError
from .toolchain import Toolchain

MANIFEST = "lake-manifest.json"
_TIMEOUT_SECONDS = 600


class _PackageEntry(msgspec.Struct, rename="camel"):
    name: str
    type: str = "path"
    scope: str = ""
    inherited: bool = False
    dir: str | None = None
    sub_dir: str | None = None
    config_file: str = "lakefile"
    manifest_file: str | None = MANIFEST


class _Manifest(msgspec.Struct, rename="camel"):
    version: str | int = "1.1.0"
    packages: list[_PackageEntry] = []
    packages_dir: str = ".lake/packages"


class ModuleSetup(msgspec.Struct, rename="camel"):
    """What Lake gives Lean to elaborate one file."""

    options: dict[str, bool | int | str] = {}
    import_arts: dict[str, msgspec.Raw] = {}
    """By module name, for the transitive imports that are in the workspace."""


def _read_local_packages(directory: Path) -> _Manifest:
    """Return the manifest with each Git dependency turned into the path of its checkout.

    Given a Git dependency, Lake may fetch it, check out another revision or delete it.
    """
    manifest = msgspec.json.decode((directory / MANIFEST).read_text("utf-8-sig"), type=_Manifest)
    for package in manifest.packages:
        checkout = Path(manifest.packages_dir, package.name.strip("«»"), package.sub_dir or "")
        package.type, package.dir = "path", package.dir or str(checkout)
    return manifest


@dataclass(frozen=True)
class Lake:
    toolchain: Toolchain
    directory: Path

    def _run_command(self, *arguments: str, input_line: str = "") -> str:
        """Return Lake's output, or raise `ProjectError` with the cause of its failure."""
        environment = {
            name: value
            for name, value in os.environ.items()
            if name not in ("LEAN_PATH", "LEAN_SRC_PATH", "LEAN_SYSROOT", "LEAN", "LAKE_HOME")
        }
        # Lean finds modules by directory, so Lake must link cached artifacts into theirs.
        environment["LAKE_RESTORE_ARTIFACTS"] = "true"
        try:
            with tempfile.NamedTemporaryFile(suffix=".json") as overrides:
                overrides.write(msgspec.json.encode(_read_local_packages(self.directory)))
                overrides.flush()
                flags = ["--no-build", "--no-cache", "--no-ansi", f"--packages={overrides.name}"]
                process = subprocess.run(
                    [self.toolchain.lake, *flags, *arguments],
                    cwd=self.directory,
                    env=environment,
                    input=input_line,
                    capture_output=True,
                    text=True,
                    timeout=_TIMEOUT_SECONDS,
                )
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            raise ProjectError(f"Lake cannot read {self.directory}: {error}.") from error
        if process.returncode:
            raise ProjectError(self._explain_failure(process.stderr))
        return process.stdout

    def _explain_failure(self, log: str) -> str:
        advice = f"run `lake build` in {self.directory}"
        if target := re.search(r"^- (\S+)$", log, re.MULTILINE):
            return f"{target[1]} is out of date; {advice}, or `lake build {target[1]}`."
        cause = re.search(r"^error: (.*)", log, re.MULTILINE)
        return f"Lake cannot load the project ({cause[1] if cause else log[:200]}); {advice}."

    def read_search_paths(self) -> tuple[list[Path], list[Path]]:
        """Return the workspace's directories of built modules, and those of their sources.

        The root package's come first, and those that do not exist are left out.
        """
        variables = dict(line.partition("=")[::2] for line in self._run_command("env").splitlines())

        def list_directories(variable: str) -> list[Path]:
            paths = [Path(entry).resolve() for entry in variables[variable].split(os.pathsep)]
            own_paths = [path for path in paths if not path.is_relative_to(self.toolchain.prefix)]
            return [path for path in dict.fromkeys(reversed(own_paths)) if path.is_dir()]

        return list_directories("LEAN_PATH"), list_directories("LEAN_SRC_PATH")

    def set_up_file(self, file: Path, modules: Iterable[str] = ()) -> ModuleSetup:
        """Return the setup of `file`, as if it imported `modules`.

        Raises `ProjectError` if one of those, or of their imports, is out of date.
        """
        imports = [
            {"module": module, "importAll": False, "isExported": True, "isMeta": False}
            for module in modules
        ]
        header = msgspec.json.encode({"imports": imports, "isModule": False}).decode()
        output = self._run_command("setup-file", str(file), "-", input_line=header)
        return msgspec.json.decode(output.splitlines()[-1], type=ModuleSetup)
