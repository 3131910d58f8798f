"""CSV tables, as spreadsheets save them and safely for spreadsheets to open."""

import csv
import io
import itertools
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from kessler_agent.errors import InputError, located
from kessler_agent.files.documents import read_text
from kessler_agent.fuzzy.definition import read_number
from kessler_tuner.runtime.spreadsheet import as_text

SEPARATORS = ",;\t| "
HEADER_ROWS = 50  # How far down the header may stand.
DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
THOUSANDS_POINT = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<mark>[,.\s'])\d{3}(?:(?P=mark)\d{3})*+(?:[.,]\d+)?")
TOTALS = ("total", "totals", "grand total", "sum")


def read_table(path: Path, names: Iterable[str]) -> pd.DataFrame:
    """Text cells, indexed by line. The header is the row that holds most of `names`, which also shows the separator."""
    text, wanted = read_text(path), {name.casefold(): name for name in names}

    def rows(separator: str) -> Iterable[tuple[int, list[str]]]:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        cells = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
        return ((line, row) for line, row in cells if any(row))

    try:
        found = [
            (len(wanted.keys() & map(str.casefold, row)), separator, line, row)
            for separator in SEPARATORS
            for line, row in itertools.islice(rows(separator), HEADER_ROWS)
        ]
        matches, separator, first, header = max(found, key=lambda candidate: candidate[0], default=(0, ",", 0, []))
        if not matches:
            raise InputError(f"No header names the columns. Start with a row such as: {','.join(wanted.values())}")
        body = {line: row for line, row in rows(separator) if line > first}
        check_quotes(text, separator)
    except csv.Error as error:
        raise InputError(f"This is not valid CSV: {error}.") from None
    while not header[-1]:
        header.pop()
    check_rows(body, len(header))
    cells = [(row + [""] * len(header))[: len(header)] for row in body.values()]
    settle_commas(cells, [place for place, label in enumerate(header) if label.casefold() in wanted])
    return pd.DataFrame(cells, columns=header, index=pd.Index(list(body), name="line"))


def check_quotes(text: str, separator: str) -> None:
    """A quote that is never closed would swallow the rows below it, and the empty line added here."""
    reader = csv.reader(io.StringIO(f"{text}\n\n"), delimiter=separator, skipinitialspace=True)
    ends = [(0, False), *((reader.line_num, bool(row)) for row in reader)]
    if ends[-1][1]:
        raise InputError('A cell opens with " and never closes. Remove the quote.', f"line {ends[-2][0] + 1}")


def has_decimal_commas(cells: Iterable[str]) -> bool:
    """Whether a number has a comma that cannot be grouping thousands."""
    return any(DECIMAL_COMMA.fullmatch(ungrouped(cell)) and not THOUSANDS.fullmatch(cell) for cell in cells)


def ungrouped(text: str) -> str:
    """Without the marks between thousands. A point or a comma is one only if the other follows it, as in 1.250,5."""
    grouped = GROUPED.fullmatch(text)
    if grouped and (grouped["mark"] not in ".," or ("." in text and "," in text)):
        return text.replace(grouped["mark"], "")
    return text


def settle_commas(rows: list[list[str]], places: list[int]) -> None:
    """Rewrite 1,125 as 1.125 where the other numbers in these columns show that the comma is decimal."""
    numbers = [row[place] for row in rows for place in places]
    if has_decimal_commas(numbers) and not any("." in cell for cell in numbers):
        for row, place in itertools.product(rows, places):
            if THOUSANDS.fullmatch(row[place]):
                row[place] = row[place].replace(",", ".")


def check_rows(rows: dict[int, list[str]], width: int) -> None:
    """Refuse what would otherwise be misread in silence."""
    commas = has_decimal_commas(cell for row in rows.values() for cell in row)
    for line, row in rows.items():
        if any(row[width:]):
            problem = f"There are more cells than the header's {width}. Write decimals with a point."
        elif len(row) == 1 < width and not any(map(str.isdigit, row[0])):
            problem = f'"{row[0][:60]}" is not a row of the table. Delete the line.'
        elif row[0].casefold() in TOTALS:
            problem = f'"{row[0]}" starts a row of totals, not a case. Delete the row, or rename it.'
        elif grouped := commas and next(filter(THOUSANDS_POINT.fullmatch, row), None):
            problem = f'The table has decimal commas, so the point in "{grouped}" is unclear. Write it without one.'
        else:
            continue
        raise InputError(problem, f"line {line}")


def column_of(table: pd.DataFrame, name: str) -> int | None:
    places = [place for place, label in enumerate(table.columns) if str(label).strip().casefold() == name.casefold()]
    if len(places) > 1:
        raise InputError(f'There are {len(places)} columns named "{name}". Keep one.')
    return places[0] if places else None


def numbers_in(table: pd.DataFrame, name: str) -> list[float]:
    """A column's values, which also replace its text in the table."""
    place = column_of(table, name)
    assert place is not None
    values = []
    for label, cell in table.iloc[:, place].items():
        try:
            values.append(parse_number(str(cell).replace("−", "-")))
        except InputError:
            with located(f'{table.index.name or "row"} {label}, column "{name}"'):
                raise
    table.isetitem(place, values)
    return values


def parse_number(text: str) -> float:
    if not text:
        raise InputError("The cell is empty. Give it a number, or delete the row.")
    if THOUSANDS.fullmatch(text):
        raise InputError(f'"{text}" could be {text.replace(",", ".")} or {text.replace(",", "")}. Write one of those.')
    plain = ungrouped(text)
    try:
        value = float(plain.replace(",", ".") if DECIMAL_COMMA.fullmatch(plain) else plain)
    except ValueError:
        raise InputError(f'"{text[:60]}" is not a number. Write one such as 250 or -0.5.') from None
    return read_number(value)


def csv_text(table: pd.DataFrame) -> str:
    return table.map(as_text).rename(columns=as_text).to_csv(index=False, lineterminator="\n", na_rep="nan")
