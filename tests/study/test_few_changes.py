import random
from dataclasses import replace

import numpy as np
import pytest

from kessler_agent.files.agents import BUILT_IN_AGENTS, read_agent
from kessler_spaces.changes import Difference
from kessler_spaces.files import SpaceSettings
from kessler_spaces.space import Space
from kessler_tuner import Agent, tune
from kessler_tuner.cli.results import print_study
from kessler_tuner.study.measures import OF_EVERY_TASK, Measures
from kessler_tuner.study.samples import Sample
from kessler_tuner.study.verdict.edits import screened

KNOBS = Agent("knobs", (), constants={"big": 0.0, "small": 0.0, "idle": 0.0, "unused": 0.0})
BOUNDS = {f"constants.{name}": [-10, 10] for name in KNOBS.constants}


def cost(rules, seed):
    """The best values of `big` and `small` are worth 20 and 4. `idle` only changes the luck."""
    big, small, idle, _ = rules.constants.values()
    return 10 + 4 * abs(big - 5) + abs(small + 4) + random.Random(f"{seed} {idle}").gauss(0, 0.5)


def run(folder, bounds=BOUNDS, **flags):
    study = {"agent": KNOBS, "cost": cost, "space": {"bounds": bounds}, "trials": 480, "population": 16, "games": 8}
    return tune(study, folder, **flags)


def test_only_the_changes_that_matter_are_kept_and_listed_by_their_worth(tmp_path, capsys):
    result = run(tmp_path)
    changes = result.summary.outcome.changes
    assert [each.places for each in changes] == [["constants.big"], ["constants.small"]]
    assert [each.worth.mean for each in changes] == pytest.approx([20, 4], abs=0.5)
    assert (result.best.constants["idle"], result.best.constants["unused"]) == (0, 0)
    assert read_agent(tmp_path / "whole.toml").constants["idle"] != 0
    print_study(result)
    printed = capsys.readouterr().out
    assert printed.index("constants.big: 0 → ") < printed.index("constants.small: 0 → ")


def test_the_whole_gain_can_be_asked_for(tmp_path):
    assert len(run(tmp_path, whole_gain=True).summary.outcome.changes) == 4
    assert not (tmp_path / "whole.toml").exists()


def test_nothing_is_put_back_out_of_its_bounds(tmp_path):
    assert run(tmp_path, BOUNDS | {"constants.idle": [1, 2]}).best.constants["idle"] >= 1


class Mixtures:
    """An agent is the set of edits made. Two of them cost 3 and 1, and 2 more together."""

    def sample(self, agents, draw):
        means = [-3 * ("a" in x) - ("b" in x) - 2 * ({"a", "b"} <= x) for x in agents]
        scores = np.random.default_rng(0).normal(np.array(means)[:, None], 2.0, (len(agents), draw.stop))
        cases = np.arange(draw.stop)
        return Sample(Measures(OF_EVERY_TASK), {"score": scores}, cases, cases, np.zeros_like(cases), {"games": 1.0})


def test_mixtures_find_each_edits_mean_loss_and_lay_no_joint_loss_on_another():
    worth = screened(Mixtures(), list("abcdefghijk"), set, stream=0, budget=256)
    assert [each.mean for each in worth.values()] == pytest.approx([4, 2] + [0] * 9, abs=0.15)


@pytest.mark.parametrize("name", ["paper", "paper-mamdani", "marksman"])
def test_putting_back_every_change_gives_the_start_and_none_gives_the_agent(name):
    start = read_agent(BUILT_IN_AGENTS[name])
    space = Space(start, SpaceSettings(tune=["everything", "inference"]))
    for agent in space.decode(np.random.default_rng(0).random((10, len(space.parameters)))):
        difference = Difference(start, agent)
        assert (difference.put_back([]), difference.put_back(difference.changes)) == (agent, start)
        assert all(each.was != each.now for each in difference.changes)


def test_a_change_says_what_it_was_and_what_it_is():
    start = read_agent(BUILT_IN_AGENTS["paper"])
    system = start.system()
    terms = {"near": (0, 0, 150), "close": (0, 150, 600), "far": (150, 600, 1000, 1000)}
    inputs = (replace(system.inputs[0], terms=terms), *system.inputs[1:])
    agent = start.with_system(replace(system, inputs=inputs, rules=system.rules[1:]))
    assert Difference(start, agent).changes == [
        (("favorability.distance",), "close 250", "close 150", "px"),
        (("favorability.rule1",), "IF size IS small THEN favorability IS high", "no rule", ""),
    ]
