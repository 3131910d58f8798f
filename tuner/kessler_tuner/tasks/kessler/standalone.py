"""An agent as one Python file for kesslergame: its rules first, and then the code that decided in the study."""

from functools import cache, lru_cache
from importlib import import_module
from typing import Any

import kessler_agent
from kessler_agent.agent import Agent, agent_to_table
from kessler_agent.code import Code
from kessler_agent.wiring import Wiring
from kessler_tuner.exchange.bundle import bundle, bundled_modules, literal

ROOT = "kessler_agent.controller"
HEADER = '''"""A fuzzy controller for kesslergame 2.4, written by kessler-tuner. It runs on Python 3.10 and later.

Play it with TunedController(). TunedController(log=sys.stdout) also prints the reasons for each decision.
AGENT holds its rules and settings. Edit a rule or a number there and the controller plays by it.
"""

from math import inf, nan

'''
FOOTER = """

class TunedController(FuzzyController):
    def __init__(self, log: TextIO | None = None) -> None:
        super().__init__(agent_from_table(AGENT{code}), log, lazy=log is None)
"""


@cache
def library() -> str:
    return bundle([ROOT])


def standalone_source(agent: Agent) -> str:
    Wiring(agent)  # Refuses a rule base that cannot play.
    text = f"{HEADER}AGENT = {literal(agent_to_table(agent))}\n\n"
    if agent.code is None:
        return f"{text}{library()}{FOOTER.format(code='')}"
    files = {name: source.splitlines(keepends=True) for name, source in agent.code.files}
    text += f"# Your own code, line by line. It runs as a module of its own.\nCODE = {literal(files)}\n\n{library()}"
    text += f"\n\nSTAND_INS.update({literal(stand_ins(agent.code))})\n"
    return text + FOOTER.format(code=', Code(tuple((name, "".join(lines)) for name, lines in CODE.items())).fresh()')


def stand_ins(code: Code) -> dict[str, list[str]]:
    """The names in each of our modules that the code may import. The exported file answers for those modules."""
    text = "".join(source for _, source in code.files)
    modules = [import_module(name) for name in bundled_modules([ROOT]) if name.rpartition(".")[2] in text]
    names = {each.__name__: [name for name in vars(each) if not name.startswith("_")] for each in modules}
    return {kessler_agent.__name__: list(kessler_agent.__all__), **names}


@lru_cache(maxsize=16)
def controller_class(source: str) -> Any:
    """The TunedController of a text that `standalone_source` gave."""
    names: dict[str, Any] = {"__name__": __name__}
    exec(compile(source, "the exported file", "exec", dont_inherit=True), names)
    return names["TunedController"]
