"""An agent in a ship of the simulator: its wiring as compiled records."""

import ctypes
from typing import Any

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.decision.state import Decision, Probe, Reading, RuleCount, Rules
from kessler_agent.decision.wiring import Wiring, follows
from kessler_agent.fuzzy.steps import Step
from kessler_agent.senses.declaration import Constants
from kessler_tuner.runtime.compiler.machine_code import address_of_function
from kessler_tuner.runtime.compiler.records import (
    BUFFER_WIDTH,
    address_of,
    hints_of,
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


class CompiledAgent:
    """What never changes in play, so that ships may share it. Making one compiles whatever it still needs."""

    def __init__(self, agent: Agent) -> None:
        self.wiring = wiring = Wiring(agent, lazy=True)
        policy = wiring.policy
        declared = (*policy.zones, *policy.constants)
        names = tuple(dict.fromkeys([*declared, *wiring.constants]))
        self.kinds = decision_kind(names, tuple(policy.memory.items())).links
        defaults = {name: getattr(Constants, name) for name in hints_of(Constants)}
        self.constants = structure(self.kinds["constants"])(**defaults | wiring.constants)
        self.readings = [
            (sense_kernel(call, names), call.sense.of_asteroid, follows(call), 0, 0, 0.0) for call in wiring.calls
        ]
        self.play = policy_kernel(policy.function, declared if is_built_in(policy.function) else names)
        self.infer = inference_kernel(wiring.program.steps)
        self.stages = [{**each._asdict(), "prepare": address_of_function(each.prepare)} for each in wiring.stages]
        self.probes, self.steps = new_table(Probe, wiring.probes), new_table(Step, wiring.program.steps)
        self.needs = np.array(wiring.needs, np.int64)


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
        rules = [structure(Rules)(decision=address_of(decision), **stage) for stage in agent.stages]
        self.firings = new_table(RuleCount, ((row, 0, 0) for _, _, row in wiring.rules))
        words = -(-ctypes.sizeof(structure(agent.kinds["memory"])) // 8)
        self.first_memory = np.zeros(words, np.int64)
        structure(agent.kinds["memory"]).from_buffer(self.first_memory).__init__(**policy.memory)
        self.agent = agent
        self.tables = {  # They are held here for as long as the record has their addresses.
            "constants": agent.constants,
            "memory": self.first_memory.copy(),
            "systems": (structure(Rules) * len(rules))(*rules),
            "probes": agent.probes,
            "needs": agent.needs,
            "readings": new_table(Reading, agent.readings),
            "firings": self.firings,
            "steps": agent.steps,
            "buffer": new_buffer(wiring.program.rows),
        }
        for name, table in self.tables.items():
            setattr(decision, name, address_of(table))
        decision.play, decision.infer, decision.counts_firing = agent.play, agent.infer, counts_firing
        decision.modes, decision.notes_own_shots = len(policy.modes), policy.notes_own_shots
        craft.memory, craft.first_memory, craft.memory_words = decision.memory, address_of(self.first_memory), words
