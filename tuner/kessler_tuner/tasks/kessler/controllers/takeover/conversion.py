"""A scikit-fuzzy ControlSystem as systems of ours, one for each consequent, which give the very same outputs."""

import hashlib
import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from kessler_agent.errors import InputError
from kessler_agent.fuzzy.definition import MAX_NAME_LENGTH
from kessler_agent.fuzzy.model import And, Antecedent, Input, Is, Not, Or, Output, Rule, System, Term
from kessler_agent.fuzzy.operators import NORMS, S_NORMS, T_NORMS, s_norm, t_norm
from kessler_agent.fuzzy.universe import Universe, universe_from_value
from kessler_tuner.tasks.kessler.controllers.takeover.shapes import Samples, points_of

DEFUZZIFIERS = {
    "centroid": "centroid",
    "bisector": "bisector",
    "mom": "mean_of_maximum",
    "som": "smallest_of_maximum",
    "lom": "largest_of_maximum",
}
DEGREES = ((0.5, 0.25), (0.7, 0.9), (0.0, 0.6), (1.0, 0.3))  # At which an operator is tried.

Key = tuple[str, int]  # A fingerprint, and how many with the same one the constructor had made before.
Variable = Any  # An Antecedent or a Consequent.
Shaper = Callable[[Universe, Samples, bool], Term]  # The last argument asks for the very same bits.


class Components(NamedTuple):
    """What a ControlSystem is made of, each in the order in which its rules bring it in."""

    rules: list[Any]
    inputs: list[Variable]
    outputs: list[Variable]

    @property
    def variables(self) -> list[Variable]:
        return self.inputs + self.outputs


def parts_of(control: Any) -> Components:
    rules = getattr(control, "added", None)  # A DeferredSystem need not build its graph for this.
    if rules is None:
        rules = [node for node in control.graph if hasattr(node, "antecedent_terms")]
    inputs = dict.fromkeys(term.parent for rule in rules for term in rule.antecedent_terms)
    outputs = dict.fromkeys(each.term.parent for rule in rules for each in rule.consequent)
    return Components(list(rules), list(inputs), list(outputs))


def fingerprint(parts: Components) -> str:
    """The same for two systems that give the same outputs for the same reasons."""
    facts: list[Any] = []
    for rule in parts.rules:
        conclusions = [(each.term.parent.label, each.term.label, each.weight) for each in rule.consequent]
        facts += [written(rule.antecedent), conclusions, rule.and_func(*DEGREES[0]), rule.or_func(*DEGREES[0])]
    facts += [(each.defuzzify_method, accumulation(each)(*DEGREES[0])) for each in parts.outputs]
    digest = hashlib.sha256(repr([facts, len(replaced_terms(parts))]).encode())
    for variable in parts.variables:
        digest.update(repr((variable.label, list(variable.terms))).encode())
        for numbers in (variable.universe, *(term.mf for term in variable.terms.values())):
            digest.update(np.asarray(numbers, np.float32).tobytes())  # Machines differ in the last bits of a curve.
    return digest.hexdigest()


def replaced_terms(parts: Components) -> list[Any]:
    """Terms that rules hold, though their variable has since been given others in their place."""
    terms = [term for rule in parts.rules for term in (*rule.antecedent_terms, *(c.term for c in rule.consequent))]
    return [term for term in terms if term.parent.terms.get(term.label) is not term]


def written(node: Any) -> Any:
    if node is None or not hasattr(node, "kind"):
        return node and (node.parent.label, node.label)
    return node.kind, written(node.term1), written(node.term2)


def accumulation(output: Variable) -> Any:
    return getattr(output, "accumulation_method", max)


def distinct(label: object, taken: set[str]) -> str:
    """A name of ours for a label, which is not yet among those `taken` in any letter case, and now is."""
    name = " ".join("".join(c if c.isprintable() else " " for c in str(label)).split())[: MAX_NAME_LENGTH - 9] or "_"
    name = next(x for n in count(1) if (x := f"{name}_{n}" if n > 1 else name).casefold() not in taken)
    taken.add(name.casefold())
    return name


