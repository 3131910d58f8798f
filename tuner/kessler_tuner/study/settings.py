"""Study files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictFloat, StrictInt, field_validator, model_validator

from kessler_agent.errors import InputError, located, resolve_name
from kessler_agent.files.agents import BUILT_IN_AGENTS
from kessler_agent.files.documents import Caseless, FormatVersion, Portable, Section, read_data, validate
from kessler_spaces.files import Listed, SpaceSettings, read_space
from kessler_tuner.runtime.shell import command_line
from kessler_tuner.study.folder.contents import RERUN, RESOLVED
from kessler_tuner.study.measures import FRAME_MS, OF_COSTS, OF_GAMES, SCORE, Constraint, parse_constraint
from kessler_tuner.tasks.kessler.controllers.genes import GeneSettings
from kessler_tuner.tasks.kessler.scenarios.files import is_family

BUILT_IN_STUDIES = {path.stem: path for path in sorted(Path(str(files("kessler_studies"))).glob("*.toml"))}
DEFAULT_STUDY = "quickstart"
MAX_GAMES = 100_000
MAIN_PART = "games"  # The name of a study's only part, when its file lists none.

Games = Annotated[StrictInt, Field(ge=1, le=MAX_GAMES)]
Names = Annotated[list[str], Listed]
Place = Annotated[str, Portable]
Source = Annotated[Any, Portable]  # From Python it may be an object.
Weights = dict[str, Annotated[StrictFloat, Field(le=1e12)]]


class PartSettings(Section):
    """One kind of game. What it leaves out, it takes from the top of the file."""

    scenarios: Place | None = None
    games: Games | None = None
    rivals: Annotated[list[Place], Listed] | None = None
    objective: Weights | None = None
    copies: bool | None = None
    weight: Annotated[StrictFloat, Field(gt=0.0, le=1e12)] = 1.0


class StudySettings(Section):
    format_version: FormatVersion = 1
    name: str | None = None
    description: str = ""
    agent: Source
    arguments: dict[str, Any] | None = None  # These two are for a user's own controller.
    genes: dict[str, GeneSettings] | None = None
    space: Source = "standard"

    scenarios: Place = "field"
    games: Games | None = None
    rivals: Annotated[list[Place], Listed] = Field(default=[])
    copies: bool = True
    parts: dict[str, PartSettings] = Field(default={})
    cost: Source = None
    examples: Source = None

    objective: Weights | None = None
    constraints: Names = Field(default=[])
    pareto: Names = Field(default=[])

    optimiser: Annotated[Literal["cma-es", "nsga-ii", "tpe", "random"] | None, Caseless] = None
    population: Annotated[StrictInt, Field(ge=4, le=1_000)] = 32
    step: Annotated[StrictFloat, Field(ge=0.005, le=1.0)] = 0.2
    trials: Annotated[StrictInt, Field(ge=1, le=10**9)] = 1_600
    time: Annotated[StrictFloat | None, Field(gt=0.0)] = None
    stage_trials: Annotated[StrictInt | None, Field(ge=1)] = None
    seed: Annotated[StrictInt, Field(ge=0, lt=2**63)] = 0
    engine: Annotated[Literal["fast", "kessler"], Caseless] = "fast"

    validation_games: Annotated[Games | None, Field(ge=2)] = None
    test_games: Annotated[Games | None, Field(ge=2)] = None
    triangles: bool = False
    whole_gain: bool = False
    prune: bool | None = None
    tolerance: Annotated[StrictFloat | None, Field(ge=0.0)] = None
    cost_seconds: Annotated[StrictFloat, Field(gt=0.0, le=1e6)] = 30.0

    @field_validator("agent", "cost", "examples", "space")
    @classmethod
    def not_a_number(cls, value: Any) -> Any:
        """From Python these may be objects, so their type is open."""
        if isinstance(value, int | float | list) or (isinstance(value, str) and not value.strip()):
            raise ValueError(f"This should be a name or a file in quotes, but is {repr(value)[:60]}")
        return value

    @model_validator(mode="after")
    def consistent(self) -> Self:
        kinds = [key for key in ("cost", "examples") if getattr(self, key) is not None]
        kinds += sorted(self.model_fields_set & {"scenarios", "rivals", "parts"})[:1]
        if len(kinds) > 1:
            raise ValueError(f'A study has games, a cost or examples. Remove "{kinds[0]}" or "{kinds[1]}"')
        if len(self.pareto) == 1:
            raise ValueError('A trade-off needs two measures or more, such as pareto = ["hits", "rules"]')
        if self.pareto and self.optimiser == "cma-es":
            raise ValueError('CMA-ES has a single objective. For a trade-off, set optimiser = "nsga-ii"')
        if self.stage_trials and not (self.rivals or any(part.rivals for part in self.parts.values())):
            raise ValueError("stage_trials adds each stage's winner to the rivals. Give rivals, or remove it")
        return self

    @property
    def plays(self) -> bool:
        return self.cost is None and self.examples is None


@dataclass(frozen=True)
class Study:
    """A study's settings, and where they came from."""

    settings: StudySettings
    name: str
    origin: Path | None  # Its file, unless it was given as a table.
    spec: str | None  # What to call it on the command line.
    overridden: frozenset[str] = frozenset()  # The settings that the command line gave.

    @property
    def insisted(self) -> set[str]:
        """A time limit leaves alone the settings that were given along with it, or after it."""
        return set(self.overridden if "time" in self.overridden else self.settings.model_fields_set)

    @property
    def home(self) -> Path:
        """The folder that its paths are relative to."""
        return self.origin.parent if self.origin else Path()

    @property
    def folder_name(self) -> str:
        return re.sub(r"[^\w-]+", "-", self.name).strip("-")[:100] or "study"

    def beside(self, spec: str) -> str:
        """A built-in agent or family as it is, and a path as seen from the study file."""
        built_in = spec.lower() in BUILT_IN_AGENTS or is_family(spec.partition(":")[0])
        return spec if built_in else str(self.home / spec)

    @property
    def optimiser(self) -> str:
        return self.settings.optimiser or ("nsga-ii" if self.settings.pareto else "cma-es")

    def space(self) -> tuple[SpaceSettings, str]:
        """The space's settings, and the place to blame for what is wrong with them."""
        space = self.settings.space
        with located("space"):
            if isinstance(space, str | Path):
                found = read_space(str(space), self.home)
                return found, str(self.home / space) if (self.home / space).is_file() else "space"
            return validate(SpaceSettings, space), "space"

    def objective(self, weights: Mapping[str, float] | None, usual: str) -> dict[str, float]:
        known = OF_GAMES if self.settings.plays else OF_COSTS
        with located("objective"):
            given = next((each for each in (weights, self.settings.objective) if each is not None), {usual: 1.0})
            if min(given.values(), default=0.0) < 0.0:
                raise InputError("Weights are positive: what is bad, such as deaths, is subtracted. Remove the minus.")
            if not any(given.values()):
                raise InputError(f"Give some measure a weight above 0, such as {usual} = 1.")
            return {resolve_name(name, known, "measure"): weight for name, weight in given.items()}

    def measure(self, name: str, *others: str) -> str:
        """The known spelling of a measure, or of a part's."""
        part, _, measure = name.rpartition(".")
        known = [*(OF_GAMES if self.settings.plays else OF_COSTS), SCORE, *(() if part else others)]
        prefix = f"{resolve_name(part, self.settings.parts, 'part')}." if part else ""
        return prefix + resolve_name(measure, known, "measure")

    def constraints(self) -> list[Constraint]:
        timed = [FRAME_MS] if self.settings.plays else []
        with located("constraints"):
            parsed = map(parse_constraint, self.settings.constraints)
            return [each._replace(measure=self.measure(each.measure, *timed)) for each in parsed]

    def objectives(self) -> list[str]:
        with located("pareto"):
            return list(dict.fromkeys(map(self.measure, self.settings.pareto))) or [SCORE]


