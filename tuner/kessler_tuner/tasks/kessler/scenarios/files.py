"""What a SET on the command line stands for: a built-in family, a JSON, TOML or Python file, or Python objects."""

import inspect
import logging
import math
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AllowInfNan, Field, model_validator

from kessler_agent.errors import InputError, located, resolve_name
from kessler_agent.files.access import note_read
from kessler_agent.files.documents import FormatVersion, Section, read_data, validate
from kessler_agent.game.world import MAX_HITS, hits_in
from kessler_tuner.runtime.dependencies import needed_files, opened_by
from kessler_tuner.runtime.user_code import START_SECONDS, seeded, user_file
from kessler_tuner.tasks.kessler.game_files import GameFile, lenient_scenarios
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario

MAX_SCENARIOS = 10_000
MAX_SHIPS = 8
MAX_MAP_SIDE = 20_000  # px
MAX_SECONDS = 3_600.0
MAX_NESTING = 8  # Of lists of scenarios in a Python file.
ENDLESS_SECONDS = 120.0  # The time limit of a scenario that has none.
FAMILY_GAMES = 20  # When no count is given.
SEEDS = 10**9

log = logging.getLogger(__name__)

ScenarioSpec = str | Path | Any  # From Python, also kesslergame's Scenario objects, alone or in lists.
Family = Callable[[int], Scenario]
Number = Annotated[float, Field(ge=-1e6, le=1e6)]
MapSide = Annotated[int, Field(ge=100, le=MAX_MAP_SIDE)]


class AsteroidSection(Section):
    position: tuple[Number, Number] | None = None
    speed: Number | None = None
    angle: Number | None = None
    size: Annotated[int, Field(ge=1, le=4)] | None = None

    @model_validator(mode="after")
    def placed(self) -> "AsteroidSection":
        if self.position is None and (self.speed, self.angle, self.size) != (None, None, None):
            raise ValueError("Give the asteroid a position, such as [100, 200]")
        return self


class ShipSection(Section):
    position: tuple[Number, Number]
    angle: Number | None = None
    lives: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    team: Annotated[int, Field(ge=0, le=1_000_000)] | None = None
    team_name: str | None = None
    mines_remaining: Annotated[int, Field(ge=-1, le=1_000_000)] | None = None


class ScenarioSection(Section):
    name: Annotated[str | None, Field(coerce_numbers_to_str=True)] = None
    num_asteroids: Annotated[int, Field(ge=0)] | None = None
    asteroid_states: Annotated[list[AsteroidSection], Field(max_length=MAX_HITS)] | None = None
    ship_states: Annotated[list[ShipSection], Field(max_length=MAX_SHIPS)] | None = None
    map_size: tuple[MapSide, MapSide] | None = None
    seed: int | None = None
    time_limit: Annotated[float, AllowInfNan(), Field(ge=0.0)] | None = None
    ammo_limit_multiplier: Annotated[float, Field(ge=0.0, le=1000.0)] | None = None
    stop_if_no_ammo: bool | None = None
    # These two are settings of the game in kesslergame, not of its Scenario.
    frequency: Annotated[float, Field(ge=2.0, le=1000.0)] = 30.0
    random_ast_splits: bool = False

    @model_validator(mode="after")
    def playable(self) -> "ScenarioSection":
        if bool(self.num_asteroids) == bool(self.asteroid_states):
            raise ValueError("Give either num_asteroids or asteroid_states")
        hits = (self.num_asteroids or 0) * hits_in(4) + sum(hits_in(a.size or 4) for a in self.asteroid_states or ())
        if hits > MAX_HITS:
            raise ValueError(f"The asteroids hold {hits:,} hits, and the limit is {MAX_HITS:,}. Use fewer")
        if MAX_SECONDS < (self.time_limit or 0.0) < math.inf:
            raise ValueError(f"time_limit is {self.time_limit:g} s. Give at most {MAX_SECONDS:g}")
        if self.stop_if_no_ammo and not self.ammo_limit_multiplier:
            raise ValueError("stop_if_no_ammo needs an ammo_limit_multiplier. Add one, or remove it")
        return self


class FileSection(Section):
    format_version: FormatVersion = 1
    scenarios: list[Any]


def is_family(name: str | Path) -> bool:
    return isinstance(name, str) and name.lower() in FAMILIES


