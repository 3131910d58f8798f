"""The keys of a study of games."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StrictFloat, StrictInt, model_validator

from kessler_agent.files.documents import Caseless, Portable, Section
from kessler_spaces.files import Listed
from kessler_tuner.study.settings import Games, StudySettings, Weights
from kessler_tuner.tasks.kessler.controllers.genes import GeneSettings
from kessler_tuner.tasks.kessler.scenarios.files import scenarios_in

MAIN_PART = "games"  # The name of a study's only part, when its file lists none.

Place = Annotated[str, Portable]


def name_or_objects(value: Any) -> Any:
    if not isinstance(value, str | Path) and not list(scenarios_in(value)):
        raise ValueError("Give one family or file in quotes, or from Python a list of Scenario objects")
    return value


class PartSettings(Section):
    """One kind of game. What it leaves out, it takes from the top of the file."""

    scenarios: Place | None = None
    games: Games | None = None
    rivals: Annotated[list[Place], Listed] | None = None
    objective: Weights | None = None
    copies: bool | None = None
    weight: Annotated[StrictFloat, Field(gt=0.0, le=1e12)] = 1.0


class KesslerSettings(StudySettings):
    arguments: dict[str, Any] | None = None  # These two are for a user's own controller.
    genes: dict[str, GeneSettings] | None = None
    scenarios: Annotated[Any, Portable, AfterValidator(name_or_objects)] = "field"
    rivals: Annotated[list[Place], Listed] = Field(default=[])
    copies: bool = True
    parts: dict[str, PartSettings] = Field(default={})
    alternate: bool = False  # Whether a generation plays only one part, and only one side of a duel.
    stage_trials: Annotated[StrictInt | None, Field(ge=1)] = None
    engine: Annotated[Literal["fast", "kessler"], Caseless] = "fast"

    @model_validator(mode="after")
    def stages_have_rivals(self) -> "KesslerSettings":
        if self.stage_trials and not (self.rivals or any(part.rivals for part in self.parts.values())):
            raise ValueError("stage_trials adds each stage's winner to the rivals. Give rivals, or remove it")
        return self
