"""Judging agents by Kessler games."""

import inspect
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located
from kessler_agent.files.agents import format_agent
from kessler_tuner.runtime.parcels import pack
from kessler_tuner.runtime.user_code import UserFile
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.first_digests import first_sources
from kessler_tuner.study.folder.summary import Family, Results, WorstGame
from kessler_tuner.study.measures import FRAME_MS, OF_GAMES, SCORE
from kessler_tuner.study.samples import Sample, with_score
from kessler_tuner.study.settings import MAIN_PART, PartSettings, Study
from kessler_tuner.study.task import Draw, Firing, Problem, digest, with_plain_ends
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController
from kessler_tuner.tasks.kessler.engines import parallel
from kessler_tuner.tasks.kessler.engines.firing import firing_rates
from kessler_tuner.tasks.kessler.engines.games import choose_engine
from kessler_tuner.tasks.kessler.engines.matches import Engine, Match, Scores, matches_for
from kessler_tuner.tasks.kessler.engines.real import require_kesslergame
from kessler_tuner.tasks.kessler.measures import OF_DUELS, counted, frame_times, game_figures, tallies
from kessler_tuner.tasks.kessler.players import Player, load_player
from kessler_tuner.tasks.kessler.scenarios.pools import Pool

USUAL_GAMES = 16  # For one trial, in each part.
ALWAYS_SHOWN = ("hits", "accuracy", "deaths", "cleared", "time_to_clear")
WORST_GAMES = 3
SLOW_GAMES = (2, 8)  # The fewest and the most that are played in plain Python, to time an agent.
TEST_GAMES_A_SLOW_ONE = 25
TIMED_SECONDS = 2.0  # Of play in all of those together, for each test game, counting at least FEWEST_TIMED.
FEWEST_TIMED = 30
SLOWED = 1.3  # By them, and by watching the rules fire, the test takes about this much longer.
SCIKIT_FUZZY_SECONDS = 1.0  # Of each of those, where scikit-fuzzy itself computes: it is hundreds of times slower.
WATCHED_GAMES = 200  # Besides the test's, in which the rules' firing is counted unless games are slow.
REAL = Engine("kessler")
AS_EXPORTED = Engine("kessler", compiled=False)


@dataclass(frozen=True)
class Part:
    name: str
    pool: Pool
    games: int
    weight: float
    rivals: dict[str, Player]  # By the AGENT that gives each.


def player_digest(player: Player, read: Callable[[UserFile], bytes]) -> str:
    if isinstance(player, Agent):
        return digest(format_agent(player))
    sources = read(player.file) if player.path else code_of(player.given)
    sources += repr(player.arguments).encode() if player.arguments else b""
    return digest(sources) + (player_digest(player.agent, read) if player.agent else "")


def code_of(given: object) -> bytes:
    """Of a controller that has no file, what can be told of its class's methods."""
    kinds = (given if isinstance(given, type) else type(given)).__mro__
    codes = [each.__code__ for kind in kinds for each in vars(kind).values() if inspect.isfunction(each)]
    return repr(
        [(x.co_code, x.co_names, [c for c in x.co_consts if isinstance(c, int | float | str)]) for x in codes]
    ).encode()


