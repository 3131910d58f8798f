"""How grown rules arrived: the agents that the search kept, played again on cases that had no part in choosing them."""

from collections.abc import Sequence
from itertools import pairwise

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.sentences import format_antecedent
from kessler_tuner.study.cases import Draw
from kessler_tuner.study.measures import SCORE
from kessler_tuner.study.summary import Panel
from kessler_tuner.study.task import Task
from kessler_tuner.study.verdict.budgets import GROWTH
from kessler_tuner.study.verdict.pruning import places


def steps_to(steps: Sequence[Agent], origin: str) -> Sequence[Agent]:
    """As far as the winner, whose origin is such as "step 7"."""
    return steps[: int(origin.removeprefix("step ")) + 1] if origin.startswith("step ") else ()


def new_rules(before: Agent, after: Agent) -> list[str]:
    """The conditions that only the later agent has a rule for."""
    old, new = (
        [f"{system.name}: IF {format_antecedent(rule.antecedent)}" for system in agent.systems for rule in system.rules]
        for agent in (before, after)
    )
    return [each for each in new if each not in old]


def growth_panels(task: Task, steps: Sequence[Agent], games: int) -> list[Panel]:
    if not (steps and games):
        return []
    sample, sizes = task.sample(steps, Draw("validation", GROWTH, games)), [len(places(each)) for each in steps]
    rows: list[dict[str, str | float]] = [
        {
            "step": number,
            "rules": sizes[number],
            "what changed": what_changed(before, after),
            "gain in score": str(sample.estimate(SCORE, number, number - 1)),
        }
        for number, (before, after) in enumerate(pairwise(steps), 1)
    ]
    line = {"x": sizes, "y": sample.means(SCORE).tolist(), "text": list(map(str, range(len(steps))))}
    axes = {"xaxis": {"title": {"text": "rules"}, "dtick": 1}, "yaxis": {"title": {"text": "score"}}}
    figure = {"data": [line | {"mode": "lines+markers+text", "textposition": "top left"}], "layout": axes}
    text = f"Each step is an agent that the search kept. These figures are from {sample.size:,} {task.kind}."
    return [Panel(title="How the rules arrived", text=text, rows=rows, figure=figure)]


def what_changed(before: Agent, after: Agent) -> str:
    changes = {"Added": new_rules(before, after), "Dropped": new_rules(after, before)}
    return " ".join(f"{verb} {'; '.join(rules)}." for verb, rules in changes.items() if rules) or "Tuned the numbers."
