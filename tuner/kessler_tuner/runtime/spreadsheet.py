"""Keeping users' text from running as a formula when a spreadsheet opens a CSV file."""

import re
from typing import TypeVar

Cell = TypeVar("Cell")


def as_text(cell: Cell) -> Cell | str:
    """A cell that a spreadsheet would run as a formula gets an apostrophe in front."""
    formula = isinstance(cell, str) and re.match(r"\s*[-=+@]", cell) and not re.fullmatch(r"[-+][\d.,eE+-]+", cell)
    return f"'{cell}" if formula else cell
