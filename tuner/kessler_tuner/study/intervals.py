"""The interval of a mean: Student's, corrected where the cases are skewed or nearly all alike.

Student's interval takes the variance as known from the cases. Where rare events drive a mean, as deaths do, a mean
that lay further out would come with a greater variance too: greater by the distance times the size of one event. So
each end solves `distance² = t² × (variance + distance × event)`. For counts that is the score interval of a Poisson
mean, and with no sign of such events it is Student's own.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

CONFIDENCE = 0.95
SKEWED = 1.5  # Standard errors. A skewness within this many of zero is what normal cases would show.
ALL_ALIKE = 30  # With fewer cases than this, all equal and with no scale to go by, there is no interval.


class Spread(NamedTuple):
    """How one part's mean would vary from sample to sample. Each figure is scaled by the part's share."""

    groups: int
    mostly_alike: bool
    variance: float
    third: float  # The third cumulant, or 0 if it may be chance.
    unseen: float  # What one event of a kind that these cases may have missed would add.


def spread_of(values: Floats, groups: Integers, share: float, step: float) -> Spread:
    """Cases of one group are not independent. `step` is how far an unusual case might lie from the others."""
    _, group = np.unique(groups, return_inverse=True)
    sizes, sums = np.bincount(group), np.bincount(group, values)
    count = len(sizes)
    if count < 2:
        return Spread(count, False, math.nan, 0.0, 0.0)
    alike = int(np.unique(sums / sizes, return_counts=True)[1].max())
    residuals = (sums - values.mean() * sizes) * share / len(values) if alike < count else np.zeros(count)
    squares, cubes = float(residuals @ residuals), float((residuals**3).sum())
    chance = math.sqrt(6.0 * (count - 2) / (count + 1) / (count + 3) / count)
    skewed = count > 2 and abs(cubes) > SKEWED * chance * squares**1.5
    # Each case that differs from the rest halves the fear that a large difference has yet to show itself.
    unseen = share * step / count * (alike - 1) / (count - 1) * 0.5 ** (count - alike)
    return Spread(count, alike > count / 2, squares * count / (count - 1), cubes if skewed else 0.0, unseen)


def margins_of_error(parts: Sequence[Spread], confidence: float, paired: bool) -> tuple[float, float] | None:
    """How far the interval runs below and above the mean, with Welch's degrees of freedom; or None if it has no end.

    An end comes nearer than Student's only for a count of rare events. Those in a paired difference may go either way.
    """
    variance, unseen = sum(each.variance for each in parts), max(each.unseen for each in parts)
    fewest = min(each.groups for each in parts)
    if not math.isfinite(variance + unseen) or (not variance + unseen and fewest < ALL_ALIKE):
        return None
    freedom = 1.0 / sum((x.variance / variance) ** 2 / (x.groups - 1) for x in parts) if variance else fewest - 1
    from scipy.special import stdtrit  # The quick commands reach this module, and must not wait for SciPy.

    square = float(stdtrit(freedom, (1.0 + confidence) / 2.0)) ** 2
    event = sum(each.third for each in parts) / variance if variance else 0.0
    counts = not paired and all(each.mostly_alike for each in parts)
    below, above = (square * (x + unseen if counts else max(x, unseen)) / 2.0 for x in (-event, event))
    return below + math.sqrt(below**2 + square * variance), above + math.sqrt(above**2 + square * variance)
