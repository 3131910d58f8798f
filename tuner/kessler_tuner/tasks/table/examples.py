"""A bare table as examples to learn from: what the target is, and which columns are numbers, words or of no use."""

import logging
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kessler_agent.errors import InputError
from kessler_agent.fuzzy.definition import MAX_NAME_LENGTH, MAX_NAMES
from kessler_agent.fuzzy.model import Input, word_input
from kessler_spaces.emptiness import MOST_WORDS, is_label
from kessler_tuner.exchange.cells import NUMBER, Cells, Floats, counted
from kessler_tuner.exchange.tables import column_of
from kessler_tuner.exchange.words import word_key

Rows = NDArray[np.intp]
Kind = Literal["number", "class"]

MAX_INPUTS = MAX_NAMES
MAX_CLASSES = 100
FEW = 10  # A column with no more different values may be a list of codes or of grades.
WITH_UNIT = re.compile(r"[$€£¥]?\s?[-+]?[$€£¥]?\d[\d.,]*\s?[^\s\d.,]{0,5}")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Examples:
    columns: dict[str, Floats]  # Each input. A missing number is NaN.
    words: dict[str, Input]  # Those inputs that are words. Their columns hold codes.
    target: str
    wanted: Floats  # The target's values, or each row's place among the classes.
    classes: list[str]  # None, if the target is a number.

    def at(self, rows: Rows) -> "Examples":
        return replace(self, columns={name: x[rows] for name, x in self.columns.items()}, wanted=self.wanted[rows])


def read_examples(table: pd.DataFrame, target: str, kind: Kind | None = None) -> Examples:
    if (place := column_of(table, target)) is None:
        raise InputError(f'There is no column "{target}". Use one of: {", ".join(map(str, table.columns))[:400]}.')
    target, cells = as_name(table.columns[place]), Cells(table)
    wanted, classes = read_target(cells, target, kind)
    if not (known := ~np.isnan(wanted)).any():
        raise InputError(f'No row has a value of "{target}". Add some examples.')
    if not known.all():
        log.info('"%s" is empty in %s, which are left out.', target, counted(np.count_nonzero(~known)))
    columns, words = read_inputs(table.iloc[known, [i for i in range(table.shape[1]) if i != place]], cells)
    return Examples(columns, words, target, wanted[known], classes)


def read_target(cells: Cells, name: str, kind: Kind | None) -> tuple[Floats, list[str]]:
    if kind == "number" or holds_numbers(cells, name):
        numbers = cells.numbers(name)
        values = np.unique(numbers[~np.isnan(numbers)]).tolist()
        are_codes = len(values) <= FEW and values in (list(range(len(values))), list(range(1, len(values) + 1)))
        if kind is None and are_codes and len(numbers) > 2 * len(values):
            log.info('"%s" is taken for %d classes. If it is an amount, give --kind number.', name, len(values))
        elif kind != "class":
            return numbers, []
        codes, classes = (
            np.where(np.isnan(numbers), 0, np.searchsorted(values, numbers) + 1),
            list(map(word_key, values)),
        )
    else:
        codes, classes = read_words(cells, name)
    if len(classes) > MAX_CLASSES:
        raise InputError(f'"{name}" has {len(classes):,} classes, and the limit is {MAX_CLASSES}. Merge the rare ones.')
    counts = np.bincount(codes, minlength=len(classes) + 1)[1:]
    if rare := [f'"{word}" ({counted(count)})' for word, count in zip(classes, counts, strict=True) if count < 5]:
        log.info('"%s" has classes that may be too rare to learn: %s.', name, ", ".join(rare[:FEW]))
    return np.where(codes > 0, codes - 1.0, np.nan), classes


