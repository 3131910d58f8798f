"""Lets a controller written for kesslergame 2.1 play in 2.4. An exported controller carries this source."""

import math
from collections.abc import Callable
from typing import Any


class Either(dict[str, Any]):
    """A state as the plain dict of 2.1, which also answers to the attributes of 2.4."""

    def __init__(self, plain: dict[str, Any], view: Any, adapter: "Adapter") -> None:
        super().__init__(plain)
        self._view, self._adapter = view, adapter

    def __missing__(self, key: str) -> Any:
        try:
            return self._view[key]
        except (AttributeError, TypeError):
            raise KeyError(key) from None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        value = getattr(self._view, name)
        self._adapter.wants_dicts = False
        return value


class Adapter:
    """Passes dicts until the controller reads an attribute, which shows that it knows the game's own, faster states."""

    def __init__(self) -> None:
        self.wants_dicts = True

    def act(self, actions: Callable[[Any, Any], Any], ship: Any, game: Any) -> tuple[float, float, bool, bool]:
        if self.wants_dicts and hasattr(game, "compact"):
            plain = {**game.dict, "sim_frame": game.frame}
            for kind in ("ships", "asteroids", "bullets", "mines"):
                plain[kind] = [Either(each, view, self) for each, view in zip(plain[kind], game[kind], strict=True)]
            ship, game = Either(ship.dict, ship, self), Either(plain, game, self)
        answer = actions(ship, game)
        try:
            thrust, turn_rate, fire, mine = (*answer, False) if len(answer) == 3 else answer
            thrust, turn_rate = float(thrust), float(turn_rate)
        except (TypeError, ValueError):
            raise TypeError(f"actions() returned {answer!r}. Return thrust, turn_rate, fire, drop_mine.") from None
        if not all(math.isfinite(value or 0.0) for value in (thrust, turn_rate, fire, mine)):
            raise ValueError(f"actions() returned {answer!r}. Return finite numbers.")
        # The game holds them to these ranges too, but with a warning.
        return max(-480.0, min(480.0, thrust)), max(-180.0, min(180.0, turn_rate)), bool(fire), bool(mine)
