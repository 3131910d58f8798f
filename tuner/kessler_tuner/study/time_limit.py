"""How small the stages after a search must be to fit a time limit."""

from bisect import bisect_right

from kessler_tuner.study.search.search import Search
from kessler_tuner.study.verdict.budgets import CONFIRMING, SLOW_TEST, SLOW_VALIDATION, editing_cases, weighing_cases
from kessler_tuner.study.verdict.conclusion import Judge
from kessler_tuner.study.verdict.pruning import places

LATER_STAGES = 0.6  # Of the search's time limit: what they may take, all together.
TEST_SHARE = 0.5  # Of that, at most, while validation is short of time too.


def sizes_within(seconds: float, search: Search) -> dict[str, int]:
    """The settings that shrink the later stages to suit a search of so long, at the search's own pace."""
    usual, explicit = Judge(search), search.task.study.explicit
    allowed = LATER_STAGES * seconds * search.cases / max(search.seconds, 1e-9)
    finalists, rules = len(search.finalists()), len(places(search.space.agent))
    changes = len(search.space.parameters) // 2

    def total(games: int, test_games: int) -> float:
        fresh = max(CONFIRMING * games, test_games)
        cases = games * (finalists + 4 * len(search.by_size)) + 2 * fresh + 2 * test_games
        cases += sum(weighing_cases(count, min(games, usual.games_to_weigh(count))) for count in (rules, changes))
        if usual.puts_back:
            cases += editing_cases(changes, min(games, usual.most_for_a_change), usual.screens)
        if usual.prunes:
            cases += editing_cases(rules, games, screen=False)
        return cases + (finalists * fresh if search.settings.pareto else 0)

    games, test_games = usual.games, usual.test_games
    if "test_games" not in explicit and search.task.endless:
        room = max(TEST_SHARE * allowed, allowed - total(games, 0))
        test_games = min(test_games, max(SLOW_TEST.fewest, int(room / 2)))
    if "validation_games" not in explicit:
        fitting = bisect_right(range(1, games + 1), allowed, key=lambda each: total(each, test_games))
        games = min(games, max(SLOW_VALIDATION.fewest, fitting))
    sizes = {"validation_games": (games, usual.games), "test_games": (test_games, usual.test_games)}
    return {key: now for key, (now, before) in sizes.items() if now < before}
