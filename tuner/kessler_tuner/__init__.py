"""Tune fuzzy agents for the Kessler asteroids game, and keep their rules readable.

The names listed here are the public interface. Everything else is private and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # For editors and type checkers, which cannot follow __getattr__.
    from kessler_agent.agent import Agent as Agent
    from kessler_agent.errors import InputError as InputError
    from kessler_agent.fuzzy.evaluation import RuleBase as RuleBase
    from kessler_tuner.api.comparing import evaluate as evaluate
    from kessler_tuner.api.exporting import export as export
    from kessler_tuner.api.inference import infer as infer
    from kessler_tuner.api.sources import import_agent as import_agent
    from kessler_tuner.api.templates import init as init
    from kessler_tuner.api.tuning import tune as tune
    from kessler_tuner.exchange.conversion import convert as convert
    from kessler_tuner.exchange.description import show as show
    from kessler_tuner.report.dashboard.server import dashboard as dashboard
    from kessler_tuner.report.plots import figures as figures
    from kessler_tuner.report.study_report import report as report
    from kessler_tuner.study.measures import Measure as Measure
    from kessler_tuner.study.summary import Panel as Panel
    from kessler_tuner.study.task import Task as Task
    from kessler_tuner.tasks.kessler.papers.benchmarks import bench as bench
    from kessler_tuner.tasks.kessler.replay.page import replay as replay
    from kessler_tuner.tasks.kessler.tournament import tournament as tournament

# Each is imported when first used, so that a quick command does not wait for Numba or Optuna.
_HOMES = {
    "Agent": "kessler_agent.agent",
    "InputError": "kessler_agent.errors",
    "RuleBase": "kessler_agent.fuzzy.evaluation",
    "Measure": "kessler_tuner.study.measures",
    "Panel": "kessler_tuner.study.summary",
    "Task": "kessler_tuner.study.task",
    "bench": "kessler_tuner.tasks.kessler.papers.benchmarks",
    "convert": "kessler_tuner.exchange.conversion",
    "dashboard": "kessler_tuner.report.dashboard.server",
    "evaluate": "kessler_tuner.api.comparing",
    "export": "kessler_tuner.api.exporting",
    "figures": "kessler_tuner.report.plots",
    "import_agent": "kessler_tuner.api.sources",
    "infer": "kessler_tuner.api.inference",
    "replay": "kessler_tuner.tasks.kessler.replay.page",
    "init": "kessler_tuner.api.templates",
    "report": "kessler_tuner.report.study_report",
    "show": "kessler_tuner.exchange.description",
    "tournament": "kessler_tuner.tasks.kessler.tournament",
    "tune": "kessler_tuner.api.tuning",
}
__all__ = list(_HOMES)

# Python binds a subpackage's name here when it first loads it, and that would hide the function `report`.
import_module("kessler_tuner.report")
globals().pop("report", None)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"kessler_tuner has no {name!r}. Its public names are: {', '.join(__all__)}")
    found = getattr(import_module(_HOMES[name]), name)
    return found if isinstance(found, type) else import_module("kessler_tuner.api.guard").with_guard(found)


def __dir__() -> list[str]:
    return __all__
