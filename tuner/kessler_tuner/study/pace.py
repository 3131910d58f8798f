"""How long the stages after a search will take, and how small they must be to fit a time limit."""

import math
from bisect import bisect_right

from kessler_tuner.study.search.generations import Search
from kessler_tuner.study.settings import Study
from kessler_tuner.study.verdict.conclusion import CHANGES_SHARE, CONFIRMING, SLOW_VALIDATION, TEST, VALIDATION, Judge
from kessler_tuner.study.verdict.edits import EDITS_AT_FULL_BUDGET, FEWEST_GAMES, PROOF
from kessler_tuner.study.verdict.pruning import places

LATER_STAGES = 0.6  # Of the search's time limit: what the later stages may take, all together.
TEST_SHARE = 0.5  # Of that, at most, while validation is short of time too.
STILL_RACING = 0.7  # The share of the race's games that is usually played, as finalists drop out.
EDIT_GROUPS = 8  # How many are usually tried, in choosing edits.


class Pace:
    """Estimates from the speed of the search, and from a trial of the test, which may be in another engine."""

    def __init__(self, study: Study, search: Search) -> None:
        self.study, self.search, self.finalists = study, search, len(search.finalists())
        self.case_seconds = search.seconds / max(search.cases, 1)  # For one agent.
        usual = Judge(study.settings, search, print)
        self.games, self.test_games = usual.games, usual.test_games
        self.test_seconds = math.nan  # For both agents.
        if study.settings.time or self.test_games >= TEST.fewest:  # A shorter test is no longer than a trial of it.
            self.test_seconds = 2.0 * (search.task.test_seconds(search.leader()) or self.case_seconds)

    def stages(self, games: int, test_games: int) -> dict[str, float]:
        """The seconds of each stage, by how its name begins."""
        settings, space, search = self.study.settings, self.search.space, self.search
        rules, fresh = len(places(space.agent)), max(CONFIRMING * games, test_games)

        def weighing(edits: int, each: int) -> int:
            return edits * min(each, max(FEWEST_GAMES, each * EDITS_AT_FULL_BUDGET // max(edits, 1)))

        def editing(edits: int, each: int) -> int:
            return weighing(edits, each) + each * PROOF * (EDIT_GROUPS // 2 + 3) + 2 * fresh

        changes = len(space.parameters) // 2
        prunes = space.learns_rules and not settings.pareto if settings.prune is None else settings.prune
        puts_back = not (settings.whole_gain or settings.pareto)
        cases = {
            "Racing": games * (self.finalists * (1.0 if settings.pareto else STILL_RACING) + 4 * len(search.by_size)),
            "Confirming": 2 * fresh,
            "Putting back": editing(changes, min(games, int(search.cases * CHANGES_SHARE))) if puts_back else 0,
            "Pruning": editing(rules, games) if prunes else 0,
            "Testing the front": self.finalists * fresh if settings.pareto else 0,
            "Weighing": sum(weighing(each, min(games, VALIDATION.most)) for each in (rules, changes)) + test_games,
        }
        seconds = {stage: count * self.case_seconds for stage, count in cases.items()}
        return seconds | {"Testing": test_games * self.test_seconds}

    def seconds_of(self, stage: str) -> float:
        stages = self.stages(self.games, self.test_games)
        return next((seconds for name, seconds in stages.items() if stage.startswith(name)), math.nan)

    def fit(self, seconds: float) -> dict[str, int]:
        """Shrink the stages to suit a search of so long. Returns the settings that give the same sizes again."""
        allowed, usual = LATER_STAGES * seconds, {"validation_games": self.games, "test_games": self.test_games}

        def total(games: int, test_games: int) -> float:
            return sum(self.stages(games, test_games).values())

        if "test_games" not in self.study.explicit and self.search.task.endless:
            room = max(TEST_SHARE * allowed, allowed - total(self.games, 0))
            self.test_games = min(self.test_games, max(TEST.fewest, int(room / max(self.test_seconds, 1e-9))))
        if "validation_games" not in self.study.explicit:
            fitting = bisect_right(range(1, self.games + 1), allowed, key=lambda games: total(games, self.test_games))
            self.games = min(self.games, max(SLOW_VALIDATION.fewest, fitting))
        now = {"validation_games": self.games, "test_games": self.test_games}
        return {key: size for key, size in now.items() if size < usual[key]}
