"""Exact scores of rules on the rows of a table: least squares for a number, and logistic regression for a class."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from kessler_spaces.emptiness import NEARLY_ALWAYS, cancelling_pairs
from kessler_spaces.growth.proposals import Conditions, Draft
from kessler_spaces.growth.terms import Condition, Floats

Singles = NDArray[np.float32]

CONJUNCTIONS = {"min": np.minimum, "product": np.multiply}
LEAST_ROWS = 2.0  # The sum of a rule's strengths.
CANCELLING = 0.25  # Two rules mostly cancel if their sum varies less than this share of what they do apart.
ALIKE = 0.98  # The correlation of two rules that say the same.
# However many rows there are, a loss falls by at most about this much in all. So a rule whose price is 10 must explain
# 0.2% of the target, and a long table gets no rules for effects that are certain but too small to matter.
MOST_EVIDENCE = 5_000.0
SHRINKAGE = 0.1  # Of log-odds towards 0. Without it, a rule that is never wrong would have infinite points.
ERROR_FLOOR = 0.3  # Of the deviance without rules. It bounds how much more a gain can count.
NEWTON_STEPS = 40


class Fit(NamedTuple):
    loss: float
    baselines: Floats  # By system.
    points: Floats  # By rule.


class TableJudge(ABC):
    systems: Sequence[int]

    def __init__(self, columns: Mapping[str, Floats], rows: int, copies: float) -> None:
        """`copies` is how many times over the table holds its rows. A copy is no new evidence."""
        self.columns, self.rows, self.copies = columns, rows, copies
        kept = lru_cache(maxsize=max(64, 10_000_000 // rows))
        self.truth, self.strength = kept(self.find_truth), kept(self.find_strength)

    @abstractmethod
    def loss(self, draft: Draft) -> float: ...

    def allows(self, draft: Draft) -> bool:
        return True

    def second_opinion(self, draft: Draft, larger: Draft) -> float:
        return self.loss(draft) - self.loss(larger)

    def loss_of_errors(self, unexplained: float) -> float:
        """From the mean squared error, as a share of the target's variance."""
        evidence = self.rows / self.copies
        knee = max(unexplained, evidence / MOST_EVIDENCE)  # Below it, the logarithm goes on as its tangent.
        return evidence * (math.log(knee) + unexplained / knee)

    def find_truth(self, condition: Condition) -> Floats:
        return condition.truth(self.columns[condition.input])

    def find_strength(self, conditions: Conditions, conjunction: str) -> Floats:
        """A rule that says nothing has none: one with a condition that nearly always holds, or one for a single row."""
        truths = [self.truth(each) for each in conditions]
        strength: Floats = reduce(CONJUNCTIONS[conjunction], truths, np.ones(self.rows))
        too_narrow = conditions and strength.sum() < LEAST_ROWS
        if too_narrow or any(truth.sum() > NEARLY_ALWAYS * self.rows for truth in truths):
            return np.zeros(self.rows)
        return strength

    def strengths(self, draft: Draft) -> Floats:
        rows = [self.strength(rule.conditions, draft.conjunction) for rule in draft.rules]
        return np.array(rows).reshape(len(rows), self.rows)

    def factors(self, draft: Draft, stems: Sequence[Conditions], lasts: Sequence[Condition]) -> tuple[Singles, Singles]:
        """With a product for its last AND, a sum over the rows for every new rule is one product of these matrices."""
        first = np.array([self.strength(stem, draft.conjunction) for stem in stems], np.float32)
        return first, np.array([self.strength((each,), "min") for each in lasts], np.float32).T


