"""Judging agents by Kessler games."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located, plural
from kessler_agent.fuzzy.model import System
from kessler_spaces.growth.decisions import Decisions
from kessler_spaces.space import Space
from kessler_tuner.exchange.formats import is_foreign
from kessler_tuner.runtime.digests import digest
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.cases import Draw
from kessler_tuner.study.comparison import Round
from kessler_tuner.study.file_names import CONTROLLER, CONTROLLER_SETUP
from kessler_tuner.study.folder.contents import with_origin_of
from kessler_tuner.study.folder.inputs import Inputs
from kessler_tuner.study.folder.resolved import versions
from kessler_tuner.study.measures import SCORE
from kessler_tuner.study.objective import Part
from kessler_tuner.study.samples import Sample
from kessler_tuner.study.settings import Study
from kessler_tuner.study.summary import Results
from kessler_tuner.study.task import Firing, Task
from kessler_tuner.tasks.kessler import referee
from kessler_tuner.tasks.kessler.blanks import blank_systems
from kessler_tuner.tasks.kessler.controllers.copies import check_copy, keep_copy
from kessler_tuner.tasks.kessler.controllers.genes import Setup
from kessler_tuner.tasks.kessler.controllers.needs import controller_files
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController
from kessler_tuner.tasks.kessler.engines import parallel
from kessler_tuner.tasks.kessler.engines.games import choose_engine
from kessler_tuner.tasks.kessler.engines.matches import Engine, Match, Scores, matches_for
from kessler_tuner.tasks.kessler.evaluation import engine_for, play_round
from kessler_tuner.tasks.kessler.exports.controller import check_export
from kessler_tuner.tasks.kessler.exports.formats import EXPORTS
from kessler_tuner.tasks.kessler.measures import FRAME_MS, OF_GAMES, counted, frame_times, game_sample
from kessler_tuner.tasks.kessler.own_controllers import (
    COURSE_STUDY,
    check_controller,
    own_space,
    with_chromosome,
    with_usual_sizes,
)
from kessler_tuner.tasks.kessler.panels import game_panels
from kessler_tuner.tasks.kessler.parts import keep_parts, open_part, player_digest
from kessler_tuner.tasks.kessler.players import Player, is_controller, load_agent, load_player
from kessler_tuner.tasks.kessler.scenarios.files import is_family
from kessler_tuner.tasks.kessler.scenarios.real_game import require_kesslergame
from kessler_tuner.tasks.kessler.settings import MAIN_PART, KesslerSettings, PartSettings
from kessler_tuner.tasks.kessler.unused import unused_in_games

ALWAYS_SHOWN = ("hits", "accuracy", "deaths", "cleared", "time_to_clear")
SCIKIT_FUZZY_SECONDS = 1.0  # Of a timed game, where scikit-fuzzy itself computes: it is hundreds of times slower.
WATCHED_GAMES = 200  # Of the test's, in which the rules' firing is counted.
REAL = Engine("kessler")
AS_EXPORTED = Engine("kessler", compiled=False)


class KesslerTask(Task):
    """A case is a Match."""

    Settings = KesslerSettings
    settings: KesslerSettings
    measures = OF_GAMES
    exports = EXPORTS
    name, key = "kessler", "scenarios"
    chaotic = True

    def __init__(self, study: Study, workers: Workers) -> None:
        super().__init__(study, workers)
        require_kesslergame()
        if isinstance(self.player, UserController):
            self.own_files = (CONTROLLER, CONTROLLER_SETUP)
            self.cannot_grow = "Rules grow only in an agent file, and not in a Python controller."
            if self.player.taken or self.player.setup.genes or self.settings.alternate:
                self.study = with_usual_sizes(study)
                self.settings = self.study.settings  # type: ignore[assignment]
        self.game_parts = []
        for name, part in (self.settings.parts or {MAIN_PART: PartSettings()}).items():
            with located(f'part "{name}"' if self.settings.parts else "scenarios"):
                self.game_parts.append(open_part(study, self.settings, name, part))
        self.trial_size = sum(part.games for part in self.game_parts)
        self.warnings = list(dict.fromkeys(warning for part in self.game_parts for warning in part.pool.warnings))
        self.earlier_winners: list[Player] = []
        self.everyone = [self.player, *(rival for part in self.game_parts for rival in part.rivals.values())]
        fixed = [Match(scenario) for part in self.game_parts for scenario in part.pool.fixed]
        self.engine = choose_engine(Engine(self.settings.engine), self.everyone, fixed)
        self.kind = "games in the simulator" if self.engine.name == "fast" else "games in kesslergame"
        self.slow = self.engine.name == "kessler" or any(isinstance(each, UserController) for each in self.everyone)

    @classmethod
    def study_for(cls, spec: Any) -> dict[str, Any] | None:
        """Of `file.py`, `file.py:Class`, or a class or an instance: more hits in games like a course's."""
        if not is_controller(spec):
            return None
        if isinstance(spec, str | Path):
            name = Path(re.split(r"(?i)\.(?:py|zip)\b", str(spec))[0]).name
            return {"agent": Path(spec), "name": name, **COURSE_STUDY}
        return {"agent": spec, "name": (spec if isinstance(spec, type) else type(spec)).__name__, **COURSE_STUDY}

    def starting_agent(self) -> Agent:
        spec = self.study.beside(self.settings.agent)
        if not isinstance(spec, str | Agent) and not is_controller(spec):
            raise InputError("Give an agent file, a built-in name or file.py:Class.")
        setup = Setup(arguments=self.settings.arguments or {}, genes=self.settings.genes or {})
        if (setup.arguments or setup.genes) and not is_controller(spec):
            raise InputError("Only a Python controller has [arguments] and [genes]. Name it as file.py:Class.")
        self.player: Player = load_player(spec, setup)
        if isinstance(self.player, Agent):
            self.player = self.study.read_rules(self.player)
        elif self.settings.triangles:
            raise InputError("A Python controller keeps its own shapes. Leave out triangles.")
        elif self.settings.genes is None:
            self.player = with_chromosome(spec, self.player)
        if isinstance(self.player, UserController):
            self.player = self.player.listing(self.study.listed)
        return load_agent(self.player)

    def space(self, held: Collection[str]) -> Space:
        if not isinstance(self.player, UserController):
            return super().space(held)
        settings, place = self.study.space()
        settings, links = own_space(self.player, self.study, settings)
        with located(place):
            return Space(self.start, settings, links, held=held)

    def blank_systems(self) -> list[System]:
        return blank_systems(self.start)

    def watch(self, agent: Agent, draw: Draw) -> Mapping[str, Decisions]:
        from kessler_tuner.tasks.kessler.engines.decisions import recorded_decisions  # Numba is slow to import.

        # One side of each duel says more than both sides of half as many.
        matches, _ = self.matches(draw._replace(stop=2 * draw.stop))
        return recorded_decisions(agent, matches[:: max(1, len(matches) // draw.stop)])

    def unused(self, space: Space) -> Collection[str]:
        def scores(agents: Sequence[Agent], draw: Draw, longest: float) -> Scores:
            matches = cut_short(self.matches(draw)[0], longest)
            return parallel.play(self.workers, list(map(self.as_player, agents)), matches, self.engine)

        self.prepare()
        fixed = sum(len(part.pool.fixed) for part in self.game_parts)
        search_games = 0 if self.slow and self.settings.time else self.settings.trials * self.trial_size
        return unused_in_games(space, scores, search_games, fixed, self.settings.seed)

    def parts(self) -> dict[str, Part]:
        found = {}
        for part in self.game_parts:
            choices = part.settings.objective, self.settings.objective, {"margin" if part.rivals else "hits": 1.0}
            found[part.name] = Part(next(each for each in choices if each is not None), part.settings.weight)
        return found

    @property
    def endless(self) -> bool:
        return not any(part.pool.fixed for part in self.game_parts)

    @property
    def held_out(self) -> bool:
        return all(part.pool.held_out for part in self.game_parts)

    def check(self) -> None:
        if isinstance(self.player, UserController):
            check_controller(self.player)
            self.digests["the controller"] = player_digest(self.player)
            if self.player.path:
                self.files = controller_files(self.player)
                check_copy(self.player, self.files)
        else:
            matches, _ = self.matches(Draw("search", 0, self.trial_size))
            check_export(self.player, [matches[0].scenario, matches[-1].scenario])
        for part in self.game_parts:
            self.digests |= part.digests

    def known_by_content(self, key: str, value: Any) -> bool:
        name = key.rpartition(".")[2] if key.startswith("parts.") else key
        if name == "scenarios":
            return not is_family(value or "field")
        return name == "rivals" or super().known_by_content(key, value)

    def keep(self, inputs: Inputs) -> dict[str, Any]:
        kept, player = keep_parts(inputs, self.settings), self.player
        if isinstance(player, UserController) and (copy := keep_copy(player, inputs, inputs.folder, self.files)):
            kept["agent"] = copy
        return kept

    def prepare(self) -> None:
        parallel.warm_up(self.workers, self.engine, self.everyone)

    def after_generation(self, trials: int, leader: Callable[[], Agent]) -> None:
        stage = self.settings.stage_trials
        if stage and trials // stage > (trials - self.settings.population) // stage:
            self.earlier_winners.append(self.as_player(leader()))

    @property
    def title(self) -> str:
        return f"Games of {'; '.join(part.title for part in self.game_parts)}"

    @cached_property
    def cases_digest(self) -> str:
        parts = []
        for part in self.game_parts:
            family = part.pool.name.lower() if is_family(part.pool.name) else ""
            parts.append((part.name, family, float(part.settings.weight), *part.digests.values()))
        return digest(repr([sorted(parts), versions()["kesslergame"]]))

    @property
    def shown(self) -> list[str]:
        """The measures of a test."""
        duels = ["margin", "wins"] if any(part.rivals for part in self.game_parts) else []
        return list(dict.fromkeys([SCORE, *ALWAYS_SHOWN, *duels, *self.objective.named]))

    @property
    def recorded(self) -> list[str]:
        names = [name for name in OF_GAMES if name in [*self.shown, "execution_time"]]
        plays_several = len(self.game_parts) > 1 and not self.settings.alternate
        by_part = [f"{part.name}.{SCORE}" for part in self.game_parts] if plays_several else []
        return [*names, "rules", *by_part]

    @property
    def headline(self) -> list[str]:
        duels = ["margin"] if any(part.rivals for part in self.game_parts) else []
        return ["hits", "accuracy", "deaths", *duels, FRAME_MS]

    def as_player(self, agent: Agent) -> Player:
        return replace(self.player, agent=agent) if isinstance(self.player, UserController) else agent

    def matches(self, draw: Draw) -> tuple[list[Match], list[int]]:
        """The draw's games, shared among the parts as a trial's are; and each game's part."""
        matches: list[Match] = []
        parts: list[int] = []
        alternates = self.settings.alternate and draw.purpose == "search"
        cycle, whose_turn = divmod(draw.stream, len(self.game_parts))
        for index, part in enumerate(self.game_parts):
            if alternates and index != whose_turn:
                continue
            rivals = list(part.rivals.values())
            if rivals and draw.purpose != "test":
                rivals += self.earlier_winners
            share = self.trial_size * (2 if rivals else 1)  # A duel is played from both sides.
            least = 1 if draw.purpose == "search" else 2  # An interval needs two scenarios of each part.
            start, stop = (games and max(least, -(-games * part.games // share)) for games in (draw.start, draw.stop))
            scenarios = part.pool.scenarios(draw._replace(start=start, stop=stop), part.name)
            for turn, scenario in enumerate(scenarios, (cycle if alternates else draw.stream) * stop + start):
                sides = matches_for([scenario], rivals[turn % len(rivals)] if rivals else None)
                matches += [sides[cycle // len(rivals or sides) % len(sides)]] if alternates else sides
            parts += [index] * (len(matches) - len(parts))
        return matches, parts

    def play(
        self, agents: Sequence[Agent], matches: list[Match], parts: list[int], engine: Engine, test: bool = False
    ) -> Sample:
        players = list(map(self.as_player, agents))
        scores = parallel.play(self.workers, players, matches, engine)
        self.tracebacks += scores.errors.values()
        sample = self.sample_of_games(parts, players, matches, scores)
        if not test:
            sample.figures[SCORE][scores.table["failed"].all(axis=1)] = np.nan
        if not engine.compiled:
            sample.figures[FRAME_MS] = frame_times(scores)
        return sample

    def sample_of_games(
        self, parts: list[int], players: Sequence[Player], matches: Sequence[Match], scores: Scores
    ) -> Sample:
        groups = [self.game_parts[part].pool.group(match.scenario) for part, match in zip(parts, matches, strict=True)]
        weights = {name: part.weight for name, part in self.objective.parts.items()}
        sample = replace(
            game_sample(players, matches, scores), groups=np.array(groups), parts=np.array(parts), weights=weights
        )
        return sample.with_score([part.objective for part in self.objective.parts.values()])

    def measure(self, agents: Sequence[Agent], draw: Draw) -> Sample | None:
        matches, parts = self.matches(draw)
        return self.play(agents, matches, parts, self.engine, draw.purpose == "test") if matches else None

    @property
    def uses_scikit_fuzzy(self) -> bool:
        return any(isinstance(each, UserController) and each.taken is not None for each in self.everyone)

    def timed(self, agents: Sequence[Agent], draw: Draw) -> Sample:
        matches, parts = self.matches(draw)
        matches = cut_short(matches, SCIKIT_FUZZY_SECONDS if self.uses_scikit_fuzzy else math.inf)
        sample = self.play(agents, matches, parts, AS_EXPORTED)
        return replace(sample, groups=np.arange(sample.size))  # The clock's luck is new in each game.

    def firing(self, agent: Agent, test_size: int) -> Firing | None:
        if isinstance(self.player, UserController):
            return None
        matches, _ = self.matches(Draw("test", 0, min(test_size, WATCHED_GAMES) if self.slow else WATCHED_GAMES))
        from kessler_tuner.tasks.kessler.engines.firing import firing_rates  # Numba is slow to import.

        return Firing(firing_rates(agent, matches), plural(len(matches), "game"))

    def test(self, agents: Sequence[Agent], size: int) -> tuple[Sample, Results]:
        """In the search's engine, if the referee bears that out. Otherwise the exports play in kesslergame."""
        sample, kind = self.sample(agents, Draw("test", 0, size)), self.kind
        self.countdown.begin("Refereeing in kesslergame")
        engine = REAL if self.uses_scikit_fuzzy else AS_EXPORTED  # The library itself would take hours.
        some = referee.refereed_games(sample)
        exported = self.play(agents, list(some.cases), some.parts.tolist(), engine, test=True)
        note = referee.agreement_note(exported.size) if self.engine.name == "fast" else ""
        if difference := referee.first_difference(some, exported):
            self.countdown.begin("Testing in kesslergame")
            matches, parts = self.matches(Draw("test", 0, min(size, referee.MOST_REPLAYED)))
            sample = self.play(agents, matches, parts, engine, test=True)
            kind, note = "games in kesslergame", referee.difference_note(difference)
        timed = replace(exported, groups=np.arange(exported.size))
        if self.uses_scikit_fuzzy:
            timed = self.timed(agents, Draw("validation", -1, referee.FEWEST))
        figures = [*(counted(sample, name).compare(name, 0, -1) for name in self.shown), timed.compare(FRAME_MS, 0, -1)]
        panels = game_panels(sample, self.rival_names(sample.cases), self.game_parts, self.shown)
        return sample, Results(
            cases=sample.size,
            kind=kind,
            figures=figures,
            panels=panels,
            note=note,
            overrules_validation=bool(difference),
        )

    @classmethod
    def load_for_export(cls, spec: Any, read_rules: Callable[[Any], Agent]) -> Player:
        player = read_rules(spec) if is_foreign(spec) else load_player(spec, or_rules=True)
        if isinstance(player, Agent):
            return with_origin_of(spec, player)
        return replace(player, agent=with_origin_of(spec, player.agent)) if player.agent else player

    def compare(self, specs: Mapping[str, Any], draw: Draw, engine: str) -> Round:
        players, (matches, parts) = {name: load_player(spec) for name, spec in specs.items()}, self.matches(draw)
        rivals, sample_of = self.rival_names(matches), partial(self.sample_of_games, parts)
        return play_round(players, matches, rivals, engine_for(engine), self.workers, self.shown, sample_of)

    def rival_names(self, matches: Sequence[Match]) -> list[str]:
        specs = {id(rival): spec for part in self.game_parts for spec, rival in part.rivals.items()}
        return [specs.get(id(match.rival), "") for match in matches]

    def labels(self, sample: Sample) -> list[dict[str, object]]:
        names = [self.game_parts[part].name for part in sample.parts]
        return [
            {"part": part, "scenario": game.name, "source": game.source, "rival": rival, "side": side}
            for part, (game, _, side), rival in zip(names, sample.cases, self.rival_names(sample.cases), strict=True)
        ]


def cut_short(matches: list[Match], longest: float) -> list[Match]:
    return [
        x._replace(scenario=x.scenario.lasting(longest)) if x.scenario.arguments["time_limit"] > longest else x
        for x in matches
    ]
