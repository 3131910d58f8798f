"""One scenario, played in kesslergame itself."""

import copy
import random
import warnings
from collections.abc import Sequence
from typing import Any

from kessler_agent.errors import InputError
from kessler_tuner.tasks.kessler.game_files import check_game_version
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario


def require_kesslergame() -> None:
    check_game_version()
    try:
        import kesslergame  # noqa: F401
    except ImportError as error:
        if "tkinter" not in (error.name or ""):
            raise
        raise InputError(
            "kesslergame needs tkinter, and this Python lacks it. Install it: python3-tk on Debian or Ubuntu, "
            'python-tk in Homebrew, or "tcl/tk" in the Windows installer.'
        ) from None


def run_game(scenario: Scenario, controllers: Sequence[Any], safe_mode: bool = False) -> Any:
    """kesslergame's Score, with one team for each ship. The caller's random state is left as it was."""
    import kesslergame

    arguments = copy.deepcopy(scenario.arguments)  # The game edits them.
    for number, ship in enumerate(arguments["ship_states"], 1):
        ship.update(team=number, team_name=str(number))
    settings = {
        "graphics_type": kesslergame.GraphicsType.NoGraphics,
        "frequency": scenario.frequency,
        "random_ast_splits": scenario.random_splits,
        "competition_safe_mode": safe_mode,
    }
    callers_state = random.getstate()
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Ship .* command outside of allowable range")
            return kesslergame.KesslerGame(settings).run(kesslergame.Scenario(**arguments), list(controllers))[0]
    finally:
        random.setstate(callers_state)
