"""`import` of scikit-fuzzy's ControlSystems."""

from pathlib import Path
from typing import Any

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located, resolve_name
from kessler_tuner.exchange.reading import without_others_inputs
from kessler_tuner.tasks.kessler.controllers.declarations import controller_classes, load_controller
from kessler_tuner.tasks.kessler.controllers.survey import Survey
from kessler_tuner.tasks.kessler.controllers.takeover.conversion import Converter, parts_of
from kessler_tuner.tasks.kessler.controllers.takeover.tracing import Tracer, held_by
from kessler_tuner.tasks.kessler.game_files import GameFile


def convert(controls: list[Any], name: str = "converted", tracer: Tracer | None = None) -> Agent:
    """A system for each consequent, which gives the same outputs. `tracer` has seen their terms being made."""
    converter, every = Converter((tracer or Tracer()).shape), [parts_of(getattr(x, "ctrl", x)) for x in controls]
    converter.expect(every)
    try:
        systems = tuple(system for parts in every for system in converter.convert(parts))
    except InputError as error:
        raise InputError(f"This ControlSystem cannot be converted. {error.problem}", error.place) from None
    return without_others_inputs(Agent(name, systems, description="Converted from scikit-fuzzy."))


def convert_file(path: Path, name: str) -> Agent:
    """Every ControlSystem that a file or its controller makes, or the one that a variable or an attribute holds."""
    with located(path):
        tracer = Tracer()
        names = {key: value for key, value in vars(GameFile(path, tracer=tracer).module).items() if key[:2] != "__"}
        found = dict(held_by(names))
        classes = controller_classes(names)
    if classes and name not in found and f"{name}.ctrl" not in found:
        of_class = name.partition("(")[0].casefold() in map(str.casefold, classes)
        survey = Survey(load_controller(path, name if of_class else ""), afresh=True, tracer=Tracer()).play()
        systems = survey.different_systems.values()
        found = {survey.paths.get(each, str(number)): each for number, each in enumerate(systems, 1)}
        tracer, name = survey.tracer, "" if of_class else name
    found = {key.removeprefix("self.").removesuffix(".ctrl"): each for key, each in found.items()}
    with located(path):
        if not found:
            raise InputError("No variable here, or controller, has a scikit-fuzzy ControlSystem.")
        chosen = [resolve_name(name, found, "ControlSystem")] if name else list(found)
        return convert([found[each] for each in chosen], path.stem, tracer)
