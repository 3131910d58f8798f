"""A moment's play in kesslergame, which shows a controller's fuzzy systems, and what its genes do."""

import logging
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import System
from kessler_spaces.links import Links
from kessler_tuner.runtime.user_code import START_SECONDS, seeded, supervised
from kessler_tuner.tasks.kessler.controllers.takeover.conversion import Converter, Key
from kessler_tuner.tasks.kessler.controllers.takeover.tracing import Tracer, held_by, tracing_by
from kessler_tuner.tasks.kessler.controllers.user_controller import Actions, Guarded, Idle, UserController
from kessler_tuner.tasks.kessler.game_files import GameFile
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.real_game import require_kesslergame, run_game
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario

if TYPE_CHECKING:
    from kessler_tuner.tasks.kessler.controllers.takeover.answers import Taken

SURVEY_SECONDS = 2.0  # Of game time.
ONE_FRAME = 0.01
SAME_ACTION = 1e-4  # px/s² or °/s

log = logging.getLogger(__name__)


def with_mines(family: str, seconds: float) -> Scenario:
    """A family's first game with mines, so that the code which lays them runs too."""
    scenario = FAMILIES[family](0).lasting(seconds)
    ships = [{**ship, "mines_remaining": 3} for ship in scenario.arguments["ship_states"]]
    return replace(scenario, arguments={**scenario.arguments, "ship_states": ships})


class UntracedRules(RuleBase):
    """Inference makes too many calls for a tracer to look at each."""

    def run(self, columns: Mapping[str, Sequence[float]]) -> list[list[float]]:
        return tracing_by(None, lambda: RuleBase.run(self, columns))


class Survey:
    """Builds a controller, which then plays once. What it raises in being built is raised, and in play is kept."""

    def __init__(
        self, player: UserController, afresh: bool = False, source: str = "", tracer: Any = None, seed: int = 0
    ) -> None:
        """`afresh` runs its file again, and `source` runs in place of that file. `tracer` is given each function
        that runs the user's code, and calls it."""
        require_kesslergame()
        self.tracer: Any = tracer or (lambda function: function())
        self.seed, self.deadline = seed, math.inf
        self.error: Exception | None = None
        self.answers: list[Actions] = []
        self.paths: dict[Any, str] = {}  # How to reach each system from the new controller, where it can be reached.
        self.systems: dict[Any, Taken] = {}
        with seeded(seed):
            runs_again = afresh or source
            file = GameFile(player.path, player.root, tracer, source.encode()) if runs_again and player.path else None
        with seeded(seed):  # As for a game, whatever the file has drawn or seeded.
            self.guarded = Guarded(player, UntracedRules, file=file)
            if self.guarded.takeover:
                self.guarded.takeover.on_take = self.systems.__setitem__
            self.guarded.start(tracer).call(self.find_systems, START_SECONDS)

    def find_systems(self) -> None:
        guarded = self.guarded
        if guarded.takeover:
            names = vars(guarded.file.module) if guarded.file else {}
            owners = {"self": guarded.controller} | {k: value for k, value in names.items() if not k.startswith("__")}
            for path, system in held_by(owners):
                self.paths[system] = path
                guarded.takeover.take(system)

    def play(self, seconds: float = SURVEY_SECONDS, family: str = "field", patience: float = math.inf) -> "Survey":
        """For `seconds` of game time, or `patience` by the clock. Any other ship is idle."""
        self.deadline = time.monotonic() + patience
        try:
            with seeded(self.seed):
                supervised(lambda: run_game(with_mines(family, seconds), [self, Idle()], safe_mode=True))
        except Exception as error:
            self.error = error
        return self

    def actions(self, ship_state: Any, game_state: Any) -> Actions:
        if time.monotonic() > self.deadline:
            raise TimeoutError
        self.answers.append(self.tracer(lambda: self.guarded.actions(ship_state, game_state)))
        return self.answers[-1]

    @property
    def different_systems(self) -> dict[Key, Any]:
        """The first ControlSystem of each kind that has rules."""
        first: dict[Key, Any] = {}
        for system, taken in self.systems.items():
            if taken.parts.rules:
                first.setdefault(taken.key, system)
        return first


def acts_otherwise(player: UserController, answers: list[Actions], seconds: float, patience: float = math.inf) -> bool:
    """Whether `answers`, which a copy or an export gave in a survey's game, are not the controller's own."""

    def differs(one: list[Actions], other: list[Actions]) -> bool:
        return not all(math.dist(*pair) <= SAME_ACTION for pair in zip(one, other, strict=False))

    own = Survey(player).play(seconds, patience=patience).answers
    if not differs(own, answers):
        return False
    again = Survey(player, afresh=True).play(seconds, patience=patience).answers
    return not differs(own, again)  # Or else it goes by the clock or by chance.


def with_systems(player: UserController) -> UserController:
    """The controller, with its scikit-fuzzy systems added to its agent."""
    survey = Survey(player, afresh=True, tracer=Tracer()).play()
    different = [survey.systems[each] for each in survey.different_systems.values()]
    systems: list[System] = []
    names: dict[Key, tuple[str, ...]] = {}
    first: dict[Any, str] = {}  # The first system of each Consequent.
    shared = {}
    converter = Converter(survey.tracer.shape)
    converter.taken.update(each.name.casefold() for each in (player.agent.systems if player.agent else ()))
    converter.expect(taken.parts for taken in different)
    for taken in different:
        if taken.refusal:
            warn_of_refusal(player, taken, survey.tracer)
            continue
        found = converter.convert(taken.parts)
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


def warn_of_refusal(player: UserController, taken: "Taken", tracer: Tracer) -> None:
    outputs = ", ".join(f'"{each.label}"' for each in taken.parts.outputs)
    culprits = [each for each in taken.parts.variables if f'"{each.label}"' in taken.refusal]
    line = next((f", line {site.line}" for variable, site in tracer.sites if variable in culprits), "")
    problem = "%s%s: scikit-fuzzy itself computes %s, which is much slower, and it is not tuned. %s"
    log.warning(problem, player.name, line, outputs, taken.refusal)
