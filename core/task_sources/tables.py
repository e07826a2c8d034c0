"""Reads the records of a dataset file: JSON lines or a JSON array, gzipped or not, or Parquet."""

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
lazy from arro3.io import read_parquet

from ..errors import InputError
from ..jsonl import decode_lines, explain_read_errors, normalize_keys

SUFFIXES = (".jsonl", ".ndjson", ".json", ".jsonl.gz", ".ndjson.gz", ".json.gz", ".parquet")
MAX_DATA_BYTES = 256 * 2**20
"""The limit on the decompressed size of any file but plain JSON lines, which are streamed."""
_PEEK_LENGTH = 1024
_MAX_PARQUET_ROWS = 2_000_000
_PARQUET_BATCH_SIZE = 64
_PARQUET_MAGIC = b"PAR1"

type Record = tuple[str, dict[str, object]]
"""A position, such as "line 3", and the values by lowercase column name."""


def _create_size_error(path: Path) -> InputError:
    return InputError(f"{path} holds over {MAX_DATA_BYTES >> 20} MB of data. Split it.")


def _read_bytes(path: Path) -> bytes:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(MAX_DATA_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file: {error}. Download it again.") from error
    if len(data) > MAX_DATA_BYTES:
        raise _create_size_error(path)
    return data


def _read_lines(file: io.TextIOWrapper | io.StringIO, path: Path) -> Iterator[Record]:
    for number, fields in decode_lines(file, path):
        yield f"line {number}", fields


def _read_document(path: Path) -> Iterator[Record]:
    """A file named `.json` often holds JSON lines, so the content decides."""
    text = _read_bytes(path).decode("utf-8-sig")
    try:
        document = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        if text.lstrip().startswith("["):
            raise InputError(f"{path} is not a valid JSON array: {error}. Correct it.") from error
        yield from _read_lines(io.StringIO(text, newline=None), path)
        return
    for number, fields in enumerate(document if isinstance(document, list) else [document], 1):
        yield f"row {number}", normalize_keys(fields) if isinstance(fields, dict) else {}


def _starts_with_array(path: Path) -> bool:
    """A pipe cannot be read twice, so it is always JSON lines."""
    if not path.is_file():
        return False
    with path.open(encoding="utf-8-sig") as file:
        return file.read(_PEEK_LENGTH).lstrip().startswith("[")


def _read_parquet_batches(path: Path) -> Iterator[Any]:
    """The library reports corrupt data by a Rust panic, which is a `BaseException` and prints a
    message of its own. So the common case, a truncated download, is detected first."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - len(_PARQUET_MAGIC)))
        if file.read() != _PARQUET_MAGIC:
            raise InputError(f"{path} is not a valid Parquet file: it has no footer.")
    try:
        yield from read_parquet(path, batch_size=_PARQUET_BATCH_SIZE)
    except KeyboardInterrupt, SystemExit, GeneratorExit:
        raise
    except BaseException as error:
        raise InputError(f"{path} is not a valid Parquet file: {error}.") from error


def _read_parquet(path: Path) -> Iterator[Record]:
    byte_count = row_count = 0
    for batch in _read_parquet_batches(path):
        byte_count += batch.nbytes
        if byte_count > MAX_DATA_BYTES:
            raise _create_size_error(path)
        if row_count + batch.num_rows > _MAX_PARQUET_ROWS:
            raise InputError(f"{path} has over {_MAX_PARQUET_ROWS:,} rows. Split it.")
        for fields in batch.to_struct_array().to_pylist():
            row_count += 1
            yield f"row {row_count}", normalize_keys(fields)


def read_records(path: Path) -> Iterator[Record]:
    """Yield the records of `path`. A file with an unknown suffix is read as JSON.

    Raises `InputError` if it is unreadable, malformed or over `MAX_DATA_BYTES`.
    """
    suffix = path.suffix.lower()
    with explain_read_errors(path):
        if suffix == ".parquet":
            yield from _read_parquet(path)
        elif suffix in (".json", ".gz") or _starts_with_array(path):
            yield from _read_document(path)
        else:
            with path.open(encoding="utf-8-sig") as file:
                yield from _read_lines(file, path)
