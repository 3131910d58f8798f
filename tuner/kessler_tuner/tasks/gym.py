"""A Gymnasium environment as a task. A case is the seed of an episode."""

import math
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from importlib.util import find_spec
from itertools import count
from typing import Annotated, Any

import numpy as np
from pydantic import Field, StrictInt

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located, plural
from kessler_agent.fuzzy.definition import MAX_NAMES, MAX_NUMBER, check_names
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import Input, Term
from kessler_spaces.emptiness import MOST_WORDS, is_label
from kessler_spaces.growth.cards import blank_scorecard
from kessler_spaces.growth.terms import Floats
from kessler_tuner.runtime.inference import CompiledRuleBase
from kessler_tuner.runtime.packages import pip_install
from kessler_tuner.runtime.user_objects import user_object
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.folder.inputs import Inputs
from kessler_tuner.study.measures import Measure, Measures
from kessler_tuner.study.samples import Sample
from kessler_tuner.study.scoring import Rules, Scorer
from kessler_tuner.study.settings import Names, Source, Study, StudySettings
from kessler_tuner.study.summary import Panel
from kessler_tuner.study.task import Task

ACTION = "action"
POINTS = 100.0  # The range, either way, of a discrete action's score and of an amount that has no bounds.
LANDER = "x y x_velocity y_velocity angle angular_velocity left_leg right_leg"
GRID_MOVES = {"FrozenLake": "left down right up", "CliffWalking": "up right down left"}
CLASSIC = {  # The names of the observations, and of the actions.
    "Acrobot": ("cos_1 sin_1 cos_2 sin_2 angular_velocity_1 angular_velocity_2", "clockwise coast anticlockwise"),
    "Blackjack": ("hand dealer usable_ace", "stick hit"),
    "CartPole": ("position velocity angle angular_velocity", "push_left push_right"),
    "LunarLander": (LANDER, "coast left_engine main_engine right_engine"),
    "LunarLanderContinuous": (LANDER, "main_engine side_engines"),
    "MountainCar": ("position velocity", "push_left coast push_right"),
    "MountainCarContinuous": ("position velocity", "force"),
    "Pendulum": ("cos_angle sin_angle angular_velocity", "torque"),
    **{name: ("square", moves) for name, moves in GRID_MOVES.items()},
}


class GymSettings(StudySettings):
    environment: Source  # A registered ID, or a function that makes one.
    observations: Names | None = None
    actions: Names | None = None
    max_steps: Annotated[StrictInt, Field(ge=1, le=10**7)] = 10_000
    agent: Source = None