class Converter:
    """Converts the systems of one controller. An input that they share keeps one name, and all else is kept apart."""

    def __init__(self, shaper: Shaper = lambda universe, degrees, _: points_of(universe, degrees)) -> None:
        self.shaper = shaper
        self.taken: set[str] = set()
        self.inputs: dict[Variable, Input] = {}
        self.exact: set[Variable] = set()

    def expect(self, every: Iterable[Components]) -> None:
        """Any defuzzifier but the centroid jumps with the last bit of each term that leads to them."""
        for parts in every:
            if any(str(each.defuzzify_method).lower() != "centroid" for each in parts.outputs):
                self.exact.update(parts.variables)

    def convert(self, parts: Components) -> list[System]:
        """A system for each output, with every input. InputError says why there can be none."""
        if not parts.rules:
            raise InputError("It has no rules.")
        for variable in parts.variables:
            if (variable in parts.inputs) == hasattr(variable, "accumulation_method") or (
                variable in parts.inputs and variable in parts.outputs
            ):
                raise InputError(f'"{variable.label}" is a condition of one rule and a conclusion of another.')
        if stale := replaced_terms(parts):
            raise InputError(f'"{stale[0].label}" of "{stale[0].parent.label}" was replaced after a rule had taken it.')
        for variables in (parts.inputs, parts.outputs):
            if len({each.label for each in variables}) < len(variables):
                raise InputError("Two of its variables have the same label.")
        for variable in parts.inputs:
            if variable not in self.inputs:
                universe, terms = self.sampled(variable)
                name = distinct(variable.label, self.taken)
                self.inputs[variable] = Input(name, universe[0], universe[-1], terms, universe=universe)
        return [self.system(parts, output) for output in parts.outputs]

    def system(self, parts: Components, output: Variable) -> System:
        own = [(rule, each) for rule in parts.rules for each in rule.consequent if each.term.parent is output]
        if odd := [each.weight for _, each in own if not 0.0 <= each.weight <= 1.0]:
            raise InputError(f"A rule has the weight {odd[0]:g}, which is not from 0 to 1.")
        if str(output.defuzzify_method).lower() not in DEFUZZIFIERS:
            raise InputError(f'"{output.label}" has the defuzzify_method "{output.defuzzify_method}".')
        universe, terms = self.sampled(output)
        names = dict(zip(output.terms, terms, strict=True))
        rules = [Rule(self.antecedent(r.antecedent), names[each.term.label], float(each.weight)) for r, each in own]
        return System(
            conjunction=operator([r.and_func for r, _ in own if joins(r.antecedent, "and")], T_NORMS, "and_func"),
            disjunction=operator([r.or_func for r, _ in own if joins(r.antecedent, "or")], S_NORMS, "or_func"),
            aggregation=operator([accumulation(output)], {**S_NORMS, "sum": NORMS["sum"]}, "accumulation_method"),
            defuzzifier=DEFUZZIFIERS[output.defuzzify_method.lower()],
            name=distinct(output.label, self.taken),
            inference="mamdani",
            inputs=tuple(self.inputs[each] for each in parts.inputs),
            output=Output(universe[0], universe[-1], {**terms}, math.nan, universe=universe),
            rules=tuple(rules),
        )

    def sampled(self, variable: Variable) -> tuple[Universe, dict[str, Term]]:
        points = np.asarray(variable.universe, float).ravel().tolist()
        if len(points) == 1:
            fix = "The last number of np.linspace is a count of points. For a step, use np.arange."
            raise InputError(f'The universe of "{variable.label}" has only one point. {fix}')
        try:
            universe = universe_from_value(points, min(points, default=0.0), max(points, default=0.0))
        except InputError as error:
            raise InputError(error.problem, f'the universe of "{variable.label}"') from None
        terms, taken = {}, set[str]()
        for label, term in variable.terms.items():
            degrees = np.asarray(term.mf, float)
            if degrees.shape != (len(universe),) or not ((degrees >= 0.0) & (degrees <= 1.0)).all():
                raise InputError(f'"{label}" of "{variable.label}" has a degree that is not from 0 to 1.')
            terms[distinct(label, taken)] = self.shaper(universe, degrees, variable in self.exact)
        return universe, terms

    def antecedent(self, node: Any) -> Antecedent:
        if not hasattr(node, "kind"):
            variable = self.inputs[node.parent]
            return Is(variable.name, dict(zip(node.parent.terms, variable.terms, strict=True))[node.label])
        if node.kind == "not":
            return Not(self.antecedent(node.term1))
        kind, first = And if node.kind == "and" else Or, self.antecedent(node.term1)
        return kind((*(first.parts if isinstance(first, kind) else [first]), self.antecedent(node.term2)))


def joins(node: Any, kind: str) -> bool:
    return hasattr(node, "kind") and (node.kind == kind or joins(node.term1, kind) or joins(node.term2, kind))


def operator(functions: list[Callable[[float, float], float]], known: Mapping[str, int], kind: str) -> str:
    """The name of the norm that all these functions are."""
    for name, code in known.items():
        norm = t_norm if name in T_NORMS else s_norm
        with suppress(TypeError, ValueError):
            if all(abs(each(a, b) - norm(code, a, b)) < 1e-12 for each in set(functions) for a, b in DEGREES):
                return name
    raise InputError(f"Its {kind} is none of the usual norms, or is not the same in all of an output's rules.")