def read_study(spec: str | Path | Mapping[str, Any], overrides: Mapping[str, Any]) -> Study:
    """A built-in study, a study file or its table. `overrides` are the command line's settings."""
    if isinstance(spec, Mapping):
        origin, name, spelt = None, "study", None
        settings = validate(StudySettings, spec)
    else:
        built_in = isinstance(spec, str) and spec.lower() in BUILT_IN_STUDIES
        origin = BUILT_IN_STUDIES[str(spec).lower()] if built_in else Path(spec)
        if origin.is_dir() and (origin / "study.toml").is_file():
            origin /= "study.toml"
        if not origin.is_file() or origin.name == RESOLVED:
            raise InputError(not_a_study(origin), str(spec))
        name, spelt = origin.stem, origin.stem if built_in else origin.name
        with located(origin):
            table = read_data(origin)
            if isinstance(table, dict) and "agent" not in table and table.keys() & {"systems", "policy"}:
                raise InputError(f'This is an agent. To tune it, write a study file with agent = "{origin.name}".')
            settings = validate(StudySettings, table)
    changes = {key: value for key, value in overrides.items() if value is not None}
    try:
        settings = validate(StudySettings, {key: getattr(settings, key) for key in settings.model_fields_set} | changes)
    except InputError as error:
        raise InputError(error.problem, f"--{error.place.replace('_', '-')}") from None
    return Study(settings, settings.name or name, origin, spelt, frozenset(changes))


def not_a_study(path: Path) -> str:
    if (record := path if path.name == RESOLVED else path / RESOLVED).is_file():
        if (rerun := record.with_name(RERUN)).is_file():
            return f"This is a study's result. To resume it: {command_line('tune', rerun, '--out', record.parent)}"
        return f"This is a study's result. To resume it, name the study that made it, with --out {record.parent}"
    if str(path).lower() in BUILT_IN_AGENTS:
        return f"This is an agent. To write a study that tunes it: kessler-tuner init {path} my-study"
    return f"There is no such study file. The built-in studies are: {', '.join(BUILT_IN_STUDIES)}."