class GymTask(Task):
    Settings = GymSettings
    settings: GymSettings
    measures = Measures({"return": Measure("maximize", "an episode"), "steps": Measure("minimize", "an episode")})
    name, key = "gym", "environment"
    trial_size, kind = 8, "unseen episodes"

    @classmethod
    def study_for(cls, spec: Any) -> dict[str, Any] | None:
        if isinstance(spec, str) and spec.lower().startswith("gym:"):
            return {"environment": spec[4:], "name": spec[4:]}
        return None

    def __init__(self, study: Study, workers: Workers) -> None:
        if not find_spec("gymnasium"):
            raise InputError(f'Environments need Gymnasium. Install it with: {pip_install()} "gymnasium>=1.0"')
        assert isinstance(study.settings, GymSettings)
        self.settings, spec = study.settings, study.settings.environment
        self.id = spec.removeprefix("gym:") if isinstance(spec, str) and not is_function(spec) else None
        with located("environment"):
            self.maker = None if self.id else user_object(spec, study.home)
            self.environment = self.made()
            self.blank = self.blank_agent()
        super().__init__(study, workers)
        self.code, self.key = (self.maker, "environment") if self.maker else (study.task, "task")

    def made(self) -> Any:
        import gymnasium

        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                if self.maker is None:
                    return gymnasium.make(self.id, disable_env_checker=True)  # type: ignore[arg-type]
                environment = self.maker.caller(afresh=False)(self.maker.load(), self.settings.cost_seconds)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"It cannot be made. {type(error).__name__}: {error}") from None
        if not isinstance(environment, gymnasium.Env):
            raise InputError(f"The function should return a gymnasium.Env, and not {type(environment).__name__}.")
        return environment

    def starting_agent(self) -> Agent:
        blank = self.blank
        if self.settings.agent is None:
            return blank
        own, names = super().starting_agent(), [system.name for system in blank.systems]
        if sorted(system.name for system in own.systems) != sorted(names):
            raise InputError(f"It needs a system for each action, and no others: {', '.join(names)}.")
        if unknown := set(RuleBase(own.systems).inputs) - set(blank.observations):
            raise InputError(
                f'Nothing is called "{min(unknown)}". The observations are: {", ".join(blank.observations)}.'
            )
        systems = tuple(map(own.system, names))
        if not blank.classes:  # So that the export keeps within the action's limits too.
            limits = [{"low": x.output.low, "high": x.output.high, "clamp": True} for x in blank.systems]
            systems = tuple(replace(x, output=replace(x.output, **y)) for x, y in zip(systems, limits, strict=True))  # type: ignore[arg-type]
        return replace(blank, name=own.name, description=own.description, systems=systems)

    def blank_agent(self) -> Agent:
        """A scorecard for each action. Of discrete ones the highest score wins, and a continuous one is its score."""
        from gymnasium.spaces import Discrete

        observed, acted, spec = self.environment.observation_space, self.environment.action_space, self.environment.spec
        usual = CLASSIC.get(spec.name, ("", "")) if spec and not spec.namespace else ("", "")
        observations = named("observation", observation_count(observed), self.settings.observations, usual[0])
        ranges = action_ranges(acted)
        actions = named(ACTION, len(ranges), self.settings.actions, usual[1])
        if both := {name.casefold() for name in observations} & {name.casefold() for name in (*actions, ACTION)}:
            raise InputError(f'"{min(both)}" names both an observation and an action. Rename one.')
        if labels := list(filter(is_label, observations)):
            raise InputError(f'Rename "{labels[0]}". No rule reads an input whose name says that it is only a label.')
        if isinstance(acted, Discrete) and ACTION in map(str.casefold, actions):
            raise InputError(f'"{ACTION}" is the name of the choice among the actions. Give each of them another.')
        systems = [
            blank_scorecard(name, low, high, (low + high) / 2.0, clamp=not isinstance(acted, Discrete))
            for name, (low, high) in zip(actions, ranges, strict=True)
        ]
        if isinstance(observed, Discrete) and observed.n <= MOST_WORDS:
            systems = [replace(each, inputs=(states(observations[0], observed),)) for each in systems]
        agent = Agent("no rules", tuple(systems), observations=observations)
        if isinstance(acted, Discrete):
            return replace(agent, classes={ACTION: {name: name for name in actions}}, first_action=int(acted.start))
        return agent

    @property
    def title(self) -> str:
        return f"Environment: {self.id or self.code.name or 'given in Python'}"

    @property
    def headline(self) -> list[str]:
        return ["return"]

    @property
    def scorer(self) -> Scorer:
        return super().scorer._replace(rules_of=lambda agent: CompiledRuleBase(agent.systems))

    @cached_property
    def action_names(self) -> list[str]:
        return [system.name for system in self.start.systems]

    def action(self, outputs: Mapping[str, float]) -> Any:
        values = [outputs[name] for name in self.action_names]
        if self.start.classes:
            return values.index(max(values)) + self.start.first_action
        space = self.environment.action_space
        return np.minimum(np.maximum(np.array(values, space.dtype), space.low), space.high)

    def score(self, rules: Rules, case: int) -> Mapping[str, float]:
        environment, names, total = self.environment, self.start.observations, 0.0
        observation, _ = environment.reset(seed=case)
        for steps in count(1):
            values = np.asarray(observation).reshape(-1).tolist()
            outputs = rules(**dict(zip(names, values, strict=True)))
            observation, reward, terminated, truncated, _ = environment.step(self.action(outputs))
            total += float(reward)
            if terminated or truncated:
                break
            if steps == self.settings.max_steps:
                fix = "Raise max_steps, or make the environment with gymnasium.wrappers.TimeLimit to cut it short."
                raise TimeoutError(f"The episode had not ended after {steps:,} steps. {fix}")
        return {"return": total, "steps": steps}

    def prepare(self) -> None:
        CompiledRuleBase(self.start.systems)  # So that the workers do not each compile it.

    def check(self) -> None:
        if self.maker:
            super().check()
        else:
            self.probe()

    def keep(self, inputs: Inputs) -> dict[str, Any]:
        return super().keep(inputs) if self.maker else {}

    def panels(self, agents: Sequence[Agent], sample: Sample) -> list[Panel]:
        returns: Floats = sample.figures["return"]
        data = [
            {"type": "histogram", "x": returns[row].tolist(), "name": x} for row, x in ((0, "start"), (-1, "winner"))
        ]
        layout = {"xaxis": {"title": {"text": "return"}}, "yaxis": {"title": {"text": "episodes"}}}
        text = f"{plural(sample.size, 'episode')} in Gymnasium {version('gymnasium')}."
        if math.isfinite(worst := returns[-1].min()):
            text += f" The winner's returns run from {worst:.4g} to {returns[-1].max():.4g}."
        return [Panel(title="Returns", text=text, figure={"data": data, "layout": layout})]


