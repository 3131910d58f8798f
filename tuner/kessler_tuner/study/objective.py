"""What a study aims at, checked against the measures that its task declares."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from kessler_agent.errors import InputError, located, resolve_name
from kessler_tuner.study.measures import SCORE, Constraint, Measures, parse_constraint
from kessler_tuner.study.settings import StudySettings


class Part(NamedTuple):
    """One kind of case. The score is the weighted mean of the parts' scores."""

    objective: Mapping[str, float]  # Each measure's weight.
    weight: float = 1.0


@dataclass(frozen=True)
class Objective:
    measures: Measures
    parts: dict[str, Part]
    constraints: list[Constraint]
    optimised: list[str]  # What the search optimises: the score, or the measures that are traded off.

    @property
    def named(self) -> list[str]:
        """Every measure that the study scores, trades off or constrains, unless it is timed."""
        scored = [name for part in self.parts.values() for name in part.objective]
        constrained = [each.measure for each in self.constraints if not each.timed]
        return list(dict.fromkeys([*scored, *self.optimised, *constrained]))


def read_objective(settings: StudySettings, measures: Measures, parts: Mapping[str, Part]) -> Objective:
    counted = [name for name, each in measures.items() if not each.timed]

    def spelt(name: str, known: list[str]) -> str:
        part, _, measure = name.rpartition(".")
        if part:
            return f"{resolve_name(part, parts, 'part')}.{resolve_name(measure, counted, 'measure')}"
        return resolve_name(measure, known, "measure")

    def weights(given: Mapping[str, float]) -> dict[str, float]:
        if min(given.values(), default=0.0) < 0.0:
            raise InputError("Weights are positive: a measure of which less is better is subtracted. Remove the minus.")
        addends = [name for name in counted if name != SCORE]
        if not any(given.values()):
            raise InputError(f"Give some measure a weight above 0, such as {addends[0]} = 1.")
        return {resolve_name(name, addends, "measure"): weight for name, weight in given.items()}

    with located("objective"):
        checked = {name: Part(weights(part.objective), part.weight) for name, part in parts.items()}
    constraints = []
    with located("constraints"):
        for each in map(parse_constraint, settings.constraints):
            name = spelt(each.measure, list(measures))
            constraints.append(each._replace(measure=name, timed=measures[name].timed))
    with located("pareto"):
        traded = list(dict.fromkeys(spelt(name, counted) for name in settings.pareto))
    return Objective(measures, checked, constraints, traded or [SCORE])
