"""Studies side by side. A score is ranked only against others by the same formula, on the same kind of cases."""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import Literal, NamedTuple

from kessler_tuner.report.commands import as_agent
from kessler_tuner.report.dashboard.entries import Entry
from kessler_tuner.report.dashboard.status import Status
from kessler_tuner.report.measures import Formats, formats_of, formula_of
from kessler_tuner.runtime.shell import command_line
from kessler_tuner.study.file_names import RERUN
from kessler_tuner.study.summary import Estimate

Gap = Literal["", "level", "behind", "too close to call", "misses the constraints"]


class Row(NamedTuple):
    entry: Entry
    rank: int | None = None
    gap: Gap = ""  # To the first.
    shifted: Estimate | None = None  # Its score, less the first one's mean.


class Ranking(NamedTuple):
    formula: str
    rows: list[Row]
    command: str  # Evaluates those that are too close to call on the same cases, if any are.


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
        summary = alike[0].studies[0].summary
        formats, headline = formats_of(summary), summary.headline if summary else []
        shown = [name for name in headline if name in known and not formats.measures[name].timed]
        tables.append(Leaderboard(summary.title if summary else "Unknown cases", shown, rankings, formats))
    return tables


def grouped(entries: Iterable[Entry], key: Callable[[Status], Hashable]) -> list[list[Entry]]:
    groups: dict[Hashable, list[Entry]] = {}
    for each in entries:
        groups.setdefault(key(each.studies[0]), []).append(each)
    return list(groups.values())


def cases_key(study: Status) -> Hashable:
    """A study that does not say what its cases were stands alone."""
    return study.summary.cases_digest if study.summary and study.summary.cases_digest else study.number


def score_key(study: Status) -> Hashable:
    if study.summary is None:
        return None
    weights = frozenset((part, *x) for part, own in study.summary.weights.items() for x in own.items() if x[1])
    return weights, frozenset(study.summary.constraints)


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
    summary = entries[0].studies[0].summary
    return Ranking(formula_of(summary) if summary else "", rows + unranked, paired_command(close))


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
    source = next((each for each in entries if (each.studies[0].folder / RERUN).is_file()), None)
    if len(entries) < 2 or source is None:
        return ""
    return command_line("evaluate", *(as_agent(each.folder) for each in entries), "--study", as_agent(source.folder))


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
