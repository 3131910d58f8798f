"""Which address gives what."""

import re
import threading
from collections.abc import Callable, Iterable
from functools import cached_property, wraps
from typing import Any

import bottle

from kessler_agent.errors import InputError
from kessler_tuner.report.dashboard.entries import Studies
from kessler_tuner.report.dashboard.front_page import ASSETS, front_page
from kessler_tuner.report.dashboard.status import Status
from kessler_tuner.report.search import importance
from kessler_tuner.report.study_report import plotly_script, report_page
from kessler_tuner.report.templates import render
from kessler_tuner.study.folder.contents import StudyResult

OURS = re.compile(r"/|/(studies|assets)/.*|/api/studies/\d+/param_importances")  # Any other is optuna-dashboard's.
MOST_NAMES = 20  # With more, optuna-dashboard's chart of importances names only every other bar.


class Endpoints:
    def __init__(self, studies: Studies) -> None:
        self.studies, self.app = studies, bottle.Bottle()
        self.reading, self.replaying = threading.Lock(), threading.Lock()
        self.app.get("/", callback=self.front_page)
        self.app.get("/assets/plotly.min.js", callback=self.plotly)
        self.app.get("/studies/<number:int>/report", callback=self.report)
        self.app.get("/studies/<number:int>/replays/<index:int>", callback=self.replay)
        self.app.get("/api/studies/<number:int>/param_importances", callback=self.importances)
        self.app.install(with_plain_errors)

    def __call__(self, request: dict[str, Any], respond: Any) -> Iterable[bytes]:
        if OURS.fullmatch(request["PATH_INFO"]):
            answer: Iterable[bytes] = self.app(request, respond)
            return answer
        with self.reading:
            return self.optuna(request, respond)

    @cached_property
    def optuna(self) -> Callable[..., Iterable[bytes]]:
        from kessler_tuner.report.dashboard.optuna_pages import OptunaPages  # It is slow to import.

        return OptunaPages(self.studies)

    def front_page(self) -> str:
        with self.reading:
            return front_page(self.studies.entries(), self.studies.given)

    def plotly(self) -> Any:
        return bottle.HTTPResponse(plotly_script(), content_type="text/javascript; charset=utf-8")

    def study(self, number: int) -> Status:
        with self.reading:
            found = next((each for each in self.studies.look() if each.number == number), None)
        if found is None:
            raise InputError(f"There is no study {number}.")
        return found

    def result(self, number: int) -> StudyResult:
        saved = self.study(number).saved
        if saved.result is None:
            raise InputError(str(saved.fault))
        return saved.result

    def report(self, number: int) -> str:
        return report_page(self.result(number))

    def importances(self, number: int) -> dict[str, object]:
        """The report's, for optuna-dashboard. Its own would compare trials that had different cases."""
        study = self.result(number)
        summary, trials = study.summary, study.trials().query("state == 'complete'")
        kinds = {x.name: "CategoricalDistribution" if x.choices else "FloatDistribution" for x in summary.parameters}
        charts = []
        for objective in summary.objectives if len(trials) else ():
            shares = list(importance(trials, summary, objective).items())[: MOST_NAMES // len(summary.objectives)]
            charts.append([{"name": name, "importance": x, "distribution": kinds[name]} for name, x in shares])
        return {"param_importances": charts}

    def replay(self, number: int, index: int) -> bytes:
        makers = self.study(number).saved.replay_makers
        if not (0 <= index < len(makers) and (make := makers[index])):
            raise InputError(f"This study has no replay {index} that can be made without running its code.")
        with self.replaying:  # A replay may seed Python's own generator.
            return make()


def with_plain_errors(route: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(route)
    def answer(**named: Any) -> Any:
        try:
            return route(**named)
        except InputError as error:
            return bottle.HTTPResponse(render(ASSETS / "refusal.html.jinja", error=error), 404)

    return answer