class ScorecardJudge(TableJudge):
    @abstractmethod
    def fit(self, draft: Draft) -> Fit: ...

    @abstractmethod
    def slopes(self, draft: Draft) -> tuple[Floats, Floats]:
        """By system and row: how steeply half the loss falls as the output rises, and its curvature."""

    def loss(self, draft: Draft) -> float:
        return self.fit(draft).loss

    def allows(self, draft: Draft) -> bool:
        """No two rules of a system mostly cancel, or say the same."""
        points, strengths = self.fit(draft).points, self.strengths(draft)
        for system in {rule.system for rule in draft.rules}:
            own = [rule.system == system for rule in draft.rules]
            if not strengths[own].std(axis=1).all() or cancelling_pairs(points[own, None] * strengths[own], CANCELLING):
                return False
            if (np.abs(np.triu(np.atleast_2d(np.corrcoef(strengths[own])), 1)) > ALIKE).any():
                return False
        return True

    def gains(self, draft: Draft, stems: Sequence[Conditions], conditions: Sequence[Condition]) -> Floats:
        """Rao's score test for each new rule."""
        first, last = self.factors(draft, stems, conditions)
        last_squared, strengths, (slopes, curvatures) = last * last, self.strengths(draft), self.slopes(draft)
        gains = []
        for system in self.systems:
            root = np.sqrt(curvatures[system])
            own = strengths[[rule.system == system for rule in draft.rules]]
            basis = np.linalg.qr((np.vstack([np.ones(self.rows), own]) * root).T)[0].T * root
            slope, *known = ((first * row) @ last for row in np.vstack([slopes[system], basis]).astype(np.float32))
            whole = (first * first * curvatures[system].astype(np.float32)) @ last_squared
            new = np.maximum(whole - sum(each * each for each in known), 0.0)  # What the present rules cannot say.
            gains.append(slope * slope / (new + 0.01 * whole + SHRINKAGE))
        return np.array(gains, float)


class NumberJudge(ScorecardJudge):
    systems: Sequence[int] = (0,)

    def __init__(self, columns: Mapping[str, Floats], target: Floats, copies: float) -> None:
        super().__init__(columns, len(target), copies)
        self.mean, self.spread = float(target.mean()), float(target.std()) or 1.0
        self.target = (target - self.mean) / self.spread

    def fit(self, draft: Draft) -> Fit:
        strengths = self.strengths(draft)
        means = strengths.mean(axis=1)
        covariance = strengths @ strengths.T / self.rows - means * means[:, None]
        with_target = strengths @ self.target / self.rows
        points = np.linalg.solve(covariance + 1e-9 * np.eye(len(means)), with_target)
        loss = self.loss_of_errors(1.0 - float(points @ with_target))
        points *= self.spread
        return Fit(loss, np.array([self.mean - points @ means]), points)

    def slopes(self, draft: Draft) -> tuple[Floats, Floats]:
        _, [baseline], points = self.fit(draft)
        errors = self.target - (baseline - self.mean + points @ self.strengths(draft)) / self.spread
        return errors[None], np.ones((1, self.rows))

    def second_opinion(self, draft: Draft, larger: Draft) -> float:
        """The gain on the ranks of the errors, which a few wild values cannot sway."""
        errors = self.slopes(draft)[0][0]
        ranks = ndtri(pd.Series(errors).rank().to_numpy() / (self.rows + 1))
        tamed = NumberJudge(self.columns, self.target - errors + ranks * errors.std(), self.copies)
        return tamed.loss(draft) - tamed.loss(larger)


class Scores(NamedTuple):
    """Each is by class and row."""

    scores: Floats
    chances: Floats
    deviance: float


