"""An agent as one Python file for kesslergame: its rules first, and then the code that decided in the study."""

from kessler_agent.agent import Agent, agent_to_table
from kessler_agent.wiring import wire
from kessler_tuner.exchange.bundle import bundle

HEADER = '''"""A fuzzy controller for kesslergame 2.4, written by kessler-tuner. It runs on Python 3.10 and later.

Play it with TunedController(). TunedController(log=sys.stdout) also prints the reasons for each decision.
AGENT is all that was tuned. Edit a rule or a number there and the controller plays by it.
"""

from math import inf, nan

'''
FOOTER = """

class TunedController(FuzzyController):
    def __init__(self, log: TextIO | None = None) -> None:
        super().__init__(agent_from_table(AGENT), log)
"""


def controller_source(agent: Agent) -> str:
    wire(agent)  # Refuses a rule base that cannot play.
    return f"{HEADER}AGENT = {literal(agent_to_table(agent))}\n\n{bundle(['kessler_agent.controller'])}{FOOTER}"


def literal(value: object, indent: str = "") -> str:
    """Python source for a table, with a line for each key and each sentence. Users' text goes through repr."""
    inner = indent + "    "
    if isinstance(value, dict):
        lines = "".join(f"{inner}{key!r}: {literal(item, inner)},\n" for key, item in value.items())
        return f"{{\n{lines}{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], str):
        return "[\n" + "".join(f"{inner}{item!r},\n" for item in value) + f"{indent}]"
    return repr(value)
