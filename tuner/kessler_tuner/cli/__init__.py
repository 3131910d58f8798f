"""The command line: parse, call, print."""

import gc
import io
import logging
import os
import sys
from typing import Annotated

import typer

from kessler_agent.errors import InputError
from kessler_tuner.cli import comparing, exchanging, studies, viewing
from kessler_tuner.study.guard import guarded

BAD_INPUT = 2
INTERRUPTED = 130
WRITE_STUDIES = ("tune", "report")  # They write a study's own files, and `ownership` says which they may.
COLLECT_AFTER = 100_000  # New objects. At Python's own threshold, collecting takes a tenth of the time of imports.

app = typer.Typer(
    help="Tune fuzzy agents for the Kessler asteroids game, and keep their rules readable.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(studies.tune)
app.command()(comparing.evaluate)
app.command()(comparing.tournament)
app.command()(studies.init)
app.command()(exchanging.show)
app.command()(exchanging.infer)
app.command()(exchanging.export)
app.command("import")(exchanging.import_)
app.command()(exchanging.convert)
app.command()(viewing.replay)
app.command()(viewing.report)
app.command()(viewing.dashboard)
app.command()(comparing.bench)


def print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("kessler-tuner", version("kessler-tuner"))
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", callback=print_version, help="Print the version.")] = False,
) -> None:
    """The options that come before a command."""
    if context.invoked_subcommand not in WRITE_STUDIES:
        context.with_resource(guarded())


class Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)  # A progress bar replaces that stream, to stay below what it gets.


def main() -> None:
    gc.set_threshold(COLLECT_AFTER)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # Windows would otherwise redirect in its legacy code page.
    os.environ.setdefault("MPLBACKEND", "Agg")  # A user's plt.show() would wait for its window to be closed.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin on the cores that the games need.
    notices = logging.getLogger("kessler_tuner")
    notices.setLevel(logging.INFO)
    notices.addHandler(Notices())
    try:
        app()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
