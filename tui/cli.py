"""The `leanevo` command, and the one handler that maps errors to a message and an exit code."""

import importlib
import os
import pkgutil
import sys
from typing import NoReturn

import click

from ..sessions.errors import STORAGE_ERRORS, explain_storage_error
from . import commands
from .errors import INPUT_ERRORS, RUNTIME_ERRORS
from .text import collapse_whitespace

_RUNTIME_ERROR_EXIT_CODE = 1
_INPUT_ERROR_EXIT_CODE = 2


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="leanevo")
def leanevo() -> None:
    """Evolve Lean 4 proof agents. Begin with `leanevo tui`.

    SESSION is a name or a directory. AGENT is an id, seed, champion, best, an exported directory,
    reference:NAME or tactic:TEXT. SPEC is builtin, a Lean or dataset file, a directory, or a
    library of --project, with an optional :split and @level.
    """


def _register_commands(group: click.Group) -> None:
    """Add every click command of every module in `tui/commands` to `group`."""
    for module_info in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{module_info.name}")
        for value in vars(module).values():
            if isinstance(value, click.Command):
                group.add_command(value)


_register_commands(leanevo)


def _exit_with_error(message: str, exit_code: int) -> NoReturn:
    click.echo(f"leanevo: {collapse_whitespace(message)}", err=True)
    sys.exit(exit_code)


def main() -> None:
    try:
        leanevo.main(prog_name="leanevo", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.UsageError as error:
        command_path = error.ctx.command_path if error.ctx else "leanevo"
        message = f"{error.format_message()} See `{command_path} --help`."
        _exit_with_error(message, _INPUT_ERROR_EXIT_CODE)
    except INPUT_ERRORS as error:
        _exit_with_error(str(error), _INPUT_ERROR_EXIT_CODE)
    except RUNTIME_ERRORS as error:
        _exit_with_error(str(error), _RUNTIME_ERROR_EXIT_CODE)
    except click.Abort, KeyboardInterrupt:
        message = "Interrupted. Everything finished so far is kept."
        _exit_with_error(message, _RUNTIME_ERROR_EXIT_CODE)
    except BrokenPipeError:
        # Python flushes stdout at exit, which would raise the same error again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except STORAGE_ERRORS as error:
        _exit_with_error(explain_storage_error(error), _RUNTIME_ERROR_EXIT_CODE)
