"""A search space: every point of the unit cube stands for a readable variant of one agent."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located
from kessler_agent.fuzzy.model import Curve, Linear, Rule, System, conditions
from kessler_spaces.blanks import blank_terms, level_parameter
from kessler_spaces.coverage import Coverage
from kessler_spaces.files import SpaceSettings
from kessler_spaces.gaps import GapCheck
from kessler_spaces.grid import gap_for
from kessler_spaces.links import Links, Ordering
from kessler_spaces.other_inference import with_other_inference
from kessler_spaces.parameters import REACH, Bounds, Cube, Parameter, Plan, Point, Values, choice
from kessler_spaces.rules import RulePlan
from kessler_spaces.terms import shapes_of, top, variables
from kessler_spaces.trends import Trends, broken_trends, carries_trend, resolve_trends, trend_orders
from kessler_spaces.variable_plans import VariablePlans

SPARE_RULES = 3  # How many rules each system may add, unless the space file sets max_rules.
PROBE = 4  # Steps by which each parameter is moved alone, to see whether that opens a gap.
INFERENCES = ("tsk", "mamdani")


class Space:
    def __init__(
        self,
        agent: Agent,
        settings: SpaceSettings,
        links: Links | None = None,
        graded: Collection[str] = (),
        held: Collection[str] = (),
        grows: bool = False,
    ) -> None:
        """`graded` names inputs that are known to be more than a yes or no, whatever their terms look like.

        `held` names parameters, or dotted prefixes of them, that stay as they start unless the space file bounds them.
        If the study `grows` rules, the space has no new ones, and leaves systems without rules alone.
        """
        self.agent, self.settings, self.links, self.grows = agent, settings, links or Links(), grows
        if grows:
            settings = settings.model_copy(update={"tune": sorted(settings.groups - {"rules"})})
            held = [*held, *(system.name for system in agent.systems if not system.rules)]
        self.learns_rules = settings.learns_rules
        with located("trends"):
            self.trends = resolve_trends(settings.trends, agent)
        held = [*held, *(name.removeprefix("systems.") for name in agent.unread())]
        self.lay_out(Plan(settings, held, {}), graded)
        self.gap_check = GapCheck(agent, self.links)
        if self.gap_check.systems and (limits := self.safe_limits()):
            self.lay_out(Plan(settings, held, limits), graded)
        [values] = self.raw_values(self.start[None])
        first = self.build(values.tolist())
        if not self.gap_check.passes(first):  # The space file's bounds have moved the start, and opened a gap.
            self.gap_check = GapCheck(first, self.links)
        starts = [each.start for each in self.parameters]
        self.holds_start = values[self.cube.free].tolist() == starts and outlines(first) == outlines(agent)

    def lay_out(self, plan: Plan, graded: Collection[str]) -> None:
        agent, plans = self.agent, VariablePlans(plan, self.agent, self.links.outputs, graded)
        self.systems = [
            SystemPlan(plans, system, self.trends, spare)
            for system, spare in zip(agent.systems, single_rules(agent, plan.settings), strict=True)
        ]
        self.is_frozen, self.asked = plan.is_frozen, plan.asked
        self.zones = plan_zones(plan, agent)
        self.constants = {name: plan_constant(plan, agent, name) for name in agent.constants}
        growing = [*(x.name for x in agent.systems), *(agent.plays_by.systems if agent.plays_by else ())]
        plan.check_names([f"{name}.{part}" for name in growing for part in ("baseline", "new1")] if self.grows else ())
        self.out_of_bounds = [x.name for x in plan.parameters if plan.excludes_start(x)]
        if not (plan.free or self.grows):
            raise InputError(
                "Nothing is left to tune. Add to `tune`, freeze less, give the constants bounds, "
                "or set keep_meaning = false."
            )
        self.parameters = [plan.parameters[index] for index in plan.free]
        self.cube = Cube(plan)
        orders = [*self.links.orders, *(order for each in self.systems for order in each.orders)]
        self.ordering = Ordering(orders, plan.parameters)
        self.start = self.cube.start  # The starting agent, or the nearest to it that is readable and within bounds.
        self.scales = self.cube.scales  # How far to move each parameter at first, from 0 to 1.

    def safe_limits(self) -> dict[str, Bounds]:
        """A corner beside a stretch in which no rule fires may move only into that stretch."""
        limits = {}
        for position, each in enumerate(self.parameters):
            if each.choices:
                continue
            may_fall, may_rise = (self.is_safe_alone(position, steps) for steps in (-PROBE, PROBE))
            if not (may_fall and may_rise):
                limits[each.name] = -math.inf if may_fall else each.start, math.inf if may_rise else each.start
        return limits

    def is_safe_alone(self, position: int, steps: int) -> bool:
        parameter, values = self.parameters[position], self.cube.starts.copy()[None]
        moved = parameter.start + steps * parameter.step
        values[0, self.cube.free[position]] = min(max(moved, parameter.low), parameter.high)
        return self.gap_check.passes(self.build(self.ordering.apply(values)[0].tolist()))

    def values(self, points: Point) -> NDArray[np.float64]:
        """For each row of points, each parameter's value in its own units."""
        return self.raw_values(self.without_gaps(points))[:, self.cube.free]

    def decode(self, points: Point) -> list[Agent]:
        """An agent for each row of points."""
        return [self.build(values) for values in self.raw_values(self.without_gaps(points)).tolist()]

    def raw_values(self, points: Point) -> NDArray[np.float64]:
        return self.ordering.apply(self.cube.values(points))

    def without_gaps(self, points: Point) -> Point:
        """Moves that are each safe alone may open a gap together. Those that do are left out."""

        def add_moves(safe: Point, point: Point, runs: list[slice]) -> Point:
            tried = safe.copy()
            for run in runs:
                tried[run] = point[run]
            if self.gap_check.passes(self.build(self.raw_values(tried[None])[0].tolist())):
                return tried
            if not (half := len(runs) // 2):
                return safe
            return add_moves(add_moves(safe, point, runs[:half]), point, runs[half:])

        if not self.gap_check.systems:
            return points
        return np.array([add_moves(self.start, point, self.cube.runs) for point in points])

    def may_grow(self, system: str) -> bool:
        return not self.is_frozen(f"{system}.new1") and f"systems.{system}" not in self.agent.unread()

    def baseline_bounds(self, system: System) -> Bounds:
        """For new rules, which move the baseline too."""
        if self.is_frozen(name := f"{system.name}.baseline"):
            return system.output.default, system.output.default
        asked = self.asked(name)
        return (asked.low, asked.high) if asked else (-math.inf, math.inf)

    def protects(self, system: str, rule: Rule) -> bool:
        """Whether pruning must leave a rule alone, because it carries a trend or the space file freezes it."""
        plans = [each for each in self.systems if each.system.name == system]  # A grown system has none.
        return any(carries_trend(rule, x.system, self.trends) or rule.antecedent in x.rules.frozen for x in plans)

    def starts_out_of_bounds(self, place: str) -> bool:
        """Whether the space file's bounds forbid what a variable, a constant or a rule starts as."""
        return any(f"{name}.".startswith(f"{place}.") for name in self.out_of_bounds)

    def allows(self, agent: Agent) -> bool:
        """Whether an agent with some rules dropped or changes put back still has what every point of the space has."""
        if sum(len(system.rules) for system in agent.systems) > (self.settings.max_rules or math.inf):
            return False
        zones = [agent.zones[name] for name in self.zones]
        values = self.cube.starts.copy()
        values[list(self.constants.values())] = [agent.constants[name] for name in self.constants]
        in_order = zones == sorted(zones) and self.ordering.holds(values.tolist())
        if not in_order or not self.gap_check.passes(agent):
            return False
        if any(broken_trends(system, self.trends) for system in agent.systems):
            return False
        return not any(plan.has_gap(agent.system(plan.system.name)) for plan in self.systems)

    def build(self, values: Values) -> Agent:
        room = (self.settings.max_rules or math.inf) - sum(len(system.rules) for system in self.agent.systems)
        added = []
        for each in self.systems:
            added.append([rule for count, rule in enumerate(each.rules.singles(values)) if count < room])
            room -= len(added[-1])
        return replace(
            self.agent,
            systems=tuple(each.build(values, rules) for each, rules in zip(self.systems, added, strict=True)),
            zones={name: values[index] for name, index in self.zones.items()},
            constants={name: values[index] for name, index in self.constants.items()},
        )


class SystemPlan:
    def __init__(self, plans: VariablePlans, system: System, trends: Trends, spare: int) -> None:
        self.system, coverage = system, Coverage(system)
        plan, name, output, blank = plans.plan, system.name, system.output, blank_terms(system.output)
        self.inputs = [plans.builder(system, each, coverage.silent_at_ends) for each in system.inputs]
        self.output = plans.builder(system, output)
        self.orders = trend_orders(system, trends, blank, plan.settings.learns_rules) if blank else []
        self.baseline = None
        if output.baseline is not None:
            self.baseline = plan.add(level_parameter(plan, output, f"{name}.baseline", output.baseline), "consequents")
        self.rules = RulePlan(plan, system, trends, spare, coverage)
        self.inference = None
        plain = output.baseline is None and not any(isinstance(x, Linear | Curve) for x in output.terms.values())
        if len(output.terms) > 1 and plain and not blank:
            start = INFERENCES.index(system.inference)
            self.inference = plan.add(choice(f"{name}.inference", INFERENCES, start), "inference")

    def has_gap(self, system: System) -> bool:
        """One that the start lacks. A rule that was grown on other inputs is not relied on to fill it."""
        own = {each.name for each in self.system.inputs}
        rules = [rule for rule in system.rules if all(x.variable in own for x in conditions(rule.antecedent))]
        return bool(self.rules.gaps(rules))

    def build(self, values: Values, added: list[Rule]) -> System:
        start, inputs = self.system, tuple(build(values) for build in self.inputs)
        output = self.output(values)
        if self.baseline is not None:
            output = replace(output, baseline=values[self.baseline], default=values[self.baseline])
        system = replace(start, inputs=inputs, output=output, rules=self.rules.build(values, added))
        same = self.inference is None or INFERENCES[int(values[self.inference])] == start.inference
        return system if same else with_other_inference(system)


def outlines(agent: Agent) -> list[tuple[float, ...]]:
    """Every shape's four corners, within the range, however the file writes them."""
    return [
        tuple(min(max(x, variable.low), variable.high) for x in (shape[0], *top(shape, variable), shape[-1]))
        for system in agent.systems
        for _, variable in variables(system)
        for shape in shapes_of(variable).values()
    ]


def single_rules(agent: Agent, settings: SpaceSettings) -> list[int]:
    """How many new rules each system may try. `max_rules` limits how many are used at once."""
    count, systems = sum(len(system.rules) for system in agent.systems), len(agent.systems)
    spare = SPARE_RULES if settings.max_rules is None else settings.max_rules - count
    if spare < 0:
        raise InputError(f"The agent already has {count} rules. Allow at least that many.", "max_rules")
    if not settings.learns_rules:
        return [0] * systems
    shares = (len(range(index, spare, systems)) for index in range(systems))
    return [max(share, min(spare, SPARE_RULES)) for share in shares]


def plan_zones(plan: Plan, agent: Agent) -> dict[str, int]:
    if not agent.plays_by or not (zones := agent.plays_by.zones):
        return {}
    span = zone_span(agent)
    step, gap = plan.step_for(span, list(agent.zones.values())), gap_for(span, len(zones), [0.0])
    ordered = [
        Parameter(f"zones.{name}", agent.zones[name], zone.low, zone.high, step, gap, reach=REACH * agent.zones[name])
        for name, zone in zones.items()
    ]
    return dict(zip(zones, plan.add_ordered(ordered, "zones"), strict=True))


def zone_span(agent: Agent) -> float:
    """Zones lie one inside another, so they share a step: that of the widest."""
    zones = agent.plays_by.zones.values() if agent.plays_by else ()
    return max((zone.high - zone.low for zone in zones), default=0.0) or 1.0


def plan_constant(plan: Plan, agent: Agent, name: str) -> int:
    """A policy's constants have bounds of their own. A user's constant moves only if the space file bounds it."""
    key, start = f"constants.{name}", agent.constants[name]
    if setting := agent.settings().get(key):
        low, high = setting.low, setting.high
        step = plan.step_for(high - low or 1.0, [start])
        return plan.add(Parameter(key, start, low, high, step, reach=REACH * (start - low) or math.inf), "constants")
    asked = plan.asked(key)
    span = asked.high - asked.low if asked else 0.0
    return plan.add(Parameter(key, start, -math.inf, math.inf, plan.step_for(span or 1.0, [start])), "unbounded")
