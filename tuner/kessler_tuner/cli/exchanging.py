"""The commands that read and write rule bases: show, infer, export, convert and import."""

import json
import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kessler_tuner
from kessler_agent.errors import InputError

AgentArgument = Annotated[
    str,
    Argument(help="An agent file, a study's folder, file.py:Class, a .fll, .fis or .fcl file, or a built-in name."),
]
ToolOption = Annotated[str | None, Option(help="Where tools differ: fuzzylite, matlab, octave or jfuzzylogic.")]
JsonOption = Annotated[bool, Option("--json", help="Print one JSON object.")]


def show(agent: AgentArgument, as_json: JsonOption = False) -> None:
    """Print an agent's rules, terms and settings, and how readable it is. For a study, add all its results."""
    from kessler_tuner.study.folder.contents import study_behind

    shown = kessler_tuner.show(agent)
    print(json.dumps(shown.as_json()) if as_json else shown)
    if not as_json and (study := study_behind(agent)):
        from kessler_tuner.cli.results import print_details

        print_details(study)


def infer(
    agent: AgentArgument,
    values: Annotated[list[str] | None, Argument(metavar="[NAME=VALUE]...", help="A value for each input.")] = None,
    csv: Annotated[Path | None, Option(help="A table of inputs, printed again with the outputs added.")] = None,
    system: Annotated[str | None, Option(help="One system, instead of all that the inputs determine.")] = None,
    explain: Annotated[bool, Option("--explain", help="With --csv, add the rules behind each row.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Print what the rules conclude from given inputs, and how strongly each fires."""
    if csv:
        from kessler_tuner.exchange.tables import csv_text

        if values or as_json:
            raise InputError("--csv takes its inputs from the table, and prints CSV. Leave out NAME=VALUE and --json.")
        print(csv_text(kessler_tuner.infer(agent, csv, system, explain=explain)), end="")
        return
    result = kessler_tuner.infer(agent, read_values(values or []), system)
    if as_json:
        outputs = {name: None if is_nan(value) else value for name, value in result.outputs.items()}
        rules = [{"rule": rule, "strength": strength} for rule, strength in result.rules]
        print(json.dumps({"outputs": outputs, "rules": rules}))
        return
    for name, value in result.outputs.items():
        text = value if isinstance(value, str) else f"{value:.6g}"
        print(f"{name} = {text}" + (" (no rule fires)" if is_nan(value) else ""))
    print("\nStrength  Rule", *(f"{strength:8.3f}  {rule}" for rule, strength in result.rules), sep="\n")


def is_nan(value: float | str) -> bool:
    return isinstance(value, float) and math.isnan(value)


def read_values(words: list[str]) -> dict[str, str]:
    values = {}
    for word in words:
        name, _, value = word.rpartition("=")
        if name in values:
            raise InputError("This input is given twice. Keep one.", name)
        if not name:
            raise InputError("Write an input's name, = and its value, such as distance=250.5.", word)
        values[name] = value
    return values


def export(
    agent: AgentArgument,
    format: Annotated[str, Option(help="controller, entry, scikit-fuzzy, python, markdown, latex, fll, fis or fcl.")],
    out: Annotated[Path, Option(help="The file to write.")],
    system: Annotated[str | None, Option(help="The system to write. fll, fis and fcl take the first if not.")] = None,
    tool: ToolOption = None,
    team: Annotated[str | None, Option(metavar="NAME", help="For an entry: your team's name.")] = None,
    sprite: Annotated[Path | None, Option(help="For an entry: a PNG or JPEG of your ship, pointing up.")] = None,
    files: Annotated[
        list[Path] | None, Option(help="For an entry: a further file or folder to pack. It may be repeated.")
    ] = None,
) -> None:
    """Write an agent as a controller, a competition entry, plain Python, Markdown or LaTeX, or for another tool."""
    kessler_tuner.export(agent, format, out, system, tool, team=team, sprite=sprite, files=files or ())
    print(f"Wrote {out}")


def convert(
    agent: AgentArgument,
    out: Annotated[Path, Option(help="The agent file to write, such as mamdani.toml.")],
    to: Annotated[str | None, Option(help="tsk or mamdani. If not given, each system becomes the other kind.")] = None,
    triangles: Annotated[bool, Option("--triangles", help="Only refit curves as triangles.")] = False,
) -> None:
    """Turn TSK into Mamdani, Mamdani into TSK, or curves into triangles, and say how far the outputs moved."""
    print(kessler_tuner.convert(agent, out, to=to, triangles=triangles), f"Wrote {out}", sep="\n")


def import_(
    file: Annotated[str, Argument(help="A .fll, .fis or .fcl file, or a Python file that builds a ControlSystem.")],
    out: Annotated[Path, Option(help="The agent file to write, such as rules.toml.")],
    tool: ToolOption = None,
) -> None:
    """Convert a rule base from FuzzyLite, MATLAB, FCL or scikit-fuzzy into an agent file."""
    systems = kessler_tuner.import_agent(file, out, tool).systems
    print(f"Wrote {out}: {', '.join(f'{system.name} ({len(system.rules)} rules)' for system in systems)}")
