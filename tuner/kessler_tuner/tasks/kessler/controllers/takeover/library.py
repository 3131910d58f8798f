"""scikit-fuzzy's classes, their methods as they were before they were patched, and the versions that were tried."""

from collections.abc import Callable
from typing import Any

import skfuzzy
from skfuzzy import control

TRIED_VERSIONS = ("0.5.0",)
Simulation, ControlSystem = control.ControlSystemSimulation, control.ControlSystem
ORIGINALS: dict[tuple[Any, str], Callable[..., Any]] = {}


def is_tried() -> bool:
    return skfuzzy.__version__ in TRIED_VERSIONS


class DeferredSystem(ControlSystem):  # type: ignore[misc,valid-type]
    """Builds its graph only if it is asked for. That takes longer than a whole game, and every game starts anew."""

    added: list[Any]

    def addrule(self, rule: Any) -> None:
        if "graph" in vars(self) or not isinstance(rule, control.Rule):
            super().addrule(rule)
        self.added.append(rule)

    def __getattr__(self, name: str) -> Any:
        if name not in ("graph", "graph_n", "colors") or "graph" in vars(self):
            raise AttributeError(name)
        ORIGINALS[ControlSystem, "__init__"](self)
        for rule in self.added:
            ControlSystem.addrule(self, rule)
        return getattr(self, name)


def size_of(system: Any) -> int:
    """It grows with each rule that is added."""
    return len(system.added if type(system) is DeferredSystem else system.graph)
