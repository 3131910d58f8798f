"""What the cells of a table mean: numbers however they are written, words, and nothing."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kessler_agent.errors import InputError, located, plural
from kessler_agent.fuzzy.definition import MAX_NUMBER, read_number
from kessler_agent.fuzzy.model import Input, Output
from kessler_tuner.exchange.tables import column_of
from kessler_tuner.exchange.words import MISSING, meanings, word_key

Floats = NDArray[np.float64]

NUMBER = re.compile(r"[-+−]?(\d[\d.,\s']*|[.,]\d+)([eE][-+]?\d+)?")
DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
THOUSANDS_POINT = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<mark>[,.\s'])\d{3}(?:(?P=mark)\d{3})*(?:[.,]\d+)?")
SAMPLED_ROWS = 2_000  # Those that show whether commas are decimal.


class Cells:
    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self.notices: list[str] = []  # Of what was left out, filled or taken for granted.

    def column(self, name: str) -> pd.Series:
        place = column_of(self.table, name)
        assert place is not None
        return self.table.iloc[:, place]

    def place(self, name: str, position: int) -> str:
        return f'row {self.table.index[position]}, column "{name}"'

    @cached_property
    def has_decimal_commas(self) -> bool:
        """Whether some number has a comma that cannot be grouping thousands."""
        sample = self.table.iloc[:: len(self.table) // SAMPLED_ROWS + 1].select_dtypes(exclude="number")
        cells = (cell.strip() for cell in sample.to_numpy().flat if isinstance(cell, str) and "," in cell)
        return any(DECIMAL_COMMA.fullmatch(ungrouped(cell)) and not THOUSANDS.fullmatch(cell) for cell in cells)

    def distinct(self, name: str) -> tuple[NDArray[np.intp], list[str]]:
        """Each row's place among the different texts of a column. A missing value's text is empty."""
        codes, cells = pd.factorize(self.column(name), use_na_sentinel=False)
        texts = [word_key(cell) if isinstance(cell, float) else " ".join(str(cell).split()) for cell in cells]
        return codes, [
            "" if pd.isna(x) or text.casefold() in MISSING else text for x, text in zip(cells, texts, strict=True)
        ]

    def plain_numbers(self, name: str) -> Floats | None:
        """The quick way, for a column in which every cell is a number as Python writes it."""
        column = self.column(name)
        if column.dtype.kind in "mMc" or (column.dtype.kind not in "iufb" and self.has_decimal_commas):
            return None
        with suppress(ValueError, TypeError):
            numbers = np.array(column, dtype=float)
            if not (np.abs(numbers) > MAX_NUMBER).any():
                return numbers
        return None

    def numbers(self, name: str, words: Mapping[str, float] | None = None) -> Floats:
        """NaN stands for a missing value. In a column with no number, `words` gives what each word stands for."""
        if (numbers := self.plain_numbers(name)) is not None:
            return numbers
        codes, texts = self.distinct(name)
        values, has_numbers = np.full(len(texts), math.nan), any(map(NUMBER.fullmatch, texts))
        for code, text in enumerate(texts):
            try:
                if words and not has_numbers and word_key(text) in words:
                    values[code] = words[word_key(text)]
                elif text:
                    values[code] = parse_number(text, self.has_decimal_commas)
            except InputError:
                with located(self.place(name, int(np.argmax(codes == code)))):
                    raise
        return values[codes]

    def values_of(self, name: str, variable: Input | Output) -> Floats:
        """A column as a rule base reads it, with a notice of what it was not made for. NaN is still missing."""
        words = meanings(variable)
        if isinstance(variable, Input) and variable.words:
            codes, texts = self.distinct(name)
            values = np.array([words.get(word_key(text), 0.0) for text in texts])[codes]
            if not values.all():
                first = self.table.index[int(values.argmin())]
                self.notices.append(f'"{name}" is none of its words in {rows_in(values == 0.0)}, from row {first}.')
            return values
        values = self.numbers(name, words)
        if isinstance(variable, Output):
            return values
        empty, outside = np.isnan(values), (values < variable.low) | (values > variable.high)
        span = f"its range of {variable.low:g} to {variable.high:g}"
        if outside.sum() > 1 and (outside | empty).all():
            self.notices.append(f'Every "{name}" is outside {span}. Is it in another unit?')
        elif outside.any():
            self.notices.append(f'"{name}" is outside {span} in {rows_in(outside)}.')
        if variable.missing is None or not empty.any():
            return values
        self.notices.append(f'"{name}" is empty in {rows_in(empty)}, and counts as {variable.missing:g} there.')
        return np.where(empty, variable.missing, values)


def rows_in(chosen: NDArray[np.bool_]) -> str:
    return plural(int(chosen.sum()), "row")


def ungrouped(text: str) -> str:
    """Without the marks between thousands. A lone point or comma is one only if the other follows it, as in 1.250,5."""
    grouped = GROUPED.fullmatch(text)
    if grouped and (grouped["mark"] not in ".," or text.count(".") + text.count(",") > 1):
        return text.replace(grouped["mark"], "")
    return text


def parse_number(text: str, decimal_commas: bool) -> float:
    text = text.replace("−", "-")
    if decimal_commas and THOUSANDS_POINT.fullmatch(text):
        raise InputError(f'The table has decimal commas, so the point in "{text}" is unclear. Write it without one.')
    if not decimal_commas and THOUSANDS.fullmatch(text):
        raise InputError(f'"{text}" could be {text.replace(",", ".")} or {text.replace(",", "")}. Write one of those.')
    plain = ungrouped(text)
    try:
        value = float(plain.replace(",", ".") if DECIMAL_COMMA.fullmatch(plain) else plain)
    except ValueError:
        raise InputError(f'"{text[:60]}" is not a number. Write one such as 250 or -0.5.') from None
    return read_number(value)