class GameProblem(Problem):
    def __init__(self, study: Study, player: Player, workers: Workers) -> None:
        super().__init__()
        require_kesslergame()
        self.player, self.workers, self.wanted = player, workers, Engine(study.settings.engine)
        self.parts, self.objectives = [], {}
        self.earlier_winners: list[Player] = []
        for name, part in (study.settings.parts or {MAIN_PART: PartSettings()}).items():
            with located(f'part "{name}"' if study.settings.parts else "scenarios"):
                self.parts.append(open_part(study, name, part))
            self.objectives[name] = study.objective(part.objective, "margin" if self.parts[-1].rivals else "hits")
        self.cases = sum(part.games for part in self.parts)
        self.warnings = list(dict.fromkeys(warning for part in self.parts for warning in part.pool.warnings))
        self.inputs = self.digests(lambda file: with_plain_ends(b"".join(pack(file).sources)))
        duels = ["margin", "wins"] if any(part.rivals for part in self.parts) else []
        scored = [name for objective in self.objectives.values() for name in objective]
        self.shown = list(dict.fromkeys([SCORE, *ALWAYS_SHOWN, *duels, *scored, *study.objectives()]))
        self.shown += [each.measure for each in study.constraints() if each.measure not in [*self.shown, FRAME_MS]]
        self.measures = [name for name in OF_GAMES if name in [*self.shown, "execution_time", "rules"]]
        if len(self.parts) > 1:
            self.measures += [f"{part.name}.{SCORE}" for part in self.parts]
        self.everyone = [player, *(rival for part in self.parts for rival in part.rivals.values())]
        fixed = [Match(scenario) for part in self.parts for scenario in part.pool.fixed]
        self.chosen = choose_engine(self.wanted, self.everyone, fixed)
        self.engine = self.chosen.name
        self.kind = "games in the simulator" if self.engine == "fast" else "games in kesslergame"
        self.slow = self.engine == "kessler" or any(isinstance(each, UserController) for each in self.everyone)
        self.endless = not fixed
        self.held_out = all(part.pool.held_out for part in self.parts)

    def digests(self, read: Callable[[UserFile], bytes]) -> dict[str, str]:
        found = {"the controller": player_digest(self.player, read)} if isinstance(self.player, UserController) else {}
        for part in self.parts:
            found[f"the scenarios of {part.name}"] = part.pool.digest
            found[f"the rivals of {part.name}"] = digest("".join(player_digest(x, read) for x in part.rivals.values()))
        return found

    def first_inputs(self, line_end: bytes | None) -> dict[str, str]:
        return self.digests(lambda file: first_sources(file.path, line_end))

    def prepare(self) -> None:
        parallel.warm_up(self.workers, self.chosen, self.everyone)

    def add_rival(self, agent: Agent) -> None:
        self.earlier_winners.append(self.flying(agent))

    def flying(self, agent: Agent) -> Player:
        return replace(self.player, agent=agent) if isinstance(self.player, UserController) else agent

    def matches(self, draw: Draw) -> tuple[list[Match], list[int]]:
        """The draw's games, shared among the parts as a trial's are; and each game's part."""
        matches: list[Match] = []
        parts: list[int] = []
        for index, part in enumerate(self.parts):
            rivals = list(part.rivals.values())
            if rivals and draw.purpose != "test":
                rivals += self.earlier_winners
            share, least = self.cases * (2 if rivals else 1), 1 if draw.purpose == "search" else 2
            start, stop = (games and max(least, -(-games * part.games // share)) for games in (draw.start, draw.stop))
            scenarios = part.pool.scenarios(draw._replace(start=start, stop=stop), part.name)
            for turn, scenario in enumerate(scenarios, draw.stream * stop + start):
                matches += matches_for([scenario], rivals[turn % len(rivals)] if rivals else None)
            parts += [index] * (len(matches) - len(parts))
        return matches, parts

    def play(self, agents: Sequence[Agent], draw: Draw, engine: Engine, longest: float = math.inf) -> Sample | None:
        matches, parts = self.matches(draw)
        matches = [
            x._replace(scenario=x.scenario.lasting(longest)) if x.scenario.arguments["time_limit"] > longest else x
            for x in matches
        ]
        if not matches:
            return None
        players = list(map(self.flying, agents))
        scores = parallel.play(self.workers, players, matches, engine)
        self.tracebacks += scores.errors.values()
        sample = self.sample_of(players, matches, parts, scores)
        if draw.purpose != "test":
            sample.figures[SCORE][scores.table["failed"].all(axis=1)] = np.nan
        if not engine.compiled:
            sample.figures[FRAME_MS] = frame_times(scores)
        return sample

    def sample_of(self, players: Sequence[Player], matches: list[Match], parts: list[int], scores: Scores) -> Sample:
        figures = with_score(game_figures(players, matches, scores), np.array(parts), list(self.objectives.values()))
        units = [self.parts[part].pool.unit(match.scenario) for part, match in zip(parts, matches, strict=True)]
        weights = {part.name: part.weight for part in self.parts}
        return Sample(figures, np.array(parts), np.array(units), weights, matches)

    def measure(self, agents: Sequence[Agent], draw: Draw) -> Sample | None:
        return self.play(agents, draw, self.chosen)

    def timed(self, agents: Sequence[Agent], draw: Draw, longest: float = math.inf) -> Sample:
        slow = any(isinstance(each, UserController) and each.taken is not None for each in self.everyone)
        sample = self.play(agents, draw, AS_EXPORTED, SCIKIT_FUZZY_SECONDS if slow else longest)
        assert sample is not None
        return replace(sample, units=np.arange(sample.cases))  # The clock's luck is new in each game.

    def firing(self, agent: Agent, cases: int) -> Firing | None:
        """The test's games are among those watched, so no rule is called idle that fires in a game of the report."""
        if isinstance(self.player, UserController):
            return None
        matches, _ = self.matches(Draw("test", 0, cases))
        if not self.slow:
            matches += self.matches(Draw("validation", -1, WATCHED_GAMES))[0]
        return Firing(firing_rates(agent, matches), f"{len(matches):,} game{'s' * (len(matches) > 1)}")

    def test(self, agents: Sequence[Agent], cases: int) -> Sample:
        parallel.warm_up(self.workers, REAL, self.everyone)
        sample = self.play(agents, Draw("test", 0, cases), REAL)
        assert sample is not None
        return sample

    def test_seconds(self, agent: Agent) -> float | None:
        if self.engine == "kessler":
            return None
        matches, _ = self.matches(Draw("validation", -1, self.cases))
        parallel.warm_up(self.workers, REAL, self.everyone)
        some = matches[:: max(1, len(matches) // (self.workers.jobs * len(self.parts)))]
        began = time.perf_counter()
        parallel.play(self.workers, [self.flying(agent)], some, REAL)
        return SLOWED * (time.perf_counter() - began) / len(some)

    def rival_names(self, sample: Sample) -> list[str]:
        specs = {id(rival): spec for part in self.parts for spec, rival in part.rivals.items()}
        return [specs.get(id(match.rival), "") for match in sample.matches]

    def labels(self, sample: Sample) -> list[dict[str, object]]:
        return [
            {"part": self.parts[part].name, "scenario": game.name, "source": game.source, "rival": rival, "side": side}
            for part, (game, _, side), rival in zip(sample.parts, sample.matches, self.rival_names(sample), strict=True)
        ]

    def results(self, agents: Sequence[Agent], sample: Sample) -> Results:
        figures = [counted(sample, name).compare(name, 0, -1) for name in self.shown]
        timed = Draw("validation", -1, slow_games(sample.cases))
        longest = TIMED_SECONDS * max(sample.cases, FEWEST_TIMED) / len(self.matches(timed)[0])
        figures.append(self.timed(agents, timed, longest).compare(FRAME_MS, 0, -1))
        names = np.array([match.scenario.family for match in sample.matches])
        families = [
            self.family(part, family, sample.where((sample.parts == index) & (names == family)))
            for index, part in enumerate(self.parts)
            for family in dict.fromkeys(names[sample.parts == index].tolist())
        ]
        before, after = (tallies(sample, row, self.rival_names(sample)) for row in (0, -1))
        return Results(
            cases=sample.cases,
            kind="games in kesslergame",
            figures=figures,
            families=families,
            duels_before=before,
            duels_after=after,
        )

    def family(self, part: Part, family: str, sample: Sample) -> Family:
        names = [name for name in self.shown if "." not in name and (part.rivals or name not in OF_DUELS)]
        rivals, worst = self.rival_names(sample), []
        for case in np.argsort(sample.figures[SCORE][-1], kind="stable")[:WORST_GAMES]:
            scenario, _, side = sample.matches[case]
            game = WorstGame(
                source=scenario.source,
                name=scenario.name,
                rival=rivals[case] or None,
                side=side,
                possible_hits=scenario.possible_hits,
                figures={name: float(sample.figures[name][-1, case]) for name in names},
            )
            worst.append(game)
        figures = [counted(sample, name).compare(name, 0, -1) for name in names]
        return Family(part=part.name, family=family, games=sample.cases, figures=figures, worst=worst)


def slow_games(test_games: int) -> int:
    return min(max(test_games // TEST_GAMES_A_SLOW_ONE, SLOW_GAMES[0]), SLOW_GAMES[1])


def open_part(study: Study, name: str, part: PartSettings) -> Part:
    top = study.settings
    scenarios = study.beside(part.scenarios or top.scenarios)
    pool = Pool(scenarios, top.seed, top.copies if part.copies is None else part.copies)
    specs = [study.beside(spec) for spec in (top.rivals if part.rivals is None else part.rivals)]
    if specs and all(each.ships < 2 for each in pool.fixed or pool.scenarios(Draw("search", 0, 1), name)):
        raise InputError(f'"{scenarios}" has no second ship for a rival. Use two-ship scenarios, such as "mixed-duel".')
    rivals = {spec: load_player(spec) for spec in specs}
    return Part(name, pool, part.games or top.games or USUAL_GAMES, part.weight, rivals)
