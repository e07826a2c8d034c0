"""Encodes records as SQL rows, and decodes them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, get_origin

import msgspec

from .errors import SessionError
from .records import Record


@cache
def _get_json_decoders(record_type: type[Record]) -> dict[int, msgspec.json.Decoder[Any]]:
    """Return a decoder for each field that is stored as JSON, by column index."""
    decoders = {}
    for index, field in enumerate(msgspec.structs.fields(record_type)):
        if get_origin(field.type) in (list, dict):
            decoders[index] = msgspec.json.Decoder(field.type)
    return decoders


def _encode_row(record: Record) -> list[Any]:
    row = list(msgspec.structs.astuple(record))
    for index in _get_json_decoders(type(record)):
        row[index] = msgspec.json.encode(row[index]).decode()
    return row


def build_inserts(records: Iterable[Record]) -> Iterator[tuple[str, list[list[Any]]]]:
    """Yield an INSERT statement and its rows for each table. A table's rows keep their order."""
    rows_by_table: dict[str, list[list[Any]]] = defaultdict(list)
    for record in records:
        rows_by_table[record.TABLE].append(_encode_row(record))
    for table, rows in rows_by_table.items():
        placeholders = ", ".join("?" for _ in rows[0])
        yield f"INSERT OR IGNORE INTO {table} VALUES ({placeholders})", rows


def decode_row[R: Record](record_type: type[R], row: Sequence[Any]) -> R:
    """Raises `SessionError` if a JSON column does not match its field's type."""
    values = list(row)
    for index, decoder in _get_json_decoders(record_type).items():
        try:
            values[index] = decoder.decode(values[index])
        except (msgspec.DecodeError, TypeError) as error:
            message = f"A row of {record_type.TABLE} is damaged. Restore a copy."
            raise SessionError(message) from error
    return record_type(*values)
