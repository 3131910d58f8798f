"""Whole games in the simulator and in kesslergame, over every family and every outside scenario file.

python benchmarks/parity.py [GAMES_PER_FAMILY]
"""

import sys
from pathlib import Path

from kessler_tuner.tasks.kessler.engines.games import Engine, matches_for, play_games
from kessler_tuner.tasks.kessler.players import load_agent
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.files import read_scenarios
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario

OUTSIDE = Path(__file__).resolve().parents[2] / "shared" / "scenarios"
AGENTS = ("paper", "paper-mamdani", "pilot", "marksman", "champion-1", "champion")
COMPARED = ("hits", "bullets_hit", "shots", "deaths", "frames", "rival_hits")


def main(per_family: int = 30) -> None:
    sets: dict[str, list[Scenario]] = {
        name: [draw(seed) for seed in range(per_family)] for name, draw in FAMILIES.items()
    }
    sets |= {path.name: read_scenarios(path, 0) for path in sorted(OUTSIDE.glob("*.json"))}
    agents = [load_agent(name) for name in AGENTS]
    games = equal = 0
    for name, scenarios in sets.items():
        for turn, agent in enumerate(agents):  # The agents take turns, each with the next as its rival.
            rival = agents[(turn + 1) % len(agents)]
            matches = [matches_for([each], rival)[-(n % 2)] for n, each in enumerate(scenarios[turn :: len(agents)])]
            fast, real = (play_games([agent], matches, Engine(engine)) for engine in ("fast", "kessler"))
            for n, (match, ours, theirs) in enumerate(zip(matches, fast.table[0], real.table[0], strict=True)):
                differences = {key: (int(ours[key]), int(theirs[key])) for key in COMPARED if ours[key] != theirs[key]}
                games, equal = games + 1, equal + (not differences)
                if differences:
                    print(f"  {agent.name} in {match.scenario.source}: {differences}", real.errors.get((0, n), ""))
        print(f"{name}: {equal} of {games} equal so far", flush=True)
    print(f"{equal} of {games} games equal ({equal / games:.1%})")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
