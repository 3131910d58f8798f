"""Figures, tables and lines on standard output. Users' text is never read as markup."""

from rich import box
from rich.console import Console
from rich.table import Table

from kessler_tuner.exchange.description import printable
from kessler_tuner.report.measures import Formats
from kessler_tuner.study.summary import Estimate


def cells(formats: Formats, estimate: Estimate, measure: str, sign: str = "-") -> list[str]:
    """The mean and its interval as in the report, but with a minus that other programs read."""
    texts = formats.mean(estimate, measure, sign), formats.interval(estimate, measure, sign)
    return [text.replace("−", "-") for text in texts]


def print_table(headings: list[str], rows: list[list[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for position, heading in enumerate(headings):
        table.add_column(printable(heading), justify="right" if position else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    Console(markup=False, highlight=False, emoji=False).print(table, "")


def say(*lines: str) -> None:
    print(*map(printable, lines), sep="\n")
