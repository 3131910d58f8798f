"""A system with curves, refitted as a readable one of triangles and trapezoids that gives nearly the same outputs.

The rules stay as they are. Each curve first becomes the trapezoid whose sides follow its own. A search then moves the
corners and consequents, within the space that a study would use, to bring the outputs together.
"""

import logging
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from typing import Any, TypeVar

import cmaes
import numpy as np
from numpy.typing import NDArray

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import Consequent, Curve, Input, Linear, Output, System, Term
from kessler_agent.fuzzy.terms import degrees_in, drawn
from kessler_spaces.audit import audit
from kessler_spaces.files import SpaceSettings
from kessler_spaces.grid import USUAL_GAP, on_grid, round_steps
from kessler_spaces.space import Space
from kessler_spaces.terms import corners, has_curves, has_shapes, slope_span, tops, variables
from kessler_tuner.runtime.inference import infer_batch

FITTED_CASES = 500
POPULATION = 16
GENERATIONS = 120
SEARCHED_SAMPLES = 100
MOST_WORK = 500_000_000  # Of a search, as `Layout.work` counts it. A costly system gets fewer generations.
RIDGE = 1e-4  # Keeps the coefficients that the cases do not determine where they were.
FIRST_STEP = 0.05  # Of each parameter's range.
WORST_WEIGHT = 0.1  # Of the largest error in the loss, beside the root mean square.

Floats = NDArray[np.float64]
Either = TypeVar("Either", Input, Output)

log = logging.getLogger(__name__)


def refit(agent: Agent) -> Agent:
    """The agent with every curve gone."""
    curved = [system for system in agent.systems if any(has_curves(variable) for _, variable in variables(system))]
    refitted = reduce(Agent.with_system, map(refit_system, curved), agent)
    if not curved:
        log.info("There are no curves to refit.")
    elif problems := audit(refitted).problems:
        log.info("The refit does not pass the audit of readability, which `show` gives in full: %s.", problems[0])
    return refitted


def refit_system(system: System) -> System:
    """Terms that sum to one read best and leave no gap, but cannot follow every set of curves. Both kinds are tried."""
    cases = Cases(system)
    guesses = [solved(first_guess(system, partitions), cases) for partitions in (True, False)]
    fits = [solved(searched(guess, cases), cases) for guess in guesses]
    return min(fits, key=lambda fit: (bool(audit(Agent("refit", (fit,))).problems), cases.loss(fit)))


class Cases:
    """Random inputs over the ranges, and a system's outputs there."""

    def __init__(self, system: System) -> None:
        random = np.random.default_rng(2)  # `convert` states the error on other cases.
        self.columns = {each.name: random.uniform(each.low, each.high, FITTED_CASES) for each in system.inputs}
        self.outputs = infer_batch(RuleBase([system]), self.columns)[system.name]

    def loss(self, system: System) -> float:
        """To have no output where the original has one is wrong by the whole range. The reverse does no harm."""
        outputs = infer_batch(RuleBase([system]), self.columns)[system.name]
        shares = np.abs(outputs - self.outputs) / (system.output.high - system.output.low)
        errors = np.where(np.isnan(self.outputs), 0.0, np.nan_to_num(shares, nan=1.0))
        return float(np.sqrt(np.mean(errors * errors)) + WORST_WEIGHT * errors.max())


