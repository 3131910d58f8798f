"""How often each claim of a verdict is wrong, in whole studies of costs whose truth is known.

python benchmarks/calibration.py [--seeds N] [errors] [power] [coverage]
"""

import argparse
import logging
import random
import tempfile
import zlib
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any, ClassVar
from unittest.mock import patch

import numpy as np

import kessler_tuner
from kessler_tuner import Agent
from kessler_tuner.study.measures import UNLIMITED
from kessler_tuner.study.samples import across_seeds

Noise = Callable[[random.Random], float]
NOISES: dict[str, Noise] = {  # Each has a mean of 0 and a variance of about 1.
    "normal": lambda dice: dice.gauss(0.0, 1.0),
    "skewed": lambda dice: dice.expovariate(1.0) - 1.0,
    "rare": lambda dice: 4.6 * ((dice.random() < 0.05) - 0.05),
}
SMALL = {"population": 8, "trials": 32, "games": 4, "validation_games": 32, "test_games": 20}
DIAL = {"agent": Agent("dial", (), constants={"x": 0.0}), "space": {"bounds": {"constants.x": [0, 1]}}, "step": 0.5}
TWINS = """
[constants]
x = 0
[systems.y]
inference = "tsk"
rules = [
    "IF a IS low THEN y IS low", "IF a IS high THEN y IS high", "IF b IS low THEN y IS low",
    "IF b IS high THEN y IS high", "IF a IS low AND b IS low THEN y IS low",
    "IF a IS high AND b IS high THEN y IS high",
]
inputs.a = { range = [0, 10], terms = { low = [0, 0, 10], high = [0, 10, 10] } }
inputs.b = { range = [0, 10], terms = { low = [0, 0, 10], high = [0, 10, 10] } }
output = { range = [0, 100], terms = { low = 0, high = 100 } }
"""
FIVE_TERMS = "{ t1 = [0, 0, 2.5], t2 = [0, 2.5, 5], t3 = [2.5, 5, 7.5], t4 = [5, 7.5, 10], t5 = [7.5, 10, 10] }"
GRID = list(product(range(1, 6), repeat=2))
FLAT = f"""
[systems.y]
inference = "tsk"
rules = {[f"IF a IS t{i} AND b IS t{j} THEN y IS c{i}{j}" for i, j in GRID]}
inputs.a = {{ range = [0, 10], terms = {FIVE_TERMS} }}
inputs.b = {{ range = [0, 10], terms = {FIVE_TERMS} }}
output = {{ range = [0, 100], terms = {{ {", ".join(f"c{i}{j} = 50" for i, j in GRID)} }} }}
"""
SHORT_GAMES = """
from kesslergame import Scenario

def short(seed):
    return Scenario(num_asteroids=12, seed=seed, time_limit=3, ship_states=[{"position": (500, 400)}])
"""
REPORT = "kessler_tuner.api.tuning.write_report"


def study(seed: int, truth: Callable[[Any], float], noise: str = "normal", **keys: Any) -> Any:
    """The noise is new for each agent and case, as it is in a chaotic game."""

    def cost(rules: Any, case: int) -> float:
        return truth(rules) + NOISES[noise](random.Random(hash((case, rules.constants["x"], *rules_of(rules)))))

    with tempfile.TemporaryDirectory() as folder, patch(REPORT):
        if keys.get("agent") == TWINS:
            keys["agent"] = Path(folder, "twins.toml")
            keys["agent"].write_text(TWINS, encoding="utf-8")
        return kessler_tuner.tune(SMALL | DIAL | keys | {"cost": cost}, Path(folder, "out"), seed=seed)


def rules_of(agent: Any) -> list[int]:
    """A number for each rule, which does not depend on the process as the hash of a text does."""
    return [zlib.crc32(repr(rule).encode()) for system in agent.systems for rule in system.rules]


def nothing(agent: Any) -> float:
    return 0.0


def slope(gain: float) -> Callable[[Any], float]:
    return lambda agent: -gain * agent.constants["x"]


def says_met(outcome: Any) -> bool:
    return bool(outcome.evidence) and all(each.status == "met" for each in outcome.evidence.finalist)


def helped_by_noise(seed: int, noise: str = "normal") -> bool:
    return bool(study(seed, nothing, noise).summary.outcome.helped)


def helped_or_met_under_a_constraint(seed: int, noise: str = "normal", limit: float = -0.15) -> bool:
    """No agent meets it."""
    outcome = study(seed, nothing, noise, constraints=[f"cost <= {limit}"]).summary.outcome
    return bool(outcome.helped) or says_met(outcome)


def start_called_infeasible(seed: int) -> bool:
    """The start's cost is always 0. With fewer rules it is 1 in 12% of cases, which breaks the constraint."""

    def cost(rules: Any, case: int) -> float:
        return float(len(rules_of(rules)) < 6 and random.Random(case).random() < 0.12)

    with tempfile.TemporaryDirectory() as folder, patch(REPORT):
        Path(folder, "twins.toml").write_text(TWINS, encoding="utf-8")
        keys = {"agent": Path(folder, "twins.toml"), "space": {"tune": ["rules"], "max_rules": 6}, "step": 0.5}
        keys |= {"cost": cost, "objective": {"rules": 1}, "constraints": ["cost <= 0.05"], "prune": False}
        outcome = kessler_tuner.tune(SMALL | keys, Path(folder, "out"), seed=seed).summary.outcome
    missed = outcome.evidence and any(each.status == "missed" for each in outcome.evidence.start)
    return bool(missed) or not outcome.finalists[0].feasible


