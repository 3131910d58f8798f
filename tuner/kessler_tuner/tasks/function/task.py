"""Judging rule bases by a user's cost function."""

import inspect
import math
import re
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located
from kessler_agent.files.access import files_read
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_tuner.runtime.parcels import Parcel, pack, unpack
from kessler_tuner.runtime.user_code import call_quietly, seeded, supervised, user_file
from kessler_tuner.runtime.workers import DIED, Workers
from kessler_tuner.study.first_digests import first_sources
from kessler_tuner.study.samples import Floats, Sample
from kessler_tuner.study.settings import Study
from kessler_tuner.study.task import Draw, digest, with_plain_ends
from kessler_tuner.tasks.function.captures import captures
from kessler_tuner.tasks.kessler.controllers.copies import data_among
from kessler_tuner.tasks.table.task import Costed

USUAL_SEEDS = 8  # For one trial.
REFERENCE_SEEDS = 32  # On which the starting agent shows what a bad case costs.
PROBES = 2  # Calls that show whether a cost ever answers, and whether one without a seed repeats itself.
HUNG = "TimeoutError: No answer came"

Cost = Callable[..., Any] | tuple[Parcel | str, str]  # A function, or its file or module and its name.


class CostRules(RuleBase):
    """What a cost function is given: a rule base to call, and the agent's constants. Both are copies."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(deepcopy(agent.systems))
        self.constants = dict(agent.constants)


class Calls(NamedTuple):
    cost: Cost
    agents: Sequence[Agent]
    seeds: Sequence[int]
    takes_seed: bool
    seconds: float  # For each call.


class Function(Costed):
    """`cost(rules, seed)` is given fresh seeds, as a game would be. `cost(rules)` is called once, if it has no luck."""

    case = "seed"

    def __init__(self, study: Study, start: Agent, workers: Workers) -> None:
        super().__init__(study, workers)
        self.start, self.seconds = start, study.settings.cost_seconds
        with files_read() as read:
            with located("cost"):
                self.cost = send_for(study.settings.cost, study.home)
                function = load_cost(self.cost)
                self.seeded = takes_seed(function)
            before = captures(function)
            self.probe()
        self.kind = "unseen seeds" if self.seeded else "calls of the cost"
        self.cases = (study.settings.games or USUAL_SEEDS) if self.seeded else 1
        home = None if callable(self.cost) else self.cost[0]
        sources = b"".join(home.sources) if isinstance(home, Parcel) else source_of(function).encode()
        self.inputs = {"the cost": digest(with_plain_ends(sources))}
        if isinstance(home, Parcel):
            self.data = data_among(read, user_file(unpack(home)).roots)
        else:  # A value that a call changes, such as a count of calls, is not what the cost was made from.
            self.inputs |= {f'the cost\'s "{x}"': now for x, now in captures(function).items() if before.get(x) == now}
            self.data = data_among(read, [Path.cwd().anchor])
        self.warnings = [] if self.seeded else ["The cost takes no seed, so nothing is held out from the search."]

    def first_inputs(self, line_end: bytes | None) -> dict[str, str]:
        home = None if callable(self.cost) else self.cost[0]
        return {"the cost": digest(first_sources(unpack(home), line_end))} if isinstance(home, Parcel) else self.inputs

    def probe(self) -> None:
        """A cost that never answers would otherwise be waited for in every trial."""
        for seed in Draw("validation", -1, PROBES).seeds(self.seed):
            _, raised = call_cost(Calls(self.cost, [self.start], [seed], self.seeded, self.seconds))
            if not raised or HUNG not in raised[0]:
                return
        hung = raised[0].partition("TimeoutError: ")[2].rstrip()
        raise InputError(f"{hung}\nMend the cost or, if it needs longer, raise cost_seconds in the study.", "cost")

    def calls(self, agents: Sequence[Agent], seeds: Sequence[int]) -> Floats:
        """By agent and seed, with NaN where a call failed."""
        blocks = self.workers.blocks(len(agents), len(seeds))
        tasks = [Calls(self.cost, agents[rows], seeds[columns], self.seeded, self.seconds) for rows, columns in blocks]
        costs = np.zeros((len(agents), len(seeds)))
        for block, (found, raised) in zip(blocks, self.workers.map(call_cost, tasks, fatal_calls), strict=True):
            costs[block] = found
            self.tracebacks += raised
        return costs

    def measure(self, agents: Sequence[Agent], draw: Draw) -> Sample | None:
        if not (seeds := draw.seeds(self.seed)):
            return None
        if not self.seeded and draw.purpose != "search":
            probed = self.calls(agents, Draw("validation", -1, PROBES).seeds(self.seed))
            if np.array_equal(probed[:, 0], probed[:, 1], equal_nan=True):
                sample = self.sample_of(agents, {"cost": probed[:, :1]}, np.zeros(1, dtype=np.intp))
                return None if draw.start else replace(sample, exact=True)
        costs = self.calls(agents, seeds)
        for row in costs:
            if (failed := np.isnan(row)).any() and not failed.all():
                row[failed] = max(self.penalty, row[~failed].max())
        return self.sample_of(agents, {"cost": costs}, np.array(seeds))

    @cached_property
    def penalty(self) -> float:
        """What a failed call costs at least: more than the start's worst, so that failing on hard cases never pays."""
        costs = self.calls([self.start], Draw("search", -1, REFERENCE_SEEDS).seeds(self.seed))
        costs = costs[np.isfinite(costs)]
        return float(costs.max() + (costs.std() or abs(costs.max()) or 1.0)) if len(costs) else -math.inf


