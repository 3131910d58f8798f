"""What a user's code or a trend ties together, and a space must therefore keep together."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import System
from kessler_spaces.parameters import Parameter, Values

SWEEPS = 40
ROUNDING = 1e-9  # Of a step.


class Order(NamedTuple):
    """A linear constraint: the gap between two numbers, such as corners that genes set, may not fall below 0."""

    gap: float  # At the start.
    slopes: Mapping[str, float]  # How far the gap grows as each parameter does.


class Links(NamedTuple):
    outputs: Mapping[str, str] = {}  # The earlier system whose output is the very same variable as a system's.
    orders: Sequence[Order] = ()
    systems_of: Callable[[Agent], Sequence[System] | None] | None = None  # What genes build, unless that fails.


class Ordering:
    """Moves values to nearby ones that keep every order."""

    def __init__(self, orders: Sequence[Order], parameters: Sequence[Parameter]) -> None:
        self.indices = [i for i, each in enumerate(parameters) if any(each.name in order.slopes for order in orders)]
        tied = [parameters[index] for index in self.indices]
        slopes = [[order.slopes.get(each.name, 0.0) for each in tied] for order in orders]
        self.slopes = np.array(slopes).reshape(len(orders), len(tied))
        self.gaps = np.array([order.gap for order in orders])
        self.start, self.step = np.array([x.start for x in tied]), np.array([x.step for x in tied])
        self.low, self.high = np.array([x.low for x in tied]), np.array([x.high for x in tied])

    def gaps_at(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """A gap that is short only by rounding counts as closed."""
        slack = ROUNDING * np.abs(self.slopes) @ self.step
        return np.asarray(self.gaps + (values - self.start) @ self.slopes.T + slack)

    def holds(self, values: Values) -> bool:
        return bool((self.gaps_at(np.array([values[index] for index in self.indices])) >= 0.0).all())

    def apply(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        if not self.indices:
            return rows
        for row in rows:
            row[self.indices] = self.nearest(row[self.indices])
        return rows

    def nearest(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each broken order in turn pushes its parameters apart. What that cannot mend goes back to its start."""
        for sweep in range(SWEEPS + len(values)):
            broken = np.flatnonzero(self.gaps_at(values) < 0.0)
            if not len(broken):
                break
            for index in broken:
                slopes, gap = self.slopes[index], self.gaps_at(values)[index]
                push = slopes * self.step * (np.where(slopes > 0.0, self.high, self.low) != values)
                if gap < 0.0 and sweep < SWEEPS and push.any():
                    steps = np.sign(push) * np.ceil(np.abs(gap * push) / (push @ push))
                    values = np.clip(np.round(values + steps * self.step, 12), self.low, self.high)
                elif gap < 0.0:
                    values = np.where(slopes != 0.0, self.start, values)
        return values
