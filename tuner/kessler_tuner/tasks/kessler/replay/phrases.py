"""Readings and outputs in plain words: those that their sense or their policy declares, or else their terms' names."""

import math

from kessler_agent.fuzzy.model import Curve, Input, Linear, System
from kessler_agent.fuzzy.terms import degrees_in
from kessler_agent.policies.declaration import Role
from kessler_agent.senses.declaration import ENDLESS, Sense
from kessler_tuner.report.pages import number
from kessler_tuner.tasks.kessler.replay.contrast import held, top_of

NOTABLE_AMOUNT = 0.05  # Of what the ship can do.


def phrase(
    variable: Input, sense: Sense | None, value: float, digits: int = 2, beside: float | None = None, more: str = ""
) -> str:
    """A reading is "only" so much if it is less than the one `beside` it, and has `more` before it if it is greater.

    why.js fills in words in the same way.
    """
    unit = unit_in_phrase(variable.name, sense)
    if sense and sense.words:
        words = next((words for least, words in reversed(sense.words) if value >= least), sense.words[0][1])
        stress = ""
        if beside is not None and value * beside > 0.0 and round(value, digits):
            stress = "only " if abs(value) < abs(beside) else more
        words = words.replace("{abs}", stress + amount(abs(value), unit, digits))
        words = words.replace("{}", stress + amount(value, unit, digits))
        return words.replace("{number}", amount(value, "", digits))
    degree, term = truest_term(variable, value)
    if beside is not None and (other := truest_term(variable, beside))[1] == term and other[0] > degree:
        term = f"only partly {term}"
    subject, reading = f"{'its ' if sense and sense.of_asteroid else ''}{variable.name}", amount(value, unit, digits)
    return f"{subject} is {term} ({reading})" if degree > 0.0 else f"{subject} is {reading}"


def truest_term(variable: Input, value: float) -> tuple[float, str]:
    read = held(value, variable) if variable.clamp else value
    return max(((degrees_in(term, [read])[0], name) for name, term in variable.terms.items()), default=(0.0, ""))


def unit_in_phrase(name: str, sense: Sense | None) -> str:
    return sense.unit if sense and sense.kind != "flag" and sense.unit != name else ""


def amount(value: float, unit: str, digits: int = 3) -> str:
    text = number(math.copysign(math.inf, value) if abs(value) >= ENDLESS else round(value, digits + 2), digits)
    return f"{text}{'' if unit.startswith('°') else ' '}{unit}".strip()


class Outcomes:
    """What the ship does at each output of a system. An output that has the same words is the same decision."""

    def __init__(self, system: System, role: Role) -> None:
        self.name, self.role, output = system.name, role, system.output
        self.span = output.high - output.low
        self.threshold = role.threshold(output.low, output.high) if role.choice else None
        self.least = NOTABLE_AMOUNT * (role.limit or max(abs(output.low), abs(output.high)))
        self.levels = {
            name: sum(top_of(term, output)) / 2.0 if isinstance(term, tuple | Curve) else term
            for name, term in output.terms.items()
            if not isinstance(term, Linear)
        }
        if len(self.levels) < max(2, len(output.terms)):
            self.levels = {"low": output.low, "high": output.high}

    def __call__(self, output: float) -> str:
        yes, no, neither = (*self.role.words, "", "", "")[:3]
        if math.isnan(output):
            return f"Gives {self.name} no value"
        if self.threshold is not None:
            return (yes or f"Says yes to {self.name}") if output > self.threshold else no or f"Says no to {self.name}"
        if not (yes and no):
            return f"Sets {self.name} to {min(self.levels, key=lambda name: abs(self.levels[name] - output))}"
        if abs(output) <= self.least:
            return neither or f"Keeps {self.name} near 0"
        return yes if output > 0.0 else no
