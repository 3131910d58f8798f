"""Hypothesis strategies for fuzzy systems."""

import math

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from kessler_agent.fuzzy.model import And, Input, Is, Linear, Not, Or, Output, Rule, System

seeded = settings(
    max_examples=30, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)

awkward_names = st.sampled_from(
    ["any", "IF", "min", "a b", 'say "hi"', "it's", "</script>", "=1+1", "距離", "(x)", "\\", "1"]
)
names = awkward_names | st.text(min_size=1, max_size=6).filter(lambda name: name.isprintable() and name == name.strip())
plain_names = st.sampled_from(["ant", "bee", "cat", "dog", "eel", "fox"])


@st.composite
def corners(draw, upright=True):
    """Within and beyond the range 0 to 10, with shoulders, and if `upright` with vertical sides."""
    count = draw(st.sampled_from([3, 4]))
    points = sorted(draw(st.lists(st.integers(-4, 24), min_size=count, max_size=count, unique=not upright)))
    points = [point / 2 for point in points]
    shoulder = draw(st.integers(0, 5))
    return (-math.inf if shoulder == 4 else points[0], *points[1:-1], math.inf if shoulder == 5 else points[-1])


def antecedents(inputs, flat=False):
    def condition(variable):
        simple = st.sampled_from([Is(variable.name, term) for term in variable.terms])
        return simple | simple.map(Not)

    def joined(parts):
        return st.sampled_from([And(tuple(parts)), Or(tuple(parts))]) if len(parts) > 1 else st.just(parts[0])

    if flat:
        chosen = st.lists(st.sampled_from(inputs), min_size=1, unique_by=id)
        return chosen.flatmap(lambda variables: st.tuples(*map(condition, variables))).flatmap(joined)
    return st.recursive(
        st.one_of(*map(condition, inputs)),
        lambda inner: inner.map(Not) | st.lists(inner, min_size=2, max_size=3).flatmap(joined),
        max_leaves=4,
    )


@st.composite
def systems(draw, names=plain_names, flat=False, upright=True, **fixed):
    """Every range is 0 to 10. `fixed` pins any of a System's operators."""

    def distinct(least, most):
        return draw(st.lists(names, min_size=least, max_size=most, unique_by=str.casefold))

    def pick(key, *options):
        return fixed.get(key) or draw(st.sampled_from(options))

    name, *sources = distinct(2, 4)
    inputs = tuple(
        Input(source, 0.0, 10.0, {term: draw(corners(upright)) for term in distinct(1, 3)}, draw(st.booleans()))
        for source in sources
    )
    inference = pick("inference", "tsk", "mamdani")
    numbers = st.integers(-30, 30).map(lambda number: number / 3)
    slopes = st.dictionaries(st.sampled_from(sources), numbers.filter(bool))
    consequents = corners(upright) if inference == "mamdani" else numbers | st.builds(Linear, numbers, slopes)
    output = Output(0.0, 10.0, {term: draw(consequents) for term in distinct(1, 4)}, draw(numbers), draw(st.booleans()))
    weights = st.sampled_from([1.0, 1.0, 0.5, 0.1, 0.0])
    rule = st.builds(Rule, antecedents(inputs, flat), st.sampled_from(list(output.terms)), weights)
    return System(
        name,
        inference,
        inputs,
        output,
        tuple(draw(st.lists(rule, min_size=1, max_size=5))),
        pick("conjunction", "min", "product"),
        pick("disjunction", "max", "probor"),
        pick("implication", "min", "product"),
        pick("aggregation", "max", "sum"),
        pick("centroid", "exact", "points", "midpoints"),
        pick("samples", 11, 50),
    )
