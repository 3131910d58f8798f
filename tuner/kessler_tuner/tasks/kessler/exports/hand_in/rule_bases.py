"""A Mamdani rule base of ours, written as scikit-fuzzy's ControlSystems."""

import inspect
import keyword
import logging
import math
import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kessler_agent.errors import InputError, located
from kessler_agent.fuzzy import operators
from kessler_agent.fuzzy.model import And, Antecedent, Hedge, Input, Is, Not, Or, System, conditions, unhedged
from kessler_agent.fuzzy.outline_data import hedge_code
from kessler_agent.fuzzy.universe import evenly, is_sampled, on_universe
from kessler_spaces.grid import is_multiple
from kessler_spaces.terms import bends
from kessler_tuner.exchange.vocabulary import FUZZYLITE_THRESHOLD
from kessler_tuner.runtime.packages import install_command
from kessler_tuner.tasks.kessler.controllers.takeover.conversion import DEFUZZIFIERS, distinct
from kessler_tuner.tasks.kessler.controllers.takeover.shapes import points_of
from kessler_tuner.tasks.kessler.exports.hand_in.calls import Spelling, numbers
from kessler_tuner.tasks.kessler.exports.hand_in.checks import errors_of
from kessler_tuner.tasks.kessler.exports.hand_in.in_place import quoted

IMPORTS = "import numpy as np\nimport skfuzzy as fuzz\nfrom skfuzzy import control as ctrl"
INTERVALS = range(200, 1001)  # Of a new universe: the fewest that put a point on every corner, or else the most.
RESERVED = ("np", "fuzz", "ctrl", "self", "rules", "nan", *(word.casefold() for word in keyword.kwlist))
NORMS = {"min": "np.fmin", "max": "np.fmax", "product": "np.multiply", "sum": "np.add"}
NORMS |= {"probor": "lambda a, b: a + b - a * b"}
BASE = '''class FuzzyRules:
    """Call it with a value for each input, and it returns a dict of the outputs."""

    def __call__(self, /, **inputs):
        outputs = {{}}
        for name in self.systems:
            outputs[name] = self.output(name, {{**inputs, **outputs}})
        return outputs

    def output(self, name, values):
        system = self.systems[name]
        simulation = ctrl.ControlSystemSimulation(system, flush_after_run={flush})
        simulation.inputs({{each.label: values[each.label] for each in system.antecedents}})
        simulation.compute(){unusual}
        return simulation.output.get(name, self.defaults[name])
'''
UNUSUAL = """
        if name in self.operators:  # A ControlSystem only cuts terms off, takes the highest, and integrates that.
            (implication, aggregation, by_points), [output] = self.operators[name], system.consequents
            outline = np.zeros(len(output.universe))
            for rule in system.rules:
                [conclusion] = rule.consequent
                outline = aggregation(outline, implication(conclusion.activation[simulation], conclusion.term.mf))
            if outline.any() and by_points:
                simulation.output[name] = np.average(output.universe, weights=outline)
            elif outline.any():
                simulation.output[name] = fuzz.defuzz(output.universe, outline, output.defuzzify_method)
        simulation.reset()"""

log = logging.getLogger(__name__)


def library_for(systems: Sequence[System]) -> str:
    """What the classes of `rules_class` need before them."""
    unusual = any(map(is_unusual, systems))
    norms = {name for s in systems for name in (s.conjunction, s.disjunction, s.implication, s.aggregation)}
    codes = "\n".join(f"{name} = {code}" for name, code in vars(operators).items() if isinstance(code, int))
    formulas = [codes, *map(inspect.getsource, (operators.t_norm, operators.s_norm))] if norms - NORMS.keys() else []
    base = BASE.format(flush=2 if unusual else 1, unusual=UNUSUAL if unusual else "")
    return "\n\n\n".join(each.strip() for each in [IMPORTS, *formulas, base])


def is_unusual(system: System) -> bool:
    methods = system.implication, system.aggregation, system.centroid
    return methods != ("min", "max", "exact") and not is_sampled(system)


def rules_class(name: str, systems: Sequence[System]) -> str:
    lines = ["self.systems, self.defaults, self.operators = {}, {}, {}"]
    for system in systems:
        with located(f'system "{system.name}"'):
            lines += ["", *SystemSource(system).lines()]
    return f"class {name}(FuzzyRules):\n    def __init__(self):\n" + textwrap.indent("\n".join(lines), " " * 8) + "\n"


def check_rules(systems: Sequence[System]) -> None:
    if command := install_command(["skfuzzy"]):
        raise InputError(f"The file is checked in scikit-fuzzy. To install what is missing:\n{command}")
    names: dict[str, Any] = {}
    exec(f"{library_for(systems)}\n\n{rules_class('Rules', systems)}", names)  # Users' text is only in its literals.
    rules = names["Rules"]()
    error = max(errors_of(systems, lambda case: rules(**case)))
    log.info("In scikit-fuzzy, its outputs are within %.2g%% of their ranges of ours.", 100.0 * error)


