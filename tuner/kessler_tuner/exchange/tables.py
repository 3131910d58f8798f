"""CSV tables, as spreadsheets save them and safely for spreadsheets to open."""

import csv
import io
import itertools
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from kessler_agent.errors import InputError
from kessler_agent.files.documents import read_text
from kessler_tuner.exchange.words import word_key
from kessler_tuner.runtime.spreadsheet import as_text

MAX_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MAX_CELLS = 10_000_000
SEPARATORS = ",;\t| "
HEADER_ROWS = 50  # How far down the header may stand.
HEAD = 1_000_000  # The characters in which it is looked for.
TOTALS = ("total", "totals", "grand total", "sum")

Source = pd.DataFrame | str | Path


def open_table(source: Source, names: Iterable[str]) -> pd.DataFrame:
    """A copy of a data frame, or a file's cells as text. Call it inside `located(name_of(source))`."""
    if isinstance(source, str | Path):
        return read_table(Path(source), names)
    table = pd.DataFrame(source).copy(deep=False)
    check_size(*table.shape)
    return table


def name_of(source: Source) -> str:
    return str(source) if isinstance(source, str | Path) else "the table"


def check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        limits = f"The limits are {MAX_ROWS:,} rows and {MAX_CELLS:,} cells"
        raise InputError(f"There are {rows:,} rows of {columns:,} columns. {limits}, so give a part of it.")


def read_table(path: Path, names: Iterable[str]) -> pd.DataFrame:
    """Its index is each row's number in a spreadsheet."""
    text = read_text(path, MAX_BYTES)
    separator, first, header, widest = find_header(text[:HEAD], list(names))
    check_size(text.count("\n", 0, -1) - first + 1, len(header))
    try:
        table: pd.DataFrame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            names=range(widest),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise parse_error(str(error), len(header)) from None
    table = table.set_axis(range(1, len(table) + 1)).iloc[first:]
    filled = table != ""
    table, filled = table[filled.any(axis=1)], filled[filled.any(axis=1)]
    if len(long := table.index[filled.iloc[:, len(header) :].any(axis=1)]):
        raise too_many_cells(long[0], len(header))
    check_rows(table[0].str.strip(), alone=~filled.iloc[:, 1:].any(axis=1) & (len(header) > 1))
    return table.iloc[:, : len(header)].set_axis(header, axis=1)


def find_header(text: str, names: list[str]) -> tuple[str, int, list[str], int]:
    """The header is the row that holds most of the names, which also shows the separator.

    Returns the separator, the header's number and cells, and the most cells in any of the first rows.
    """
    wanted = set(map(word_key, names))
    try:
        heads = {
            separator: list(
                itertools.islice(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), HEADER_ROWS)
            )
            for separator in SEPARATORS
        }
    except csv.Error:
        raise InputError('A cell near the top is very long. Look for a " that opens a cell and never closes.') from None
    rows = [(separator, number, row) for separator, head in heads.items() for number, row in enumerate(head, 1)]
    separator, number, header = max(rows, key=lambda x: (len(wanted.intersection(map(word_key, x[2]))), any(x[2][1:])))
    header = [" ".join(cell.split()) for cell in header]
    if wanted and wanted.isdisjoint(map(word_key, header)):
        missing = " or ".join(f'"{name}"' for name in names[:5])
        raise InputError(f"No header has a column {missing}. Row {number} has: {', '.join(header)[:400]}.")
    while header and not header[-1]:
        header.pop()
    return separator, number, header, max(map(len, heads[separator])) + 1


def parse_error(message: str, width: int) -> InputError:
    if place := re.search(r"EOF inside string starting at row (\d+)", message):
        return InputError('A cell opens with " and never closes. Remove the quote.', f"row {int(place[1]) + 1}")
    if place := re.search(r"fields in line (\d+)", message):
        return too_many_cells(int(place[1]), width)
    return InputError(f"This is not valid CSV: {message.strip()}")


def too_many_cells(row: int, width: int) -> InputError:
    return InputError(f"There are more cells than the header's {width}. Write decimals with a point.", f"row {row}")


def check_rows(firsts: "pd.Series[str]", alone: "pd.Series[bool]") -> None:
    """Refuse what would otherwise be misread in silence. `alone` says where only the first cell is filled."""
    for row, cell in firsts[alone].items():
        if cell and not any(map(str.isdigit, cell)):
            raise InputError(f'"{cell[:60]}" is not a row of the table. Delete the line.', f"row {row}")
    for row, cell in firsts[firsts.str.casefold().isin(TOTALS)].items():
        raise InputError(f'"{cell}" starts a row of totals, not a case. Delete the row, or rename it.', f"row {row}")


def column_of(table: pd.DataFrame, name: str) -> int | None:
    places = [place for place, label in enumerate(table.columns) if word_key(label) == word_key(name)]
    if len(places) > 1:
        raise InputError(f'There are {len(places)} columns named "{name}". Keep one.')
    return places[0] if places else None


def csv_text(table: pd.DataFrame) -> str:
    return table.map(as_text).rename(columns=as_text).to_csv(index=False, lineterminator="\n", na_rep="nan")
