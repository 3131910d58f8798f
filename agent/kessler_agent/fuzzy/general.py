"""Every operation beyond the basic ones, in the subset of Python that Numba compiles."""

from collections.abc import Sequence

from kessler_agent.fuzzy.centroid import add_exact
from kessler_agent.fuzzy.curves import degree_at
from kessler_agent.fuzzy.defuzzifiers import add_outline
from kessler_agent.fuzzy.operators import S_MAXIMUM, hedge_degree, s_norm, t_norm
from kessler_agent.fuzzy.sampled import sampled_degree, sampled_output
from kessler_agent.fuzzy.steps import (
    ADD_EXACT,
    ADD_OUTLINE,
    ADD_SAMPLED,
    APPLY_HEDGE,
    APPLY_NORM,
    FUZZIFY_CURVE,
    FUZZIFY_SAMPLED,
    TO_DATA,
    Buffer,
    Step,
)


def run_general_step(steps: Sequence[Step], index: int, buffer: Buffer, cases: int) -> None:
    step = steps[index]
    operation, target, left = step.operation, buffer[step.target], buffer[step.left]
    if operation == FUZZIFY_CURVE:
        for i in range(cases):
            target[i] = degree_at(steps, index + TO_DATA, left[i])
    elif operation == APPLY_NORM:
        code, right = int(step.a), buffer[step.right]
        for i in range(cases):
            target[i] = t_norm(code, left[i], right[i]) if code < S_MAXIMUM else s_norm(code, left[i], right[i])
    elif operation == APPLY_HEDGE:
        for i in range(cases):
            target[i] = hedge_degree(step.right, step.a, left[i])
    elif operation == ADD_EXACT:
        for i in range(cases):
            add_exact(steps, index, buffer, i)
    elif operation == FUZZIFY_SAMPLED:
        for i in range(cases):
            target[i] = sampled_degree(steps, index, left[i])
    elif operation == ADD_SAMPLED:
        moment = buffer[step.target + 1]
        for i in range(cases):
            target[i], moment[i] = sampled_output(steps, index, buffer, i)
    elif operation == ADD_OUTLINE:
        add_outline(steps, index, buffer, cases)