class SystemSource:
    def __init__(self, system: System) -> None:
        if system.inference != "mamdani":
            raise InputError("scikit-fuzzy has only Mamdani inference, and this is TSK. Convert it to Mamdani first.")
        hedged_strength = system.hedging != "term" and any(rule.hedges for rule in system.rules)
        if system.threshold > FUZZYLITE_THRESHOLD or hedged_strength:
            raise InputError("scikit-fuzzy has no threshold or hedge for a rule's strength. Remove it.")
        self.system = system
        read = {each.variable for rule in system.rules for each in conditions(rule.antecedent)}
        self.variables: dict[str, Any] = {each.name: with_universe(each) for each in system.inputs if each.name in read}
        output, count = system.output, system.samples
        if is_unusual(system) and system.centroid != "exact":  # Its own samples.
            margin = (output.high - output.low) / count / 2.0 if system.centroid == "midpoints" else 0.0
            output = replace(output, universe=evenly(output.low + margin, output.high - margin, count))
        self.variables[system.name] = with_universe(output)
        taken = set(RESERVED)
        spelt = {name: re.sub(r"^(?=\d)|\W", "_", name, flags=re.ASCII) for name in self.variables}
        self.names = {name: distinct(each, taken) for name, each in spelt.items()}

    def lines(self) -> list[str]:
        system, spelling, name = self.system, Spelling(), quoted(self.system.name)
        norms = {"and_func": system.conjunction, "or_func": system.disjunction}
        extra = "".join(f", {key}={norm(each)}" for key, each in norms.items() if each not in ("min", "max"))
        rules = []
        for rule in system.rules:  # First, as a hedge adds a term.
            conclusion = self.term(system.name, rule.consequent, rule.hedges)
            if rule.weight != 1:
                conclusion += f" % {rule.weight!r}"
            rules.append(f"    ctrl.Rule({self.condition(rule.antecedent)}, {conclusion}{extra}),")
        lines, method = [], next(key for key, each in DEFUZZIFIERS.items() if each == system.defuzzifier)
        for label, variable in self.variables.items():
            kind, more = ("Antecedent", "") if isinstance(variable, Input) else ("Consequent", f', "{method}"')
            own = self.names[label]
            lines.append(f"{own} = ctrl.{kind}({spelling.universe(variable.universe)}, {quoted(label)}{more})")
            lines += [
                f"{own}[{quoted(k)}] = {spelling.term(own, x, variable.universe)}" for k, x in variable.terms.items()
            ]
        if is_unusual(system):
            by_points = system.defuzzifier == "centroid" and system.centroid in ("points", "midpoints")
            lines.append(
                f"self.operators[{name}] = ({norm(system.implication)}, {norm(system.aggregation)}, {by_points})"
            )
        elif system.aggregation != "max":
            lines.append(f"{self.names[system.name]}.accumulation_method = {norm(system.aggregation)}")
        default = "np.nan" if math.isnan(system.output.default) else numbers(system.output.default)
        default = f"self.defaults[{name}] = {default}  # When no rule fires."
        return [*lines, f"self.systems[{name}] = ctrl.ControlSystem([", *rules, "])", default]

    def condition(self, antecedent: Antecedent, inner: bool = False) -> str:
        if isinstance(antecedent, Not):
            return f"~{self.condition(antecedent.part, True)}"
        hedges, plain = unhedged(antecedent)
        if isinstance(plain, Is):
            return self.term(plain.variable, plain.term, hedges)
        assert isinstance(plain, And | Or)
        joined = (" & " if isinstance(plain, And) else " | ").join(self.condition(each, True) for each in plain.parts)
        return f"({joined})" if inner else joined

    def term(self, label: str, term: str, hedges: Sequence[Hedge]) -> str:
        """scikit-fuzzy has no hedges, so "very near" becomes a term of its own."""
        variable = self.variables[label]
        degrees = on_universe(variable.terms[term], variable.universe) if hedges else []
        for hedge in reversed(hedges):
            degrees, term = [operators.hedge_degree(*hedge_code(hedge), x) for x in degrees], f"{hedge} {term}"
        if hedges:
            variable.terms[term] = points_of(variable.universe, np.array(degrees).round(6))
        return f"{self.names[label]}[{quoted(term)}]"


def norm(name: str) -> str:
    function = "t_norm" if name in operators.T_NORMS else "s_norm"
    return NORMS.get(name) or f"np.vectorize(lambda a, b: {function}({operators.NORMS[name]}, a, b), otypes=[float])"


def with_universe(variable: Any) -> Any:
    """A copy with a universe, and with shoulders that end at the ends of the range."""
    low, high, places = variable.low, variable.high, bends(variable)
    fits = (count for count in INTERVALS if all(is_multiple(x - low, (high - low) / count) for x in places))

    def ended(term: Any) -> Any:
        if not isinstance(term, tuple) or all(map(math.isfinite, term)):
            return term
        a, b, c, d = term[0], term[1], term[-2], term[-1]
        return *((min(low, c),) * 2 if math.isinf(a) else (a, b)), *((max(high, b),) * 2 if math.isinf(d) else (c, d))

    universe = variable.universe or evenly(low, high, next(fits, INTERVALS[-1]) + 1)
    return replace(variable, universe=universe, terms={name: ended(term) for name, term in variable.terms.items()})