def find_family(name: ScenarioSpec) -> Family | None:
    """A built-in family, or a user's own: `file.py:function`, where the function makes a Scenario from a seed."""
    if is_family(name):
        return FAMILIES[str(name).lower()]
    named = re.fullmatch(r"(.+\.py):([^\W\d]\w*)", str(name), re.IGNORECASE) if isinstance(name, str | Path) else None
    if not named or not (path := Path(named[1])).is_file():
        return None
    with located(path), lenient_scenarios():
        file = user_file(path.resolve(), kind=GameFile)
    note_read(search=partial(scenario_files, path, named[2]))
    function = getattr(file.module, named[2], None)
    if not inspect.isfunction(function) or not takes_seed(function):
        return None

    def game(seed: int) -> Scenario:
        with located(path), located(f"{named[2]}({seed})"):
            with file.blamed(), seeded(seed), lenient_scenarios():
                own = file.fresh()
                made = list(scenarios_in(own.call(lambda: getattr(own.module, named[2])(seed), START_SECONDS)))
            if len(made) != 1:
                raise InputError(f"It returned {len(made)} scenarios. A function of a seed returns one Scenario.")
            section = validate(ScenarioSection, arguments_of(made[0]))
        return complete(section, f"{named[2]} {seed}", f"{name}:{seed}", f"{path.name}:{named[2]}", str(seed))

    return game


def takes_seed(function: Callable[..., Any]) -> bool:
    first = next(iter(inspect.signature(function).parameters.values()), None)
    return first is not None and (first.default is first.empty or first.name == "seed")


def open_scenarios(name: ScenarioSpec, seed: int, count: int | None = None) -> list[Scenario]:
    """`count` new games of a family; a file's games, or its first `count`; or one game, by its `Scenario.source`."""
    if count is not None and count < 1:
        raise InputError(f"{count} games cannot be played. Ask for at least one.")
    if not isinstance(name, str | Path):
        with located("scenarios"):
            return checked_scenarios(list(map(arguments_of, scenarios_in(name))), Path("scenario"), seed)[:count]
    if family := find_family(name):
        seeds = random.Random(seed)
        return [family(seeds.randrange(SEEDS)) for _ in range(count or FAMILY_GAMES)]
    whole, part = str(name), ""
    if (chosen := re.fullmatch(r"(.+):(\w+)", whole)) and not Path(whole).exists():
        whole, part = chosen.groups()
    if part.isdecimal():
        return [numbered_scenario(whole, int(part), seed)]
    if not Path(whole).is_file():
        raise InputError(f"There is no such file or family. The families are: {', '.join(FAMILIES)}.", str(name))
    scenarios = read_scenarios(Path(whole), seed, part)
    if count is not None and count > len(scenarios):
        log.info("%s has %d scenario(s), and each is played once.", name, len(scenarios))
    return scenarios[:count]


def numbered_scenario(name: str, number: int, seed: int) -> Scenario:
    """A family's game of that seed, or that one of a file's."""
    if family := find_family(name):
        return family(number)
    scenarios = open_scenarios(name, seed)
    if not 1 <= number <= len(scenarios):
        raise InputError(f"There is no scenario {number}. Give a number from 1 to {len(scenarios)}.", name)
    return scenarios[number - 1]


def read_scenarios(path: Path, seed: int, part: str = "") -> list[Scenario]:
    """A file's scenarios. In a Python file, `part` picks a variable's or a function's."""
    with located(path):
        tables, parts = python_tables(path, seed, part) if path.suffix.lower() == ".py" else (data_tables(path), {})
        if part and not parts:
            raise InputError("After the colon, give the number of a scenario.")
        scenarios = checked_scenarios(
            tables, path, seed, parts[resolve_name(part, parts, "variable")] if part else None
        )
    if list(parts) == [part]:  # They may have been made by a function, which the number alone would not call.
        return [replace(each, source=f"{path}:{part}:{number}") for number, each in enumerate(scenarios, 1)]
    return scenarios


def checked_scenarios(tables: list[Any], path: Path, seed: int, numbers: list[int] | None = None) -> list[Scenario]:
    if not 0 < len(tables) <= MAX_SCENARIOS:
        raise InputError(f"It holds {len(tables):,} scenarios. Give from 1 to {MAX_SCENARIOS:,}.")
    sections = {}
    for number in numbers or range(1, len(tables) + 1):
        with located(f"scenario {number}"):
            sections[number] = validate(ScenarioSection, tables[number - 1])
    if endless := sum(section.time_limit in (None, 0.0, math.inf) for section in sections.values()):
        log.info("%s: %d scenario(s) have no time limit, and will end after %g s.", path, endless, ENDLESS_SECONDS)
    return [complete(each, f"{path.stem} {n}", f"{path}:{n}", path.name, f"{seed}:{n}") for n, each in sections.items()]


