"""A user's own controller as a player: built anew for each game with a trial's values, and guarded while it plays."""

import copy
import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import System
from kessler_spaces.links import Links
from kessler_tuner.runtime.runner import Monitor, Result
from kessler_tuner.runtime.snapshots import Place, Snapshot, UncopyableError
from kessler_tuner.runtime.user_code import START_SECONDS, Context, call_quietly, user_file
from kessler_tuner.tasks.kessler.controllers.adapter import adapted, checked
from kessler_tuner.tasks.kessler.controllers.genes import FirstAssignment, Form, Genes, Setup, in_form
from kessler_tuner.tasks.kessler.controllers.takeover.conversion import Key
from kessler_tuner.tasks.kessler.game_files import GameFile, stop_training

if TYPE_CHECKING:
    from kessler_tuner.tasks.kessler.controllers.takeover.answers import Rules, Takeover

HANG_SECONDS = 5.0  # For one frame, unless the class sets `hang_seconds`.
IDLE = (0.0, 0.0, False, False)

Actions = tuple[float, float, bool, bool]


@dataclass(frozen=True)
class UserController:
    """To play other values, use `dataclasses.replace(player, agent=...)`."""

    path: Path | None  # Absolute. A controller that was given as an object has none.
    class_name: str
    name: str
    root: Path | None = None  # Its modules may also be imported from here.
    given: Any = None  # The class or the instance, if there is no file.
    setup: Setup = field(default_factory=Setup)  # As it was asked for.
    arguments: dict[str, Any] = field(default_factory=dict)  # Of its constructor, which are not tuned.
    form: Form = "plain"  # In which it wants the lists among those.
    agent: Agent | None = None  # Its systems, and its genes as constants.
    genes: tuple[Genes, ...] = ()
    bounds: dict[str, tuple[float, ...]] = field(default_factory=dict)  # Of those constants.
    rule_bases: Any = None  # Laid out as its `rule_base` is, with the prefix of each one's systems in its place.
    rule_files: tuple[Path, ...] = ()
    listed: tuple[Path, ...] = ()  # The files that the user says it needs.
    taken: dict[Key, tuple[str, ...]] | None = None  # If it uses scikit-fuzzy, the systems of each ControlSystem.
    links: Links = field(default_factory=Links)
    hang_seconds: float = HANG_SECONDS

    @property
    def file(self) -> GameFile:
        if self.path is None:
            raise InputError("This needs the controller's source. Save it in a .py file, and name that.", self.name)
        return user_file(self.path, self.root, GameFile)

    @property
    def folders(self) -> list[Path]:
        """Those in which its code lies."""
        if self.path:
            return self.file.folders
        kinds = (self.given if isinstance(self.given, type) else type(self.given)).__mro__
        files = [getattr(sys.modules.get(kind.__module__), "__file__", None) for kind in kinds]
        return [Path.cwd().resolve(), *(Path(file).resolve().parent for file in files if file)]

    def listing(self, files: Sequence[Path]) -> "UserController":
        return replace(self, listed=tuple(dict.fromkeys([*self.listed, *files])))

    def build(self, rules: "Rules" = RuleBase, answering: bool = True) -> "Guarded":
        """A new controller for one game. `rules` makes its systems ready, and unless `answering` its simulations
        are left to scikit-fuzzy."""
        return Guarded(self, rules, answering).start()

    def make(self, kind: Any, rules: "Rules") -> Any:
        """Run its constructor. Tuned attributes are those of a subclass, so that the constructor can read them."""
        constants = self.agent.constants if self.agent else {}
        arguments = {name: in_form(value, self.form) for name, value in copy.deepcopy(self.arguments).items()}
        arguments |= {x.name: x.value(constants) for x in self.genes if x.is_argument}
        values = {each.name: each.value(constants) for each in self.genes if not each.is_argument}
        if self.rule_bases is not None:
            values["rule_base"] = self.each_rule_base(rules)
        if not isinstance(kind, type):
            controller = copy.deepcopy(kind)
            vars(controller).update(values)
            return controller
        attributes = {name: x if hasattr(kind, name) else FirstAssignment(name, x) for name, x in values.items()}
        controller = (type(kind)(kind.__name__, (kind,), attributes) if values else kind)(**arguments)
        for name, value in values.items():
            if name in vars(controller) and vars(controller)[name] is not value:
                raise OverwrittenError(name)
        return controller

    def each_rule_base(self, function: Callable[[Sequence[System]], object]) -> Any:
        """What `function` makes of each rule base's systems, laid out as the class has them."""

        def systems(prefix: str) -> Sequence[System]:
            own = [each for each in (self.agent.systems if self.agent else ()) if each.name.startswith(prefix)]
            own = [each for each in own if all(each.name not in names for names in (self.taken or {}).values())]
            return [replace(each, name=each.name.removeprefix(prefix)) for each in own]

        if isinstance(self.rule_bases, dict):
            return {key: function(systems(prefix)) for key, prefix in self.rule_bases.items()}
        if isinstance(self.rule_bases, list):
            return [function(systems(prefix)) for prefix in self.rule_bases]
        return function(systems(self.rule_bases))


