"""optuna-dashboard, on a copy of the studies in memory."""

import json
import math
from collections.abc import Container, Iterable
from contextlib import suppress
from typing import Any

import optuna
import optuna_dashboard
from optuna.storages import InMemoryStorage
from optuna.trial import FrozenTrial, TrialState

from kessler_tuner.report.dashboard.entries import Studies
from kessler_tuner.report.dashboard.status import Status
from kessler_tuner.report.measures import formats_of
from kessler_tuner.study import migrations
from kessler_tuner.study.folder.journal import DAMAGE, quietly, trial_in
from kessler_tuner.study.summary import Summary

# What optuna-dashboard stays quick with. It finds the front of three objectives by comparing every pair of trials.
MOST_TRIALS = 5_000
MOST_VALUES = 150_000
MOST_TRIALS_OF_A_FRONT = 1_000
LONG_STUDY = 100_000  # Trials. A study that plans more is likely to be ended by its time limit.
ABOUT_THE_BEST = "Each trial was scored on a few cases, so the best is often luck. The winner is on the front page."


class Copies(InMemoryStorage):
    """A study's id is its number on the front page. Its trials are read when asked for, and keep their numbers."""

    def __init__(self, studies: dict[int, Status]) -> None:
        super().__init__()
        self.studies = studies
        self.trials: dict[int, dict[int, FrozenTrial]] = {number: {} for number in studies}
        for number in range(max(studies, default=-1) + 1):
            if number in studies and (summary := studies[number].summary):
                self.add_study(summary, str(studies[number].folder), stride_of(summary, studies[number].planned))
            else:
                self.delete_study(self.create_new_study([optuna.study.StudyDirection.MAXIMIZE]))

    def add_study(self, summary: Summary, name: str, stride: int) -> None:
        directions = [formats_of(summary).measures[each].direction for each in summary.objectives]
        study = optuna.create_study(storage=self, study_name=name, directions=directions)
        study.set_metric_names(summary.objectives)
        study.set_user_attr("about the best trial", ABOUT_THE_BEST)
        study.set_user_attr("verdict", summary.outcome.verdict if summary.outcome else "none yet")
        study.set_user_attr("trials shown", "all" if stride == 1 else f"one in {stride}")

    def get_all_trials(
        self, study_id: int, deepcopy: bool = True, states: Container[TrialState] | None = None
    ) -> list[FrozenTrial]:
        study, trials = self.studies[study_id], self.trials[study_id]
        assert study.summary is not None
        study.journal.catch_up()
        shown = range(0, len(study.journal.places), stride_of(study.summary, study.planned))
        new = [number for number in shown if number not in trials]
        with suppress(OSError, *DAMAGE):  # The journal has changed since it was read.
            for number, line in zip(new, study.journal.lines_of(new), strict=True):
                if trial := trial_in(migrations.journal_log(json.loads(line), study.summary.parameters)):
                    trials[number] = numbered(trial, number)
        return [each for each in trials.values() if states is None or each.state in states]

    def get_best_trial(self, study_id: int) -> FrozenTrial:
        best = max if self.get_study_directions(study_id) == [optuna.study.StudyDirection.MAXIMIZE] else min
        return best(self.get_all_trials(study_id, states=[TrialState.COMPLETE]), key=lambda each: each.values)


def numbered(trial: FrozenTrial, number: int) -> FrozenTrial:
    kept = ("state", "values", "datetime_start", "datetime_complete", "params", "distributions", "user_attrs")
    fields = {name: getattr(trial, name) for name in kept}
    return FrozenTrial(number=number, trial_id=number, value=None, system_attrs={}, intermediate_values={}, **fields)


def stride_of(summary: Summary, planned: int) -> int:
    most = MOST_TRIALS_OF_A_FRONT if len(summary.objectives) > 2 else MOST_TRIALS
    expected = summary.trials if summary.outcome else min(planned, LONG_STUDY)
    return max(1, math.ceil(expected / min(most, MOST_VALUES / max(1, len(summary.parameters)))))


class OptunaPages:
    """A WSGI application. The copies are made again whenever a study does more than add trials."""

    def __init__(self, studies: Studies) -> None:
        self.studies = studies
        self.made_of: object = None

    def __call__(self, request: dict[str, Any], respond: Any) -> Iterable[bytes]:
        now = {each.number: each for each in self.studies.look() if each.summary}
        state = [(x.number, x.journal, x.journal.readings, x.planned, x.outcome) for x in now.values()]
        if state != self.made_of:
            with quietly():
                self.made_of, self.app = state, optuna_dashboard.wsgi(Copies(now))
        answer: Iterable[bytes] = self.app(request, respond)
        return answer
