"""Checks the prerequisites of a run, and names the fix for each failure. It installs no Lean."""

import asyncio
import dataclasses
import os
import shutil
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...sessions.directories import get_sessions_directory
from ...trusted_lean import cache, project, toolchain
from ...trusted_lean.cache_directory import get_cache_directory
from ...trusted_lean.errors import InfrastructureError, InvalidTaskError, ProjectError, SetupError
from ...trusted_lean.problem import Problem, Submission
from ...trusted_lean.results import Outcome
from ...trusted_lean.sandbox.host import Sandbox
from ...trusted_lean.toolchain import Notify
from ...trusted_lean.verifier import Verifier, prepare_launch
from .. import cluster
from ..config.settings import Settings
from ..errors import InputError, ServiceError
from ..llm import service
from ..llm.faults import FaultError
from ..llm.model import Model

_LEAN_TIMEOUT_SECONDS = 180
_MODEL_TIMEOUT_SECONDS = 60
_MIN_FREE_BYTES = 10**9
_REPORTED_ERRORS = (
    InfrastructureError,
    InputError,
    InvalidTaskError,
    OSError,
    ProjectError,
    ServiceError,
    SetupError,
)


@dataclass(frozen=True)
class CheckResult:
    check: str
    ok: bool
    detail: str


@dataclass(frozen=True)
class DoctorReport:
    """The output of `leanevo doctor --json`."""

    ok: bool
    checks: list[CheckResult]


def run_diagnostics(values: Mapping[str, Any], notify: Notify) -> DoctorReport:
    """Run every check under the settings `values`. A failure does not skip the later checks."""
    settings = Settings.from_values(values)
    checks: dict[str, Callable[[], str]] = {
        "sandbox": lambda: _check_sandbox(settings),
        "disk": _check_disk,
        "toolchain": lambda: _check_toolchain(settings, notify),
        "project": lambda: _check_project(settings, notify),
        "cluster": lambda: _check_cluster(settings, notify),
        "model": lambda: _check_models(settings),
    }
    results = []
    for name, run_check in checks.items():
        try:
            results.append(CheckResult(name, ok=True, detail=run_check()))
        except _REPORTED_ERRORS as error:
            results.append(CheckResult(name, ok=False, detail=str(error)))
    return DoctorReport(ok=all(result.ok for result in results), checks=results)


def _check_sandbox(settings: Settings) -> str:
    if Sandbox(settings.sandbox).confine:
        return "Landlock and seccomp confine agents and Lean."
    return "It is turned off."


def _check_disk() -> str:
    fix = "Fix that, or set LEANEVO_CACHE and LEANEVO_HOME."
    descriptions = []
    for directory in (get_cache_directory(), get_sessions_directory()):
        existing_ancestor = next(path for path in (directory, *directory.parents) if path.exists())
        free_bytes = shutil.disk_usage(existing_ancestor).free
        description = f"{directory} has {free_bytes / 1e9:.1f} GB free"
        if free_bytes < _MIN_FREE_BYTES:
            raise SetupError(f"{description}. {fix}")
        if not os.access(existing_ancestor, os.W_OK):
            raise SetupError(f"{existing_ancestor} cannot be written. {fix}")
        descriptions.append(description)
    cache_megabytes = cache.measure_size() / 1e6
    return f"{', and '.join(descriptions)}. Cached results take {cache_megabytes:.0f} MB."


def _read_lean_version(settings: Settings) -> str:
    if settings.project:
        return project.read_version(Path(settings.project))
    return toolchain.PINNED_VERSION


def _verify_trivial_proof(
    settings: Settings, notify: Notify, *, header: str = "", scheduler_address: str | None = None
) -> str:
    """Return a phrase with the elapsed time. Raises `SetupError` on rejection or timeout."""
    options = dataclasses.replace(settings.verifier_options, cache=False)
    launch = prepare_launch(options, notify)
    start_time = time.monotonic()
    problem = Problem.from_header(header, "theorem leanevo_doctor : True")

    async def get_outcome() -> Outcome:
        workers = None
        if scheduler_address:
            workers = await cluster.connect_cluster(scheduler_address, launch, options, notify)
        async with Verifier(launch, options, workers) as verifier:
            result = await verifier.check_submission(problem, Submission("trivial"))
        return result.outcome

    try:
        outcome = asyncio.run(asyncio.wait_for(get_outcome(), _LEAN_TIMEOUT_SECONDS))
    except TimeoutError:
        raise SetupError(f"Lean did not answer in {_LEAN_TIMEOUT_SECONDS} s.") from None
    if outcome is not Outcome.SOLVED:
        raise SetupError("Lean rejects a trivial proof. Install the toolchain again.")
    return f"verified a proof in {time.monotonic() - start_time:.1f} s"


def _check_toolchain(settings: Settings, notify: Notify) -> str:
    version = _read_lean_version(settings)
    if version == toolchain.PINNED_VERSION and not toolchain.find_toolchain():
        return f"Lean {version} is not here yet. The first run installs it."
    installed = project.require_toolchain(version, notify)
    return f"{installed} in {installed.prefix} {_verify_trivial_proof(settings, notify)}."


def _find_largest_module(library_directory: Path) -> str:
    """The name of the largest top-level module, or else of the largest module at any depth."""
    paths = sorted(library_directory.glob("*.ilean")) or library_directory.rglob("*.ilean")
    largest_path = max(paths, key=lambda path: path.stat().st_size)
    return ".".join(largest_path.relative_to(library_directory).with_suffix("").parts)


def _check_project(settings: Settings, notify: Notify) -> str:
    if not settings.project:
        return "None is named."
    version = _read_lean_version(settings)
    if not toolchain.find_toolchain(version):
        return f"It is built with Lean {version}, and cannot be tried until that is here."
    lake_project = project.load_project(Path(settings.project), notify)
    header = f"import {_find_largest_module(lake_project.libraries[0])}"
    return f"With `{header}`, Lean {_verify_trivial_proof(settings, notify, header=header)}."


def _check_cluster(settings: Settings, notify: Notify) -> str:
    if not settings.cluster:
        return "None is named."
    timing = _verify_trivial_proof(settings, notify, scheduler_address=settings.cluster)
    return f"Its workers {timing}."


def _check_models(settings: Settings) -> str:
    descriptions = []
    for model in Model.list_configured(settings):
        timeout = min(model.timeout_seconds, _MODEL_TIMEOUT_SECONDS)
        probe_model = dataclasses.replace(model.for_probing(), timeout_seconds=timeout)
        messages = [{"role": "user", "content": service.PROBE_PROMPT}]
        try:
            asyncio.run(service.request_completion(probe_model, messages, send_temperature=False))
        except FaultError as fault:
            raise InputError(fault.format_advice(model.name)) from None
        price_note = ", and has no known price" if model.compute_usd(1, 1) is None else ""
        descriptions.append(f"{model.name} answers{price_note}.")
    return " ".join(descriptions) or "None is named, and none is needed."
