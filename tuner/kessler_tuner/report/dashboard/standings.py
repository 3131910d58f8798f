"""Studies side by side. A score is ranked only against others by the same formula, on the same kind of cases."""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import Literal, NamedTuple

from kessler_tuner.report.commands import as_agent
from kessler_tuner.report.dashboard.entries import Entry
from kessler_tuner.report.dashboard.status import Status
from kessler_tuner.report.measures import Formats, formats_of
from kessler_tuner.runtime.shell import command_line
from kessler_tuner.study.file_names import RERUN
from kessler_tuner.study.summary import Estimate
from kessler_tuner.tasks.kessler.scenarios.files import is_family

CASE_DIGESTS = ("the scenarios", "the rivals", "the cost", "the examples", "the task")  # How their names begin.

Gap = Literal["", "level", "behind", "too close to call", "misses the constraints"]


class Row(NamedTuple):
    entry: Entry
    rank: int | None = None
    gap: Gap = ""  # To the first.
    shifted: Estimate | None = None  # Its score, less the first one's mean.


class Ranking(NamedTuple):
    formula: str
    rows: list[Row]
    command: str  # Plays those that are too close to call on the same cases, if any are.


class Leaderboard(NamedTuple):
    cases: str
    measures: list[str]
    rankings: list[Ranking]
    formats: Formats


def tables_of(entries: list[Entry]) -> list[Leaderboard]:
    """Those with a running study come first."""
    tables = []
    for alike in sorted(grouped(entries, cases_key), key=lambda group: all(x.state != "running" for x in group)):
        known = {each.measure for entry in alike for each in entry.figures}
        rankings = list(map(ranking_of, grouped(alike, score_key)))
        first = alike[0].studies[0]
        formats = formats_of(first.summary)
        shown = [
            x for x in (first.summary.headline if first.summary else ()) if x in known and not formats.measures[x].timed
        ]
        tables.append(Leaderboard(cases_of(first), shown, rankings, formats))
    return tables


def are_comparable(studies: list[Status]) -> bool:
    """Whether their trials' values may share an axis."""
    return len({(cases_key(x), score_key(x), x.summary and tuple(x.summary.objectives)) for x in studies}) == 1


def grouped(entries: Iterable[Entry], key: Callable[[Status], Hashable]) -> list[list[Entry]]:
    groups: dict[Hashable, list[Entry]] = {}
    for each in entries:
        groups.setdefault(key(each.studies[0]), []).append(each)
    return list(groups.values())


class PlayedPart(NamedTuple):
    name: str
    scenarios: str
    rivals: list[str]
    weight: float


def parts_of(study: Status) -> list[PlayedPart]:
    """A study of a cost or of examples has none."""
    if not (study.saved.resolved and study.summary and study.summary.task == "kessler"):
        return []
    top = study.saved.resolved.study
    parts = {name: top | own for name, own in (top.get("parts") or {"games": {}}).items()}
    return [
        PlayedPart(name, x.get("scenarios", ""), x.get("rivals", []), x.get("weight", 1.0)) for name, x in parts.items()
    ]


def cases_key(study: Status) -> Hashable:
    """Files are known by their contents, wherever they lay. A study that does not say what it played stands alone."""
    resolved, summary = study.saved.resolved, study.summary
    if not (resolved and summary):
        return study.number
    digests = frozenset(each for each in resolved.digests.items() if each[0].startswith(CASE_DIGESTS))
    parts = frozenset((x.name, is_family(x.scenarios) and x.scenarios.lower(), x.weight) for x in parts_of(study))
    function = str(resolved.study.get("cost", "")).rpartition(":")[2]
    return digests, parts, function, summary.task == "kessler" and summary.versions.get("kesslergame")


def score_key(study: Status) -> Hashable:
    if study.summary is None:
        return None
    weights = frozenset((part, *x) for part, own in study.summary.weights.items() for x in own.items() if x[1])
    return weights, frozenset(study.summary.constraints)


def cases_of(study: Status) -> str:
    return study.summary.title if study.summary else "Unknown cases"


def formula_of(study: Status) -> str:
    if study.summary is None:
        return ""
    weights, constraints = study.summary.weights, study.summary.constraints
    formula = formats_of(study.summary).formula
    parts = "; ".join(formula(own) + (f" in {part}" if len(weights) > 1 else "") for part, own in weights.items())
    return f"Score = {parts}, with {' and '.join(constraints)}" if constraints else f"Score = {parts}"


def ranking_of(entries: list[Entry]) -> Ranking:
    scored, unranked = [], []
    for entry in entries:
        if not (entry.figures and math.isfinite(entry.figures[0].after.mean)):
            unranked.append(Row(entry))
        elif any(map(misses_constraints, entry.studies)):
            unranked.append(Row(entry, gap="misses the constraints"))
        else:
            scored.append(entry)
    rows = ranked(scored) if len(scored) > 1 else list(map(Row, scored))
    close = [each.entry for each in rows if each.gap in ("", "too close to call")]
    return Ranking(formula_of(entries[0].studies[0]), rows + unranked, paired_command(close))


def ranked(entries: list[Entry]) -> list[Row]:
    entries = sorted(entries, key=lambda each: -each.figures[0].after.mean)
    scores = [each.figures[0].after for each in entries]
    return [
        Row(
            entry,
            1 + sum(other.mean > score.mean for other in scores),
            gap_between(scores[0], score) if entry is not entries[0] else "",
            score.model_copy(update={key: x - scores[0].mean for key, x in score if x is not None}),
        )
        for entry, score in zip(entries, scores, strict=True)
    ]


def paired_command(entries: list[Entry]) -> str:
    """An edited winner is left out, since it is no longer the one that was ranked."""
    entries = [entry for entry in entries if not any(each.saved.edited for each in entry.studies)]
    lender = next((each for each in entries if (each.studies[0].folder / RERUN).is_file()), None)
    if len(entries) < 2 or lender is None:
        return ""
    return command_line("evaluate", *(as_agent(each.folder) for each in entries), "--study", as_agent(lender.folder))


def misses_constraints(study: Status) -> bool:
    """The starting agent is returned if nothing better is found, whether or not it meets them."""
    if (outcome := study.outcome) is None:
        return False
    if outcome.evidence is None:
        return any(each.origin == outcome.winner and not each.feasible for each in outcome.finalists)
    checks = outcome.evidence.start if outcome.winner == "start" else outcome.evidence.finalist
    return any(each.status == "missed" for each in checks)


def gap_between(first: Estimate, other: Estimate) -> Gap:
    """By the 95% interval of the difference, taking the two tests as independent (Zou and Donner's MOVER)."""
    if first.low is None or other.high is None:
        return "too close to call"
    reach = math.hypot(first.mean - first.low, other.high - other.mean)
    return "behind" if first.mean - other.mean > reach else "too close to call" if reach else "level"
