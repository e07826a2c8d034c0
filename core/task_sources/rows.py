"""The task source for a dataset file, which has a task in each row."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Annotated

import msgspec

from ..errors import InputError
from ..tasks.entries import Entry
from ..tasks.labels import LABELS
from .row_formats import DEFAULT_FORMAT, RowFormat, find_row_format
from .row_text import RowText, build_row_problems
from .source import Location, ReadContext
from .tables import SUFFIXES, read_records

_MAX_LISTED_COLUMNS = 12


class Row(msgspec.Struct):
    statement: str
    header: str | None = None
    name: str | int | None = None
    informal: str | None = None
    split: str | None = None
    level: Annotated[int, msgspec.Meta(ge=1, le=3)] | None = None
    domain: str | None = None


def _select_format(record: Mapping[str, object], columns: Mapping[str, str]) -> RowFormat | None:
    """Return the format of `record`, with each of the user's `columns` that it has or unsets."""
    row_format = find_row_format(record)
    overrides = {field: name for field, name in columns.items() if not name or name in record}
    if "statement" in overrides:
        row_format = replace(row_format or DEFAULT_FORMAT, split_statement=None)
    if row_format is None or not overrides:
        return row_format
    return replace(row_format, columns={**row_format.columns, **overrides})


def _decode_row(record: Mapping[str, object], row_format: RowFormat) -> Row:
    """Raises `ValueError` with a message that names the wrong column."""
    values = {field: record[name] for field, name in row_format.columns.items() if name in record}
    try:
        row = msgspec.convert(values, Row, strict=False)
    except msgspec.ValidationError as error:
        cause, _, field = str(error).removesuffix("`").partition(" - at `$.")
        column = row_format.columns.get(field, field)
        raise ValueError(f"{cause}, in column `{column}`. Correct or remove this row") from error
    row.split = (row.split or "").strip().lower().replace("_", "-")
    if row.split not in LABELS:
        if not row_format.ignores_unknown_splits:
            raise ValueError(
                f"no split is called {row.split!r}. Use {', '.join(filter(None, LABELS))}, "
                "or ignore the column with --column split="
            )
        row.split = ""
    return row


def _describe_missing_statement(record: Mapping[str, object]) -> str:
    columns = ", ".join(list(record)[:_MAX_LISTED_COLUMNS]) or "none"
    return (
        f"it has no `formal_statement` or other known statement column (its columns: {columns}). "
        "Name that column with --column statement=NAME"
    )


def can_read(location: Location, context: ReadContext) -> bool:
    """A file that the SPEC itself names may have any suffix."""
    path = location.path
    is_candidate = bool(location.name) or path.name.lower().endswith(SUFFIXES)
    return is_candidate and path.exists() and not path.is_dir()


def _read_rows(location: Location, context: ReadContext) -> list[tuple[Row, RowFormat]]:
    """A directory may hold other data, so a file under it is skipped unless its first row fits."""
    columns = context.settings.columns
    records = read_records(location.path)
    try:
        first = next(records, None)
    except InputError:
        if location.name or location.path.suffix.lower() != ".json":
            raise
        context.record_skipped(location.origin, "`.json` files that cannot be read")
        return []
    if first is None:
        return []
    if not location.name and not _select_format(first[1], columns):
        if location.path.name != "lake-manifest.json":
            context.record_skipped(location.origin, "data files with no known statement column")
        return []
    rows = []
    for position, record in chain([first], records):
        context.seen_columns.update(record)
        try:
            if not (row_format := _select_format(record, columns)):
                raise ValueError(_describe_missing_statement(record))
            rows.append((_decode_row(record, row_format), row_format))
        except ValueError as error:
            raise InputError(f"{location.path}, {position}: {error}.") from error
    return rows


def read_entries(location: Location, context: ReadContext) -> list[Entry]:
    @cache
    def has_mathlib() -> bool:
        return context.reader.lake_project.find_trace("Mathlib") is not None

    rows = _read_rows(location, context)
    texts = []
    for row, row_format in rows:
        header = row.header or ""
        if row_format.mathlib_header and not header and has_mathlib():
            header = row_format.mathlib_header
        if row_format.split_statement:
            texts.append(row_format.split_statement(row.statement))
        else:
            texts.append(RowText(header, row.statement, row.informal or ""))
    entries = []
    for (row, _), problem in zip(rows, build_row_problems(texts, context.reader), strict=True):
        entry = Entry(
            problem=problem,
            origin=location.path.name,
            name=str(row.name or ""),
            label=row.split or location.label,
            level=row.level,
            domain=row.domain or "",
        )
        entries.append(entry)
    return entries
