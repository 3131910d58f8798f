"""What the parameters of one variable have in common."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NamedTuple

from kessler_agent.fuzzy.model import Consequent, Input
from kessler_spaces.parameters import Parameter, Plan, Values
from kessler_spaces.terms import Variable

Terms = Callable[[Values], dict[str, Consequent]]
"""Builds some of a variable's terms from the values of the parameters."""


class Scope(NamedTuple):
    plan: Plan
    prefix: str  # Of the parameters' names.
    variable: Variable
    tuned: frozenset[str]  # The other terms move only along with these, or if the space file bounds them.

    def only(self, names: Collection[str]) -> "Scope":
        """As if the variable had no other terms."""
        terms = {name: term for name, term in self.variable.terms.items() if name in names}
        return self._replace(variable=replace(self.variable, terms=terms))  # type: ignore[arg-type]

    def add_ordered(self, ordered: list[Parameter], terms: Collection[str]) -> slice:
        """Add parameters that shape `terms`, and return where their values lie."""
        group = "memberships" if isinstance(self.variable, Input) else "consequents"
        named = [replace(each, name=f"{self.prefix}.{each.name}") for each in ordered]
        indices = self.plan.add_ordered(named, "unused" if self.tuned.isdisjoint(terms) else group)
        return slice(indices.start, indices.stop)

    def add(self, parameter: Parameter, term: str) -> int:
        return int(self.add_ordered([parameter], [term]).start)
