"""An agent as one Python file for kesslergame: its rules first, and then the code that decided in the study."""

import ast
import logging
import sys
from collections.abc import Iterable
from importlib import import_module

import kessler_agent
from kessler_agent.agent import Agent, agent_to_table
from kessler_agent.code import Code, module_name
from kessler_agent.decision.wiring import Wiring
from kessler_tuner.exchange.bundle import bundle, bundled_modules, literal
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario

ROOT = "kessler_agent.controller"
# Between them: a rival and none, mines, few asteroids and many, and bullets that run out.
CHECKED_GAMES = (FAMILIES["field-duel"](1), FAMILIES["scarce"](8))
HEADER = '''"""A fuzzy controller for kesslergame 2.4, written by kessler-tuner. It runs on Python 3.10 and later.

Play it with TunedController(). TunedController(log=sys.stdout) also prints the reasons for each decision.
AGENT is all that was tuned. Edit a rule or a number there and the controller plays by it.
"""

from math import inf, nan

'''
FOOTER = """

class TunedController(FuzzyController):
    def __init__(self, log: TextIO | None = None) -> None:
        super().__init__(agent_from_table(AGENT{code}), log, lazy=log is None)
"""

log = logging.getLogger(__name__)


def controller_source(agent: Agent) -> str:
    """With code of the user's, it is first played against the compiled agent."""
    check_export(agent, CHECKED_GAMES)
    if agent.code and (packages := packages_of(agent.code)):
        log.info("Its code imports %s. Install that wherever the exported file plays.", ", ".join(packages))
    return unchecked_source(agent)


def check_export(agent: Agent, scenarios: Iterable[Scenario]) -> None:
    """Raise if an agent's own code would play the start of these games differently once exported."""
    if agent.code:
        from kessler_tuner.tasks.kessler.exports.parity import check_parity  # Numba takes a second to import.

        check_parity(agent, unchecked_source(agent), scenarios)


def unchecked_source(agent: Agent) -> str:
    Wiring(agent)  # Refuses a rule base that cannot play.
    text = f"{HEADER}AGENT = {literal(agent_to_table(agent))}\n\n"
    if agent.code is None:
        return f"{text}{bundle([ROOT])}{FOOTER.format(code='')}"
    files = {name: source.splitlines(keepends=True) for name, source in agent.code.files}
    text += (
        f"# Your own code, line by line. It runs as a module of its own.\nCODE = {literal(files)}\n\n{bundle([ROOT])}"
    )
    text += f"\n\nSTAND_INS.update({literal(stand_ins(agent.code))})\n"
    return text + FOOTER.format(code=', Code(tuple((name, "".join(lines)) for name, lines in CODE.items()))')


def stand_ins(code: Code) -> dict[str, list[str]]:
    """The names in each of our modules that the code may import. The exported file answers for those modules."""
    text = "".join(source for _, source in code.files)
    modules = [import_module(name) for name in bundled_modules([ROOT]) if name.rpartition(".")[2] in text]
    names = {each.__name__: [name for name in vars(each) if not name.startswith("_")] for each in modules}
    return {kessler_agent.__name__: list(kessler_agent.__all__), **names}


def packages_of(code: Code) -> list[str]:
    """What it imports that neither Python, the game nor the exported file brings."""
    nodes = [node for _, source in code.files for node in ast.walk(ast.parse(source))]
    imported = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    imported += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    there = [*sys.stdlib_module_names, "kesslergame", "kessler_agent", *(module_name(name) for name, _ in code.files)]
    return sorted({name.partition(".")[0] for name in imported} - {name.partition(".")[0] for name in there})
