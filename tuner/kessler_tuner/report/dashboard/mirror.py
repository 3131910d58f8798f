"""A study as optuna-dashboard is shown it: trials under their own numbers, with the validated ones as the best."""

import json
import math
import re
import textwrap
from contextlib import suppress
from copy import copy
from typing import NamedTuple

import optuna
import optuna_dashboard
import plotly.graph_objects as go
from optuna.storages import BaseStorage
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial

from kessler_agent.errors import InputError
from kessler_agent.fuzzy.sentences import format_rule
from kessler_tuner.report.charts import plain, term_figures
from kessler_tuner.report.dashboard.notices import notices_of
from kessler_tuner.report.dashboard.standings import formula_of
from kessler_tuner.report.dashboard.status import Status
from kessler_tuner.report.measures import formats_of
from kessler_tuner.report.plots import require_same_variables
from kessler_tuner.report.rule_views import palette_of
from kessler_tuner.study import migrations
from kessler_tuner.study.file_names import BEST
from kessler_tuner.study.folder.journal import DAMAGE, trial_in
from kessler_tuner.study.summary import Summary

# What optuna-dashboard stays quick with. It finds the front of three objectives by comparing every pair of trials.
MOST_TRIALS = 5_000
MOST_VALUES = 150_000
MOST_TRIALS_OF_A_FRONT = 1_000
LONG_STUDY = 100_000  # Trials. A study that plans more is likely to be ended by its time limit.
ABOUT_THE_BEST = (
    "It is the trial that the validated winner came from, if there is one, with those of the validated front. "
    "As the best it has its tested value. Everywhere else it has its value on the search's few cases."
)


class Validated(NamedTuple):
    role: str
    values: list[float] | None  # Its objectives as they were tested, if it is one of the best.


def edition_of(study: Status) -> object:
    """While this stays the same, the study's trials are only added to, which optuna-dashboard relies on."""
    summary = study.summary
    return study.journal.readings, study.planned, summary and (summary.name, study.outcome and summary.trials)


