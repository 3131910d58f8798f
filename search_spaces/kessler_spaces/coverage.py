"""Where a system's rules fire. Terms move without changing the order of their corners, so this holds as they do."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from operator import or_

import numpy as np
from numpy.typing import NDArray

from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import Antecedent, Output, Rule, System
from kessler_spaces.terms import bends

EACH = 400  # Cases of each of three sorts: between corners; those or at an end of the range; and anywhere.
BETWEEN = (1 << EACH) - 1
AT_ENDS = BETWEEN << EACH

Cases = int
"""A set of cases, with a bit for each."""


def truths_of(
    antecedents: list[Antecedent], system: System, cases: Mapping[str, Sequence[float]]
) -> NDArray[np.float64]:
    output, rules = Output(0.0, 1.0, {"yes": 1.0}, 0.0), tuple(Rule(each, "yes") for each in antecedents)
    probe = replace(system, inference="tsk", defuzzifier="centroid", output=output, rules=rules)
    return np.array(RuleBase([probe]).evaluate(cases)[probe.name].strengths)


class Coverage:
    """Every stretch between two corners is as likely to hold a case as any other, so narrow gaps are found too."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.known: dict[Antecedent, Cases] = {}
        self.columns = {}
        random = np.random.default_rng(0)
        for each in system.inputs:
            places = bends(each)
            between = [(left + right) / 2.0 for left, right in pairwise(places)]
            sorts = (between, [*between, each.low, each.high], between + places)
            self.columns[each.name] = np.concatenate([random.choice(sort, EACH) for sort in sorts]).tolist()
        needs_rules = system.output.baseline is None  # Where none fires, a scorecard has its baseline.
        self.at_start = self.of(rule.antecedent for rule in system.rules) if needs_rules else 0
        self.has_gaps = needs_rules and self.at_start & BETWEEN != BETWEEN
        # No rule fires at the very end of some range, so a shoulder that grew there would open a gap.
        self.silent_at_ends = needs_rules and not self.has_gaps and self.at_start & AT_ENDS != AT_ENDS

    def of(self, antecedents: Iterable[Antecedent]) -> Cases:
        """The cases in which any of them holds at all."""
        asked = list(antecedents)
        if new := [each for each in asked if each not in self.known]:
            for each, row in zip(new, truths_of(new, self.system, self.columns), strict=True):
                self.known[each] = int.from_bytes(np.packbits(row > 0.0, bitorder="little"), "little")
        return reduce(or_, (self.known[each] for each in asked), 0)
