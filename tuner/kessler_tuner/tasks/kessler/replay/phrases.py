"""Readings and outputs in plain words: those that their sense or their policy declares, or else their terms' names."""

import math
import re
from collections.abc import Iterator, Sequence

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import And, Antecedent, Hedged, Is, Linear, Not, Or, System
from kessler_agent.fuzzy.terms import degrees_in
from kessler_agent.policies.declaration import Role
from kessler_agent.senses.declaration import ENDLESS
from kessler_tuner.report.pages import number
from kessler_tuner.tasks.kessler.replay.points import Readings, adds_up, held, level_of

NOTABLE_AMOUNT = 0.05  # Of what the ship can do.

Words = Sequence[tuple[float, str]]


def words_for(words: Words, value: float) -> str:
    return next((phrase for least, phrase in reversed(words) if value >= least), words[0][1])


def fill(phrase: str, value: float, unit: str = "", digits: int = 2, stress: str = "") -> str:
    phrase = phrase.replace("{}", stress + amount(value, unit, digits))
    return phrase.replace("{abs}", amount(abs(value), unit, digits)).replace("{number}", amount(value, "", digits))


def outcome(role: Role, value: float) -> str:
    """What a policy has reported, as a sentence. It may have none for this value."""
    words = [(0.0, role.outcomes)] if isinstance(role.outcomes, str) else sorted(role.outcomes.items())
    sentence = fill(words_for(words, value), value).rstrip(".") if words else ""
    return sentence and f"{sentence}."


def amount(value: float, unit: str, digits: int = 3) -> str:
    text = number(math.copysign(math.inf, value) if abs(value) >= ENDLESS else round(value, digits + 2), digits)
    return f"{text}{'' if unit.startswith('°') else ' '}{unit}".strip()


def digits_to_tell(one: float, other: float, least: int) -> int:
    return next((digits for digits in range(least, 9) if amount(one, "", digits) != amount(other, "", digits)), least)


def told_apart(one: float, other: float) -> tuple[str, str]:
    digits = digits_to_tell(one, other, 3)
    return amount(one, "", digits), amount(other, "", digits)


def signed_conditions(antecedent: Antecedent, sign: int = 1) -> Iterator[tuple[Is, int]]:
    """Each condition, with -1 if it strengthens the rule by being false."""
    if isinstance(antecedent, Is):
        yield antecedent, sign
    elif isinstance(antecedent, Not | Hedged):
        yield from signed_conditions(antecedent.part, -sign if isinstance(antecedent, Not) else sign)
    else:
        for part in antecedent.parts:
            yield from signed_conditions(part, sign)


