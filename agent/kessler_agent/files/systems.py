"""The shape of a system in an agent file, and how it is laid out when it is written."""

from typing import Annotated, Any, Literal

import tomlkit
from pydantic import AfterValidator, AllowInfNan, Field, StrictFloat, ValidationInfo, field_validator

from kessler_agent.errors import located
from kessler_agent.files.documents import Caseless, Section, validate
from kessler_agent.fuzzy.definition import CHOICES, Table

MAX_SAMPLES = 100_000

AnyNumber = Annotated[StrictFloat, AllowInfNan()]


class LinearSection(Section):
    constant: StrictFloat = 0.0
    slopes: dict[str, StrictFloat]


def holds_only_numbers(value: object, depth: int = 3) -> bool:
    """Whether it is a number, or lists and tables of them no deeper than a term's."""
    if depth and isinstance(value, list | tuple | dict):
        parts = value.values() if isinstance(value, dict) else value
        return all(holds_only_numbers(part, depth - 1) for part in parts)
    return isinstance(value, int | float) and not isinstance(value, bool)


class StepSection(Section):
    step: StrictFloat


class VariableSection(Section):
    range: list[AnyNumber]
    universe: Any = None
    clamp: bool | None = None
    terms: dict[str, Any]

    @field_validator("universe")
    @classmethod
    def some_points(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return validate(StepSection, value).model_dump()
        if isinstance(value, float) or not holds_only_numbers(value, 1):
            raise ValueError("This should be a count of points, a list of them, or a table such as { step = 0.5 }")
        return list(value) if isinstance(value, tuple) else value

    @field_validator("terms")
    @classmethod
    def numeric_terms(cls, terms: dict[str, Any]) -> dict[str, Any]:
        checked = dict(terms)
        for name, value in terms.items():
            if isinstance(value, dict) and {"constant", "slopes"} & {str(key).lower() for key in value}:
                with located(f'term "{name}"'):
                    checked[name] = validate(LinearSection, value).model_dump()
            elif not holds_only_numbers(value):
                raise ValueError(
                    f'The term "{name}" should be a number, a list of corners, a shape or a linear function'
                )
        return checked


class InputSection(VariableSection):
    missing: StrictFloat | None = None


class WordsSection(Section):
    words: list[str]


def numbers_or_words(table: object) -> Section:
    has_words = isinstance(table, dict) and "words" in (str(key).lower() for key in table)
    return WordsSection.model_validate(table) if has_words else InputSection.model_validate(table)


class OutputSection(VariableSection):
    default: AnyNumber | None = None
    baseline: StrictFloat | None = None


Choice = Annotated[str | None, Caseless]


class SystemSection(Section):
    inference: Annotated[Literal["tsk", "mamdani"], Caseless]
    conjunction: Choice = None
    disjunction: Choice = None
    implication: Choice = None
    aggregation: Choice = None
    centroid: Choice = None
    defuzzifier: Choice = None
    hedging: Choice = None
    samples: Annotated[int | None, Field(ge=2, le=MAX_SAMPLES)] = None
    threshold: Annotated[StrictFloat | None, Field(ge=0.0, le=1.0)] = None
    rules: list[str]
    inputs: dict[str, Annotated[Any, AfterValidator(numbers_or_words)]] = Field(default={})
    output: OutputSection

    @field_validator(*CHOICES)
    @classmethod
    def known_choice(cls, word: str | None, field: ValidationInfo) -> str | None:
        if word is not None and word not in (choices := CHOICES[str(field.field_name)]):
            raise ValueError(f'This should be one of {", ".join(choices)}, but is "{word[:60]}"')
        return word


def system_table(system: Table) -> Table:
    """A system's table, with a line for each rule and a block for each variable."""
    return {
        **system,
        "rules": tomlkit.item(list(system["rules"])).multiline(True),
        "inputs": {name: variable_table(variable) for name, variable in system["inputs"].items()},
        "output": variable_table(system["output"]),
    }


def variable_table(variable: Table) -> tomlkit.items.Table:
    """A variable with its terms as dotted keys, so that it reads as one block."""
    table = tomlkit.table()
    table.update({key: on_one_line(value) for key, value in variable.items() if key != "terms"})
    if variable.get("terms") == {}:
        table["terms"] = tomlkit.inline_table()
    for name, term in variable.get("terms", {}).items():
        table.add(tomlkit.key(["terms", name]), on_one_line(term))
    return table


def on_one_line(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    inline = tomlkit.inline_table()
    inline.update(value)
    return inline
