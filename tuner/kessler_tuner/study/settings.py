"""The keys that every study has. A task adds its own."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field, StrictFloat, StrictInt, model_validator

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located
from kessler_agent.files.agents import BUILT_IN_AGENTS
from kessler_agent.files.documents import Caseless, FormatVersion, Portable, Section, validate
from kessler_agent.fuzzy.definition import MAX_RULES
from kessler_spaces.files import Listed, SpaceSettings, read_space
from kessler_tuner.runtime.dependencies import listed_files
from kessler_tuner.runtime.user_objects import UserObject

MAX_GAMES = 100_000
TIMED_TRIALS = 200_000  # For a search that is meant to go on until the time that was asked for.
MAY_DEFAULT = (
    "agent",
    "space",
    "objective",
    "constraints",
    "pareto",
    "trials",
    "max_rules",
)  # Keys that a task may redefine.
OptimiserName = Literal["cma-es", "ga", "nsga-ii", "tpe", "random"]
OPTIMISERS = get_args(OptimiserName)


def not_a_number(value: Any) -> Any:
    if isinstance(value, int | float | list) or (isinstance(value, str) and not value.strip()):
        raise ValueError(f"This should be a name or a file in quotes, but is {repr(value)[:60]}")
    return value


Games = Annotated[StrictInt, Field(ge=1, le=MAX_GAMES)]
Names = Annotated[list[str], Listed]
Source = Annotated[Any, Portable, AfterValidator(not_a_number)]  # From Python it may be an object.
Weights = dict[str, Annotated[StrictFloat, Field(le=1e12)]]


class StudySettings(Section):
    format_version: FormatVersion = 1
    name: str | None = None
    description: str = ""
    task: Source = None
    agent: Source
    space: Source = "standard"
    grow: bool | None = None
    max_rules: Annotated[StrictInt | None, Field(ge=1, le=MAX_RULES)] = None  # In place of the space's.
    triangles: bool = False
    files: Annotated[list[Annotated[str | Path, Portable]], Listed] = Field(default=[])  # Copied with its code.

    games: Games | None = None  # Cases for each trial.
    cost_seconds: Annotated[StrictFloat, Field(gt=0.0, le=1e6)] = 30.0  # For each call of a task's `score`.
    objective: Weights | None = None
    constraints: Names = Field(default=[])
    pareto: Names = Field(default=[])

    optimiser: Annotated[OptimiserName | None, Caseless] = None
    population: Annotated[StrictInt, Field(ge=4, le=1_000)] = 32
    step: Annotated[StrictFloat, Field(ge=0.005, le=1.0)] = 0.2
    trials: Annotated[StrictInt, Field(ge=1, le=10**9)] = 1_600
    time: Annotated[StrictFloat | None, Field(gt=0.0)] = None
    seed: Annotated[StrictInt, Field(ge=0, lt=2**63)] = 0

    validation_games: Annotated[Games | None, Field(ge=2)] = None
    test_games: Annotated[Games | None, Field(ge=2)] = None
    whole_gain: bool = False
    no_worse: bool = False  # Whether the winner must be as good as the start in each measure of the score.
    prune: bool | None = None
    tolerance: Annotated[StrictFloat | None, Field(ge=0.0)] = None

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        """A task's own `time` or `step` would silently steer the search too."""
        for key in inspect.get_annotations(cls):
            if key.lower() in StudySettings.model_fields and key not in MAY_DEFAULT:
                raise InputError(f'Every study has the key "{key}". Give the task\'s setting another name.')

    @model_validator(mode="after")
    def consistent(self) -> "StudySettings":
        if len(self.pareto) == 1:
            raise ValueError('A trade-off needs two measures or more, such as pareto = ["score", "rules"]')
        if self.pareto and self.optimiser == "cma-es":
            raise ValueError('CMA-ES has a single objective. For a trade-off, set optimiser = "nsga-ii"')
        return self


@dataclass(frozen=True)
class Study:
    """A study's task and settings, and where they came from."""

    task: UserObject  # A subclass of Task.
    settings: StudySettings
    name: str
    origin: Path | None  # Its file, unless it was given as a table.
    spec: str | None  # What to call it on the command line.
    read_rules: Callable[[Any], Agent]  # Of any AGENT, as the study is to start from them.
    overridden: frozenset[str] = frozenset()  # The settings that the command line gave.
    sampler: Any = None  # An Optuna sampler, in place of the optimiser.

    def with_settings(self, **changes: Any) -> "Study":
        return replace(self, settings=self.settings.model_copy(update=changes))

    @property
    def explicit(self) -> set[str]:
        """The settings that a time limit leaves alone: those that were given along with it, or after it."""
        return set(self.overridden if "time" in self.overridden else self.settings.model_fields_set)

    @property
    def home(self) -> Path:
        """The folder that its paths are relative to."""
        return self.origin.parent if self.origin else Path()

    @property
    def listed(self) -> list[Path]:
        return listed_files(self.settings.files, self.home)

    @property
    def folder_name(self) -> str:
        return re.sub(r"[^\w-]+", "-", self.name).strip("-")[:100] or "study"

    def beside(self, spec: Any) -> Any:
        """A path as seen from the study file. A built-in agent's name, or an object, stays as it is."""
        if isinstance(spec, str | Path) and str(spec).lower() not in BUILT_IN_AGENTS:
            return str(self.home / spec)
        return str(spec) if isinstance(spec, Path) else spec

    @property
    def optimiser(self) -> str:
        if self.sampler is not None:
            return type(self.sampler).__name__
        return self.settings.optimiser or ("nsga-ii" if self.settings.pareto else "cma-es")

    def space(self) -> tuple[SpaceSettings, str]:
        """The space's settings, and the place to blame for what is wrong with them."""
        space, named = self.settings.space, isinstance(self.settings.space, str | Path)
        with located("space"):
            found = read_space(str(space), self.home) if named else validate(SpaceSettings, space)
        place = str(self.home / space) if named and (self.home / space).is_file() else "space"
        return found.model_copy(update={"max_rules": self.settings.max_rules or found.max_rules}), place
