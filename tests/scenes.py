"""Small scenes, and what every sense reads in them."""

from kessler_agent.controller import FuzzyController
from kessler_agent.explanation import verdicts
from kessler_agent.files.agents import check_agent
from kessler_agent.senses.catalogue import SENSES
from kessler_agent.senses.forecast import note_mine
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario

ANY = {"range": [-1e9, 1e9], "terms": {"any": [-1e9, -1e9, 1e9, 1e9]}}
READS_ALL = {
    "inference": "tsk",
    "inputs": dict.fromkeys(SENSES, ANY),
    "rules": [f"IF {sense} IS any THEN priority IS same" for sense in SENSES],
    "output": {"range": [0, 1], "terms": {"same": 1}},
}
EVERY_SENSE = check_agent({"policy": "pilot", "systems": {"priority": READS_ALL}})


def rock(x, y, size=1, speed=0.0, angle=0.0):
    return {"position": (x, y), "size": size, "speed": speed, "angle": angle}


def scene(rocks, seconds=0.01, rival=None, **ship):
    ships = [{"position": (500, 400), "angle": 0, **ship}, *([rival] if rival else [])]
    arguments = {"name": "", "map_size": (1000, 800), "seed": 0, "time_limit": seconds}
    return Scenario({**arguments, "ship_states": ships, "asteroid_states": rocks}, "", "")


class Scripted:
    """Fires or lays a mine in the first frame, and thrusts, while an agent that reads every sense looks on."""

    def __init__(self, fire=False, mine=False, thrust=0.0):
        self.first, self.later = (thrust, 0.0, fire, mine), (thrust, 0.0, False, False)
        self.watcher = FuzzyController(EVERY_SENSE)
        self.frames = []

    def actions(self, ship_state, game_state):
        watcher = self.watcher
        watcher.actions(ship_state, game_state)
        decision = watcher.decision
        columns = range(decision.world.asteroids.count)
        self.frames.append([verdicts(watcher.wiring, decision, 0, i)[0].inputs for i in columns])
        if game_state.frame == 0 and self.first[3]:
            note_mine(decision.forecast.own, decision.world, decision.ship)
        return self.first if game_state.frame == 0 else self.later


def sensed(scenario, frame=0, own=None, rival=None):
    own = own or Scripted()
    run_game(scenario, [own, rival or Scripted()])
    return own.frames[frame]
