"""Growing a scorecard from examples."""

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import Input
from kessler_spaces.growth.proposals import Draft
from kessler_spaces.growth.scorecards import scorecards
from kessler_spaces.growth.search import Growth
from kessler_spaces.growth.terms import Scale, scale_of
from kessler_tuner.exchange.words import word_key
from kessler_tuner.tasks.table.examples import Examples, Rows, copies_in
from kessler_tuner.tasks.table.judges import ClassJudge, NumberJudge, ScorecardJudge

USUAL_RULES = 12  # The most, unless the user says. With many classes, it is one more than the classes.
SEARCH_ROWS = 5_000  # The rules of a longer table are chosen on a sample. Their points are fitted on every row.
FITTED_CELLS = 2_000_000  # Except that rows times classes are kept to this.
RARE_ROWS = 30  # A sample keeps this many rows of each class.


def learn(examples: Examples, max_rules: int | None = None, seed: int = 0) -> list[Agent]:
    """An agent for each number of rules, from none to the last that pays."""
    random = np.random.default_rng(seed)
    sample = examples.at(sampled_rows(examples, SEARCH_ROWS, random))
    inputs = inputs_of(sample)
    growth = Growth(
        judge_of(sample, inputs, copies_in([*sample.columns.values(), sample.wanted]), precision=1.0), inputs
    )
    grown = growth.grow(max(USUAL_RULES, len(examples.classes) + 1) if max_rules is None else max_rules, Draft())
    most = examples.at(sampled_rows(examples, FITTED_CELLS // max(len(examples.classes), 1), random))
    judge = judge_of(most, {name: inputs[name] for name in grown.inputs()}, copies=1.0, precision=1e-6)
    names = system_names(examples)
    classes = {examples.target: dict(zip(examples.classes, names, strict=True))} if examples.classes else {}
    agents = []
    for draft in growth.prunings(grown):
        _, baselines, points = judge.fit(draft)
        systems = scorecards(names, draft, inputs, baselines.tolist(), points.tolist())
        agents.append(Agent(examples.target, systems, classes=classes))
    return agents


def sampled_rows(examples: Examples, count: int, random: np.random.Generator) -> Rows:
    order = random.permutation(len(examples.wanted))
    rare = [order[examples.wanted[order] == index][:RARE_ROWS] for index in range(len(examples.classes))]
    return np.unique(np.concatenate([order[:count], *rare]))


def inputs_of(examples: Examples) -> dict[str, Scale | Input]:
    inputs: dict[str, Scale | Input] = {}
    for name, column in examples.columns.items():
        known = column[~np.isnan(column)]
        if len(np.unique(known)) > 1:
            inputs[name] = examples.words.get(name) or scale_of(name, known)
    return inputs


def judge_of(examples: Examples, inputs: dict[str, Scale | Input], copies: float, precision: float) -> ScorecardJudge:
    columns = {name: np.nan_to_num(examples.columns[name], nan=each.missing or 0.0) for name, each in inputs.items()}
    if examples.classes:
        return ClassJudge(columns, examples.wanted.astype(np.intp), len(examples.classes), copies, precision)
    return NumberJudge(columns, examples.wanted, copies)


def system_names(examples: Examples) -> list[str]:
    """The target's name, or one for each class. None is also the name of a column."""
    taken, names = set(map(word_key, examples.columns)), []
    for word in examples.classes:
        name = f"{examples.target}_{word}"
        while word_key(name) in taken:
            name += "_score"
        taken.add(word_key(name))
        names.append(name)
    return names or [examples.target]