class ClassJudge(ScorecardJudge):
    """Each class has a system, whose output is its log-odds. Of two classes, only the second needs rules."""

    def __init__(
        self, columns: Mapping[str, Floats], target: NDArray[np.intp], classes: int, copies: float, precision: float
    ) -> None:
        """A fit ends when a step lowers the loss by what it promised, to within `precision`."""
        super().__init__(columns, len(target), copies)
        self.precision = precision
        self.classes, self.systems = classes, (1,) if classes == 2 else range(classes)
        self.wanted = (target == np.arange(classes)[:, None]).astype(float)
        self.priors = np.log((self.wanted.sum(axis=1) + 0.5) / self.rows)
        self.set_out_from(self.judged(np.repeat(self.priors[:, None], self.rows, axis=1)))
        self.prior_deviance = max(self.guess.deviance, 1.0)
        self.weight = 1.0 / max(copies, self.prior_deviance / MOST_EVIDENCE)

    def judged(self, scores: Floats) -> Scores:
        shifted = scores - scores.max(axis=0)
        odds = np.exp(shifted)
        totals = odds.sum(axis=0)
        return Scores(scores, odds / totals, 2.0 * float(np.log(totals).sum() - np.vdot(shifted, self.wanted)))

    def set_out_from(self, guess: Scores) -> None:
        """Most drafts differ little from the best so far, so each fit starts on the parabola through its scores."""
        scores, chances, deviance = self.guess = guess
        errors, curved = self.wanted - chances, chances * (scores - (chances * scores).sum(axis=0))
        self.pull, self.parabola_at_zero = curved + errors, deviance + float(np.vdot(scores, curved + 2.0 * errors))

    def fit(self, draft: Draft) -> Fit:
        return self.solve(draft)[0]

    def solve(self, draft: Draft) -> tuple[Fit, Scores]:
        """Newton's method. The unknowns are the baselines and then the points."""
        classes = self.classes
        strengths = [self.strength(rule.conditions, draft.conjunction) for rule in draft.rules]
        features = np.array([self.strength((), "min")] * classes + strengths)
        owners = np.array([*range(classes), *(rule.system for rule in draft.rules)])
        owned, together = owners == np.arange(classes)[:, None], owners == owners[:, None]
        shrinkage = np.array([1e-4] * classes + [SHRINKAGE] * len(strengths))

        def newton_step(chances: Floats, pull: Floats, unknowns: Floats) -> tuple[Floats, float]:
            """The step, and how far it would lower the deviance if that were a parabola."""
            weighted = features * chances[owners]
            hessian = together * (weighted @ features.T) - weighted @ weighted.T + np.diag(shrinkage)
            slope = ((pull @ features.T) * owned).sum(axis=0) - shrinkage * unknowns
            step = np.linalg.solve(hessian, slope)
            return step, float(step @ slope)

        def at(unknowns: Floats) -> Scores:
            scores, chances, deviance = self.judged((owned * unknowns) @ features)
            return Scores(scores, chances, deviance + float(shrinkage @ unknowns**2))

        unknowns, gain = newton_step(self.guess.chances, self.pull, np.zeros(len(owners)))
        now, promised = at(unknowns), self.parabola_at_zero - gain
        if now.deviance > self.prior_deviance:
            unknowns, promised = np.append(self.priors, np.zeros(len(strengths))), -math.inf
            now = at(unknowns)
        for _ in range(NEWTON_STEPS):
            if abs(now.deviance - promised) * self.weight < self.precision:  # So the parabola's least is the true one.
                break
            step, gain = newton_step(now.chances, self.wanted - now.chances, unknowns)
            promised = now.deviance - gain
            while (trial := at(unknowns + step)).deviance > now.deviance + 1e-6:
                step /= 2.0
            unknowns, now = unknowns + step, trial
        if now.deviance < self.guess.deviance:
            self.set_out_from(now)
        return Fit(self.as_loss(now.deviance), unknowns[:classes] - unknowns[0], unknowns[classes:]), now

    def as_loss(self, deviance: float) -> float:
        """Chance gains less where few errors are left, so a gain counts for more there, as it does for a number."""
        floor = ERROR_FLOOR * self.prior_deviance
        return self.weight * (self.prior_deviance + floor) * math.log(deviance + floor)

    def slopes(self, draft: Draft) -> tuple[Floats, Floats]:
        self.set_out_from(self.solve(draft)[1])
        chances = self.guess.chances
        return self.wanted - chances, chances * (1.0 - chances) + 1e-9