def send_for(cost: Any, folder: Path) -> Cost:
    """The cost in a form that reaches any worker."""
    if isinstance(cost, str) and (named := re.fullmatch(r"(.+\.py):(\w+)", cost, re.IGNORECASE)):
        path = folder / named[1]
        with located(path):
            return pack(user_file(path.resolve())), named[2]
    if isinstance(cost, str) and (named := re.fullmatch(r"(\w[\w.]*):(\w+)", cost)):
        return named[1], named[2]
    if not callable(cost):
        raise InputError('Give a function, as "file.py:function" or "module:function".')
    return cost  # type: ignore[no-any-return]


def load_cost(cost: Cost) -> Callable[..., Any]:
    if callable(cost):
        return cost
    home, name = cost
    try:
        function = getattr(import_module(home) if isinstance(home, str) else user_file(unpack(home)).module, name, None)
    except InputError:
        raise
    except Exception as error:  # Importing a module runs it.
        fix = f'Check the name, or give a file as "file.py:{name}".'
        raise InputError(f"It cannot be loaded ({type(error).__name__}: {error}). {fix}") from None
    if not callable(function):
        raise InputError(f'There is no function "{name}" there. Check the name.')
    return function  # type: ignore[no-any-return]


def takes_seed(function: Callable[..., Any]) -> bool:
    for arguments in ((None, 0), (None,)):
        with suppress(TypeError):
            inspect.signature(function).bind(*arguments)
            return len(arguments) == 2
    raise InputError("A cost takes the rules and a seed: def cost(rules, seed).")


def source_of(function: Callable[..., Any]) -> str:
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):  # It was typed at a prompt, or is not a plain function.
        return getattr(function, "__qualname__", type(function).__qualname__)


def call_cost(calls: Calls) -> tuple[Floats, list[str]]:
    function, errors = load_cost(calls.cost), []
    home = None if callable(calls.cost) else calls.cost[0]
    call = user_file(unpack(home)).call if isinstance(home, Parcel) else call_quietly
    costs = np.full((len(calls.agents), len(calls.seeds)), np.nan)
    rule_bases = list(map(CostRules, calls.agents))
    left = iter(list(np.ndindex(costs.shape)))

    def cost_of(rules: CostRules, seed: int) -> float:
        if calls.takes_seed:
            return float(function(rules, seed))
        with seeded(seed):
            return float(function(rules))

    def go_on() -> None:
        for row, column in left:
            rule_bases[row].constants = dict(calls.agents[row].constants)
            try:
                found = call(partial(cost_of, rule_bases[row], calls.seeds[column]), calls.seconds)
                if not math.isfinite(found):
                    raise ValueError("The cost is NaN or infinite. Return a finite number.")
                costs[row, column] = found
            except Exception:
                errors.append(traceback.format_exc())

    while True:
        try:
            supervised(go_on)
            return costs, errors
        except TimeoutError as error:  # That call is given up, and the rest go on.
            errors.append(f"TimeoutError: {error}")


def fatal_calls(calls: Calls) -> tuple[Floats, list[str]]:
    return np.full((len(calls.agents), len(calls.seeds)), np.nan), [DIED]
