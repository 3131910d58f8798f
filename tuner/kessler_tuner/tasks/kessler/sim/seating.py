"""An agent in a ship of the simulator: its wiring as compiled records."""

import ctypes
from typing import Any

from kessler_agent.agent import Agent
from kessler_agent.decision.state import Decision, Probe, Reading, RuleCount, Rules
from kessler_agent.fuzzy.steps import Step
from kessler_agent.senses.declaration import Constants
from kessler_agent.wiring import Wiring
from kessler_tuner.runtime.compiler.machine_code import address_of_function
from kessler_tuner.runtime.compiler.records import (
    BUFFER_WIDTH,
    address_of,
    hints_of,
    new_array,
    new_buffer,
    new_record,
    new_table,
    structure,
)
from kessler_tuner.runtime.inference import inference_kernel
from kessler_tuner.tasks.kessler.sim.kernels import (
    decision_kind,
    is_built_in,
    policy_kernel,
    sense_kernel,
)

USUAL_CONSTANTS = {name: getattr(Constants, name) for name in hints_of(Constants)}


class CompiledAgent:
    """What never changes in play, so that ships may share it. Making one compiles whatever it still needs."""

    def __init__(self, agent: Agent) -> None:
        self.wiring = wiring = Wiring(agent, lazy=True)
        policy = wiring.policy
        declared = (*policy.zones, *policy.constants)
        names = tuple(dict.fromkeys([*declared, *wiring.constants]))
        kinds = decision_kind(names, tuple(policy.memory.items())).links
        self.first_memory = (ctypes.c_int64 * -(-ctypes.sizeof(structure(kinds["memory"])) // 8))()
        structure(kinds["memory"]).from_buffer(self.first_memory).__init__(**policy.memory)
        self.play = policy_kernel(policy.function, declared if is_built_in(policy.function) else names)
        self.infer = inference_kernel(wiring.program.steps)
        self.readings = [
            (sense_kernel(call, names), call.sense.of_asteroid, call.follows, call.sense.work) for call in wiring.calls
        ]
        self.stages = [(address_of_function(each.prepare), *each[1:]) for each in wiring.stages]
        self.tables = {
            "constants": structure(kinds["constants"])(**USUAL_CONSTANTS | wiring.constants),
            "probes": new_array(Probe, wiring.probes),
            "needs": (ctypes.c_int64 * len(wiring.needs))(*wiring.needs),
            "steps": new_table(Step, wiring.program.steps),
        }


class Seat:
    """One ship's place for a compiled agent, with room for the largest game."""

    def __init__(self, craft: Any, world: Any, other: Any) -> None:
        self.craft, self.decision = craft, new_record(Decision)
        decision, craft.decision = self.decision, address_of(self.decision)
        decision.world, decision.ship, decision.rival = map(address_of, (world, craft.ship, craft.rival))
        craft.other = address_of(other)
        decision.width = BUFFER_WIDTH

    def take(self, agent: CompiledAgent, counts_firing: bool = False) -> None:
        decision, craft, wiring, policy = self.decision, self.craft, agent.wiring, agent.wiring.policy
        self.agent = agent
        self.firings = new_table(RuleCount, [(row, 0, 0) for _, _, row in wiring.rules] if counts_firing else [])
        self.tables = {  # They are held here for as long as the record has their addresses.
            **agent.tables,
            "memory": type(agent.first_memory)(),
            "systems": new_array(Rules, [(craft.decision, *stage) for stage in agent.stages]),
            "readings": new_array(Reading, agent.readings),
            "firings": self.firings,
            "buffer": new_buffer(wiring.program.rows),
        }
        for name, table in self.tables.items():
            setattr(decision, name, address_of(table))
        decision.play, decision.infer, decision.counts_firing = agent.play, agent.infer, counts_firing
        decision.modes, decision.notes_own_shots = len(policy.modes), policy.notes_own_shots
        craft.memory, craft.first_memory = decision.memory, address_of(agent.first_memory)
        craft.memory_words = len(agent.first_memory)
