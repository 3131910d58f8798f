"""The `python` export: rule bases as a module that needs only the standard library.

A plain TSK system, such as a scorecard, is written out as arithmetic. Any other is written as its definition, above a
copy of the inference that the tuner runs, so that it gives the same numbers.
"""

import inspect
import keyword
from collections.abc import Sequence

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.definition import plain_number, system_to_table
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import (
    And,
    Antecedent,
    Consequent,
    Curve,
    Hedged,
    Input,
    Is,
    Linear,
    Not,
    System,
    conditions,
    has_hedge,
    trapezoid,
)
from kessler_tuner.exchange.bundle import bundle, literal
from kessler_tuner.exchange.words import MISSING, word_key
from kessler_tuner.exchange.writing import safe_names

HEADER = '''"""Fuzzy rules, written by kessler-tuner. They need Python 3.10 or later, and nothing else.

rules(name=value, ...) returns each output by name. For a name with a space in it, write rules(**{"a name": value}).
"""

import unicodedata
from math import inf, nan, prod
'''
HELPERS = f'''def membership(x, a, b, c, d):
    """It rises from 0 at a to 1 at b, and falls from 1 at c to 0 at d."""
    if x < b and a > -inf:
        return max(0.0, (x - a) / (b - a)) if a < b else 0.0
    if x > c and d < inf:
        return max(0.0, (d - x) / (d - c)) if c < d else 0.0
    return 1.0


def probor(truths):
    return 1.0 - prod(1.0 - truth for truth in truths)


def given(inputs, name):
    for key, value in inputs.items():
        if word_key(key) == word_key(name):
            return value
    raise ValueError(f"Give a value for {{name}}.")


def number(inputs, name, low=-inf, high=inf, missing=None):
    value = given(inputs, name)
    if value is None or word_key(value) in {MISSING!r}:
        if missing is None:
            raise ValueError(f"Give a number for {{name}}.")
        value = missing
    return min(max(float(value), low), high)


def word(inputs, name, words):
    """The one of these words that was given, or None for any other."""
    return {{word_key(each): each for each in words}}.get(word_key(given(inputs, name)))


{inspect.getsource(word_key)}'''
ACT = '''def act(observation):
    """The action to give the environment's step()."""
    names = {observations!r}
    values = observation if getattr(observation, "ndim", isinstance(observation, (list, tuple))) else [observation]
    outputs = rules(**dict(zip(names, values, strict=True)))
    return {action}
'''
JOINS = {"min": "min({})", "max": "max({})", "product": "prod([{}])", "probor": "probor([{}])"}
OWN_NAMES = "inputs fired total strength value membership probor given number word min max sum prod inf nan"
RESERVED = {*map(str.lower, keyword.kwlist), *OWN_NAMES.split()}


def python_module(agent: Agent, systems: Sequence[System]) -> str:
    functions = safe_names([f"output_{system.name}" for system in systems], RESERVED).values()
    lines = ["def rules(**inputs):", "    outputs = {}"]
    for system, function in zip(systems, functions, strict=True):
        lines.append(f"    outputs[{system.name!r}] = {function}(inputs | outputs)")
    for answer, classes in agent.classes.items():
        if set(classes.values()) <= {system.name for system in systems}:
            lines.append(f"    classes = {classes!r}")
            lines.append(f"    outputs[{answer!r}] = max(classes, key=lambda each: outputs[classes[each]])")
    parts = ["\n".join([*lines, "    return outputs\n"])]
    if agent.observations and len(systems) == len(agent.systems):
        parts.insert(0, act_function(agent))
    for system, function in zip(systems, functions, strict=True):
        body = Arithmetic(system).lines() if is_plain(system) else by_inference(system)
        parts.append("\n    ".join([f"def {function}(inputs):", *body]) + "\n")
    parts.append(HELPERS)
    if not all(map(is_plain, systems)):
        parts.append(bundle(["kessler_agent.fuzzy.definition", "kessler_agent.fuzzy.evaluation"]))
        definitions = {system.name: system_to_table(system) for system in systems if not is_plain(system)}
        parts.insert(1, f"SYSTEMS = {literal(definitions)}\n")
        parts.append(
            "RULE_BASES = {name: RuleBase([system_from_table(name, each)]) for name, each in SYSTEMS.items()}\n"
        )
    return "\n\n".join([HEADER, *parts])