def read_inputs(table: pd.DataFrame, whole: Cells | None = None) -> tuple[dict[str, Floats], dict[str, Input]]:
    if table.shape[1] > MAX_INPUTS:
        raise InputError(f"There are {table.shape[1]:,} inputs, and the limit is {MAX_INPUTS}. Delete some columns.")
    cells, columns, words = Cells(table), {}, {}
    if whole:
        cells.has_decimal_commas = whole.has_decimal_commas
    for name in map(as_name, table.columns):
        if not name or is_label(name):
            log.info('"%s" is left out, as its header says that it numbers or names the rows.', name)
            continue
        if holds_numbers(cells, name):
            values, variable = cells.numbers(name), None
            labels = are_row_numbers(values) and table.shape[1] > 1
        else:
            codes, texts = read_words(cells, name)
            values, variable = commonest_words(name, codes, texts)
            labels = len(texts) > max(FEW, np.count_nonzero(codes) / 2)
        known = values[~np.isnan(values)]
        if labels:
            log.info('"%s" is left out, as it numbers or names the rows.', name)
        elif not len(known) or known.min() == known.max():
            log.info('"%s" is left out, as it does not vary.', name)
        else:
            columns[name] = values
            if variable:
                words[name] = variable
            elif len(known) < len(values):
                log.info(
                    '"%s" is empty in %s, where it counts as about its median.', name, counted(len(values) - len(known))
                )
    return columns, words


def as_name(label: object) -> str:
    name = " ".join(str(label).split())
    if len(name) > MAX_NAME_LENGTH // 2 or not name.isprintable():
        raise InputError(f"{name[:40]!r} cannot be a name. Keep it to {MAX_NAME_LENGTH // 2} visible characters.")
    return name


def holds_numbers(cells: Cells, name: str) -> bool:
    """A stray word among numbers is a slip, which reading them will name. A grade such as "3+" comes up again."""
    if cells.column(name).dtype.kind == "b":
        return False
    if cells.plain_numbers(name) is not None:
        return True
    codes, texts = cells.distinct(name)
    counts = {text: count for text, count in zip(texts, np.bincount(codes).tolist(), strict=True) if text}
    strays = [count for text, count in counts.items() if not NUMBER.fullmatch(text)]
    if len(counts) <= FEW and strays:
        return max(strays) == 1 and 2 * len(strays) < sum(counts.values())
    if strays and all(map(WITH_UNIT.fullmatch, counts)) and len({re.sub(r"[-+\d.,\s]", "", x) for x in counts}) == 1:
        place = cells.place(name, int(np.argmax(codes == texts.index(cell := next(iter(counts))))))
        raise InputError(f'"{cell}" has a unit. Put that in the header, and leave only numbers in the cells.', place)
    return sum(strays) <= max(1, sum(counts.values()) // 10)


def read_words(cells: Cells, name: str) -> tuple[Rows, list[str]]:
    """Each row's code, from 1, or 0 if it has no word; and the words in order, each in its commonest spelling."""
    codes, texts = cells.distinct(name)
    spellings: dict[str, str] = {}
    for code, _ in Counter(codes.tolist()).most_common():
        if texts[code]:
            spellings.setdefault(word_key(texts[code]), texts[code])
    numbered = {key: number for number, key in enumerate(sorted(spellings), 1)}
    return np.array([numbered.get(word_key(text), 0) for text in texts], np.intp)[codes], [
        spellings[key] for key in numbered
    ]


def commonest_words(name: str, codes: Rows, texts: list[str]) -> tuple[Floats, Input]:
    """The rest count as no word, as does one that is too long to be a term's name."""
    counts = np.bincount(codes, minlength=len(texts) + 1)[1:]
    usable = [
        i for i in np.argsort(-counts, kind="stable") if texts[i].isprintable() and len(texts[i]) <= MAX_NAME_LENGTH
    ]
    kept = sorted(usable[:MOST_WORDS])
    recoded = np.zeros(len(texts) + 1)
    recoded[np.array(kept, np.intp) + 1] = range(1, len(kept) + 1)
    return recoded[codes], word_input(name, [texts[index] for index in kept])


def are_row_numbers(values: Floats) -> bool:
    """Whole numbers that never repeat, and that count from about 0 or rise by one from row to row."""
    if len(values) <= FEW or (values != values.round()).any() or len(np.unique(values)) < len(values):
        return False
    return bool((values.min() >= 0 and values.max() < 1.5 * len(values)) or (np.diff(values) == 1).all())


def groups_of(columns: list[Floats]) -> Rows:
    """A number for each row, which only its copies share."""
    hashes = pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(columns))), index=False)
    return pd.factorize(hashes)[0]
