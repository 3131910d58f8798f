"""The kinds of game in a study: their scenarios and rivals, and the copies of those in its folder."""

import inspect
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.files.agents import BUILT_IN_AGENTS, format_agent
from kessler_agent.files.code import copy_code
from kessler_tuner.runtime.dependencies import update
from kessler_tuner.runtime.digests import digest, text_digest
from kessler_tuner.study.cases import Draw
from kessler_tuner.study.file_names import BEST, CODE
from kessler_tuner.study.folder.inputs import Inputs
from kessler_tuner.study.settings import Study
from kessler_tuner.tasks.kessler.controllers.copies import keep_copy
from kessler_tuner.tasks.kessler.controllers.needs import controller_files
from kessler_tuner.tasks.kessler.players import Player, is_controller, load_player
from kessler_tuner.tasks.kessler.scenarios.files import ScenarioSpec, is_family, open_scenarios, scenario_files
from kessler_tuner.tasks.kessler.scenarios.pools import Pool
from kessler_tuner.tasks.kessler.settings import KesslerSettings, PartSettings

USUAL_GAMES = 16  # For one trial, in each part.


@dataclass(frozen=True)
class GamePart:
    name: str
    pool: Pool
    games: int
    settings: PartSettings
    rivals: dict[str, Player]  # By the AGENT that gives each.

    @property
    def title(self) -> str:
        scenarios, rivals = Path(self.pool.name).name, [Path(each).name for each in self.rivals]
        return f"{scenarios} against {', '.join(rivals)}" if rivals else scenarios

    @property
    def digests(self) -> dict[str, str]:
        rivals = digest("".join(map(player_digest, self.rivals.values())))
        return {f"the scenarios of {self.name}": self.pool.digest, f"the rivals of {self.name}": rivals}


def is_file(scenarios: ScenarioSpec) -> bool:
    return isinstance(scenarios, str | Path) and not is_family(str(scenarios).partition(":")[0])


def open_part(study: Study, top: KesslerSettings, name: str, part: PartSettings) -> GamePart:
    scenarios = part.scenarios or top.scenarios
    if is_file(scenarios):
        scenarios = str(study.home / scenarios)
    pool = Pool(scenarios, top.seed, top.copies if part.copies is None else part.copies)
    specs = [study.beside(spec) for spec in (top.rivals if part.rivals is None else part.rivals)]
    if specs and all(each.ships < 2 for each in pool.fixed or pool.scenarios(Draw("search", 0, 1), name)):
        raise InputError(f'"{pool.name}" has no second ship for a rival. Use two-ship scenarios, such as "mixed-duel".')
    rivals = {spec: load_player(spec) for spec in specs}
    return GamePart(name, pool, part.games or top.games or USUAL_GAMES, part, rivals)


def player_digest(player: Player) -> str:
    if isinstance(player, Agent):
        return digest(format_agent(player))
    sources = player.file.sources if player.path else code_of(player.given)
    sources += repr(player.arguments).encode() if player.arguments else b""
    return text_digest(sources) + (player_digest(player.agent) if player.agent else "")


def code_of(given: object) -> bytes:
    """Of a controller that has no file, what can be told of its class's methods."""
    kinds = (given if isinstance(given, type) else type(given)).__mro__
    codes = [each.__code__ for kind in kinds for each in vars(kind).values() if inspect.isfunction(each)]
    return repr(
        [(x.co_code, x.co_names, [c for c in x.co_consts if isinstance(c, int | float | str)]) for x in codes]
    ).encode()


def keep_parts(inputs: Inputs, settings: KesslerSettings) -> dict[str, Any]:
    """The keys that name scenarios and rivals, with the folder's copies in place of the originals."""
    table = settings.model_dump(include={"scenarios", "rivals", "parts"}, exclude_unset=True, exclude_none=True)
    sections = [table, *table.get("parts", {}).values()]
    specs = [re.split(r"(?i)(?<=\.py):", str(each["scenarios"])) for each in sections if is_file(each.get("scenarios"))]

    def needs(path: Path) -> list[Path]:
        """Each of a file's functions may open other files."""
        names = [":".join(rest) for file, *rest in specs if (inputs.study.home / file).resolve() == path]
        return list(dict.fromkeys(x for name in names for x in scenario_files(path, name, inputs.listed_near(path))))

    for section in sections:
        if is_file(section.get("scenarios")):
            section["scenarios"] = inputs.file("scenarios", str(section["scenarios"]), needs)
        if "rivals" in section:
            section["rivals"] = [keep_rival(inputs, spec) for spec in section["rivals"]]
    if not isinstance(settings.scenarios, str | Path):
        given, path = open_scenarios(settings.scenarios, settings.seed), inputs.place("scenarios") / "scenarios.json"
        update(path, json.dumps([each.arguments for each in given], indent=1).encode())
        table["scenarios"] = inputs.noted(given[0].source.rpartition(":")[0], path)
    return table


def keep_rival(inputs: Inputs, spec: str) -> str:
    if spec.lower() in BUILT_IN_AGENTS:
        return spec
    if (whole := inputs.study.beside(spec)) in inputs.copies:
        return inputs.copies[whole]
    player, place = load_player(whole), inputs.place("rival")
    if isinstance(player, Agent):
        copied = replace(player, code=player.code and copy_code(player.code, place / CODE))
        update(place / BEST, format_agent(copied, place).encode())
        return inputs.noted(whole, place)
    player = player.listing(inputs.listed_near(player.file.path))
    copy = keep_copy(player, inputs, place, controller_files(player))
    if player.agent is None or is_controller(whole):
        return inputs.noted(whole, place, f"/{copy}")
    update(place / BEST, format_agent(player.agent).encode())  # It was another study's winner.
    return inputs.noted(whole, place)
