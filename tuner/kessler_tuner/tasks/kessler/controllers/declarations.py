"""Loading a user's controller, and finding what a study may tune in it.

That is what a study file's [genes] name, or else what the class declares, or else its scikit-fuzzy systems.

    class Gunner(KesslerController):
        rule_base = "gunner.toml"       # An agent file beside this one, or a list or a dict of them.
        tunable = {"lead": (0.0, 2.0)}  # Attributes, and their bounds.
        lead = 1.0
"""

import ast
import inspect
import logging
import re
import sys
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located, resolve_name
from kessler_agent.files.access import note_read
from kessler_agent.files.agents import read_agent
from kessler_agent.files.documents import Section, validate
from kessler_agent.fuzzy.model import System
from kessler_tuner.runtime.user_code import StoppedError, user_file
from kessler_tuner.tasks.kessler.controllers.genes import (
    FORMS,
    MAX_GENES,
    Genes,
    GeneSettings,
    Setup,
    bounded,
    form_of,
    is_number,
    members,
    middle_of,
    numbers_in,
    plain_data,
)
from kessler_tuner.tasks.kessler.controllers.needs import controller_files
from kessler_tuner.tasks.kessler.controllers.survey import ONE_FRAME, Survey, with_systems
from kessler_tuner.tasks.kessler.controllers.user_controller import HANG_SECONDS, UserController
from kessler_tuner.tasks.kessler.game_files import GameFile, check_game_version

GAMES_OWN = re.compile(r"(.*\.)?kesslergame\.controller(_gamepad)?")
STAND_INS = (False, None)  # Tried in turn for the arguments that a constructor needs and nobody has given.

log = logging.getLogger(__name__)


class Declarations(Section):
    tunable: dict[str, Any] = Field(default_factory=dict)
    hang_seconds: Annotated[float, Field(gt=0.0, le=3600.0)] = HANG_SECONDS


def load_controller(path: Path, call: str = "", setup: Setup | None = None, root: Path | None = None) -> UserController:
    """Run the file. `call` is a class's name, perhaps with arguments. Without one, it is the file's only controller."""
    class_name, bracket, rest = call.partition("(")
    check_game_version()
    with located(path):
        root = (root or Path.cwd()).resolve()  # As its files are: on Windows a mapped drive has two names.
        module = user_file(path.resolve(), root, GameFile).module
        classes = controller_classes(vars(module))
        if not classes:
            raise InputError("No class here has an actions method. Give the file that defines the controller.")
        own = {name: each for name, each in classes.items() if each.__module__ == module.__name__} or classes
        last = [name for name, each in own.items() if not any(each in other.__mro__[1:] for other in own.values())]
        if not class_name and len(last) > 1:
            raise InputError(f"Name the class after a colon. Use one of: {', '.join(classes)}.")
        class_name = resolve_name(class_name or last[0], classes, "controller class")
        with located(class_name):
            setup = setup or Setup()
            arguments = written_arguments(classes[class_name], bracket + rest, vars(module)) | setup.arguments
            player = UserController(path.resolve(), class_name, f"{path.name}:{class_name}", root)
            player = replace(player, setup=Setup(arguments=arguments, genes=setup.genes))
            player = describe(classes[class_name], player)
    note_read(search=lambda: controller_files(player))
    return player


def controller_classes(names: Mapping[str, Any]) -> dict[str, type]:
    classes = {name: each for name, each in names.items() if isinstance(each, type) and hasattr(each, "actions")}
    return {name: each for name, each in classes.items() if not GAMES_OWN.fullmatch(each.__module__)}


def controller_of(given: Any, setup: Setup | None = None) -> UserController:
    """A class or an instance, as from a notebook. Each game gets a copy of an instance."""
    name = (given if isinstance(given, type) else type(given)).__name__
    with located(name):
        return describe(given, UserController(None, name, name, given=given, setup=setup or Setup()))