def false_trade_off(seed: int) -> bool:
    """Every agent has the same cost, so the one with the fewest rules is the whole front."""
    keys = {"agent": TWINS, "space": {"tune": ["rules"], "max_rules": 6}, "pareto": ["cost", "rules"]}
    return len(study(seed, nothing, **keys).summary.outcome.front) > 1


def pruned_too_much(seed: int) -> bool:
    """Each rule is worth a little more than the tolerance, so any pruning is wrong."""

    def truth(agent: Any) -> float:
        return -3.0 * agent.constants["x"] - 0.31 * len(rules_of(agent))

    space = {"tune": ["constants"], "bounds": {"constants.x": [0, 1]}}
    return bool(study(seed, truth, agent=TWINS, space=space, prune=True, tolerance=0.3).summary.outcome.pruned)


def helped_by_repeated_rows(seed: int) -> bool:
    """The table is 60 rows of pure noise, each of them 8 times. The start gives their true mean everywhere."""
    dice = np.random.default_rng(seed)
    rows = {"a": dice.uniform(0, 10, 60), "b": dice.uniform(0, 10, 60), "y": dice.normal(50, 15, 60)}
    with tempfile.TemporaryDirectory() as folder, patch(REPORT):
        Path(folder, "flat.toml").write_text(FLAT, encoding="utf-8")
        keys = {"agent": Path(folder, "flat.toml"), "examples": {name: x.repeat(8) for name, x in rows.items()}}
        result = kessler_tuner.tune(keys | {"trials": 160}, Path(folder, "out"), seed=seed, jobs=1)
    return bool(result.summary.outcome.helped)


class Dicer:
    """A controller whose numbers only seed its dice, so that every value of them is as good as every other."""

    name = "dicer"
    tunable: ClassVar = {"a": (0.0, 100.0), "b": (0.0, 100.0)}
    a = b = 50.0
    dice = None

    def actions(self, ship: Any, game: Any) -> tuple[float, float, bool, bool]:
        self.dice = self.dice or random.Random(repr((self.a, self.b, game["asteroids"][0]["position"])))
        return 0.0, self.dice.choice([-180.0, 180.0]), self.dice.random() < 0.5, False


def helped_by_a_controllers_luck(seed: int) -> bool:
    """One game a trial, as in the default study of a controller. The games last 3 s."""
    with tempfile.TemporaryDirectory() as folder, patch(REPORT):
        Path(folder, "games.py").write_text(SHORT_GAMES, encoding="utf-8")
        keys = {"agent": Dicer, "scenarios": f"{folder}/games.py:short", "games": 1, "whole_gain": True}
        keys |= {"population": 24, "trials": 48, "test_games": 24}
        return bool(kessler_tuner.tune(keys, Path(folder, "out"), seed=seed, jobs=1).summary.outcome.helped)


ERRORS: dict[str, Callable[[int], bool]] = {
    "helped, in normal noise": helped_by_noise,
    "helped, in rare events": lambda seed: helped_by_noise(seed, "rare"),
    "helped, by a table of noise whose rows are repeated": helped_by_repeated_rows,
    "helped, by a controller's luck in one game a trial": helped_by_a_controllers_luck,
    "helped or met, under a constraint that none meets": helped_or_met_under_a_constraint,
    "the same, missed by a hair in skewed noise": lambda seed: helped_or_met_under_a_constraint(seed, "skewed", -0.001),
    "the same, in rare events": lambda seed: helped_or_met_under_a_constraint(seed, "rare", -0.001),
    "a start that always meets its constraint does not": start_called_infeasible,
    "a trade-off, in noise": false_trade_off,
    "pruning is within its tolerance": pruned_too_much,
}


def errors(seeds: int) -> Iterator[tuple[str, float]]:
    for claim, is_wrong in ERRORS.items():
        yield f"Wrongly claimed: {claim}", float(np.mean([is_wrong(seed) for seed in range(seeds)]))


def power(seeds: int) -> Iterator[tuple[str, float]]:
    for noise, gain, cases in [("normal", 0.6, 20), ("rare", 0.6, 20), ("normal", 0.3, 200)]:
        found = [study(seed, slope(gain), noise, test_games=cases).summary.outcome.helped for seed in range(seeds)]
        yield f"A gain of up to {gain} is found, in {noise} noise, with {cases} test cases", float(np.mean(found))


def covers(estimate: Any, truth: float) -> bool:
    return estimate.low is not None and bool(estimate.low <= truth <= estimate.high)


def coverage(seeds: int) -> Iterator[tuple[str, float]]:
    truth = slope(3.0)
    for noise in NOISES:
        results = [study(seed, truth, noise, test_games=60) for seed in range(seeds)]
        scores = [(each.summary.outcome.test.figures[0], -truth(each.best)) for each in results]
        yield f"The score is covered, in {noise} noise", float(np.mean([covers(x.after, t) for x, t in scores]))
        yield f"Its gain is covered, in {noise} noise", float(np.mean([covers(x.difference, t) for x, t in scores]))
    # The last studies stand for all that the search could give, and repeats are drawn from them.
    gains, dice = np.array([each.difference.mean for each, _ in scores]), np.random.default_rng(0)
    drawn = [covers(across_seeds([UNLIMITED], dice.choice(gains, 5)), gains.mean()) for _ in range(10 * seeds)]
    yield "The mean gain of 5 repeats is covered", float(np.mean(drawn))


if __name__ == "__main__":
    parts = {each.__name__: each for each in (errors, power, coverage)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seeds", type=int, default=200)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for part in arguments.parts:
        for label, share in parts[part](arguments.seeds):
            print(f"{label}: {share:.1%} of {arguments.seeds} seeds", flush=True)
