"""What summary.json holds. With the agent files and trials.csv beside it, it is all that a report needs."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator
from pydantic_core import to_jsonable_python

from kessler_agent.files.documents import FormatVersion
from kessler_tuner.study.digits import Written, written
from kessler_tuner.study.measures import UNLIMITED, Measure, Measures, scale_of

FOLDER_VERSION = 3
GROWTH = "growth"  # In place of an optimiser's name, where rules were grown by play.

Finding = Literal["helped", "did not help", "cannot tell"]
Status = Literal["met", "missed", "unsettled"]
HEADINGS: dict[Finding, str] = {
    "helped": "Tuning helped",
    "did not help": "Tuning did not help",
    "cannot tell": "Cannot tell",
}


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, ser_json_inf_nan="strings")


class Estimate(Record):
    """A mean with its 95% interval. Too few cases give no interval, and cases without luck one of no width."""

    mean: float
    low: float | None
    high: float | None

    def __str__(self) -> str:
        return self.in_words(sign="+")

    def written(self, scale: float = 1.0, sign: str = "-") -> Written:
        if self.low is None or self.high is None:
            return written(scale * self.mean, None, None, sign)
        low, high = sorted((scale * self.low, scale * self.high))
        return written(scale * self.mean, low, high, sign)

    def in_words(self, scale: float = 1.0, sign: str = "-") -> str:
        mean, interval = self.written(scale, sign)
        return f"{mean} (95% interval {interval})" if interval else mean

    @property
    def above_zero(self) -> bool:
        return self.low is not None and self.low > 0.0

    @property
    def below_zero(self) -> bool:
        return self.high is not None and self.high < 0.0


class Comparison(Record):
    measure: str
    unit: str  # "share" runs from 0 to 1.
    more_is_better: bool
    limits: tuple[float, float] = UNLIMITED  # Of a mean.
    before: Estimate
    after: Estimate
    difference: Estimate  # After less before, paired by case.

    def __str__(self) -> str:
        return f"{self.from_and_to}, a change of {self.difference.in_words(scale_of(self.unit), '+')}"

    @property
    def from_and_to(self) -> str:
        before, after = (each.written(scale_of(self.unit)).mean for each in (self.before, self.after))
        return f"from {before}% to {after}%" if self.unit == "share" else f"from {before} to {after}"


def changes_in_words(figures: Sequence[Comparison], measures: Measures) -> str:
    """Such as "hits went from 88 to 139 and deaths from 2.90 to 2.68". A lone measure has its interval too."""
    first, *others = figures
    if not others:
        return f"{measures.name_of(first.measure)} went {first}"
    clauses = [f"{measures.name_of(first.measure)} went {first.from_and_to}"]
    clauses += [f"{measures.name_of(each.measure)} {each.from_and_to}" for each in others]
    return f"{', '.join(clauses[:-1])} and {clauses[-1]}"


class Replay(Record):
    """One of the winner's test cases, which the `replay` command shows, given the study's seed."""

    name: str
    result: str  # In words, such as "11 of 320 hits".
    options: dict[str, str]  # The command's, by name.


class Panel(Record):
    """Something that a task shows of its test. It is only data, so a page runs none of the task's code."""

    title: str
    text: str = ""
    rows: list[dict[str, str | float]] = Field(default=[])  # A table, each of whose rows has the same keys.
    figure: dict[str, Any] | None = None  # A Plotly figure, as its "data" and its "layout".
    comparisons: list[Comparison] = Field(default=[])  # The start and the winner on some of the cases.
    replays: list[Replay] = Field(default=[])

    @field_validator("figure", mode="before")
    @classmethod
    def as_plain_data(cls, figure: Any) -> Any:
        """It may be given as a Plotly Figure, and may hold arrays."""
        return to_jsonable_python(figure, fallback=lambda x: x.tolist() if hasattr(x, "tolist") else x.to_dict())

    @property
    def is_only_text(self) -> bool:
        return not (self.rows or self.figure or self.comparisons or self.replays)


class Results(Record):
    """The starting agent and the winner on the test cases."""

    cases: int
    kind: str  # In words, such as "games in kesslergame".
    figures: list[Comparison]  # The score comes first.
    panels: list[Panel] = Field(default=[])
    note: str = ""  # A sentence that ends the verdict.
    overrules_validation: bool = False  # Whether the test showed that the other stages' figures do not carry over.


class Check(Record):
    """A constraint is met or missed only if the whole interval is on that side of its limit."""

    constraint: str
    estimate: Estimate
    status: Status


