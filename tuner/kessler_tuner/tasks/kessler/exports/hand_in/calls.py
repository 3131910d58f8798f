"""Universes and terms as the calls of NumPy and scikit-fuzzy that make them."""

from typing import Any, NamedTuple

import numpy as np

from kessler_agent.fuzzy.definition import plain_number
from kessler_agent.fuzzy.model import Curve, Term
from kessler_agent.fuzzy.universe import Universe, on_universe, universe_to_value
from kessler_tuner.tasks.kessler.controllers.takeover.shapes import call_of_term, points_of


class Spelling(NamedTuple):
    """What a file calls the two libraries."""

    numpy: str = "np"
    fuzz: str = "fuzz"

    def universe(self, points: Universe) -> str:
        value, low, high = universe_to_value(points), numbers(points[0]), numbers(points[-1])
        if isinstance(value, dict):
            return f"{self.numpy}.arange({low}, {points[-1] + value['step'] / 2:.12g}, {numbers(value['step'])})"
        return (
            f"{self.numpy}.linspace({low}, {high}, {value})"
            if isinstance(value, int)
            else f"{self.numpy}.array({value})"
        )

    def term(self, variable: str, term: Term, universe: Universe) -> str:
        """`variable` is the expression that gives the Antecedent or the Consequent."""
        if call := call_of_term(term):
            return f"{self.fuzz}.{call[0]}({variable}.universe, {', '.join(map(numbers, call[1]))})"
        if not (isinstance(term, Curve) and term.shape == "points" and term.height == 1.0):
            term = points_of(universe, np.array(on_universe(term, universe)))
        assert isinstance(term, Curve)
        if not term.numbers:
            return f"{self.numpy}.zeros(len({variable}.universe))"
        places, degrees = numbers(list(term.numbers[::2])), numbers(list(term.numbers[1::2]))
        return f"{self.numpy}.interp({variable}.universe, {places}, {degrees})"


def numbers(value: Any) -> str:
    return f"[{', '.join(map(numbers, value))}]" if isinstance(value, list) else repr(plain_number(value))