def written_arguments(kind: type, brackets: str, variables: Mapping[str, Any]) -> dict[str, Any]:
    """Of `Class(False, span=25, chromosome=BEST)`, where BEST is one of the file's `variables`."""

    def value(node: ast.expr) -> Any:
        held = isinstance(node, ast.Name) and node.id in variables
        return ast.literal_eval(repr(plain_data(variables[ast.unparse(node)])) if held else node)

    if not brackets:
        return {}
    try:
        call = ast.parse(f"_{brackets}", mode="eval").body
        assert isinstance(call, ast.Call)
        named = {str(each.arg): value(each.value) for each in call.keywords}
        names = [each.name for each in parameters_of(kind)]
        return dict(zip(names[: len(call.args)], map(value, call.args), strict=True)) | named
    except (SyntaxError, ValueError, AssertionError):
        takes = ", ".join(each.name for each in parameters_of(kind)) or "none"
        fix = "Give each as a number, a text or a list, or name a variable of the file that holds one."
        raise InputError(f"Its arguments are: {takes}. {fix}") from None


def parameters_of(kind: Any) -> list[inspect.Parameter]:
    try:
        parameters = inspect.signature(kind).parameters.values() if isinstance(kind, type) else ()
    except ValueError:  # A compiled class may have no signature.
        return []
    return [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]


def describe(kind: Any, player: UserController) -> UserController:
    declared = validate(Declarations, {k: getattr(kind, k) for k in Declarations.model_fields if hasattr(kind, k)})
    player = replace(player, hang_seconds=declared.hang_seconds, taken={} if uses_scikit_fuzzy(player) else None)
    player = with_genes(kind, with_rule_bases(kind, player), declared.tunable)
    player = made_playable(kind, replace(player, arguments=player.setup.arguments))
    if player.taken is None or player.agent:
        return player
    with player.file.blamed() if player.path else nullcontext():
        return with_systems(player)


def uses_scikit_fuzzy(player: UserController) -> bool:
    if player.path is None:
        return "skfuzzy.control" in sys.modules
    named = b"skfuzzy" in (sources := player.file.sources) and b"ControlSystem" in sources
    return named and bool(sys.modules.get("skfuzzy") or find_spec("skfuzzy"))


def with_rule_bases(kind: Any, player: UserController) -> UserController:
    """Where there are several, each one's key goes before the names of its systems."""
    given = getattr(kind, "rule_base", None)
    files = {f"{key}.": each for key, each in members(given)} or {"": given}
    if not all(isinstance(each, str | Path) for each in files.values()):
        return player  # It is the controller's own, as in a file that we exported.
    paths = {prefix: (player.path.parent if player.path else Path()) / each for prefix, each in files.items()}
    systems: list[System] = [
        replace(system, name=prefix + system.name)
        for prefix, path in paths.items()
        for system in read_agent(path).systems
    ]
    layout = dict(zip(given, files, strict=True)) if isinstance(given, dict) else list(files) if members(given) else ""
    return replace(
        player,
        agent=Agent(player.class_name, tuple(systems)),
        rule_bases=layout,
        rule_files=tuple(each.resolve() for each in paths.values()),
    )


def with_genes(kind: Any, player: UserController, tunable: Mapping[str, Any]) -> UserController:
    genes: list[Genes] = []
    numbers: list[tuple[str, float, tuple[float, ...]]] = []
    for name in {**tunable, **player.setup.genes}:
        settings = player.setup.genes.get(name)
        with located(f"genes.{name}" if settings else "tunable"):
            bounds = plain_data(settings.bounds if settings else tunable[name])
            genes.append(named_genes(kind, player, name, settings) if settings else tunable_genes(kind, name, bounds))
            numbers += bounded(name, genes[-1].start, bounds)
    if len(numbers) > MAX_GENES:
        raise InputError(f"There are {len(numbers):,} genes, and the limit is {MAX_GENES:,}.")
    if not numbers:
        return player
    agent = replace(player.agent or Agent(player.class_name, ()), constants={name: x for name, x, _ in numbers})
    return replace(player, agent=agent, genes=tuple(genes), bounds={name: ends for name, _, ends in numbers})


