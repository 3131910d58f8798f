"""Lets a controller written for kesslergame 2.1 play in 2.4. An exported controller carries this source."""

import copy
import math
from typing import Any

PARTS = {"x": ("position", 0), "y": ("position", 1), "vx": ("velocity", 0), "vy": ("velocity", 1)}
PARTS |= {"tail_dx": ("tail_delta", 0), "tail_dy": ("tail_delta", 1)}
SHIP_KEYS = ["position", "velocity", "speed", "heading", "mass", "radius", "id", "team", "is_respawning"]
SHIP_KEYS += ["lives_remaining", "deaths", "bullets_remaining", "mines_remaining", "can_fire", "fire_cooldown"]
SHIP_KEYS += ["fire_rate", "can_deploy_mine", "mine_cooldown", "mine_deploy_rate", "respawn_time_left", "respawn_time"]
# An asteroid of each size.
BLANKS: dict[float, dict[str, Any]] = {
    size: {"position": None, "velocity": None, "size": size, "mass": 0.25 * math.pi * radius * radius, "radius": radius}
    for size, radius in ((1, 8.0), (2, 16.0), (3, 24.0), (4, 32.0))
}


class Body(dict[str, Any]):
    """A ship, an asteroid, a bullet or a mine as the plain dict of 2.1, which also answers to the names of 2.4."""

    __slots__ = ()

    def __missing__(self, key: str) -> Any:
        if key in PARTS and PARTS[key][0] in self:
            return self[PARTS[key][0]][PARTS[key][1]]
        if key == "tail" and "tail_delta" in self:
            return self["x"] + self["tail_dx"], self["y"] + self["tail_dy"]
        if key == "dict":
            return dict(self)
        raise KeyError(key)

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def __copy__(self) -> "Body":
        return Body(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Body":
        return Body(copy.deepcopy(dict(self), memo))


class State(Body):
    """The ship's or the game's state as a dict. Its attributes are those of the game's own `view` of it."""

    view: Any = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.view, name) if self.view is not None and name[0] != "_" else super().__getattr__(name)

    def __copy__(self) -> "State":
        return state_of(self, self.view)

    def __deepcopy__(self, memo: dict[int, Any]) -> "State":
        return state_of(copy.deepcopy(dict(self), memo), copy.deepcopy(self.view, memo))


def state_of(plain: dict[str, Any], view: Any) -> State:
    state = State(plain)
    state.view = view
    return state


def ship_of(row: list[Any]) -> Body:
    return Body(zip(SHIP_KEYS, [(row[0], row[1]), (row[2], row[3]), *row[4:]], strict=False))


def adapted(ship: Any, game: Any) -> tuple[Any, Any]:
    """The states of 2.4, as a controller for either game can read them. Those of 2.1 need nothing."""
    if isinstance(game, dict) or not hasattr(game, "compact"):
        return ship, game
    compact = game.compact
    rows = compact["asteroids"]
    asteroids = [{**BLANKS[size], "position": (x, y), "velocity": (vx, vy)} for x, y, vx, vy, size, _, _ in rows]
    return states_of(ship, game, compact, asteroids)


def states_of(ship: Any, game: Any, compact: dict[str, Any], asteroids: list[dict[str, Any]]) -> tuple[State, State]:
    row = ship.compact
    own, whole = state_of(ship_of(row), ship), state_of(compact, game)
    own["thrust_range"], own["turn_rate_range"] = (row[23], row[24]), (row[25], row[26])
    own["max_speed"], own["drag"], whole["sim_frame"] = row[27], row[28], compact["frame"]
    whole["ships"], whole["asteroids"] = list(map(ship_of, compact["ships"])), list(map(Body, asteroids))
    whole["bullets"] = [
        Body(position=(x, y), velocity=(vx, vy), tail_delta=(dx, dy), heading=heading, mass=mass, length=length)
        for x, y, vx, vy, dx, dy, heading, mass, length in compact["bullets"]
    ]
    whole["mines"] = [
        Body(position=(x, y), mass=mass, fuse_time=fuse, remaining_time=left)
        for x, y, mass, fuse, left in compact["mines"]
    ]
    return own, whole


def checked(answer: Any) -> tuple[float, float, bool, bool]:
    """An answer of three or four values, perhaps NumPy's, as the game wants it."""
    try:
        thrust, turn_rate, fire, mine = (*answer, False) if len(answer) == 3 else answer
        thrust, turn_rate = float(thrust), float(turn_rate)
    except (TypeError, ValueError):
        raise TypeError(f"actions() returned {answer!r}. Return thrust, turn_rate, fire, drop_mine.") from None
    if not (math.isfinite(thrust) and math.isfinite(turn_rate)) or fire != fire or mine != mine:
        raise ValueError(f"actions() returned {answer!r}. Return finite numbers.")
    # The game holds them to these ranges too, but with a warning.
    thrust = thrust if -480.0 <= thrust <= 480.0 else math.copysign(480.0, thrust)
    turn_rate = turn_rate if -180.0 <= turn_rate <= 180.0 else math.copysign(180.0, turn_rate)
    return thrust, turn_rate, bool(fire), bool(mine)
