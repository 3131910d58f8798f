"""An agent: fuzzy systems, the policy that plays by them, and that policy's settings."""

import math
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TypeVar

from kessler_agent.arguments import Call, built_in_call, call_of, names_used, policy_arguments, preparation
from kessler_agent.code import Code
from kessler_agent.errors import InputError, located, resolve_name
from kessler_agent.fuzzy.definition import (
    MAX_NAMES,
    Table,
    check_names,
    format_version_of,
    plain_number,
    read_number,
    system_from_table,
    system_to_table,
)
from kessler_agent.fuzzy.model import System, with_feeders
from kessler_agent.policies.catalogue import POLICIES
from kessler_agent.policies.declaration import Policy, Setting
from kessler_agent.senses.catalogue import SENSES
from kessler_agent.senses.declaration import Sense

Declaration = TypeVar("Declaration", Sense, Policy)


@dataclass(frozen=True)
class Agent:
    """Without a policy it is only a rule base, and its constants are whatever a user's own code reads."""

    name: str
    systems: tuple[System, ...]
    policy: str | None = None
    zones: dict[str, float] = field(default_factory=dict)
    constants: dict[str, float] = field(default_factory=dict)
    description: str = ""
    code: Code | None = None  # Where its own senses and policies are declared.
    # For each answer that is a class, the system that scores each class. The highest score wins, and the first a tie.
    classes: dict[str, dict[str, str]] = field(default_factory=dict)
    observations: tuple[str, ...] = ()  # If it acts in an environment: the name of each number that it observes.
    first_action: int = 0  # The number of its first class, where the classes are an environment's actions.

    def system(self, name: str | None = None) -> System:
        """The named system, or else the first."""
        systems = {system.name: system for system in self.systems}
        if not systems:
            raise InputError(f'"{self.name}" has no fuzzy system.')
        return self.systems[0] if name is None else systems[resolve_name(name, systems, "system", self.name)]

    @property
    def policies(self) -> dict[str, Policy]:
        """Those that it could play by. Its own come first, so that a new built-in one never breaks its file."""
        return own_first(self.code.declared.policies if self.code else {}, POLICIES)

    @property
    def senses(self) -> dict[str, Sense]:
        return own_first(self.code.declared.senses if self.code else {}, SENSES)

    @property
    def plays_by(self) -> Policy | None:
        """What its policy declares."""
        return self.policies[self.policy] if self.policy else None

    def sense(self, name: str, reader: System | None = None) -> Sense | None:
        """The sense that a variable reads, unless it is a system's output: any, or one before the `reader`."""
        systems = [system.name for system in self.systems]
        earlier = systems[: systems.index(reader.name)] if reader else systems
        return self.senses.get(name) if self.policy and name not in earlier else None

    def call(self, sense: str) -> Call:
        return call_of(sense, self.code.declared.senses) if self.code else built_in_call(sense)

    def chains(self) -> dict[str, tuple[System, ...]]:
        """Each of its policy's systems, after those that feed it. One that is left out has none."""
        return {name: with_feeders(self.systems, name) for name in self.plays_by.systems} if self.plays_by else {}

    def calls(self) -> list[Call]:
        """The senses that its policy's systems have as inputs, and those that these need."""
        played = [system for chain in self.chains().values() for system in chain]
        names = [each.name for system in played for each in system.inputs if self.sense(each.name, system)]
        return list(dict.fromkeys(call for name in names for call in self.call(name).with_needs()))

    def names_used(self) -> set[str] | None:
        """Every name in the code that it plays by, or None if that code has not been run."""
        assert self.plays_by
        calls = self.calls()
        functions = [self.plays_by.function, *(call.sense.function for call in calls)]
        parts = [*self.plays_by.arguments, *(part for call in calls for part in call.parts)]
        return None if None in functions else names_used(*functions, preparation(parts))

    def unread(self) -> list[str]:
        """What cannot change its play, by names such as "systems.spare" and "constants.horizon"."""
        if not self.plays_by:
            return []
        named = [chain for name, chain in self.chains().items() if name in self.plays_by.arguments]
        played, used = {system.name for chain in named for system in chain}, self.names_used()
        settings = [*(("zones", name) for name in self.zones), *(("constants", name) for name in self.constants)]
        return [f"systems.{each.name}" for each in self.systems if each.name not in played] + [
            f"{group}.{name}" for group, name in settings if used is not None and name not in used
        ]

    def settings(self) -> dict[str, Setting]:
        """What the policy declares of each zone and constant, by names such as "zones.threat"."""
        policy = self.plays_by
        groups = {"zones": policy.zones, "constants": policy.constants} if policy else {}
        return {f"{group}.{name}": each for group, declared in groups.items() for name, each in declared.items()}

    def with_system(self, changed: System) -> "Agent":
        """A copy in which `changed` replaces the system of its name."""
        return replace(self, systems=tuple(changed if each.name == changed.name else each for each in self.systems))


def own_first(own: dict[str, Declaration], built_in: dict[str, Declaration]) -> dict[str, Declaration]:
    return own | {name: each for name, each in built_in.items() if name not in own} if own else built_in