class Conditions:
    """The words for one system's conditions."""

    def __init__(self, agent: Agent, system: System) -> None:
        self.variables = {each.name: each for each in system.inputs}
        self.senses = {name: agent.sense(name, system) for name in self.variables}

    def unit(self, name: str) -> str:
        sense = self.senses[name]
        return sense.unit if sense and sense.kind != "flag" and (sense.words or sense.unit != name) else ""

    def subject(self, name: str) -> str:
        sense = self.senses[name]
        return f"its {name}" if sense and sense.of_asteroid else name

    def words(self, name: str) -> Words:
        sense = self.senses[name]
        return sense.words if sense and sense.words else [(0.0, f"{self.subject(name)} is {{}}")]

    def degree(self, condition: Is, value: float) -> float:
        variable = self.variables[condition.variable]
        return degrees_in(variable.terms[condition.term], [held(value, variable)])[0]

    def truth(self, antecedent: Antecedent, readings: Readings) -> float:
        """By min and max, and without hedges, which is enough to tell the weakest part from the strongest."""
        if isinstance(antecedent, Is):
            return self.degree(antecedent, readings[antecedent.variable])
        if isinstance(antecedent, And | Or):
            return (min if isinstance(antecedent, And) else max)(self.truth(x, readings) for x in antecedent.parts)
        truth = self.truth(antecedent.part, readings)
        return 1.0 - truth if isinstance(antecedent, Not) else truth

    def why(self, antecedent: Antecedent, readings: Readings, holds: bool) -> list[tuple[Is, bool]]:
        """The conditions that make an antecedent hold, or keep it from holding, and whether each does so by holding."""
        if isinstance(antecedent, Is):
            return [(antecedent, holds)]
        if isinstance(antecedent, Not | Hedged):
            return self.why(antecedent.part, readings, holds != isinstance(antecedent, Not))
        parts = antecedent.parts
        if isinstance(antecedent, And) != holds:  # One part settles it.
            parts = ((max if holds else min)(parts, key=lambda part: self.truth(part, readings)),)
        return [each for part in parts for each in self.why(part, readings, holds)]

    def facts(self, antecedent: Antecedent, readings: Readings, holds: bool, asteroid: str) -> dict[str, str]:
        """Those conditions in words, by variable. "It" is the `asteroid`, in a sentence that is about the ship."""
        facts = {}
        for condition, by_holding in self.why(antecedent, readings, holds):
            name, sense = condition.variable, self.senses[condition.variable]
            facts[name] = self.phrase(condition, readings[name], by_holding)
            if sense and sense.of_asteroid:
                facts[name] = re.sub(
                    r"^it(s)\b|\bit\b", lambda it: f"{asteroid}’s" if it[1] else asteroid, facts[name], count=1
                )
        return facts

    def phrase(self, condition: Is, value: float, holds: bool) -> str:
        """A figure is "only" so much if it counts by being small. One that hardly fits its term is said not to."""
        name, degree = condition.variable, self.degree(condition, value)
        variable, sense, unit = self.variables[name], self.senses[name], self.unit(name)
        fits = degree >= (0.5 if holds else 1.0)
        if not (sense and sense.words):
            extent = "" if fits else "only partly " if degree else "not "
            return f"{self.subject(name)} is {extent}{condition.term} ({amount(value, unit, 2)})"
        words = words_for(sense.words, value)
        if "{" in words and not fits:
            counts = "only partly counts" if degree else "does not count"
            return f"{fill(words, value, unit)}, which {counts} as “{condition.term}”"
        small = self.degree(condition, variable.high) < self.degree(condition, max(0.0, variable.low))
        return fill(words, value, unit, stress="only " if small and round(value, 4) > 0.0 else "")

    def comparison(self, name: str, target: float, runner_up: float) -> str:
        words, unit, digits = self.words(name), self.unit(name), digits_to_tell(target, runner_up, 2)
        own, other = words_for(words, target), words_for(words, runner_up)
        if own != other:
            return f"{fill(own, target, unit)}, while for the runner-up {fill(other, runner_up, unit)}"
        phrase = own if "{" in own else f"{own} ({{}})"
        figure = amount(
            abs(runner_up) if "{abs}" in phrase else runner_up, "" if "{number}" in phrase else unit, digits
        )
        return f"{fill(phrase, target, unit, digits)}, against {figure} for the runner-up"


class Answers:
    """What the ship does at each output of a system."""

    def __init__(self, system: System, role: Role) -> None:
        self.system, self.role, output = system, role, system.output
        self.threshold = role.threshold(output.low, output.high) if role.choice else None
        self.least = NOTABLE_AMOUNT * (role.limit or max(abs(output.low), abs(output.high)))
        constant = {name: term for name, term in output.terms.items() if not isinstance(term, Linear)}
        self.levels = {name: level_of(system, term, {}) for name, term in constant.items()}
        if len(self.levels) < max(2, len(output.terms)):
            self.levels = {"low": output.low, "high": output.high}

    def __call__(self, output: float) -> tuple[str, float, int]:
        """The words; the level from which they hold; and 1 if they hold above it, -1 below it, or 0 near it."""
        name, (yes, no, neither) = self.system.name, (*self.role.words, "", "", "")[:3]
        if math.isnan(output):
            return f"Gives {name} no value", 0.0, 0
        if self.threshold is not None and output > self.threshold:
            return yes or f"Says yes to {name}", self.threshold, 1
        if self.threshold is not None:
            return no or f"Says no to {name}", self.threshold, -1
        if yes and no and abs(output) <= self.least:
            return neither or f"Keeps {name} near 0", 0.0, 0
        if yes and no:
            return (yes, 0.0, 1) if output > 0.0 else (no, 0.0, -1)
        if adds_up(self.system):
            baseline = self.system.output.baseline or 0.0
            return (
                f"Sets {name} to {amount(output, self.role.unit)}",
                baseline,
                (output > baseline) - (output < baseline),
            )
        return f"Sets {name} to {min(self.levels, key=lambda term: abs(self.levels[term] - output))}", output, 0
