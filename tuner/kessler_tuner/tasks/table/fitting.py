"""A rule base that the user brings: the least-squares fit of its consequents, as in ANFIS."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.linalg import qr
from scipy.optimize import lsq_linear

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import System
from kessler_spaces.grid import round_steps
from kessler_spaces.growth.terms import Floats, rounded
from kessler_spaces.space import Space
from kessler_spaces.terms import OUTPUT
from kessler_tuner.runtime.inference import infer_batch

Columns = Mapping[str, Floats]

MOST_COEFFICIENTS = 1_000  # Of one system. More are left to the search.
PULL = 1e-2  # Towards the start, as errors of one step in one row. It settles what the rows say nothing of.
FIRMNESS = 1e4  # Of an order between two constants, against the errors of all the rows.


def with_fitted_consequents(agent: Agent, space: Space, columns: Columns) -> Agent:
    """Within the space's bounds and orders, and on its round steps. `agent` may have other terms and rules."""
    values = space.raw_values(space.start[None])[0]
    for system in agent.systems:
        prefixes = f"{system.name}.{OUTPUT}.", f"{system.name}.baseline"
        own = [place for place, each in enumerate(space.parameters) if each.name.startswith(prefixes)]
        is_tsk = system.inference == space.agent.system(system.name).inference == "tsk"
        if is_tsk and system.name in columns and 0 < len(own) <= MOST_COEFFICIENTS:
            agent = agent.with_system(fitted_system(agent, system, space, values, own, columns))
    return agent


def fitted_system(
    agent: Agent, system: System, space: Space, values: Floats, own: list[int], columns: Columns
) -> System:
    """The output is linear in these parameters. The unknowns are how many steps each moves from its start."""
    cube, parameters = space.cube, [space.parameters[place] for place in own]
    starts, steps = values[cube.free[own]], np.array([each.step for each in parameters])

    def moved_by(moves: Floats) -> System:
        moved = values.copy()
        moved[cube.free[own]] = [rounded(x, step) for x, step in zip(starts + moves * steps, steps, strict=True)]
        moved[cube.images] = -moved[cube.leaders]
        output = space.build(moved.tolist()).system(system.name).output
        return replace(system, output=replace(output, terms=system.output.terms | output.terms))

    def outputs(moves: Floats) -> Floats:
        moved = moved_by(moves)
        unclamped = agent.with_system(replace(moved, output=replace(moved.output, clamp=False)))
        return infer_batch(RuleBase(unclamped.systems), columns)[system.name]

    at_start, size = outputs(np.zeros(len(own))), round_steps(system.output.high - system.output.low)[0]
    design = np.nan_to_num([outputs(move) - at_start for move in np.eye(len(own))]).T / size
    errors = np.nan_to_num(columns[system.name] - at_start) / size
    lows = np.round([(each.low - start) / each.step for each, start in zip(parameters, starts, strict=True)])
    highs = np.round([(each.high - start) / each.step for each, start in zip(parameters, starts, strict=True)])
    ordered = [
        (own.index(a), own.index(b))
        for run in cube.sorted_runs
        for a, b in pairwise(range(run.start, run.stop))
        if a in own
    ]
    gaps = {(a, b): round((parameters[b].gap - starts[b] + starts[a]) / steps[b]) for a, b in ordered}
    return moved_by(whole_least_squares(design, errors, lows, highs, gaps))


def whole_least_squares(
    design: Floats, wanted: Floats, lows: Floats, highs: Floats, gaps: Mapping[tuple[int, int], int]
) -> Floats:
    """Whole numbers x within bounds for which design @ x is near to what is wanted, with x[b] - x[a] >= gaps[a, b]."""
    count = len(lows)
    [reduced] = qr(np.block([[design, wanted[:, None]], [PULL * np.eye(count), np.zeros((count, 1))]]), mode="r")
    triangle, wanted = reduced[:count, :count], reduced[:count, count]
    # Each order is a firm equation with an unknown of its own, whose lower bound is the gap.
    orders = np.zeros((len(gaps), count + len(gaps)))
    for row, (a, b) in enumerate(gaps):
        orders[row, [a, b, count + row]] = -1.0, 1.0, -1.0
    matrix = np.vstack([np.pad(triangle, ((0, 0), (0, len(gaps)))), FIRMNESS * np.abs(triangle).max() * orders])
    bounds = [*(lows - 1e-6), *gaps.values()], [*highs, *(math.inf for _ in gaps)]
    exact = lsq_linear(matrix, np.pad(wanted, (0, len(gaps))), bounds, method="bvls").x[:count]
    whole = np.zeros(count)
    for i in reversed(range(count)):  # Each makes up for how those after it were rounded: Babai's nearest plane.
        wish = exact[i] - triangle[i, i + 1 :] @ (whole - exact)[i + 1 :] / triangle[i, i]
        ceiling = min([highs[i], *(whole[b] - gap for (a, b), gap in gaps.items() if a == i)])
        whole[i] = max(min(round(wish), ceiling), lows[i])
    return whole
