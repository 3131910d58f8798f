"""What the pages show of a test's games: the duels, and each family of scenarios with its worst games."""

from collections.abc import Sequence

import numpy as np

from kessler_agent.errors import plural
from kessler_tuner.study.intervals import Floats
from kessler_tuner.study.measures import SCORE
from kessler_tuner.study.samples import Sample
from kessler_tuner.study.summary import Panel, Replay
from kessler_tuner.tasks.kessler.measures import OF_DUELS, counted
from kessler_tuner.tasks.kessler.parts import GamePart

WORST_GAMES = 3


def game_panels(sample: Sample, rivals: list[str], parts: Sequence[GamePart], measures: list[str]) -> list[Panel]:
    """`rivals` names each game's, and is empty where it has none."""
    duels = []
    for rival in dict.fromkeys(filter(None, rivals)):
        wins = sample.figures["wins"][:, np.array(rivals) == rival]
        duels.append(f"Against {rival}, the winner {record_of(wins[-1])}. The starting agent {record_of(wins[0])}.")
    panels = [Panel(title="Duels", text="\n".join(duels))] if duels else []
    families = np.array([match.scenario.family for match in sample.cases])
    for index, part in enumerate(parts):
        names = [name for name in measures if "." not in name and (part.rivals or name not in OF_DUELS)]
        for family in dict.fromkeys(families[sample.parts == index].tolist()):
            chosen = (sample.parts == index) & (families == family)
            games = sample.where(chosen)
            title = f"{family}: {plural(games.size, 'test game')}"
            if len(parts) > 1:
                title += f" of {part.name}"
            worst = sorted(np.flatnonzero(chosen).tolist(), key=lambda case: sample.figures[SCORE][-1, case])[
                :WORST_GAMES
            ]
            comparisons = [counted(games, name).compare(name, 0, -1) for name in names]
            replays = [replay_of(sample, case, rivals[case]) for case in worst]
            panels.append(Panel(title=title, comparisons=comparisons, replays=replays))
    return panels


def record_of(wins: Floats) -> str:
    return f"won {np.sum(wins == 1.0):,}, drew {np.sum(wins == 0.5):,} and lost {np.sum(wins == 0.0):,}"


def replay_of(sample: Sample, case: int, rival: str) -> Replay:
    scenario, _, side = sample.cases[case]
    score, hits, deaths = (float(sample.figures[name][-1, case]) for name in (SCORE, "hits", "deaths"))
    result = f"score {score:.4g}, {hits:.0f} of {scenario.possible_hits} hits, {plural(round(deaths), 'death')}"
    options = {"scenarios": scenario.source, "rival": rival, "side": side}
    return Replay(name=scenario.name, result=result, options={key: str(x) for key, x in options.items() if x})