def tunable_genes(kind: Any, name: str, bounds: Any) -> Genes:
    start = getattr(kind, name, None)
    if not numbers_in(plain_data(start)):
        raise InputError(f"Give {name} its starting value in the class: {name} = {middle_of(bounds)}")
    return Genes(name, plain_data(start), form_of(start))


def named_genes(kind: Any, player: UserController, name: str, settings: GeneSettings) -> Genes:
    """Those of a study file's [genes.NAME]."""
    start, defaults = settings.start, {each.name: each.default for each in parameters_of(kind)}
    is_assigned = start is not None and name in getattr(getattr(kind.__init__, "__code__", 0), "co_names", ())
    if not (name in defaults or is_assigned or hasattr(kind, name)):
        takes = f"Its arguments are: {', '.join(defaults)}." if defaults else "Set it in the class."
        raise InputError(f"This is neither an argument of the constructor nor a class attribute. {takes}")
    if isinstance(start, str):
        names = {**(vars(player.file.module) if player.path else {}), **vars(kind)}
        held = [key for key, each in names.items() if members(each) or form_of(each) != "plain"]
        start = names[resolve_name(start, [key for key in held if not key.startswith("__")], "variable")]
    elif start is None:
        start = defaults.get(name, getattr(kind, name, None))
    plain = plain_data(start) if numbers_in(plain_data(start)) else middle_of(settings.bounds)
    if start is None and name in defaults and is_number(plain):
        raise InputError("Give a start, such as start = [0.5, 0.5], or the name of a variable that holds it.")
    return Genes(name, plain, settings.form or form_of(start), name in defaults)


def made_playable(kind: Any, player: UserController) -> UserController:
    """With what nobody has said filled in: the arguments that it needs, and the form in which it wants its lists."""
    given = [*player.arguments, *(each.name for each in player.genes if each.is_argument)]
    needed = [each.name for each in parameters_of(kind) if each.default is each.empty and each.name not in given]
    if not needed and not player.setup.arguments and not player.setup.genes:
        return player
    errors: list[Exception] = []
    for shaped, stand_in in product(in_each_form(player), STAND_INS if needed else STAND_INS[:1]):
        tried: UserController = replace(shaped, arguments=player.arguments | dict.fromkeys(needed, stand_in))
        try:
            failure = Survey(tried).play(ONE_FRAME).error
        except (InputError, StoppedError, TimeoutError) as error:
            errors.insert(0, error)
            break
        except Exception as error:
            failure = error
        if failure is None:
            if needed:
                log.info("%s is built with %s.", player.name, ", ".join(f"{name}={stand_in}" for name in needed))
            return tried
        errors.append(failure)
    refusal = player.file.as_bad_input(errors[0]) if player.path else InputError(repr(errors[0]))
    if not needed:
        raise refusal
    where = f'after its name, as in "{player.name}({needed[0]}=[0.2, 0.5])", or ' if player.path else ""
    problem = f"It needs {', '.join(needed)}, and False or None will not do. {refusal.problem.rstrip('.')}."
    raise InputError(f"{problem} Give that {where}in a study file's [arguments] or [genes].", refusal.place)


def in_each_form(player: UserController) -> list[UserController]:
    """With the lists among its constructor's arguments as they are, as arrays, and as EasyGA's chromosomes."""
    unsure = [x for x in player.genes if x.is_argument and members(x.start) and not player.setup.genes[x.name].form]
    fixed_forms = FORMS if any(isinstance(each, list | tuple) for each in player.arguments.values()) else FORMS[:1]
    return [
        replace(player, form=fixed, genes=tuple(x._replace(form=form) if x in unsure else x for x in player.genes))
        for fixed in fixed_forms
        for form in (dict.fromkeys([unsure[0].form, *FORMS]) if unsure else FORMS[:1])
    ]
