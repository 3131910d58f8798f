"""Figures, tables and lines on standard output. Users' text is never read as markup."""

from rich import box
from rich.console import Console
from rich.table import Table

from kessler_tuner.exchange.description import printable
from kessler_tuner.report.measures import Formats
from kessler_tuner.study.summary import Estimate


def figure(formats: Formats, value: float, measure: str, sign: str = "-") -> str:
    """As in the report, but with a minus that other programs read."""
    return formats.amount(value, measure, sign).replace("−", "-")


def cells(formats: Formats, estimate: Estimate, measure: str, sign: str = "-") -> list[str]:
    return [figure(formats, estimate.mean, measure, sign), formats.interval(estimate, measure, sign).replace("−", "-")]


def print_table(headings: list[str], rows: list[list[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for position, heading in enumerate(headings):
        table.add_column(printable(heading), justify="right" if position else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    Console(markup=False, highlight=False, emoji=False).print(table)


def say(*lines: str) -> None:
    print(*map(printable, lines), sep="\n")
