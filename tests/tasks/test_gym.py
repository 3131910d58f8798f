import runpy

import numpy as np
import pandas as pd
import pytest

from kessler_tuner import InputError, evaluate, export, infer, tune

gymnasium = pytest.importorskip("gymnasium")
spaces = gymnasium.spaces

SMALL = {"population": 8, "games": 2, "trials": 120, "validation_games": 16, "test_games": 8}


class Guess(gymnasium.Env):
    """The action should follow the sign of the second observation."""

    observation_space = spaces.Box(-1, 1, (2,))

    def __init__(self, actions, steps=10, fails_on=None):
        self.action_space, self.steps, self.fails_on = actions, steps, fails_on

    def observe(self):
        self.state = self.np_random.uniform(-1, 1, 2).astype(np.float32)
        return self.state

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left, self.fails = self.steps, seed % 4 == self.fails_on
        return self.observe(), {}

    def step(self, action):
        if self.fails:
            raise RuntimeError("the hinge broke")
        assert self.action_space.contains(np.asarray(action, self.action_space.dtype)[()])
        reward, self.left = float(np.sign(self.state[1]) * np.sum(action)), self.left - 1
        return self.observe(), reward, self.left == 0, False, {}


def play(environment, act, seed):
    (observation, _), total, over = environment.reset(seed=seed), 0.0, False
    while not over:
        observation, reward, terminated, truncated, _ = environment.step(act(observation))
        total, over = total + reward, terminated or truncated
    return total


@pytest.mark.parametrize("actions", [spaces.Discrete(3, start=-1), spaces.Box(-1, 1, (1,))])
def test_the_exported_act_earns_the_returns_that_were_tested(tmp_path, actions):
    study = SMALL | {"environment": lambda: Guess(actions), "observations": ["noise", 'the "wind"']}
    result = tune(study, tmp_path / "out")
    act = runpy.run_path(export(result.folder / "best.toml", "python", tmp_path / "rules.py"))["act"]
    tested = pd.read_csv(tmp_path / "out" / "test.csv").query("agent == 'winner'")
    assert [play(Guess(actions), act, seed) for seed in tested["seed"]] == pytest.approx(list(tested["return"]), 1e-5)
    assert infer(result.best, {"noise": 0, 'the "wind"': 1}) != infer(result.best, {"noise": 0, 'the "wind"': -1})
    assert tested["return"].mean() > 6 and result.audit().passed  # Of 10.


def test_a_classic_task_has_plain_names_and_its_folder_can_be_evaluated(tmp_path):
    result = tune("gym:FrozenLake-v1", tmp_path, trials=4, jobs=1, validation_games=2, test_games=2)
    assert (result.best.observations, list(result.best.classes["action"])) == (
        ("square",),
        ["left", "down", "right", "up"],
    )
    assert len(evaluate(tmp_path, games=3, jobs=1).rows["games"]) == 3


def test_an_episode_that_raises_fails_alone(tmp_path):
    result = tune(SMALL | {"environment": lambda: Guess(spaces.Discrete(2), fails_on=0), "trials": 30}, tmp_path)
    assert "the hinge broke" in (tmp_path / "errors.log").read_text(encoding="utf-8") and result.summary.outcome


@pytest.mark.parametrize(("low", "high", "limits"), [(-3.4e38, 3.4e38, (-100, 100)), (200, np.inf, (200, 300))])
def test_an_action_without_a_limit_is_given_one(tmp_path, low, high, limits):
    result = tune(SMALL | {"environment": lambda: Guess(spaces.Box(low, high, (1,))), "trials": 1}, tmp_path, jobs=1)
    assert (result.best.system().output.low, result.best.system().output.high) == limits


class Unready(Guess):
    def reset(self, *, seed=None, options=None):
        raise RuntimeError("no licence")


def observing(space):
    environment = Guess(spaces.Discrete(2))
    environment.observation_space = space
    return environment


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"environment": "NoSuchTask-v0"}, "cannot be made"),
        ({"environment": lambda: 3}, "should return a gymnasium.Env"),
        ({"environment": lambda: observing(spaces.Box(0, 255, (8, 8, 3)))}, "an image"),
        ({"environment": lambda: observing(spaces.Dict(a=spaces.Discrete(2)))}, "not a flat list"),
        ({"environment": lambda: Guess(spaces.MultiDiscrete([2, 2]))}, "one Discrete"),
        ({"environment": lambda: Guess(spaces.Box(0, 0, (1,)))}, "can only be 0"),
        ({"environment": lambda: Unready(spaces.Discrete(2))}, "no licence"),
        ({"environment": "CartPole-v1", "observations": ["a"]}, "^environment: Give 4 different names"),
        ({"environment": "CartPole-v1", "observations": ["a", "b", "c", "index"]}, 'Rename "index"'),
        ({"environment": "CartPole-v1", "actions": ["action", "rest"]}, "the choice among the actions"),
        ({"environment": "CartPole-v1", "optimiser": "tpe"}, "no rules to tune"),
        ({"environment": "CartPole-v1", "actions": ["angle", "b"]}, "both an observation and an action"),
        ({"environment": lambda: Guess(spaces.Discrete(2), steps=-1), "max_steps": 20}, "not ended after 20 steps"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cause(tmp_path, keys, problem):
    with pytest.raises(InputError, match=problem):
        tune(SMALL | keys, tmp_path, jobs=1)
