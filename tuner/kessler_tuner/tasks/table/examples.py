"""A bare table as examples to learn from: what the target is, and which columns are numbers, words or of no use."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kessler_agent.errors import InputError, plural
from kessler_agent.fuzzy.definition import MAX_NAME_LENGTH, MAX_NAMES
from kessler_agent.fuzzy.model import Input, word_input
from kessler_spaces.emptiness import MOST_WORDS, is_label
from kessler_tuner.exchange.cells import NUMBER, Cells, Floats, rows_in
from kessler_tuner.exchange.tables import column_of
from kessler_tuner.exchange.words import word_key

Rows = NDArray[np.intp]
Kind = Literal["number", "class"]

MAX_INPUTS = MAX_NAMES
MAX_CLASSES = 100
FEW = 10  # A column with no more different values may be a list of codes or of grades.
RARE = 5  # Rows of a class.
WITH_UNIT = re.compile(r"[$€£¥]?\s?[-+]?[$€£¥]?\d[\d.,]*\s?[^\s\d.,]{0,5}")


@dataclass(frozen=True)
class Examples:
    columns: dict[str, Floats]  # Each input. A missing number is NaN.
    words: dict[str, Input]  # Those inputs that are words. Their columns hold codes.
    target: str
    wanted: Floats  # The target's values, or each row's place among the classes.
    classes: list[str]  # Empty if the target is a number.
    numbers: Rows  # Of the rows as they were given, from 1.

    def at(self, rows: Rows) -> "Examples":
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, columns=columns, wanted=self.wanted[rows], numbers=self.numbers[rows])


def read_examples(cells: Cells, target: str, kind: Kind | None = None) -> Examples:
    names = [as_name(label) for label in cells.table.columns]
    if (place := column_of(cells.table, target)) is None:
        raise InputError(f'There is no column "{target}". Use one of: {", ".join(names)[:400]}.')
    target = names.pop(place)
    wanted, classes = read_target(cells, target, kind)
    if (empty := np.isnan(wanted)).all():
        raise InputError(f'No row has a value of "{target}". Add some examples.')
    if empty.any():
        cells.notices.append(f'"{target}" is empty in {rows_in(empty)}. Such rows are left out.')
    examples = Examples(*read_inputs(cells, names), target, wanted, classes, np.arange(len(wanted)) + 1)
    return examples.at(np.flatnonzero(~empty))


def read_target(cells: Cells, name: str, kind: Kind | None) -> tuple[Floats, list[str]]:
    if kind == "number" or holds_numbers(cells, name):
        numbers = cells.numbers(name)
        values = np.unique(numbers[~np.isnan(numbers)]).tolist()
        are_codes = 1 < len(values) <= FEW and values[0] in (0, 1) and (np.diff(values) == 1).all()
        if kind is None and are_codes and len(numbers) > 2 * len(values):
            cells.notices.append(f'"{name}" is taken for {len(values)} classes. For an amount, give --kind number.')
        elif kind != "class":
            return numbers, []
        codes = np.where(np.isnan(numbers), 0, np.searchsorted(values, numbers) + 1)
        classes = list(map(word_key, values))
    else:
        codes, classes = read_words(cells, name)
    if len(classes) > MAX_CLASSES:
        raise InputError(f'"{name}" has {len(classes):,} classes, and the limit is {MAX_CLASSES}. Merge the rare ones.')
    counts = np.bincount(codes, minlength=len(classes) + 1)[1:].tolist()
    if rare := [f'"{word}" ({plural(n, "row")})' for word, n in zip(classes, counts, strict=True) if n < RARE]:
        cells.notices.append(f'"{name}" has classes that may be too rare to learn: {", ".join(rare[:FEW])}.')
    return np.where(codes > 0, codes - 1.0, np.nan), list(map(as_name, classes))


def read_inputs(cells: Cells, names: list[str]) -> tuple[dict[str, Floats], dict[str, Input]]:
    if len(names) > MAX_INPUTS:
        raise InputError(f"There are {len(names):,} inputs, and the limit is {MAX_INPUTS}. Delete some columns.")
    columns, words, labels, constants = {}, {}, [], []
    for name in names:
        if not name or is_label(name):
            labels.append(name)
            continue
        if holds_numbers(cells, name):
            values, variable = cells.numbers(name), None
            empty, is_list = np.isnan(values), are_row_numbers(values) and len(names) > 1
        else:
            codes, texts = read_words(cells, name)
            values, variable = commonest_words(name, codes, texts)
            empty, is_list = codes == 0, len(texts) > max(FEW, np.count_nonzero(codes) / 2)
        if is_list:
            labels.append(name)
        elif len(np.unique(values[~np.isnan(values)])) < 2:
            constants.append(name)
        else:
            columns[name] = values
            if variable:
                words[name] = variable
            if empty.any():
                filling = "none of its words" if variable else "about its median"
                cells.notices.append(f'"{name}" is empty in {rows_in(empty)}, where it counts as {filling}.')
    for reason, left_out in (("a row's number or name", labels), ("the same in every row", constants)):
        if left_out:
            cells.notices.append(f"Left out, as {reason}: " + ", ".join(f'"{name}"' for name in left_out) + ".")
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


def copies_in(columns: list[Floats]) -> float:
    """How many times over a table holds its rows, beyond the repeats that few-valued columns have by chance."""
    random = np.random.default_rng(0)
    by_chance = groups_of([random.permutation(column) for column in columns]).max() + 1
    return max(1.0, float(by_chance / (groups_of(columns).max() + 1)))
