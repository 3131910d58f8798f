"""Playing games on either engine."""

import logging
from collections.abc import Iterable, Sequence
from importlib.metadata import version

from kessler_agent.agent import Agent
from kessler_agent.files.agents import BUILT_IN_AGENTS, read_agent
from kessler_tuner.tasks.kessler.controllers.user_controller import Idle, UserController
from kessler_tuner.tasks.kessler.engines.matches import Engine, Match, Scores, matches_for
from kessler_tuner.tasks.kessler.engines.real import play_real
from kessler_tuner.tasks.kessler.game_files import check_game_version
from kessler_tuner.tasks.kessler.players import Player
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.real_game import require_kesslergame
from kessler_tuner.tasks.kessler.sim.state import MODELLED_SHIPS

__all__ = ["Engine", "Match", "Scores", "choose_engine", "matches_for", "play_games", "warm_up"]

MODELLED_VERSION = "2.4.0"


def play_games(players: Sequence[Player], matches: Sequence[Match], engine: Engine) -> Scores:
    """Every player plays every match, in this thread."""
    if engine.name == "kessler":
        return play_real(players, matches, engine)
    from kessler_tuner.tasks.kessler.engines.fast import play_fast  # Numba is slow to import.

    return play_fast(players, matches)


def choose_engine(wanted: Engine, players: Sequence[Player], matches: Sequence[Match]) -> Engine:
    """The wanted engine, or kesslergame if the simulator does not model these games."""
    check_game_version()
    reason = beyond_simulator(wanted, matches) if wanted.name == "fast" else None
    if reason:
        logging.getLogger(__name__).warning("%s, so the games run in kesslergame, which is much slower.", reason)
        wanted = wanted._replace(name="kessler")
    everyone = [*players, *(match.rival for match in matches)]
    if wanted.name == "kessler" or any(isinstance(each, UserController) for each in everyone):
        require_kesslergame()
    return wanted


def beyond_simulator(engine: Engine, matches: Sequence[Match]) -> str | None:
    if version("kesslergame") != MODELLED_VERSION:
        return f"The simulator models kesslergame {MODELLED_VERSION}, and {version('kesslergame')} is installed"
    if engine.frame_budget is not None or not engine.compiled:
        return "The simulator does not time decisions"
    for match in matches:
        if match.scenario.random_splits:
            return "The simulator does not model random splits"
        if match.scenario.ships > MODELLED_SHIPS:
            return f'"{match.scenario.name}" has more than the {MODELLED_SHIPS} ships that the simulator models'
    return None


def warm_up(engine: Engine, players: Iterable[Player | None] = ()) -> None:
    """Compile or load what these players need, so that it is not timed, nor done by every worker at once."""
    from kessler_tuner.tasks.kessler.engines.fast import compile_inference

    different = list({id(each): each for each in players}.values())
    agents: list[Player] = [each for each in different if isinstance(each, Agent)]
    if controllers := [each for each in different if isinstance(each, UserController)]:
        for each in controllers if engine.compiled else ():
            compile_inference(each)
        # The user's own might hang or crash this process.
        agents.append(UserController(None, "Idle", "Idle", given=Idle))
    play_games(agents or [read_agent(BUILT_IN_AGENTS["paper"])], [Match(FAMILIES["field"](0).lasting(0.1))], engine)
