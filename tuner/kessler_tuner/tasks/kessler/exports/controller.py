"""The `controller` export, and the check that it plays as the compiled agent does."""

import logging
import sys
from collections.abc import Iterable
from pathlib import Path

from kessler_agent.agent import Agent
from kessler_agent.code import Code
from kessler_agent.files.imports import imports_of
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario
from kessler_tuner.tasks.kessler.standalone import standalone_source

# Between them: a rival and none, mines, few asteroids and many, and bullets that run out.
CHECKED_GAMES = (FAMILIES["field-duel"](1), FAMILIES["scarce"](8))

log = logging.getLogger(__name__)


def controller_source(agent: Agent) -> str:
    """With code of the user's, it is first played against the compiled agent."""
    check_export(agent, CHECKED_GAMES)
    if agent.code and (packages := packages_of(agent.code)):
        log.info("Its code imports %s. Install that wherever the exported file plays.", ", ".join(packages))
    return standalone_source(agent)


def check_export(agent: Agent, scenarios: Iterable[Scenario]) -> None:
    """Raise if an agent's own code would play the start of these games differently once exported."""
    if agent.code:
        from kessler_tuner.tasks.kessler.exports.parity import check_parity  # Numba takes a second to import.

        check_parity(agent, standalone_source(agent), scenarios)


def packages_of(code: Code) -> list[str]:
    """What it imports that neither Python, the game nor the exported file brings."""
    imported = imports_of([Path(code.path)], [Path(code.path).parent]).others
    return sorted(set(imported) - {*sys.stdlib_module_names, "kesslergame"})
