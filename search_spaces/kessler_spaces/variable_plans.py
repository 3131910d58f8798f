"""Which parameters each of an agent's variables gets."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import Input, Linear, System, conditions
from kessler_spaces.blanks import blank_terms, plan_blank, plan_linear
from kessler_spaces.parameters import Plan, Values
from kessler_spaces.sampled import SampledPlan
from kessler_spaces.scope import Scope
from kessler_spaces.shapes import plan_shapes
from kessler_spaces.terms import OUTPUT, Variable, has_shapes, tops
from kessler_spaces.words import kind_of

Builder = Callable[[Values], Any]
"""Builds an input or an output from the values of the parameters."""


class VariablePlans:
    """A variable with a universe is planned once, however many systems share it. `outputs` says which outputs are."""

    def __init__(self, plan: Plan, agent: Agent, outputs: Mapping[str, str], graded: Collection[str]) -> None:
        self.plan, self.agent, self.outputs, self.graded = plan, agent, outputs, graded
        self.builders: dict[object, Builder] = {}

    def builder(self, system: System, variable: Variable, keep_ends: bool = False) -> Builder:
        if isinstance(variable, Input) and variable.words:
            return lambda values: variable
        scope = self.scope_of(system, variable)
        if (key := (type(variable), scope.prefix, repr(variable.terms), variable.universe)) not in self.builders:
            self.builders[key] = self.plan_terms(system, scope, keep_ends)
        return self.builders[key]

    def scope_of(self, system: System, variable: Variable) -> Scope:
        """A shared variable is named after its first system. A rule that is still to be learnt may use any term."""
        systems = self.agent.systems if variable.universe else (system,)
        if isinstance(variable, Input):
            rules = [(each.name, rule) for each in systems if variable in each.inputs for rule in each.rules]
            uses = [
                (name, x.term) for name, r in rules for x in conditions(r.antecedent) if x.variable == variable.name
            ]
            prefix, used = f"{uses[0][0] if uses else system.name}.{variable.name}", {term for _, term in uses}
        else:
            first = self.outputs.get(system.name, system.name)
            sharing = [each for each in systems if self.outputs.get(each.name, each.name) == first]
            prefix, used = f"{first}.{OUTPUT}", {rule.consequent for each in sharing for rule in each.rules}
        return Scope(
            self.plan, prefix, variable, frozenset(variable.terms if self.plan.settings.learns_rules else used)
        )

    def plan_terms(self, system: System, scope: Scope, keep_ends: bool) -> Builder:
        variable, settings = scope.variable, self.plan.settings
        is_graded = isinstance(variable, Input) and variable.name in self.graded
        kind = kind_of(self.agent, variable)
        kind = "measure" if kind == "flag" and is_graded else kind
        blank = [] if isinstance(variable, Input) else blank_terms(variable)
        meant = scope.only(variable.terms.keys() - blank)
        if kind == "flag" and settings.keeps_meaning:
            meant = meant._replace(tuned=frozenset())
        start: Any = variable  # What its moved terms go into.
        if variable.universe and has_shapes(variable):
            sampled = SampledPlan(meant)
            start = replace(variable, low=sampled.universe[0], high=sampled.universe[-1], universe=sampled.universe)
            parts = [sampled.plan_axis(names, mirrored) for names, mirrored in sampled.axes()]
        elif settings.free_triangles:
            parts = [plan_shapes(meant.only([name]), kind, keep_ends) for name in tops(meant.variable)]
        else:
            parts = [plan_shapes(meant, kind, keep_ends)]
        parts += [plan_linear(scope, system, x) for x, term in meant.variable.terms.items() if isinstance(term, Linear)]
        parts += [plan_blank(scope, system, name) for name in blank]

        def build(values: Values) -> Variable:
            terms: dict[str, Any] = dict(variable.terms)
            for part in parts:
                terms |= part(values)
            return variable if terms == variable.terms else replace(start, terms=terms)

        return build
