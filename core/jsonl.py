"""Reads JSON lines. Its errors name the file and the line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import msgspec

from .errors import InputError

MAX_LINE_LENGTH = 16 * 2**20

_decode_object = msgspec.json.Decoder(dict[str, object]).decode


@contextmanager
def explain_read_errors(path: Path) -> Iterator[None]:
    """Raise `InputError` in place of an error from reading or decoding `path`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def normalize_keys(fields: dict[str, object]) -> dict[str, object]:
    return {key.strip().lower(): value for key, value in fields.items()}


def _create_line_error(path: Path, number: int, cause: Exception) -> InputError:
    return InputError(
        f"{path}, line {number}: {cause}. Each line must be one JSON object; "
        "correct or remove this one."
    )


def decode_lines(file: TextIO, path: Path) -> Iterator[tuple[int, dict[str, object]]]:
    """Yield the number and the object of each line that is not blank, with lowercase keys."""
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH), ""), 1):
        if len(line) == MAX_LINE_LENGTH:
            raise InputError(f"{path}, line {number}: it is over 16 MB long. Shorten or remove it.")
        if not line.strip():
            continue
        try:
            fields = _decode_object(line)
        except (msgspec.MsgspecError, RecursionError) as error:
            raise _create_line_error(path, number, error) from error
        yield number, normalize_keys(fields)


def read_rows[T](path: Path, row_type: type[T]) -> list[tuple[int, T]]:
    """Return each row with its line number. Keys may be in any letter case."""
    rows = []
    with explain_read_errors(path), path.open(encoding="utf-8-sig") as file:
        for number, fields in decode_lines(file, path):
            try:
                rows.append((number, msgspec.convert(fields, row_type, strict=False)))
            except msgspec.ValidationError as error:
                raise _create_line_error(path, number, error) from error
    return rows