def agent_from_table(table: Table, code: Code | None = None) -> Agent:
    """Build an agent from a table of the right shape, and check what it means."""
    agent = Agent(table["name"], (), description=table.get("description", ""), code=code)
    if observations := table.get("observations"):
        check_names(observations, "observations", MAX_NAMES)
        agent = replace(agent, observations=tuple(observations), first_action=table.get("first_action", 0))
    if "policy" in table:
        agent = replace(agent, policy=resolve_name(table["policy"], agent.policies, "policy"))
    elif code:
        raise InputError('Only an agent that plays has senses. Give it a policy, such as policy = "pilot".', "code")
    policy, tables, constants = agent.plays_by, table.get("systems", {}), table.get("constants", {})
    if tables or not (constants or policy):
        check_names(tables, "systems", MAX_NAMES)
    systems: list[System] = []
    for name, system_table in tables.items():
        with located(f'system "{name}"'):
            systems.append(link_system(name, system_table, list(tables), agent))
    with located("zones"):
        zones = read_settings(table.get("zones", {}), policy.zones if policy else {}, "zone")
        for inner, outer in pairwise(zones):
            if zones[inner] > zones[outer]:
                raise InputError(f"The {inner} zone lies inside the {outer} zone. Make it the smaller.")
    with located("constants"):
        if policy:  # Besides the policy's, it may have any that its own senses read.
            known = {name.casefold() for name in [*policy.constants, *policy.zones]}
            own = {name: x for name, x in constants.items() if name.casefold() not in known and code and code.has(name)}
            declared = {name: x for name, x in constants.items() if name not in own}
            constants = read_settings(declared, policy.constants, "constant") | own
        constants = {name: read_number(value) for name, value in constants.items()}
    agent = replace(agent, systems=tuple(systems), zones=zones, constants=constants)
    if policy:
        check_playable(agent, policy)
    with located("classes"):
        return replace(agent, classes=read_classes(table.get("classes", {}), [system.name for system in systems]))


def read_classes(answers: dict[str, dict[str, str]], systems: list[str]) -> dict[str, dict[str, str]]:
    if answers:
        check_names([*systems, *answers], "outputs", 2 * MAX_NAMES)
    for answer, classes in answers.items():
        if answer in systems:
            raise InputError(f'"{answer}" is also the name of a system. Rename one.')
        check_names(classes, "classes", MAX_NAMES)
    return {
        answer: {word: resolve_name(system, systems, "system") for word, system in classes.items()}
        for answer, classes in answers.items()
    }


def check_playable(agent: Agent, policy: Policy) -> None:
    for name, chain in agent.chains().items():
        if not chain and not policy.systems[name].optional:
            raise InputError(f'The {agent.policy} policy needs a system named "{name}". Add [systems.{name}].')
    if agent.code:
        with located(agent.code.name):
            agent.calls()
            with located(f'policy "{agent.policy}"'):
                policy_arguments(policy)


def agent_to_table(agent: Agent) -> Table:
    own_version = 3 if agent.classes or agent.observations else 2 if agent.code else 1
    table = {
        "format_version": max([own_version, *map(format_version_of, agent.systems)]),
        "name": agent.name,
        "description": agent.description,
        "code": agent.code and agent.code.name,
        "policy": agent.policy,
        "observations": list(agent.observations),
        "first_action": agent.first_action,
        "zones": {name: plain_number(value) for name, value in agent.zones.items()},
        "constants": {name: plain_number(value) for name, value in agent.constants.items()},
        "classes": agent.classes,
        "systems": {system.name: system_to_table(system) for system in agent.systems},
    }
    return {key: value for key, value in table.items() if value}


def link_system(name: str, table: Table, names: list[str], agent: Agent) -> System:
    """Build a system whose inputs are spelt as the earlier systems, or else the senses, that they stand for."""
    position, policy = names.index(name), agent.plays_by
    senses = agent.senses if policy else {}
    spelling = {each.casefold(): each for each in (policy.systems if policy else ())}
    names = [spelling.get(each.casefold(), each) for each in names]
    earlier = {each.casefold(): each for each in names[:position]}
    not_earlier = {each.casefold() for each in names[position:]} - set(map(str.casefold, senses))
    if table["inputs"]:
        check_names(table["inputs"], "inputs", MAX_NAMES)
    inputs = {}
    for source, input_table in table["inputs"].items():
        if source.casefold() in not_earlier:
            raise InputError(f'The input "{source}" is the output of this system or a later one. Define that first.')
        source = earlier.get(source.casefold(), source)
        if policy:
            source = resolve_name(source, [*earlier.values(), *senses], "sense or earlier system")
        inputs[source] = input_table
    system = system_from_table(names[position], {**table, "inputs": inputs})
    if policy and math.isnan(system.output.default):
        raise InputError("An agent that plays needs a number for when no rule fires.", "output, default")
    return system


def read_settings(given: dict[str, float], known: dict[str, Setting], kind: str) -> dict[str, float]:
    values = {name: setting.default for name, setting in known.items()}
    for key, value in given.items():
        name = resolve_name(key, known, kind)
        low, high, _, unit, _ = known[name]
        if not low <= value <= high:
            raise InputError(f"{name} is {value:g}. Give a value from {low:g} to {high:g} {unit}.")
        values[name] = float(value)
    return values