class Mirror:
    """Of one edition of a study. Its trials are read, and its plots drawn, only when they are asked for."""

    def __init__(self, study: Status, storage: BaseStorage) -> None:
        self.study, self.storage, summary = study, storage, study.summary
        objectives = summary.objectives if summary else ["score"]
        formats = formats_of(summary)
        self.name = str(study.folder)
        if summary and study.folder.name != summary.name:
            self.name = f"{summary.name} in {study.folder}"
        directions = [
            StudyDirection.MAXIMIZE if formats.measures[x].sign > 0 else StudyDirection.MINIMIZE for x in objectives
        ]
        storage.create_new_study(directions, self.name)
        storage.set_study_system_attr(study.number, "study:metric_names", list(map(formats.name_of, objectives)))
        self.stride = stride_of(summary, study.planned) if summary else 1
        self.validated = validated_trials(summary) if summary else {}
        self.shown: list[FrozenTrial] = []
        self.passed = 0  # Trials of the journal.
        self.drawn: object = None

    def trials(self) -> list[FrozenTrial]:
        journal, summary = self.study.journal, self.study.summary
        if summary is None:
            return []
        numbers = [x for x in range(self.passed, len(journal.places)) if x % self.stride == 0 or x in self.validated]
        with suppress(OSError):
            for number, line in zip(numbers, journal.lines_of(numbers), strict=True):
                self.passed = number + 1
                with suppress(*DAMAGE):  # The line has changed since it was read.
                    if trial := trial_in(migrations.journal_log(json.loads(line), summary.parameters)):
                        self.shown.append(self.numbered(number, trial))
        return list(self.shown)

    def numbered(self, number: int, trial: FrozenTrial) -> FrozenTrial:
        role = {"validated": self.validated[number].role} if number in self.validated else {}
        return FrozenTrial(
            number=number,
            trial_id=number,
            state=trial.state,
            value=None,
            values=trial.values,
            datetime_start=trial.datetime_start,
            datetime_complete=trial.datetime_complete,
            params=trial.params,
            distributions=trial.distributions,
            user_attrs={"trial": number, **role, **trial.user_attrs},
            system_attrs={"constraints": [sum(trial.constraints.values())]} if self.is_constrained else {},
            intermediate_values={},
        )

    def best_trials(self) -> list[FrozenTrial]:
        best = []
        for each in self.shown:
            if each.number in self.validated and (values := self.validated[each.number].values):
                best.append(copy(each))
                best[-1].values = values
        return best

    @property
    def is_constrained(self) -> bool:
        return bool(self.study.summary and self.study.summary.constraints)

    def facts(self) -> dict[str, str]:
        study, outcome = self.study, self.study.outcome
        facts = {
            "state": study.state,
            "notices": " ".join(each.text for each in notices_of(study)) or "none",
            "validated winner": "none yet: the study has not finished",
            "verdict": "none yet",
            "formula": formula_of(study),
            "about the best trial": ABOUT_THE_BEST,
            "trials shown": "all" if self.stride == 1 else f"one in {self.stride}, and all that were validated",
        }
        if outcome:
            facts |= {
                "validated winner": f"{outcome.winner}, saved as {study.folder / BEST}",
                "verdict": outcome.verdict,
            }
        return facts

    def follow(self, study: Status) -> None:
        self.study = study
        for key, value in self.facts().items():
            self.storage.set_study_user_attr(study.number, key, value)

    def describe(self) -> None:
        """The note and the plots of its own page."""
        result, facts = self.study.result, self.facts()
        if result is None or self.drawn == (result.best, facts):
            return
        self.drawn = result.best, facts
        study = optuna.load_study(study_name=self.name, storage=self.storage, sampler=optuna.samplers.RandomSampler())
        rules = [format_rule(rule, system.name) for system in result.best.systems for rule in system.rules]
        text = "\n".join([*(f"{key}: {value}" for key, value in facts.items()), "", *rules])
        title = "The winner" if self.study.outcome else "The search's favourite, which has not been validated,"
        # Indented lines are a code block, in which nothing is Markdown.
        optuna_dashboard.save_note(study, f"## {title} and its rules\n\n" + textwrap.indent(text, "    "))
        figures = {}
        with suppress(InputError):
            require_same_variables(result)
            palette = palette_of(result.start, result.best)
            for system in result.best.systems:
                for name, figure in term_figures(result.start, result.best, system, palette).items():
                    figures[f"{system.name}: the terms of {name}"] = figure
        for place, (name, figure) in enumerate(figures.items()):
            figure["layout"] |= {"title": {"text": plain(name), "y": 0.95}, "height": 400, "margin": {"t": 90}}
            drawn = go.Figure(figure).update_layout(template="none")
            optuna_dashboard.save_plotly_graph_object(study, drawn, graph_object_id=f"terms-{place}")


def stride_of(summary: Summary, planned: int) -> int:
    most = MOST_TRIALS_OF_A_FRONT if len(summary.objectives) > 2 else MOST_TRIALS
    expected = summary.trials if summary.outcome else max(summary.trials, min(planned, LONG_STUDY))
    return max(1, math.ceil(expected / min(most, MOST_VALUES / max(1, len(summary.parameters)))))


def validated_trials(summary: Summary) -> dict[int, Validated]:
    """Those that were finalists, by number."""
    if (outcome := summary.outcome) is None:
        return {}
    found = {}
    for each in outcome.finalists:
        if trial := re.fullmatch(r"trial (\d+)", each.origin):
            won = each.origin == outcome.winner
            roles = ["the winner came from it"] if won else []
            if each.file:
                roles.append(f"on the front, as {each.file}")
            means = each.figures | ({x.measure: x.after.mean for x in outcome.test.figures} if won else {})
            means |= {name: x.mean for name, x in each.tested.items()}
            values = [means[name] for name in summary.objectives] if roles else None
            found[int(trial[1])] = Validated("; ".join(roles) or "a finalist", values)
    return found
