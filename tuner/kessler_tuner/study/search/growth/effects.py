"""What each edit gains, by a Bayesian linear regression of the trials' scores on the edits that they made.

An edit's effect has three parts: that of all edits which push its system the same way, that of its family, and its own.
Each grows with how much the edit alters. Where such edits do much harm on average, they also differ much.
"""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from kessler_spaces.growth.edits import Edit
from kessler_tuner.study.intervals import Floats, Integers

LEAST_SPREAD = 0.1  # Of the families' effects, as a share of the luck of one case,
SPREAD_BY_HARM = 0.8  # and as a share of their mean.
OWN_SPREAD = 0.5  # Of the effects within a family, beside that.
MISFIT = 0.4  # Of the spread of the trials' scores: by how much effects fail to add up.
LARGEST = 2.5  # The most that an edit counts for, beside a usual one.
SMALLEST = 0.5  # And the least that its doubt does, as a few decisions may be the ones that matter.
REMEMBERED = 0.9  # The correlation of a family's effect with what it was in the last screening.

Memory = dict[Hashable, tuple[float, float]]
"""The mean and the variance of each family's effect, in units of the spread among families."""


class Effects:
    def __init__(self, edits: Sequence[Edit], memory: Memory) -> None:
        self.keys = list(dict.fromkeys(each.family for each in edits))
        self.families = codes([each.family for each in edits])
        self.groups = codes([(each.system, each.change > 0.0) for each in edits])
        self.sizes = relative_sizes(edits)
        means, variances = np.array([memory.get(each, (0.0, 1.0)) for each in self.keys]).T
        self.prior_means, self.prior_variances = REMEMBERED * means, 1.0 - REMEMBERED**2 * (1.0 - variances)
        self.made: list[list[int]] = []  # By trial.
        self.tables: list[Floats] = []  # By generation: [trial, case].
        self.luck, self.spread, self.noise = 1.0, 1.0, 1.0  # Of a case; of the trials' scores; and their error.
        self.group_means = np.zeros(self.groups.max() + 1)
        self.fit()

    def add(self, made: list[list[int]], table: Floats) -> None:
        self.made += made
        self.tables.append(table - table.mean(axis=0))
        self.spread = float(self.scores().std()) or 1.0
        self.luck = float(np.sqrt(np.mean([each.var(axis=1).mean() for each in self.tables]))) or self.spread
        self.noise = float(np.hypot(self.luck / np.sqrt(table.shape[1]), MISFIT * self.spread))
        self.fit()

    def scores(self) -> Floats:
        """One ruinous edit would hide what the others in its trial do, so the worst scores are drawn in."""
        scores = np.concatenate([np.zeros(0), *(x.mean(axis=1) - np.median(x.mean(axis=1)) for x in self.tables)])
        return np.maximum(scores, -3.0 * np.quantile(scores, 0.9) or -np.inf) if self.tables else scores

    def fit(self) -> None:
        """Each coefficient is scaled to have a standard normal prior. Their errors are taken as independent."""
        sizes = self.sizes.clip(SMALLEST)
        harms = self.group_means[self.groups] * sizes
        spreads = np.hypot(LEAST_SPREAD * self.luck * np.sqrt(sizes), SPREAD_BY_HARM * harms)
        parts = [
            one_hot(self.groups, self.sizes * self.spread),
            one_hot(self.families, spreads * np.sqrt(self.prior_variances)[self.families]),
            sparse.diags(OWN_SPREAD * spreads),
        ]
        features, expected = sparse.hstack(parts).tocsr(), spreads * self.prior_means[self.families]
        made = indicators(self.made, len(self.sizes)) / self.noise
        design, coefficients = made @ features, np.zeros(features.shape[1])
        if self.tables:
            generations = np.repeat(np.arange(len(self.tables)), [len(each) for each in self.tables])
            levels = one_hot(generations, np.full(len(generations), 3.0 * self.spread / self.noise))
            surprises = self.scores() / self.noise - made @ expected
            coefficients = lsqr(sparse.hstack([design, levels]).tocsr(), surprises, 1.0, 1e-4, 1e-4)[0][
                : len(coefficients)
            ]
        variances = 1.0 / (1.0 + np.ravel(design.power(2).sum(axis=0)))
        self.means: Floats = expected + features @ coefficients
        self.errors: Floats = np.sqrt(features.power(2) @ variances)
        of_families = slice(len(self.group_means), len(self.group_means) + len(self.keys))
        self.group_means = self.spread * coefficients[: of_families.start]
        self.family_means = self.prior_means + np.sqrt(self.prior_variances) * coefficients[of_families]
        self.family_variances = self.prior_variances * variances[of_families]

    def memory(self) -> Memory:
        return dict(zip(self.keys, zip(self.family_means, self.family_variances, strict=True), strict=True))


def relative_sizes(edits: Sequence[Edit]) -> Floats:
    """Beside the median edit of the same system."""
    changes, systems = np.abs([each.change for each in edits]), codes([each.system for each in edits])
    medians = np.array([np.median(changes[systems == each]) for each in range(systems.max() + 1)])
    return np.asarray(np.minimum(changes / medians[systems], LARGEST))


def codes(keys: Sequence[Hashable]) -> Integers:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def one_hot(columns: Integers, values: Floats) -> sparse.csr_matrix:
    return sparse.csr_matrix((values, (np.arange(len(columns)), columns)))


def indicators(rows: Sequence[Sequence[int]], width: int) -> sparse.csr_matrix:
    """A matrix with a 1 in each of a row's columns."""
    columns = [column for row in rows for column in row]
    return sparse.csr_matrix((np.ones(len(columns)), columns, np.cumsum([0, *map(len, rows)])), (len(rows), width))
