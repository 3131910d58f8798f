"""Sees what a user's controller asks of its systems, whether those are rule bases of ours or scikit-fuzzy's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from kessler_agent.explanation import Verdict, verdict_of
from kessler_agent.fuzzy.model import System
from kessler_tuner.runtime.inference import CompiledRuleBase
from kessler_tuner.tasks.kessler.controllers.survey import with_systems
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController
from kessler_tuner.tasks.kessler.engines.fast import compile_inference


class Watcher:
    """Builds `controller` for one game. `agent` has all its systems, even those that only its genes decide."""

    def __init__(self, player: UserController) -> None:
        player = with_systems(player) if player.taken == {} else player
        self.agent = player.agent
        self.asked: dict[str, Verdict] = {}
        compile_inference(player)
        self.controller = player.build(lambda systems: WatchedRules(systems, self))

    def verdicts(self) -> list[Verdict]:
        """The last case that was put to each system since this was last called, in the agent's order."""
        asked, self.asked = self.asked, {}
        return [asked[each.name] for each in (self.agent.systems if self.agent else ()) if each.name in asked]

    def name_of(self, system: System) -> str | None:
        """In the agent, a system of one of several rule bases has that one's key before its name."""
        systems = self.agent.systems if self.agent else ()
        same = [each.name for each in systems if repr(replace(each, name=system.name)) == repr(system)]
        return next((name for name in same if name == system.name or name.endswith(f".{system.name}")), None)


class WatchedRules(CompiledRuleBase):
    def __init__(self, systems: Sequence[System], watcher: Watcher) -> None:
        super().__init__(systems)
        self.watcher, self.names = watcher, list(map(watcher.name_of, systems))

    def __call__(self, /, **inputs: float) -> dict[str, float]:
        outputs = super().__call__(**inputs)
        self.note(self.buffer[:, :1].tolist())
        return outputs

    def run(self, columns: Mapping[str, Sequence[float]]) -> list[list[float]]:
        buffer = super().run(columns)
        self.note(buffer)
        return buffer

    def note(self, buffer: list[list[float]]) -> None:
        for name, system in zip(self.names, self.systems, strict=True):
            if name and buffer[0]:
                verdict = verdict_of(system, self.program.layouts[system.name], buffer, -1)
                self.watcher.asked[name] = verdict._replace(system=name)
