"""The exported champion in kesslergame, and what each of its systems is worth in the simulator.

python benchmarks/champion.py [AGENT]
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from kessler_agent.agent import Agent
from kessler_tuner.exchange.controller import controller_source
from kessler_tuner.play.families import FAMILIES
from kessler_tuner.play.games import Engine, Match, matches_for, play_games, warm_up
from kessler_tuner.play.players import load_agent
from kessler_tuner.play.real import Timed, controller_for, run_game
from kessler_tuner.play.scenario_files import read_scenarios

OUTSIDE = Path(__file__).resolve().parents[2] / "shared" / "scenarios"
CONSTANTS = {
    "priority": [0.0],
    "thrust": [-480.0, -200.0, -100.0, 0.0, 100.0, 200.0, 480.0],
    "fire": [0.0, 1.0],
    "mine": [0.0, 1.0],
}


def play_export(source: str, match: Match) -> dict:
    exported = {}
    exec(source, exported)
    own = Timed(exported["TunedController"]())
    controllers = [own if n == match.side else controller_for(match.rival, True) for n in range(match.scenario.ships)]
    began = time.perf_counter()
    score = run_game(match.scenario, controllers)
    team = score.teams[match.side]
    return {
        "name": match.scenario.name,
        "hits": team.asteroids_hit,
        "all_hits": sum(each.asteroids_hit for each in score.teams),
        "bullets_hit": team.bullets_hit,
        "shots": team.shots_fired,
        "deaths": team.deaths,
        "lives": team.lives_remaining,
        "cleared": score.stop_reason.name == "no_asteroids",
        "seconds": score.sim_time,
        "engine_time": time.perf_counter() - began - sum(own.seconds),
        "own_time": sum(own.seconds),
        "frames": own.seconds,
    }


def play_all(source: str, matches: list[Match]) -> dict[str, np.ndarray]:
    games = Parallel(-1)(delayed(play_export)(source, match) for match in matches)
    columns = {key: np.array([game[key] for game in games]) for key in games[0] if key != "frames"}
    return columns | {"frames": np.concatenate([game["frames"] for game in games])}


def frame_times(games: dict[str, np.ndarray]) -> str:
    ms = games["frames"] * 1e3
    return f"{ms.mean():.2f} ms a frame, 99th percentile {np.percentile(ms, 99):.1f} ms"


def in_kesslergame(agent: Agent) -> None:
    source = controller_source(agent)
    field = play_all(source, [Match(FAMILIES["field"](seed)) for seed in range(300)])
    print(
        f"Standard field: {field['cleared'].mean():.1%} cleared, in {field['seconds'].mean():.2f} s, accuracy "
        f"{field['bullets_hit'].sum() / field['shots'].sum():.2%}, {field['deaths'].mean():.3f} deaths a game; "
        f"{frame_times(field)}, {field['own_time'].sum() / field['engine_time'].sum():.1f} times the engine's time",
        flush=True,
    )
    if not OUTSIDE.is_dir():
        print(f"The competition scenarios are not in {OUTSIDE}.")
        return
    duels = play_all(source, matches_for(read_scenarios(OUTSIDE / "xfc2024.json", 0), load_agent("marksman")))
    ours, total = duels["hits"].sum(), duels["all_hits"].sum()
    print(f"XFC 2024: {ours} hits to marksman's {total - ours}, {ours / total:.1%}; {frame_times(duels)}", flush=True)
    scenarios = [each for path in sorted(OUTSIDE.glob("xfc2021*.json")) for each in read_scenarios(path, 0)]
    solo = play_all(source, matches_for(scenarios, None))
    survived = solo["cleared"] | (solo["lives"] > 0)
    print(
        f"XFC 2021: {survived.sum()} of {len(scenarios)} survived, {solo['cleared'].sum()} cleared; {frame_times(solo)}"
    )
    print(
        f"  Lost: {', '.join(solo['name'][~survived])}; without a shot: {', '.join(solo['name'][solo['shots'] == 0])}"
    )


def with_constant(agent: Agent, name: str, value: float) -> Agent:
    system = agent.system(name)
    return agent.with_system(replace(system, rules=(), output=replace(system.output, default=value)))


def without_each_system(agent: Agent) -> None:
    duels = matches_for([FAMILIES["mixed-duel"](seed) for seed in range(200)], load_agent("marksman"))
    fields = [Match(FAMILIES["field"](seed)) for seed in range(200)]

    def share(candidate: Agent) -> float:
        games = play_games([candidate], duels, Engine()).table
        return games["hits"].sum() / (games["hits"] + games["rival_hits"]).sum()

    def report(title: str, candidate: Agent) -> None:
        games = play_games([candidate], fields, Engine()).table
        print(
            f"{title}: {share(candidate):.1%} in duels; on the field {games['hits'].mean():.0f} hits, accuracy "
            f"{games['bullets_hit'].sum() / max(1, games['shots'].sum()):.1%}, {games['deaths'].mean():.2f} deaths",
            flush=True,
        )

    report("Whole", agent)
    for name, values in CONSTANTS.items():
        best = max(values, key=lambda value, name=name: share(with_constant(agent, name, value)))
        report(f"{name} = {best:g}", with_constant(agent, name, best))


if __name__ == "__main__":
    champion = load_agent(sys.argv[1] if len(sys.argv) > 1 else "champion")
    warm_up(Engine("kessler"))
    in_kesslergame(champion)
    without_each_system(champion)
