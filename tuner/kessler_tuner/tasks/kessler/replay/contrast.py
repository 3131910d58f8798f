"""A reason is what would have changed a decision: the fewest readings that, had they been otherwise, give another."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import combinations, islice, product

from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import Curve, Input, Output, Term, trapezoid
from kessler_agent.fuzzy.terms import top_of_curve

MOST_CASES = 400  # That are tried with one number of readings changed.
STEPS = 16  # On the way to where a choice turns.

Readings = dict[str, float]


class Contrast:
    """Asks the last of some systems what it would have said."""

    def __init__(self, rules: RuleBase) -> None:
        self.rules, self.system = rules, rules.systems[-1]
        self.variables = {x.name: x for system in rules.systems for x in system.inputs if x.name in rules.inputs}
        self.tops = {
            name: [*(top_of(term, each) for term in each.terms.values()), (each.low, each.low), (each.high, each.high)]
            for name, each in self.variables.items()
        }

    def outputs(self, cases: Sequence[Readings]) -> list[float]:
        buffer = self.rules.run({name: [case[name] for case in cases] for name in self.rules.inputs})
        return buffer[self.rules.program.layouts[self.system.name].output][: len(cases)]

    def against(self, winner: Readings, loser: Readings) -> Readings:
        """The loser's readings without which the winner has no lead, and falls behind if the two change places."""
        [score] = self.outputs([loser])

        def effects(changes: list[Readings]) -> list[float | None]:
            swapped = [loser | {name: winner[name] for name in change} for change in changes]
            scores = self.outputs([*(winner | change for change in changes), *swapped])
            pairs = zip(scores, scores[len(changes) :], strict=False)
            return [other - own if own <= score and own < other else None for own, other in pairs]

        options = {name: [loser[name]] for name in self.variables if loser[name] != winner[name]}
        return fewest(options, effects) or {name: loser[name] for name in options}

    def otherwise(self, readings: Readings, changed: Callable[[float], bool], cited: Mapping[str, float]) -> Readings:
        """Readings, each typical of another term, at which the output has `changed`. Empty if none were found.

        Those that the firing rules have `cited` the most come first, and then the smallest change.
        """

        def moved(name: str, value: float) -> float:
            variable = self.variables[name]
            return abs(value - held(readings[name], variable)) / (variable.high - variable.low)

        def effects(changes: list[Readings]) -> list[float | None]:
            outputs = self.outputs([readings | change for change in changes])
            return [
                sum(cited.get(name, 0.0) - 1e-3 * moved(name, value) for name, value in change.items())
                if changed(output)
                else None
                for change, output in zip(changes, outputs, strict=True)
            ]

        nearest = {
            name: {min(high, max(low, readings[name])) for low, high in tops} for name, tops in self.tops.items()
        }
        return fewest({name: sorted(values - {readings[name]}) for name, values in nearest.items()}, effects)

    def sooner(
        self, readings: Readings, instead: Readings, changed: Callable[[float], bool], whole: Collection[str]
    ) -> Readings:
        """The first round values, on the way from the readings to those `instead`, at which the output has changed."""

        def on_the_way(name: str, share: float) -> float:
            start = held(readings[name], self.variables[name])
            value = start + share * (instead[name] - start)
            return float(round(value) if name in whole or abs(value) >= 10.0 else f"{value:.2g}")

        steps = [{name: on_the_way(name, step / STEPS) for name in instead} for step in range(1, STEPS)]
        steps = [step for step in steps if all(value != readings[name] for name, value in step.items())]
        outputs = self.outputs([readings | step for step in steps]) if steps else []
        return next((step for step, output in zip(steps, outputs, strict=True) if changed(output)), instead)


def fewest(options: dict[str, list[float]], effects: Callable[[list[Readings]], list[float | None]]) -> Readings:
    """The smallest change that has an effect, and of those the greatest. If two readings each would do, both."""
    for count in range(1, len(options) + 1):
        every = (
            dict(zip(names, values, strict=True))
            for names in combinations(options, count)
            for values in product(*(options[name] for name in names))
        )
        if not (changes := list(islice(every, MOST_CASES))):
            break
        found = [(effect, each) for effect, each in zip(effects(changes), changes, strict=True) if effect is not None]
        if found:
            best, *rest = sorted(found, key=lambda pair: -pair[0])
            both = [
                best[1] | each for effect, each in rest if count == 1 and effect > 0.0 and each.keys() != best[1].keys()
            ]
            return both[0] if both and effects(both[:1])[0] is not None else best[1]
        if len(changes) == MOST_CASES:
            break
    return {}


def top_of(term: Term, variable: Input | Output) -> tuple[float, float]:
    """Where, within its variable's range, a term is first and last at its highest."""
    first, last = top_of_curve(term, variable.low, variable.high) if isinstance(term, Curve) else trapezoid(term)[1:3]
    return held(first, variable), held(last, variable)


def held(value: float, variable: Input | Output) -> float:
    return min(variable.high, max(variable.low, value))
