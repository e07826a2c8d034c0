"""Runs plain `lean` on a whole file, in the sandbox, as its author would."""

import asyncio

import msgspec

from .errors import InfrastructureError
from .process import LINE_LIMIT, LaunchConfig
from .sandbox.grant import SubprocessGrant, may_need_grant
from .sandbox.host import kill_program

_TIMEOUT_SECONDS = 3600


class _Position(msgspec.Struct):
    line: int
    column: int


class Diagnostic(msgspec.Struct):
    severity: str
    pos: _Position
    data: str


async def compile_file(launch: LaunchConfig, text: str) -> list[Diagnostic]:
    """Return the errors in the Lean file `text`.

    A file that the sandbox stops is compiled again with child processes allowed, so any agent's
    proof in it must have passed the guard.
    """
    errors = await _run_compiler(launch, text, grant=None)
    if not any(may_need_grant(error.data, text) for error in errors):
        return errors
    with launch.create_grant() as grant:
        return await _run_compiler(launch, text, grant)


async def _run_compiler(
    launch: LaunchConfig, text: str, grant: SubprocessGrant | None
) -> list[Diagnostic]:
    programs = launch.programs
    options = [f"-D{name}={value}" for name, value in programs.project.options]
    lean = await launch.sandbox.start_program(
        [str(programs.toolchain.lean), "-j2", "--tstack=65536", "--json", "--stdin", *options],
        environment=programs.environment,
        read=programs.readable_paths,
        memory=launch.memory,
        line_limit=LINE_LIMIT,
        grant=grant,
    )
    try:
        stdout, stderr = await asyncio.wait_for(lean.communicate(text.encode()), _TIMEOUT_SECONDS)
    except TimeoutError:
        raise InfrastructureError(
            f"Lean did not finish the file in {_TIMEOUT_SECONDS} s."
        ) from None
    finally:
        kill_program(lean)
        await lean.wait()
    lines = (line for line in stdout.splitlines() if line.startswith(b'{"'))
    messages = (msgspec.json.decode(line, type=Diagnostic) for line in lines)
    errors = [message for message in messages if message.severity == "error"]
    if lean.returncode and not errors:
        raise InfrastructureError(f"Lean failed: {stderr.decode(errors='replace')[:200]}")
    return errors