class Evidence(Record):
    """What the verdict rests on: the starting agent and the best finalist, on cases that had no part in choosing it."""

    cases: int
    kind: str
    gain: Estimate  # In score.
    figures: list[Comparison] = Field(default=[])  # Of the measures that make up the score.
    start: list[Check]
    finalist: list[Check]


class Loss(Record):
    """What some edits of the winner cost, all together."""

    score: Estimate
    tolerance: float
    cases: int


class RuleRecord(Record):
    system: str
    rule: str  # The sentence.
    worth: Estimate | None = None  # The score lost on validation games without it.
    fired: float | None = None  # The share of its evaluations in which it fired, where that can be observed.


class ChangeRecord(Record):
    """One way in which the winner differs from the starting agent."""

    places: list[str]  # A variable, a zone, a constant or a rule; or several variables that are alike.
    was: str
    now: str
    unit: str
    worth: Estimate | None  # The score lost on validation games if it alone is put back.


class Finalist(Record):
    origin: str  # Such as "start", "trial 412" or "centre of generation 50".
    cases: int  # How many it lasted for.
    figures: dict[str, float]  # Its validation means.
    feasible: bool  # Whether those means are within the constraints, which may be luck.
    file: str | None = None  # Where it is saved in the folder, if it is on the front or among the sizes.
    tested: dict[str, Estimate] = Field(default={})  # Its figures on the front's test cases, if it has a file.

    def estimate(self, measure: str) -> Estimate:
        """As tested, or else as in validation."""
        return self.tested.get(measure) or Estimate(mean=self.figures[measure], low=None, high=None)


class ParameterRecord(Record):
    name: str  # Also its column in trials.csv.
    low: float
    high: float
    choices: list[str]  # If there are any, trials.csv holds one of them.


class Outcome(Record):
    """What a finished study found."""

    verdict: str
    finding: Finding
    helped: bool  # Whether that is the finding.
    evidence: Evidence | None = None  # None if no finalist beat the starting agent in validation.
    winner: str  # The origin of the finalist in best.toml, which may be "start".
    test: Results
    validation_games: int | None = None  # For each finalist. The sizes of the later stages follow from it.
    test_games: int | None = None  # How many were asked for.
    finalists: list[Finalist]
    sizes: list[Finalist] = Field(default=[])  # If rules are traded off, the best agent with each number of them.
    front_cases: str = ""  # What the front and the sizes were tested on, such as "256 test games in the simulator".
    rules: list[RuleRecord]  # The winner's, in order.
    watched: str = "play"  # In what they were seen to fire, such as "260 games".
    pruned: list[RuleRecord]
    pruning: Loss | None = None
    changes: list[ChangeRecord] = Field(default=[])  # The most valuable first.
    put_back: list[str] = Field(default=[])  # The places in which the best finalist's changes were undone.
    putting_back: Loss | None = None
    audit: list[str]
    readable: bool

    @property
    def front(self) -> list[Finalist]:
        return sorted((each for each in self.finalists if each.file), key=lambda each: (len(str(each.file)), each.file))


class Extension(Record):
    """How far a finished study has got since it was asked for more. Until that ends, its verdict is the earlier one."""

    trials: int
    planned_trials: int


class Summary(Record):
    format_version: FormatVersion = FOLDER_VERSION
    name: str
    description: str
    command: str  # Reproduces the study as it stands.
    seed: int
    optimiser: str
    task: str
    title: str  # The task's cases, in words.
    cases_digest: str = ""  # Studies that share it have comparable scores.
    search_kind: str  # What the search used, such as "games in the simulator".
    measures: dict[str, Measure]
    headline: list[str]  # The measures to show first.
    controller: str | None  # The `file.py:Class` that was tuned, if one was.
    copies: dict[str, str] = Field(default={})  # Where the folder keeps each scenario file and rival.
    objectives: list[str]  # Columns of trials.csv: "score", or the measures that are traded off.
    weights: dict[str, dict[str, float]]  # Each part's objective.
    constraints: list[str]
    trends: dict[str, Literal["rising", "falling"]]
    parameters: list[ParameterRecord]
    population: int
    trials: int
    planned_trials: int
    failed_trials: int
    search_cases: int
    search_seconds: float
    warnings: list[str]
    versions: dict[str, str]
    endless: bool = True  # Whether each seed has cases of its own, rather than its own split of one fixed set.
    held_out: bool = True  # Whether the test's cases are ones that the search never saw.
    tested_files: dict[str, str] = Field(default={})  # A digest of best.toml and of its code, as they were tested.
    held: list[str] = Field(default=[])  # The parameters that stayed still, because no case exercises them.
    extension: Extension | None = None
    outcome: Outcome | None = None  # None while the study runs, or if it was interrupted.

    @property
    def grew_by_play(self) -> bool:
        return self.optimiser == GROWTH
