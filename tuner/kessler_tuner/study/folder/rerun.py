"""rerun.toml: a study as a file in its own folder, however it was given."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomlkit

from kessler_spaces.files import SpaceSettings
from kessler_tuner.study.folder.contents import COST, EXAMPLES, RERUN, START
from kessler_tuner.study.folder.inputs import Inputs
from kessler_tuner.tasks.kessler.controllers.copies import update

TITLE = f"# The study that made this folder. To run it afresh: kessler-tuner tune {RERUN} --out another-folder\n"


def rerun_table(inputs: Inputs, space: SpaceSettings, controller: str | None) -> tuple[dict[str, Any], list[str]]:
    """Its keys, and a warning of what could not be saved. All that they name is saved in the folder."""
    study, folder = inputs.study, inputs.folder
    settings, warnings = study.settings, []
    objects = {"agent", "cost", "examples", "space", "time"}
    table = settings.model_dump(exclude_unset=True, exclude_none=True, exclude=objects)
    table |= {"name": study.name, "agent": controller or START}
    for section in [table, *table.get("parts", {}).values()]:
        section.update({key: inputs.file(key, section[key]) for key in ["scenarios"] if key in section})
        section.update({key: list(map(inputs.rival, section[key])) for key in ["rivals"] if key in section})
    if isinstance(settings.cost, str):
        table["cost"] = inputs.file("cost", settings.cost) if ".py:" in settings.cost.lower() else settings.cost
    elif settings.cost is not None:
        table["cost"] = f"{COST}:{getattr(settings.cost, '__name__', 'cost').replace('<lambda>', 'cost')}"
        if source := standing_alone(settings.cost):
            update(folder / COST, source.encode())
        else:
            warnings.append(f"The cost cannot be saved. To run {RERUN}, write it beside that file as {table['cost']}.")
    if isinstance(settings.examples, str | Path):
        table["examples"] = inputs.file("examples", str(settings.examples))
    elif settings.examples is not None:
        import pandas as pd

        update(folder / EXAMPLES, pd.DataFrame(settings.examples).to_csv(index=False, lineterminator="\n").encode())
        table["examples"] = EXAMPLES
    table["space"] = space.model_dump(exclude_defaults=True, exclude_none=True)
    return table, warnings


def rerun_text(table: dict[str, Any]) -> str:
    return TITLE + tomlkit.dumps(table)


def standing_alone(function: Callable[..., Any]) -> str | None:
    """The source of a plain function and of what it uses, if that is only modules, literals and such functions."""
    lines: dict[str, str] = {}

    def add(name: str, value: Any) -> None:
        if name in lines:
            return
        home = getattr(value, "__module__", None)
        if inspect.ismodule(value):
            lines[name] = f"import {value.__name__} as {name}"
        elif inspect.isfunction(value) and home == function.__module__:
            lines[name] = textwrap.dedent(inspect.getsource(value))
            if not lines[name].startswith(f"def {name}("):
                raise ValueError("It is a lambda, or is decorated.")
            for default in ast.parse(lines[name]).body[0].args.defaults:  # type: ignore[attr-defined]
                ast.literal_eval(default)
            used = inspect.getclosurevars(value)
            for each in {**used.globals, **used.nonlocals}.items():
                add(*each)
        elif home and home != function.__module__ and getattr(value, "__qualname__", "").isidentifier():
            lines[name] = f"from {home} import {value.__qualname__} as {name}"
        else:
            lines[name] = f"{name} = {ast.literal_eval(repr(value))!r}"

    try:
        add(function.__name__, function)
    except (AttributeError, OSError, SyntaxError, ValueError):
        return None
    return "\n\n".join(["from __future__ import annotations", *reversed(lines.values())]) + "\n"