def complete(section: ScenarioSection, name: str, source: str, family: str, salt: str) -> Scenario:
    """`salt` decides the seed of a scenario that has none."""
    given = section.model_dump(exclude_none=True, exclude={"frequency", "random_ast_splits"})
    width, height = section.map_size or (1000, 800)
    arguments = {
        "name": name,
        "map_size": (width, height),
        "ship_states": [{"position": (width / 2, height / 2)}],
        "seed": random.Random(salt).randrange(SEEDS),
        "time_limit": ENDLESS_SECONDS,
        **{key: value for key, value in given.items() if (value and value != math.inf) or key == "seed"},
    }
    return Scenario(arguments, source, family, section.frequency, section.random_ast_splits)


def data_tables(path: Path) -> list[Any]:
    data = read_data(path)
    if not isinstance(data, dict):
        return data if isinstance(data, list) else [data]
    if not any(key.lower() == "scenarios" for key in data):
        version = {key: data.pop(key) for key in list(data) if key.lower() == "format_version"}
        data = {**version, "scenarios": [data]}
    return validate(FileSection, data).scenarios


def python_tables(path: Path, seed: int, part: str) -> tuple[list[Any], dict[str, list[int]]]:
    """The arguments of each Scenario that the file's variables hold, once each, and the numbers of each variable's.

    If `part` names a function, what that returns is the only variable. So it is if no variable holds a Scenario, and
    one function makes them.
    """
    note_read(search=partial(scenario_files, path, part))
    with seeded(seed), lenient_scenarios():  # Such files often place their asteroids at random as they run.
        file = GameFile(path)
        names = {name: value for name, value in vars(file.module).items() if not name.startswith("__")}
        makers = [name for name, x in names.items() if inspect.isfunction(x) and "Scenario" in x.__code__.co_names]
        if len(makers) == 1 and not part and not takes_seed(names[makers[0]]) and not any(scenarios_in(names)):
            part = makers[0]
        if inspect.isfunction(function := names.get(part)):
            with file.blamed():
                names = {part: file.call(function, START_SECONDS)}
    found: dict[int, tuple[int, Any]] = {}
    parts = {}
    for name, value in names.items():
        if held := list(scenarios_in(value)):
            parts[name] = [found.setdefault(id(each), (len(found) + 1, each))[0] for each in held]
    if not found:
        fix = f"If a function makes them, name it after a colon, as in {path.name}:{[*makers, 'wall'][0]}"
        raise InputError(f"{part}() returns no Scenario." if function else f"No variable holds a Scenario. {fix}")
    return [arguments_of(scenario) for _, scenario in found.values()], parts


def scenario_files(path: Path, part: str, listed: Sequence[Path] = ()) -> list[Path]:
    """A Python file of scenarios, and then what it needs to make them."""
    with located(path), lenient_scenarios():
        file = user_file(path.resolve(), kind=GameFile)
    return needed_files(file, opened_by(partial(open_scenarios, f"{path}:{part}" if part else path, 0)), listed)


def scenarios_in(variable: Any) -> Iterator[Any]:
    """In order and once each, even where lists hold each other."""
    waiting, seen = [(variable, 0)], set()
    while waiting:
        value, depth = waiting.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if hasattr(value, "asteroid_states") and hasattr(value, "ship_states") and not isinstance(value, type):
            if depth > MAX_NESTING:
                raise InputError(f"A Scenario lies in lists that nest more than {MAX_NESTING} deep. Flatten them.")
            yield value
        elif isinstance(value, list | tuple | dict):
            waiting += [(each, depth + 1) for each in reversed(value.values() if isinstance(value, dict) else value)]
        elif isinstance(value, np.ndarray) and value.dtype == object:
            waiting += [(each, depth + 1) for each in value.ravel()[::-1]]


def arguments_of(scenario: Any) -> dict[str, Any]:
    keys = ("name", "asteroid_states", "ship_states", "map_size", "seed", "time_limit", "stop_if_no_ammo")
    table = {key: getattr(scenario, key, None) for key in keys}
    if not any(scenario.asteroid_states):
        table.update(num_asteroids=len(scenario.asteroid_states), asteroid_states=None)
    return {**table, "ammo_limit_multiplier": getattr(scenario, "_ammo_limit_multiplier", None)}
