"""Space files: which parts of an agent a study may move."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StrictFloat, field_validator

from kessler_agent.errors import InputError, located, resolve_name
from kessler_agent.files.documents import Caseless, FormatVersion, Section, read_data, validate
from kessler_agent.fuzzy.definition import MAX_NUMBER, MAX_RULES

Direction = Literal["rising", "falling"]

STANDARD = ("memberships", "consequents", "zones", "constants")
PRESETS = {
    "standard": STANDARD,
    **{group: (group,) for group in (*STANDARD, "weights", "rules", "inference")},
    "everything": (*STANDARD, "weights", "rules"),
}


def dotted(table: Any) -> Any:
    """TOML reads a.b = 1 as a table within a table. Here it is one name, as "a.b" = 1 is."""
    if not isinstance(table, Mapping):
        return table
    flat = {}
    for key, value in table.items():
        inner = dotted(value)
        flat.update({f"{key}.{k}": v for k, v in inner.items()} if isinstance(inner, dict) else {key: inner})
    return flat


Listed = BeforeValidator(lambda value: [value] if isinstance(value, str | int | float) else value)
"""Annotates a list, so that users may leave out the brackets round a single item."""


class SpaceSettings(Section):
    format_version: FormatVersion = 1
    tune: Annotated[list[str], Listed] = Field(default=["standard"])
    freeze: Annotated[list[str], Listed] = Field(default=[])
    bounds: Annotated[dict[str, Annotated[list[StrictFloat], Listed]], BeforeValidator(dotted)] = Field(default={})
    trends: Annotated[dict[str, Annotated[Direction, Caseless]], BeforeValidator(dotted)] = Field(default={})
    max_rules: Annotated[int | None, Field(ge=1, le=MAX_RULES)] = None
    max_conditions: Annotated[int, Field(ge=1, le=10)] = 2
    free_triangles: bool = False
    keep_meaning: bool = True

    @field_validator("tune")
    @classmethod
    def known_presets(cls, names: list[str]) -> list[str]:
        return [resolve_name(name, PRESETS, "preset") for name in names]

    @field_validator("bounds")
    @classmethod
    def ordered_bounds(cls, bounds: dict[str, list[float]]) -> dict[str, list[float]]:
        for name, ends in bounds.items():
            usable = 1 <= len(ends) <= 3 and all(abs(end) <= MAX_NUMBER for end in ends)
            if not usable or ends[:2] != sorted(ends[:2]) or min(ends[2:], default=1.0) < 1.0 / MAX_NUMBER:
                raise ValueError(f'For "{name}", give one value, or [low, high], or [low, high, step], lowest first')
        return bounds

    @property
    def keeps_meaning(self) -> bool:
        return self.keep_meaning and not self.free_triangles

    @property
    def learns_rules(self) -> bool:
        return "rules" in self.groups

    @property
    def groups(self) -> set[str]:
        return {group for preset in self.tune for group in PRESETS[preset]}


def read_space(spec: str, folder: Path) -> SpaceSettings:
    """A preset by name, or a space file, which is looked for in `folder`."""
    if spec.strip().lower() in PRESETS:
        return SpaceSettings(tune=[spec])
    path = folder / spec
    if not path.suffix and not path.exists():
        raise InputError(f'There is no preset "{spec}". Give a space file, or one of: {", ".join(PRESETS)}.')
    with located(path):
        return validate(SpaceSettings, read_data(path))
