"""No output of any command can overwrite any of its inputs."""

import os
import re
import shlex
import shutil
from pathlib import Path
from types import SimpleNamespace
from typing import get_args, get_type_hints

import pytest
import typer.main
from typer.testing import CliRunner

from kessler_agent.files import access
from kessler_tuner import InputError, export, tune
from kessler_tuner.cli import app

RULES = Path(__file__).parents[1] / "exchange" / "cases" / "no-method.fcl"
PILOT = ["pilot/agent.toml", "pilot/mine.py"]
SPINNER = ["spinner.py", "helper.py", "data/thrust.txt"]
EXPORTS = {  # What each format needs besides the pilot.
    "entry": ("pilot/agent.toml --team A --sprite ship.png", [*PILOT, "ship.png"]),
    **dict.fromkeys(["fll", "fis", "fcl"], ("curve.toml", ["curve.toml"])),
    "scikit-fuzzy": ("rules.fcl", ["rules.fcl"]),
}
USES = {  # Each command's arguments, and the files that they stand for. A study's folder is guarded besides.
    "evaluate": [
        (
            "spinner.py pilot/agent.toml --scenarios duels.json --games 1 --rival rival.toml --jobs 1 --csv a.csv",
            [*SPINNER, *PILOT, "duels.json", "rival.toml"],
        ),
        (
            "curve.toml --study study.toml --csv a.csv --games-csv b.csv --jobs 1",
            ["curve.toml", "study.toml", "rows.csv"],
        ),
    ],
    "tournament": [
        (
            "pilot/agent.toml rival.toml --scenarios duels.json --games 1 --jobs 1 --games-csv a.csv",
            [*PILOT, "rival.toml", "duels.json"],
        )
    ],
    "replay": [
        (
            "pilot/agent.toml --scenarios duels.json --rival spinner.py --out a.html --log a.log",
            [*PILOT, *SPINNER, "duels.json"],
        ),
        ("spinner.py --scenarios games.py --out a.html", [*SPINNER, "games.py"]),
    ],
    "bench": [("rival.toml --scenarios solo.json --games 1 --out a.html", ["rival.toml", "solo.json"])],
    "convert": [("run --out a.toml", []), ("curve.toml --out a.toml", ["curve.toml"])],
    "import": [("rules.fcl --out a.toml", ["rules.fcl"])],
    "init": [("new", [])],
    "show": [("run", [])],
    "infer": [("run --csv rows.csv", ["rows.csv"])],
    "export": [("spinner.py --format controller --out a.py", SPINNER), ("run --format markdown --out a.md", [])],
}
OWN_TESTS = {"tune", "report", "dashboard"}  # Those two write only in a study's folder, and this writes nothing.
COMMANDS = typer.main.get_command(app).commands

pytestmark = pytest.mark.slow


def export_formats():
    with pytest.raises(InputError) as refusal:
        export("paper", "?", "never")
    return re.findall(r"[\w-]+", str(refusal.value).rpartition(":")[2])


def contents():
    return {x: x.read_bytes() for x in Path().rglob("*") if x.is_file() and "__pycache__" not in x.parts}


def invoke(line):
    done = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert done.exit_code == 0, done.output


@pytest.fixture
def inputs(project):
    Path("study.toml").write_text('agent = "curve.toml"\nexamples = "rows.csv"\ntrials = 2\n', encoding="utf-8")
    tune("study.toml", "run", jobs=1)
    shutil.copy(RULES, "rules.fcl")
    shutil.copy(Path(__file__).parents[1] / "fixtures/release-1/agents/paper.toml", "rival.toml")
    shutil.copy(Path(__file__).parents[2] / "docs/pictures/report.png", "ship.png")


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - OWN_TESTS))
def test_no_output_of_a_command_can_go_to_any_of_its_inputs(inputs, monkeypatch, command):
    """At the moment that a command writes a file, the same write is tried on everything that must survive."""
    uses, real = list(USES[command]), access.before_writing
    for format in export_formats() if command == "export" else ():
        words, read = EXPORTS.get(format, ("pilot/agent.toml", PILOT))
        uses.append((f"{words} --format {format} --out a.{'zip' if format == 'entry' else format}", read))
    given = {word for words, _ in uses for word in words.split()}
    hints = get_type_hints(COMMANDS[command].callback)
    assert {x.opts[0] for x in COMMANDS[command].params if Path in (hints[x.name], *get_args(hints[x.name]))} <= given

    for words, read in uses:
        before, written = contents(), []
        for number, path in enumerate(read):  # A second name for the same file, as another letter case is on macOS.
            os.link(path, f"../{number}.link")

        def try_all(path, read=read, written=written):
            with monkeypatch.context() as patch:
                patch.setattr(access, "before_writing", real)
                study = [each for each in Path("run").rglob("*") if each.is_file()]
                for other in [*map(Path, read), *Path("..").glob("*.link"), *study, *written]:
                    with pytest.raises(InputError, match=r"Give (another name|two names)"):
                        access.write_bytes(other, b"lost")
            real.get()(path)
            written.append(Path(os.path.relpath(path)))

        with monkeypatch.context() as patch:
            patch.setattr(access, "before_writing", SimpleNamespace(get=lambda check=try_all: check))
            invoke(f"{command} {words}")
        for path in [*written, *Path("..").glob("*.link")]:
            path.unlink()
        assert contents() == before  # So nothing was written behind the guard's back, either.


def test_the_plain_mistakes_are_refused(inputs):
    Path("small.toml").write_text('agent = "spinner.py"\nscenarios = "solo.json"\ntrials = 1\n', encoding="utf-8")
    tune("small.toml", "spun", jobs=1, validation_games=2)
    before = contents()
    for line in (
        "export run --format markdown --out run/best.toml",
        "export paper --format markdown --out run/../run/BEST.toml",
        "export spun --format controller --out spinner.py",
        "export spun --format markdown --out helper.py",
        "evaluate paper --scenarios solo.json --games 1 --jobs 1 --csv solo.json",
        "replay rival.toml --scenarios solo.json --out ../a.html --log rival.toml",
        "replay paper --scenarios solo.json --out ../a.html --log ../a.html",
        "init pilot pilot",
        "tune study.toml --out spun",
    ):
        with pytest.raises(InputError, match=r"(Give|give) (another|two)"):
            invoke(line)
    assert contents() == before
