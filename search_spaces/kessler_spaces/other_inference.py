"""A system's nearest form under the other inference: TSK for Mamdani, and Mamdani for TSK."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from kessler_agent.fuzzy.evaluation import Inference
from kessler_agent.fuzzy.model import Consequent, Curve, Linear, Not, Output, Rule, System
from kessler_agent.fuzzy.terms import degrees_in
from kessler_spaces.grid import round_steps, tidy
from kessler_spaces.terms import corners, tops

Floats = NDArray[np.float64]

AGGREGATIONS = {"sum": np.add, "max": np.maximum}
SLICES = 2_000  # Of the range, to find a term's centre.
PULL = 1e-2  # Of a case, towards each term's centre. It settles the level of a term whose rules seldom fire.
WIDEST = 10  # Round steps, from a triangle's peak to its foot.


def with_other_inference(system: System) -> System:
    """For a search: constants give way to triangles that peak at them, or each shape to the inner end of its top."""
    output, places = system.output, tops(system.output)
    names = list(places)
    peaks = [places[names[0]][1], *(places[name][0] for name in names[1:])]
    terms: dict[str, Consequent] = dict(output.terms)
    if system.inference == "mamdani":
        terms.update(zip(names, peaks, strict=True))
        return replace(system, inference="tsk", aggregation="sum", output=replace(output, terms=terms))
    low, high = min(output.low, peaks[0]), max(output.high, peaks[-1])
    triangles = [tuple(peaks[i : i + 3]) for i in range(len(peaks) - 2)]
    shapes = [corners(low, low, *peaks[:2]), *triangles, corners(peaks[-2], peaks[-1], high, high)]
    terms.update(zip(names, shapes, strict=True))
    return replace(system, inference="mamdani", aggregation="max", output=replace(output, terms=terms))


def fitted_to_other(system: System, columns: Mapping[str, Sequence[float]], seen: Inference) -> System:
    """`seen` is what the system concluded for `columns`, which is what the new one should come near to."""
    has_linear = any(isinstance(term, Linear) for term in system.output.terms.values())
    if system.output.baseline is not None and system.aggregation == "sum" and not has_linear:
        return as_mamdani(as_average(system)) if system.rules else system
    exact = system.defuzzifier == "centroid" and system.aggregation in AGGREGATIONS
    if system.inference == "tsk" and exact and not has_linear:
        return as_mamdani(system)
    fitted = as_constants(system, columns, seen)
    return as_mamdani(fitted) if system.inference == "tsk" else fitted


def as_average(scorecard: System) -> System:
    """Each rule is paired with its opposite, which concludes the baseline. The strengths then have a fixed sum.

    So the weighted average is the scorecard's own sum, once each rule's points are multiplied by the number of rules.
    """
    output, count, points = scorecard.output, len(scorecard.rules), tops(scorecard.output)
    terms: dict[str, Consequent] = {"baseline": output.default}
    rules = []
    for number, rule in enumerate(scorecard.rules, 1):
        terms[f"level_{number}"] = tidy(output.default + count * rule.weight * points[rule.consequent][0])
        rules += [Rule(rule.antecedent, f"level_{number}"), Rule(Not(rule.antecedent), "baseline")]
    return replace(
        scorecard, output=replace(output, terms=terms, baseline=None), rules=tuple(rules), defuzzifier="centroid"
    )


def as_mamdani(system: System) -> System:
    """Equal triangles that are scaled by their rules have the weighted mean of their peaks as their centroid.

    So this changes no output. The range grows by as much at each end, to hold the outer triangles whole.
    """
    output, levels = system.output, {name: x for name, (x, _) in tops(system.output).items()}
    span = output.high - output.low
    step = round_steps(span)[0]
    nearest = min((above - below for below, above in pairwise(levels.values()) if above > below), default=span)
    width = step * max(1.0, min(WIDEST, nearest / step // 2))
    room = max(0.0, output.low + width - min(levels.values()), max(levels.values()) + width - output.high)
    terms: dict[str, Consequent] = {x: tuple(tidy(levels[x] + y) for y in (-width, 0.0, width)) for x in output.terms}
    output = replace(output, low=tidy(output.low - room), high=tidy(output.high + room), terms=terms)
    hedging = "strength" if any(rule.hedges for rule in system.rules) else system.hedging  # As it always is in TSK.
    return replace(system, inference="mamdani", output=output, implication="product", centroid="exact", hedging=hedging)


def as_constants(system: System, columns: Mapping[str, Sequence[float]], seen: Inference) -> System:
    """The round constants, and the aggregation, whose weighted mean is nearest to the outputs by least squares."""
    output, wanted = system.output, np.array(seen.output)
    step = round_steps(output.high - output.low, len(output.terms))[-1]
    fits = []
    for aggregation, merge in AGGREGATIONS.items():
        strengths = np.zeros((len(output.terms), len(wanted)))
        rows = [list(output.terms).index(rule.consequent) for rule in system.rules]
        merge.at(strengths, rows, np.reshape(seen.strengths, (len(rows), len(wanted))))
        fired = strengths.any(axis=0) & np.isfinite(wanted)
        centres = [
            centre(term, output, columns, row) for term, row in zip(output.terms.values(), strengths, strict=True)
        ]
        shares = (strengths[:, fired] / strengths[:, fired].sum(axis=0)).T
        levels = fit_keeping_meaning(shares, wanted[fired], np.round(np.array(centres) / step), step) * step
        fits.append((float(np.sum((shares @ levels - wanted[fired]) ** 2)), aggregation, levels))
    _, aggregation, levels = min(fits, key=lambda fit: fit[0])
    levels = np.clip(levels, output.low, output.high) if output.clamp else levels
    terms: dict[str, Consequent] = dict(zip(output.terms, map(tidy, levels), strict=True))
    usual = System(
        system.name, "tsk", system.inputs, replace(output, terms=terms, universe=(), baseline=None), system.rules
    )
    kept = {key: getattr(system, key) for key in ("conjunction", "disjunction", "threshold")}
    return replace(usual, aggregation=aggregation, **kept)


def centre(term: Consequent, output: Output, columns: Mapping[str, Sequence[float]], strengths: Floats) -> float:
    """A shape's centroid, or a linear function's mean where its rules fire."""
    if isinstance(term, Linear):
        weights = strengths if strengths.any() else None
        read = [(slope, columns[name]) for name, slope in term.slopes.items() if slope]
        return term.constant + sum(slope * float(np.average(column, weights=weights)) for slope, column in read)
    if not isinstance(term, tuple | Curve):
        return term
    places = np.linspace(output.low, output.high, SLICES + 1)
    degrees = degrees_in(term, places.tolist())
    return float(np.average(places, weights=degrees if any(degrees) else None))


def fit_keeping_meaning(shares: Floats, wanted: Floats, centres: Floats, step: float) -> Floats:
    """Levels, in whole steps as the centres are. Zero stays zero, and mirror images stay so.

    If the best fit would change a sign or the order of the terms, it is drawn back towards the centres.
    """
    sizes = np.unique(np.abs(centres[centres != 0.0]))
    ties = np.sign(centres)[:, None] * (np.abs(centres)[:, None] == sizes)
    design = shares @ ties
    error = wanted / step - shares @ centres
    moves = ties @ np.linalg.solve(design.T @ design + PULL * np.eye(len(sizes)), design.T @ error)
    for share in np.linspace(1.0, 0.1, 10):
        levels: Floats = np.round(centres + share * moves)
        before, after = (np.sign(np.append(each, 0.0)[:, None] - each) for each in (centres, levels))
        if (before == after).all():
            return levels
    return centres
