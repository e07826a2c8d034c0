"""Writes each table of a session as JSON Lines and as CSV."""

import csv
from pathlib import Path

import msgspec

from ....sessions.records import Command, Record, SourceRecord, Step
from ....sessions.session import Session

_FORMULA_PREFIXES = tuple("=+-@\t\r\n")


def _encode_cell(value: object) -> object:
    """Text that a spreadsheet would evaluate as a formula gets a leading apostrophe."""
    if isinstance(value, list | dict):
        return msgspec.json.encode(value).decode()
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_PREFIXES):
        return f"'{value}"
    return value


def _write_table(session: Session, record_type: type[Record], directory: Path) -> None:
    jsonl_path = directory / f"{record_type.TABLE}.jsonl"
    csv_path = directory / f"{record_type.TABLE}.csv"
    with (
        jsonl_path.open("wb") as jsonl_file,
        csv_path.open("w", encoding="utf-8-sig", newline="") as csv_file,
    ):
        csv_writer = csv.writer(csv_file)
        csv_writer.writerow(record_type.__struct_fields__)
        for record in session.iter_records(record_type):
            jsonl_file.write(msgspec.json.encode(record) + b"\n")
            csv_writer.writerow(map(_encode_cell, msgspec.structs.astuple(record)))


def write_tables(session: Session, directory: Path, include_steps: bool) -> None:
    excluded_types: set[type[Record]] = {SourceRecord, Command}
    if not include_steps:
        excluded_types.add(Step)
    for record_type in Record.__subclasses__():
        if record_type not in excluded_types:
            _write_table(session, record_type, directory)
