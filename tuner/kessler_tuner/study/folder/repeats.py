"""A study that is repeated over seeds: a folder for each, and one summary whose intervals are over the seeds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kessler_agent.errors import located
from kessler_agent.files.agents import BUILT_IN_AGENTS
from kessler_agent.files.documents import FormatVersion, read_data, validate, write_text
from kessler_tuner.study.file_names import REPEATS
from kessler_tuner.study.folder.contents import StudyResult
from kessler_tuner.study.measures import Measures, weighted_in
from kessler_tuner.study.samples import across_seeds
from kessler_tuner.study.summary import HEADINGS, Comparison, Finding, Record, changes_in_words

MOST_REPEATS = 1_000


class Repeat(Record):
    seed: int
    folder: str  # Within the repeated study's.
    finding: Finding
    gain: float  # In score, on its own test cases.


class RepeatsSummary(Record):
    """What repeats.json holds."""

    format_version: FormatVersion = 2
    name: str
    command: str
    verdict: str
    finding: Finding
    figures: list[Comparison]  # Means over the seeds of each one's test. The score comes first.
    repeats: list[Repeat]


@dataclass(frozen=True)
class RepeatsResult:
    folder: Path
    summary: RepeatsSummary
    studies: list[StudyResult]


def seed_folder(seed: int) -> str:
    return f"seed-{seed}"


def seed_of(folder: Path) -> int | None:
    found = re.fullmatch(r"seed-([0-9]+)", folder.name)
    return int(found[1]) if found else None


def read_repeats(folder: Path) -> RepeatsSummary:
    with located(folder / REPEATS):
        return validate(RepeatsSummary, read_data(folder / REPEATS))


def repeats_in(spec: object) -> dict[int, Path] | None:
    """Each seed's folder, if an AGENT names a repeated study."""
    if not isinstance(spec, str | Path) or spec in BUILT_IN_AGENTS or not (Path(spec) / REPEATS).is_file():
        return None
    return {each.seed: Path(spec) / seed_folder(each.seed) for each in read_repeats(Path(spec)).repeats}


def summarise(folder: Path, studies: Sequence[StudyResult]) -> RepeatsResult:
    """Each seed has its own search and its own test cases, so the spread between seeds holds the luck of both."""
    outcomes = [each.summary.outcome for each in studies if each.summary.outcome]
    figures = []
    for alike in zip(*(each.test.figures for each in outcomes), strict=True):
        limits = [each.limits for each in alike]
        before, after = np.array([[each.before.mean, each.after.mean] for each in alike]).T
        estimates = {"before": across_seeds(limits, before), "after": across_seeds(limits, after)}
        figures.append(alike[0].model_copy(update=estimates | {"difference": across_seeds(limits, after, before)}))
    gain, helped, first = figures[0].difference, sum(each.helped for each in outcomes), studies[0].summary
    finding: Finding = "cannot tell"
    # Under constraints a better score is not enough, and an exact cost may gain just the same in every seed.
    # Seeds that split one fixed set share its luck, so their agreement shows no more than each does.
    if helped == len(outcomes) or (gain.above_zero and first.endless and not first.constraints):
        finding = "helped"
    elif all(each.finding == "did not help" for each in outcomes) or (gain.below_zero and not first.constraints):
        finding = "did not help"
    scored = [each for each in figures if each.measure in weighted_in(first.weights.values())]
    change = changes_in_words(scored, Measures(first.measures))
    words = f"over {len(outcomes)} seeds, {change}. Taken alone, {helped} showed that tuning helps."
    if helped == len(outcomes) and not gain.above_zero:
        words = f"each seed showed that by itself, but not by how much: over {helped} seeds, {change}."
    if not first.endless:
        words += " The seeds share one set of cases, whose luck the interval does not cover."
    summary = RepeatsSummary(
        name=first.name,
        command=f"{first.command} --repeats {len(studies)}",
        verdict=f"{HEADINGS[finding]}: {words}",
        finding=finding,
        figures=figures,
        repeats=[
            Repeat(
                seed=study.summary.seed,
                folder=study.folder.name,
                finding=outcome.finding,
                gain=outcome.test.figures[0].difference.mean,
            )
            for study, outcome in zip(studies, outcomes, strict=True)
        ],
    )
    write_text(folder / REPEATS, summary.model_dump_json(indent=1) + "\n")
    return RepeatsResult(folder, summary, list(studies))
