"""The column names of known datasets. To support another, add it to `ROW_FORMATS`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from . import verina
from .row_text import RowText


@dataclass(frozen=True)
class RowFormat:
    columns: Mapping[str, str]
    """The lowercase column of each field of `rows.Row`. A row needs the `statement` column."""
    is_match: Callable[[Mapping[str, object]], bool] = lambda record: True
    """Tells apart the formats that have one `statement` column."""
    ignores_unknown_splits: bool = False
    """Its `split` column also names subsets, such as "mathlib"."""
    mathlib_header: str = ""
    """The header of a row that has none, if `--project` has Mathlib."""
    split_statement: Callable[[str], RowText] | None = None
    """For a `statement` column that holds a whole file with a layout of its own."""


_DEFAULT_COLUMNS = {
    "statement": "formal_statement",
    "header": "header",
    "name": "name",
    "informal": "informal_prefix",
    "split": "split",
    "level": "level",
    "domain": "domain",
}


def _is_lean_workbook(record: Mapping[str, object]) -> bool:
    """Its JSON array has the first column, and its Parquet file of tactic steps the second."""
    is_subset = str(record.get("split")).strip().lower().startswith("lean_workbook")
    return is_subset or {"state_before", "natural_language_statement"} <= record.keys()


DEFAULT_FORMAT = RowFormat(_DEFAULT_COLUMNS)
"""DeepSeek-Prover, Goedel-Prover, ProofNet and CombiBench."""
LEAN_WORKBOOK = RowFormat(
    _DEFAULT_COLUMNS,
    is_match=_is_lean_workbook,
    ignores_unknown_splits=True,
    mathlib_header="import Mathlib\n\nopen Nat Real Topology",
)
MINICTX = RowFormat(
    _DEFAULT_COLUMNS
    | {"statement": "theoremstatement", "header": "srccontext", "name": "theoremname"},
    ignores_unknown_splits=True,
)
MINICODEPROPS = RowFormat(
    _DEFAULT_COLUMNS | {"statement": "prop_defn", "header": "deps", "name": "full_name"}
)
VERINA = RowFormat(
    _DEFAULT_COLUMNS | {"statement": "lean_code", "name": "id"},
    is_match=lambda record: verina.has_markers(str(record["lean_code"])),
    split_statement=verina.split_task_file,
)

ROW_FORMATS = (LEAN_WORKBOOK, DEFAULT_FORMAT, MINICTX, MINICODEPROPS, VERINA)


def find_row_format(record: Mapping[str, object]) -> RowFormat | None:
    for row_format in ROW_FORMATS:
        if row_format.columns["statement"] in record and row_format.is_match(record):
            return row_format
    return None