class Idle:
    """A controller that does nothing."""

    def actions(self, ship_state: object, game_state: object) -> Actions:
        return IDLE


class OverwrittenError(Exception):
    """The constructor has set a tuned attribute."""


class Given(Context):
    """For a class or an instance from Python, in one game. Outside it, the caller's variables are untouched."""

    def __init__(self, player: UserController) -> None:
        first = Place(SimpleNamespace(given=player.given))
        try:
            self.snapshot = call_quietly(lambda: Snapshot(first, player.folders), math.inf)
        except UncopyableError as error:
            problem = f"Each game needs its own copy of the variables that it uses, and that fails: {error}."
            raise InputError(f"{problem} Save it in a .py file, and name that.", player.name) from None
        self.variables = self.snapshot.copy()

    @contextmanager
    def activated(self) -> Iterator[None]:
        self.snapshot.install(self.variables)
        try:
            with super().activated():
                yield
        finally:
            self.snapshot.install(self.snapshot.original)


class Guarded(Context):
    """What the game is given. It raises if the user's controller raises, hangs or returns NaN."""

    unanswered: ClassVar[UserController | None] = None  # Whose was the last call, if it never returned.

    def __init__(
        self, player: UserController, rules: "Rules" = RuleBase, answering: bool = True, file: GameFile | None = None
    ) -> None:
        """`file` stands in for its own."""
        file = file or (player.file.fresh() if player.path else None)
        self.context = file or Given(player)
        self.player, self.rules, self.file, self.name = player, rules, file, player.name
        self.controller: Any = None
        self.adapting = True  # Otherwise it gets the game's own states.
        self.seconds = 0.0  # What the last decision took, without the cost of guarding and adapting it.
        self.takeover: Takeover | None = None
        if player.taken is not None:
            # scikit-fuzzy is there only if the user needs it.
            from kessler_tuner.tasks.kessler.controllers.takeover import answers, patches

            systems = {each.name: each for each in player.agent.systems} if player.agent else {}
            tuned = {key: [systems[name] for name in names] for key, names in player.taken.items()}
            self.takeover = answers.Takeover(tuned, rules, answering)
            self.patched = partial(patches.patched, self.takeover)

    def start(self, tracer: Any = None) -> "Guarded":
        """Build the controller. `tracer` is given the function that does so, and calls it."""
        try:
            self.call(lambda: tracer(self.construct) if tracer else self.construct(), START_SECONDS, stop_training)
        except OverwrittenError as error:
            raise InputError(f"__init__ overwrites the tuned self.{error}. Remove that line.", self.name) from None
        return self

    def call(self, function: Callable[[], Result], seconds: float, monitor: Monitor | None = None) -> Result:
        Guarded.unanswered = self.player
        result = super().call(function, seconds, monitor)
        Guarded.unanswered = None
        return result

    def construct(self) -> None:
        kind = getattr(self.file.module, self.player.class_name) if self.file else self.player.given
        try:
            self.controller = self.player.make(kind, self.rules)
        finally:
            self.raise_our_fault()
        if self.takeover:
            self.takeover.built()

    @contextmanager
    def activated(self) -> Iterator[None]:
        with self.context.activated(), self.patched() if self.takeover else nullcontext():
            yield

    def actions(self, ship_state: Any, game_state: Any) -> Actions:
        states = adapted(ship_state, game_state) if self.adapting else (ship_state, game_state)
        return self.call(lambda: self.decide(*states), self.player.hang_seconds)

    def decide(self, ship_state: Any, game_state: Any) -> Actions:
        self.controller.ship_id = ship_state["id"]
        started = time.perf_counter()
        try:
            answer = self.controller.actions(ship_state, game_state)
        finally:
            self.raise_our_fault()
        self.seconds = time.perf_counter() - started
        return checked(answer)

    def raise_our_fault(self) -> None:
        """Raise any fault of ours, which the controller may have caught and gone on from."""
        if self.takeover and self.takeover.fault:
            problem = "kessler-tuner failed in answering a simulation. The fault is not your controller's"
            raise RuntimeError(f"{problem}: {self.takeover.fault!r}") from self.takeover.fault