def act_function(agent: Agent) -> str:
    if agent.classes:
        answer, classes = next(iter(agent.classes.items()))
        action = f"{list(classes)!r}.index(outputs[{answer!r}])"
        action += f" + {agent.first_action}" if agent.first_action else ""
    else:
        action = f"[outputs[name] for name in {[system.name for system in agent.systems]!r}]"
    return ACT.format(observations=list(agent.observations), action=action)


def is_plain(system: System) -> bool:
    curved = any(x.universe or any(isinstance(term, Curve) for term in x.terms.values()) for x in system.inputs)
    hedged = any(rule.hedges or has_hedge(rule.antecedent) for rule in system.rules)
    usual = system.conjunction in JOINS and system.disjunction in JOINS and system.aggregation == "sum"
    return system.inference == "tsk" and usual and not (curved or hedged or system.threshold)


def inputs_read(system: System) -> list[Input]:
    names = RuleBase([system]).inputs
    return [each for each in system.inputs if each.name in names]


def reading(variable: Input) -> str:
    if variable.words:
        return f"word(inputs, {variable.name!r}, {list(variable.terms)!r})"
    arguments = [f"inputs, {variable.name!r}"]
    if variable.clamp:
        arguments.append(f"{plain_number(variable.low)}, {plain_number(variable.high)}")
    if variable.missing is not None:
        arguments.append(f"missing={plain_number(variable.missing)}")
    return f"number({', '.join(arguments)})"


def by_inference(system: System) -> list[str]:
    lines = ["values = {"]
    for each in inputs_read(system):
        value = f"{[None, *each.terms]!r}.index({reading(each)})" if each.words else reading(each)
        lines.append(f"    {each.name!r}: {value},")
    return [*lines, "}", f"return RULE_BASES[{system.name!r}](**values)[{system.name!r}]"]


class Arithmetic:
    """A plain system as the body of a function."""

    def __init__(self, system: System) -> None:
        self.system, self.inputs = system, {each.name: each for each in inputs_read(system)}
        used = dict.fromkeys(each for rule in system.rules for each in conditions(rule.antecedent))
        # A line break cannot be in a user's name, so these differ from each other and from the inputs'.
        self.labels = {each: f"{each.variable}\nis\n{each.term}" for each in used}
        self.names = safe_names([*self.inputs, *self.labels.values()], RESERVED)

    def lines(self) -> list[str]:
        system, output = self.system, self.system.output
        lines = [f"{self.names[name]} = {reading(variable)}" for name, variable in self.inputs.items()]
        lines += [f"{self.names[label]} = {self.membership(each)}" for each, label in self.labels.items()]
        lines.append("fired = [  # What each rule concludes, and its strength.")
        for rule in system.rules:
            strength = self.truth(rule.antecedent)
            weighted = strength if rule.weight == 1.0 else f"{rule.weight!r} * {strength}"
            lines.append(f"    ({self.consequent(output.terms[rule.consequent])}, {weighted}),")
        lines += ["]", "total = sum(value * strength for value, strength in fired)"]
        if output.baseline is not None:
            result = f"{plain_number(output.baseline)} + total"
        else:
            lines.append("strength = sum(strength for _, strength in fired)")
            result = "total" if system.defuzzifier == "weighted_sum" else "total / strength"
            result += f" if strength > 0 else {output.default!r}"
        return [
            *lines,
            f"return min(max({result}, {output.low!r}), {output.high!r})" if output.clamp else f"return {result}",
        ]

    def membership(self, condition: Is) -> str:
        variable, name = self.inputs[condition.variable], self.names[condition.variable]
        if variable.words:
            return f"float({name} == {condition.term!r})"
        term = variable.terms[condition.term]
        assert isinstance(term, tuple)
        return f"membership({name}, {', '.join(str(plain_number(corner)) for corner in trapezoid(term))})"

    def truth(self, antecedent: Antecedent) -> str:
        assert not isinstance(antecedent, Hedged)
        if isinstance(antecedent, Is):
            return self.names[self.labels[antecedent]]
        if isinstance(antecedent, Not):
            return f"(1 - {self.truth(antecedent.part)})"
        join = JOINS[self.system.conjunction if isinstance(antecedent, And) else self.system.disjunction]
        return join.format(", ".join(map(self.truth, antecedent.parts)))

    def consequent(self, term: Consequent) -> str:
        if isinstance(term, Linear):
            slopes = [f"{plain_number(slope)} * {self.names[name]}" for name, slope in term.slopes.items()]
            return " + ".join([str(plain_number(term.constant)), *slopes])
        assert isinstance(term, float | int)
        return str(plain_number(term))