def is_function(spec: str) -> bool:
    """`file.py:name` or `module:name`. An ID may follow a module too, but then ends in its version."""
    return bool(re.fullmatch(r"(?i)(?!gym:)(.+\.py|[\w.]+):\w+", spec))


def observation_count(space: Any) -> int:
    from gymnasium import spaces

    if isinstance(space, spaces.Tuple) and all(isinstance(each, spaces.Discrete) for each in space):
        return len(space)
    is_flat = isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary)
    if not is_flat or len(space.shape) > 1:
        kind = "an image or a grid" if is_flat else "not a flat list of numbers"
        fix = "Give a function that makes the environment with a wrapper, which reduces them to a few numbers."
        raise InputError(f"Its observations are {str(space)[:200]}, which is {kind}. {fix}")
    return math.prod(space.shape)


def action_ranges(space: Any) -> list[tuple[float, float]]:
    """Of each action's system."""
    from gymnasium import spaces

    if isinstance(space, spaces.Discrete):
        return [(-POINTS, POINTS)] * min(int(space.n), MAX_NAMES + 1)
    if not (isinstance(space, spaces.Box) and len(space.shape) == 1 and np.issubdtype(space.dtype, np.floating)):
        raise InputError(f"Its actions are {str(space)[:200]}. They must be one Discrete, or a flat Box of floats.")
    ranges = []
    for ends in zip(space.low, space.high, strict=True):
        low, high = (float(str(each)) for each in ends)  # As float32 prints.
        if low < -MAX_NUMBER:  # The largest float is often written for no limit.
            low = min(high, 0.0) - POINTS
        if high > MAX_NUMBER:
            high = max(low, 0.0) + POINTS
        if low == high:
            raise InputError(f"One of its actions can only be {low:g}. Leave that one out with a wrapper.")
        ranges.append((low, high))
    return ranges


def named(kind: str, size: int, given: Sequence[str] | None, usual: str) -> tuple[str, ...]:
    if size > MAX_NAMES:
        raise InputError(f"It has more {kind}s than the limit of {MAX_NAMES}.")
    if given is None:
        return tuple(usual.split() if len(usual.split()) == size else (f"{kind}_{index}" for index in range(size)))
    if len(set(given)) != size or len(given) != size:
        raise InputError(f"Give {plural(size, 'different name')} in {kind}s.")
    check_names(given, f"{kind}s", MAX_NAMES)
    return tuple(given)


def states(name: str, space: Any) -> Input:
    """A state's number says nothing of its neighbours, so each has a term."""
    first, last = float(space.start), float(space.start + space.n - 1)
    terms: dict[str, Term] = {f"s{x:g}": (x - 1.0, x, x + 1.0) for x in np.arange(first, last + 1.0).tolist()}
    return Input(name, first, max(last, first + 1.0), terms)