def searched(guess: System, cases: Cases) -> System:
    settings = SpaceSettings(tune=["memberships" if is_linear(guess) else "standard"], keep_meaning=False)
    try:
        space = Space(Agent("refit", (replace(guess, samples=min(guess.samples, SEARCHED_SAMPLES)),)), settings)
    except InputError:  # Nothing can move.
        return guess
    [best] = space.decode(space.start[None])
    least, size = cases.loss(best.system()), len(space.start)
    # The library needs two dimensions, so there is always one to spare.
    strategy = cmaes.CMA(np.append(space.start, 0.0), FIRST_STEP, population_size=POPULATION, seed=0)
    work = RuleBase(best.systems).program.layouts[guess.name].work * FITTED_CASES * POPULATION
    for _ in range(min(GENERATIONS, MOST_WORK // work)):
        points = np.array([strategy.ask() for _ in range(POPULATION)])
        inside = np.clip(points[:, :size], 0.0, 1.0)
        agents = space.decode(inside)
        losses = np.array([cases.loss(agent.system()) for agent in agents])
        if losses.min() < least:
            least, best = losses.min(), agents[losses.argmin()]
        beyond = np.square(points[:, :size] - inside).sum(axis=1)
        strategy.tell(list(zip(points, losses + least * beyond, strict=True)))
    return replace(best.system(), samples=guess.samples)


def is_linear(system: System) -> bool:
    return any(isinstance(term, Linear) for term in system.output.terms.values())


def solved(system: System, cases: Cases) -> System:
    """With the input terms fixed, the best linear consequents come from least squares."""
    if not is_linear(system):
        return system
    outputs, strengths = RuleBase([system]).evaluate({k: x.tolist() for k, x in cases.columns.items()})[system.name]
    shares = np.array(strengths) / np.maximum(np.sum(strengths, axis=0), 1e-300)
    terms = {name: term for name, term in system.output.terms.items() if isinstance(term, Linear)}
    spans = {each.name: each.high - each.low for each in system.inputs}
    design = []
    for name, term in terms.items():
        share = shares[[rule.consequent == name for rule in system.rules]].sum(axis=0)
        design += [share, *(share * cases.columns[source] / spans[source] for source in term.slopes)]
    matrix, gaps = np.array(design), np.nan_to_num(cases.outputs - outputs)
    changes = iter(np.linalg.solve(matrix @ matrix.T + RIDGE * np.eye(len(matrix)), matrix @ gaps))
    better = dict(system.output.terms)
    for name, term in terms.items():
        constant = term.constant + next(changes)
        slopes = {source: slope + next(changes) / spans[source] for source, slope in term.slopes.items()}
        better[name] = rounded_function(Linear(constant, slopes), system)
    return min(system, replace(system, output=replace(system.output, terms=better)), key=cases.loss)


def first_guess(system: System, partitions: bool) -> System:
    inputs = tuple(straight(each, partitions) for each in system.inputs)
    output = straight(system.output, False)
    if system.inference == "tsk":
        output = replace(output, terms={name: rounded_function(term, system) for name, term in output.terms.items()})
    usual = system.implication in ("min", "product") and system.aggregation in ("max", "sum")
    exact = usual and system.defuzzifier == "centroid" and not any(rule.hedges for rule in system.rules)
    sampling: Any = {"centroid": "exact", "samples": System.samples} if exact else {}
    return replace(system, inputs=inputs, output=output, threshold=0.0, **sampling)


def straight(variable: Either, partition: bool) -> Either:
    if not has_shapes(variable) or not has_curves(variable):
        return replace(variable, universe=())
    terms = {name: term for name, term in variable.terms.items() if isinstance(term, tuple | Curve)}
    outlines = {name: outline_of(term, variable) for name, term in terms.items()}
    order = list(tops(variable))
    if not partition:
        for below, above in pairwise(order):
            separate_tops(outlines[below], outlines[above], USUAL_GAP * (variable.high - variable.low))
    elif len(terms) > 1:
        for below, above in pairwise(order):
            start, end = crossover(terms[below], terms[above], outlines[below][1], outlines[above][2])
            outlines[below][2:], outlines[above][:2] = [start, end], [start, end]
        outlines[order[0]][:2], outlines[order[-1]][2:] = [variable.low] * 2, [variable.high] * 2
        for index, name in enumerate(order[1:-1], 1):
            _, left, right, _ = outlines[name]
            if right - left < USUAL_GAP * 2.0 * (variable.high - variable.low):
                middle = (left + right) / 2.0
                outlines[name][1:3] = [middle, middle]
                outlines[order[index - 1]][3] = outlines[order[index + 1]][0] = middle
    step = round_steps(variable.high - variable.low, len(terms))[0]
    shapes: Any = {name: corners(*sorted(on_grid(x, step) for x in each)) for name, each in outlines.items()}
    return replace(variable, terms=shapes, universe=())


def separate_tops(below: list[float], above: list[float], gap: float) -> None:
    """Shorten two flat tops that overlap or nearly meet, since a reader could not tell their words apart."""
    middle = (below[2] + above[1]) / 2.0
    below[2] = max(below[1], min(below[2], middle - gap / 2.0))
    above[1] = min(above[2], max(above[1], middle + gap / 2.0))


def outline_of(term: Term, variable: Input | Output) -> list[float]:
    """The trapezoid whose sides cross the term's own at a quarter and at nine tenths of its height."""
    xs, ys = map(np.array, drawn(term, variable.low, variable.high))
    if not ys.any():
        return [2.0 * variable.high - variable.low] * 4
    first, last = np.flatnonzero(ys == ys.max())[[0, -1]]
    a, b = side(xs[: first + 1], ys[: first + 1] / ys.max())
    d, c = side(xs[last:][::-1], ys[last:][::-1] / ys.max())
    return [a, b, c, d] if c - b > 2.0 * USUAL_GAP * (xs[-1] - xs[0]) else [a, *[(xs[first] + xs[last]) / 2.0] * 2, d]


def side(xs: Floats, degrees: Floats) -> tuple[float, float]:
    """The foot and the top of the straight side that stands for degrees which rise from the first x to the last."""
    if degrees[0] > 0.75:
        return xs[0], xs[0]
    lower = max(0.25, degrees[0])
    low, high = np.interp([lower, 0.9], np.maximum.accumulate(degrees), xs)
    run = (high - low) / (0.9 - lower)
    return low - lower * run, float(np.clip(high + 0.1 * run, *sorted((xs[0], xs[-1]))))


def crossover(below: Term, above: Term, start: float, end: float) -> tuple[float, float]:
    """The stretch over which the upper term's share of the two rises from nothing to all."""
    xs = np.linspace(min(start, end), max(start, end), 200)
    lower, upper = (np.array(degrees_in(term, xs.tolist())) + 1e-12 for term in (below, above))
    foot, top = side(xs, upper / (lower + upper))
    return max(foot, xs[0]), top


def rounded_function(term: Consequent, system: System) -> Consequent:
    span = system.output.high - system.output.low
    if isinstance(term, Linear):
        slopes = {name: on_grid(x, round_steps(slope_span(system, name))[-1]) for name, x in term.slopes.items()}
        return Linear(on_grid(term.constant, round_steps(span)[-1]), slopes)
    return on_grid(term, round_steps(span, len(system.output.terms))[0]) if isinstance(term, float) else term
