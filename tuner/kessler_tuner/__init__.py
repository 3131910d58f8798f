"""Tune fuzzy agents for the Kessler asteroids game, and keep their rules readable.

The names listed here are the public interface. Everything else is private and may change.
"""

from importlib import import_module
from typing import Any

# Each is imported when first used, so that a quick command does not wait for Numba or Optuna.
_HOMES = {
    "Agent": "kessler_agent.agent",
    "InputError": "kessler_agent.errors",
    "RuleBase": "kessler_agent.fuzzy.evaluation",
    "bench": "kessler_tuner.papers.benchmarks",
    "dashboard": "kessler_tuner.report.dashboard",
    "evaluate": "kessler_tuner.study.evaluation",
    "export": "kessler_tuner.exchange.exports",
    "import_agent": "kessler_tuner.exchange.sources",
    "infer": "kessler_tuner.exchange.inference",
    "replay": "kessler_tuner.report.replay",
    "init": "kessler_tuner.study.templates",
    "report": "kessler_tuner.report.study_report",
    "show": "kessler_tuner.exchange.description",
    "tune": "kessler_tuner.tuning",
}
__all__ = list(_HOMES)

# Python binds a subpackage's name here when it first loads it, and that would hide the function `report`.
import_module("kessler_tuner.report")
globals().pop("report", None)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"kessler_tuner has no {name!r}. Its public names are: {', '.join(__all__)}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
