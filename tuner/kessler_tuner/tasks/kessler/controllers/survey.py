"""A moment's play in kesslergame, which shows a controller's fuzzy systems, and what its genes do."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import System
from kessler_spaces.links import Links
from kessler_tuner.runtime.user_code import START_SECONDS, seeded, supervised
from kessler_tuner.tasks.kessler.controllers.takeover.conversion import Converter, Key
from kessler_tuner.tasks.kessler.controllers.takeover.tracing import Tracer, held_by, tracing_by
from kessler_tuner.tasks.kessler.controllers.user_controller import Guarded, UserController
from kessler_tuner.tasks.kessler.game_files import GameFile
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.real_game import require_kesslergame, run_game
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario

if TYPE_CHECKING:
    from kessler_tuner.tasks.kessler.controllers.takeover.answers import Taken

SURVEY_SECONDS = 2.0  # Of game time.
ONE_FRAME = 0.01

log = logging.getLogger(__name__)


def armed_field(seconds: float) -> Scenario:
    """The standard field with mines, so that the code which lays them runs too."""
    scenario = FAMILIES["field"](0).lasting(seconds)
    ships = [{**ship, "mines_remaining": 3} for ship in scenario.arguments["ship_states"]]
    return replace(scenario, arguments={**scenario.arguments, "ship_states": ships})


class UntracedRules(RuleBase):
    """Inference makes too many calls for a tracer to look at each."""

    def run(self, columns: Mapping[str, Sequence[float]]) -> list[list[float]]:
        return tracing_by(None, lambda: RuleBase.run(self, columns))


class Survey:
    """Builds a controller and plays it. What it raises in being built is raised, and in play is kept as `error`."""

    def __init__(
        self,
        player: UserController,
        seconds: float = SURVEY_SECONDS,
        *,
        afresh: bool = False,
        source: bytes | None = None,
        adapting: bool = True,
        traced: bool = True,
        seed: int = 0,
        trace: Any = None,
    ) -> None:
        """`afresh` runs its file again, or `source` in its place, so as to see what that builds too. Unless
        `adapting`, it gets the game's own states. Unless `traced`, it runs faster, and `tracer` sees nothing."""
        require_kesslergame()
        self.tracer, self.error = Tracer(traced, trace), None
        self.answers: list[tuple[float, float, bool, bool]] = []
        self.paths: dict[Any, str] = {}  # How to reach each system from the new controller, where it can be reached.
        self.systems: dict[Any, Taken] = {}
        self.ship_id = 0
        with seeded(seed):
            file = GameFile(player.path, player.root, self.tracer, source) if afresh and player.path else None
            self.guarded = Guarded(player, UntracedRules, True, file)
            self.guarded.adapting = adapting
            if self.guarded.takeover:
                self.guarded.takeover.on_take = self.systems.__setitem__
            self.guarded.start(self.tracer)
            self.guarded.call(self.find_systems, START_SECONDS)
            self.built = list(self.systems.values())  # Before it plays.
            try:
                supervised(lambda: run_game(armed_field(seconds), [self], safe_mode=True))
            except Exception as error:
                self.error = error

    def find_systems(self) -> None:
        guarded = self.guarded
        if guarded.takeover:
            names = vars(guarded.file.module) if guarded.file else {}
            owners = {"self": guarded.controller} | {k: value for k, value in names.items() if not k.startswith("__")}
            for path, system in held_by(owners):
                self.paths[system] = path
                guarded.takeover.take(system)

    def actions(self, ship_state: Any, game_state: Any) -> tuple[float, float, bool, bool]:
        self.guarded.ship_id = self.ship_id
        self.answers.append(self.tracer(lambda: self.guarded.actions(ship_state, game_state)))
        return self.answers[-1]

    def converted(self, converter: Converter) -> Iterator[tuple["Taken", list[System]]]:
        """Each different ControlSystem that can be taken over, with its systems. The others get a notice."""
        different = {taken.key: taken for taken in reversed(self.systems.values()) if taken.parts.rules}
        ordered = [taken for taken in self.systems.values() if different.get(taken.key) is taken]
        converter.expect(taken.parts for taken in ordered)
        for taken in ordered:
            if taken.refusal:
                outputs = ", ".join(f'"{each.label}"' for each in taken.parts.outputs)
                culprits = [each for each in taken.parts.variables if f'"{each.label}"' in taken.refusal]
                lines = [f", line {site.end[0]}" for variable, site in self.tracer.sites if variable in culprits]
                problem = "%s%s: scikit-fuzzy itself computes %s, which is much slower, and it is not tuned. %s"
                log.warning(problem, self.guarded.name, "".join(lines[:1]), outputs, taken.refusal)
            else:
                yield taken, converter.convert(taken.parts)


def with_systems(player: UserController) -> UserController:
    """The controller, with its scikit-fuzzy systems added to its agent."""
    survey = Survey(player, afresh=True)
    systems: list[System] = []
    names: dict[Key, tuple[str, ...]] = {}
    first: dict[Any, str] = {}  # The first system of each Consequent.
    shared = {}
    converter = Converter(survey.tracer.shape)
    converter.taken.update(each.name.casefold() for each in (player.agent.systems if player.agent else ()))
    for taken, found in survey.converted(converter):
        systems += found
        names[taken.key] = tuple(system.name for system in found)
        for output, system in zip(taken.parts.outputs, found, strict=True):
            if first.setdefault(output, system.name) != system.name:
                shared[system.name] = first[output]
    agent = player.agent or Agent(player.class_name, ())
    return replace(
        player,
        agent=replace(agent, systems=(*agent.systems, *systems)) if systems else player.agent,
        taken=names,
        links=Links(shared),
    )
