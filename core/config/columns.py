"""The setting `columns`, which maps the fields of a task to a dataset's column names."""

from typing import Annotated, Any

from pydantic import BeforeValidator

COLUMN_FIELDS = ("statement", "header", "name", "informal", "split", "level", "domain")


def _parse_columns(value: Any) -> Any:
    """Accept a table, or `FIELD=COLUMN` strings as `--column` gives them, in any letter case."""
    if isinstance(value, str):
        value = [value]
    if isinstance(value, list | tuple):
        if not all(isinstance(item, str) and "=" in item for item in value):
            raise ValueError("must be FIELD=COLUMN, such as statement=goal")
        value = dict(item.split("=", 1) for item in value)
    if not isinstance(value, dict):
        return value
    columns = {}
    for field, column in value.items():
        field = str(field).strip().lower()
        if field not in COLUMN_FIELDS:
            raise ValueError(f"must map one of the fields {', '.join(COLUMN_FIELDS)}")
        columns[field] = column.strip().lower() if isinstance(column, str) else column
    if columns.get("statement") == "":
        raise ValueError("must name a column for statement")
    return columns


Columns = Annotated[dict[str, str], BeforeValidator(_parse_columns)]
