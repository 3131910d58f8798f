"""Writes a .fis file for MATLAB, Octave or fuzzylite."""

import itertools
import math
import random
from dataclasses import replace

from kessler_agent.errors import located
from kessler_agent.fuzzy.definition import is_of_first_format
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import (
    And,
    Consequent,
    Curve,
    Hedge,
    Input,
    Is,
    Linear,
    Or,
    Output,
    Rule,
    System,
    unhedged,
)
from kessler_agent.fuzzy.terms import as_curve, landmarks
from kessler_tuner.exchange.fis import NORMS
from kessler_tuner.exchange.vocabulary import (
    ALWAYS,
    FIS_SAMPLES,
    FIS_SHAPES,
    FIS_WORDS,
    FUZZYLITE,
    FUZZYLITE_HEDGES,
    MATLAB,
    MATLAB_NORMS,
    OCTAVE,
    POWERS,
    inexpressible,
)
from kessler_tuner.exchange.writing import (
    TILT,
    Draft,
    connectives_in,
    new_name,
    number_text,
    shape_word,
    slopes_and_constant,
    unclamped,
)

COMMENT = "%"
GAP_PROBES = 2_000
GAP_SAMPLES = 20
FAINTEST_WEIGHT = 1e-14
NORM_WORDS = {
    FUZZYLITE: FIS_WORDS,
    MATLAB: MATLAB_NORMS,
    # It lacks the nilpotent norms, and its drastic ones are wrong for more than two degrees.
    OCTAVE: {word: FIS_WORDS[word] for word in FIS_WORDS if not word.startswith(("nilpotent", "drastic", "probor"))},
}
HUNDREDTHS: dict[tuple[Hedge, ...], int] = {hedges: number for number, hedges in FUZZYLITE_HEDGES.items()}


def write(draft: Draft) -> list[str]:
    draft.check_plain_output()
    tsk = draft.system.inference == "tsk"
    if draft.merges and draft.tool != OCTAVE:
        raise inexpressible(f'TSK with aggregation = "{draft.system.aggregation}"', "Give --tool octave, or use fll")
    if not tsk and draft.system.centroid != "exact" and draft.system.samples != FIS_SAMPLES:
        draft.notice(f"A .fis file cannot ask for {draft.system.samples} samples. Each tool takes its own number.")
    default = default_lines(draft)
    system = draft.system
    norms = replace(draft, system=norms_in_use(draft))
    lines = ["[System]", f"Name='{draft.name}'", f"Type='{'sugeno' if tsk else 'mamdani'}'", "Version=2.0"]
    lines += [f"NumInputs={len(system.inputs)}", "NumOutputs=1", f"NumRules={len(system.rules)}"]
    lines += [f"{label}='{norms.word(key, NORM_WORDS[draft.tool])}'" for key, label in NORMS.items()]
    lines += [f"DefuzzMethod='{draft.word('defuzzifier', FIS_WORDS)}'"]
    for number, variable in enumerate(system.inputs, 1):
        lines += ["", f"[Input{number}]", f"Name='{variable.name}'", *variable_lines(variable, draft)]
    lines += ["", "[Output1]", f"Name='{system.name}'", *variable_lines(system.output, draft), *default, "", "[Rules]"]
    for number, rule in enumerate(system.rules, 1):
        with located(f"rule {number}"):
            lines.append(rule_line(rule, draft))
    return lines


def norms_in_use(draft: Draft) -> System:
    """The system, with a norm that every tool knows in place of each that changes nothing."""
    system, used = draft.system, connectives_in(draft.system)
    conjunction = system.conjunction if "AND" in used or system.conjunction == "product" else "min"
    system = replace(system, conjunction=conjunction, disjunction=system.disjunction if "OR" in used else "max")
    merging = system.aggregation if draft.merges else "sum"
    return replace(system, implication="product", aggregation=merging) if system.inference == "tsk" else system


def uses_probor(draft: Draft) -> bool:
    """Octave has its own word for probor, which neither MATLAB nor fuzzylite reads."""
    system = norms_in_use(draft)
    return "probor" in (system.disjunction, system.aggregation)


def default_lines(draft: Draft) -> list[str]:
    """Only fuzzylite has a key for the output when no rule fires. The others can be given a rule for it."""
    system, output = draft.system, draft.system.output
    if not has_gaps(system):
        return []
    if draft.tool == FUZZYLITE:
        return [f"Default={number_text(output.default)}"]
    if system.inference == "mamdani" or system.defuzzifier == "weighted_sum" or math.isnan(output.default):
        draft.notice(f"At some inputs no rule fires, and {draft.tool} cannot be told the output there.")
        return []
    first = system.inputs[0]
    always, otherwise = new_name("always", first.terms), new_name("otherwise", output.terms)
    draft.notice("At some inputs no rule fires, so a last, very faint rule gives the default.")
    draft.system = replace(
        system,
        inputs=(replace(first, terms={**first.terms, always: ALWAYS}), *system.inputs[1:]),
        output=replace(output, terms={**output.terms, otherwise: output.default}),
        rules=(*system.rules, Rule(Is(first.name, always), otherwise, FAINTEST_WEIGHT)),
    )
    return []


def variable_lines(variable: Input | Output, draft: Draft) -> list[str]:
    terms = [(name, *shape(name, term, variable, draft)) for name, term in unclamped(variable).items()]
    header = [f"Range=[{number_text(variable.low, variable.high)}]", f"NumMFs={len(terms)}"]
    return header + [
        f"MF{n}='{name}':'{word}',[{number_text(*numbers)}]" for n, (name, word, numbers) in enumerate(terms, 1)
    ]


def shape(name: str, term: Consequent, variable: Input | Output, draft: Draft) -> tuple[str, list[float]]:
    if isinstance(term, Linear):
        return "linear", slopes_and_constant(term, draft.system)
    if not isinstance(term, tuple | Curve):
        return "constant", [term]
    curve, span = as_curve(term), variable.high - variable.low
    if curve.shape == "points" and not curve.numbers:
        curve = Curve("corners", tuple(variable.high + spans * span for spans in (1e6, 1e6 + 1.0, 1e6 + 2.0)))
    elif curve.shape == "corners":  # Octave accepts neither an infinite corner nor an upright side.
        a, b, c, d = curve.numbers
        if a == -math.inf:
            a, b = min(b, variable.low) - 2 * span, min(b, variable.low) - span
        if d == math.inf:
            c, d = max(c, variable.high) + span, max(c, variable.high) + 2 * span
        a, d = a if a < b else b - TILT * span, d if d > c else c + TILT * span
        curve = replace(curve, numbers=(a, b, d) if b == c else (a, b, c, d))
    if draft.tool == OCTAVE and not suits_octave(curve):
        raise inexpressible(f'For Octave, the {curve.shape} "{name}" with these numbers', "Give --tool matlab")
    if curve.height == 1.0 and (found := shape_word(curve, FIS_SHAPES[draft.tool])):
        return found
    if draft.tool != FUZZYLITE:
        fix = "Give --tool fuzzylite, or refit it with `convert --triangles`"
        raise inexpressible(f'For {draft.tool}, the shape or height of the term "{name}"', fix)
    return "discretemf", draft.points(name, curve, variable)


def suits_octave(curve: Curve) -> bool:
    """It takes only a whole power for a bell, and no upright side."""
    if curve.shape == "bell":
        return float(curve.numbers[2]).is_integer()
    return not curve.shape.endswith("_shape") or all(map(float.__lt__, curve.numbers[::2], curve.numbers[1::2]))


def rule_line(rule: Rule, draft: Draft) -> str:
    system = draft.system
    terms = {variable.name: list(variable.terms) for variable in system.inputs}
    indexes = dict.fromkeys(terms, 0.0)
    for part in rule.antecedent.parts if isinstance(rule.antecedent, And | Or) else [rule.antecedent]:
        hedges, condition = unhedged(part)
        if not isinstance(condition, Is) or indexes[condition.variable]:
            raise inexpressible("A rule that mixes AND with OR, or names an input twice,", "Split it, or use fll")
        indexes[condition.variable] = index_of(terms[condition.variable].index(condition.term), hedges, draft.tool)
    consequent = list(system.output.terms).index(rule.consequent)
    conclusion = index_of(consequent, rule.hedges, draft.tool, system.inference == "tsk")
    connective = 2 if isinstance(rule.antecedent, Or) else 1
    return f"{number_text(*indexes.values())}, {number_text(conclusion)} ({number_text(rule.weight)}) : {connective}"


def hundredths_of(hedges: tuple[Hedge, ...], tool: str, of_strength: bool = False) -> int | None:
    """What stands for some hedges, besides a first "not", after a term's number. None if nothing does."""
    rest = hedges[1:] if hedges[:1] == ("not",) else hedges
    if tool == FUZZYLITE:
        return HUNDREDTHS.get(rest)
    if tool == MATLAB or not rest:
        return None if rest or (hedges and of_strength and tool == MATLAB) else 0
    power = math.prod(POWERS.get(hedge, math.nan) if isinstance(hedge, str) else hedge for hedge in rest)
    hundredths = 10.0 / power if of_strength else 10.0 * power
    return round(hundredths) if 1.0 <= hundredths < 99.0 and math.isclose(hundredths, round(hundredths)) else None


def supports_hedges(hedges: tuple[Hedge, ...], tool: str) -> bool:
    return hundredths_of(hedges, tool) is not None


def index_of(place: int, hedges: tuple[Hedge, ...], tool: str, of_strength: bool = False) -> float:
    if (hundredths := hundredths_of(hedges, tool, of_strength)) is None:
        raise inexpressible(f'For {tool}, the hedge "{" ".join(map(str, hedges))}"', "Use fll")
    return (100 * (place + 1) + hundredths) / (-100 if hedges[:1] == ("not",) else 100)


def has_gaps(system: System) -> bool:
    """Whether no rule fires somewhere in the ranges. It looks at the landmarks of the terms, and between them."""
    probes = {}
    for each in system.inputs:
        corners = {x for term in each.terms.values() for x in landmarks(term) if each.low < x < each.high}
        points = sorted({each.low, *corners, each.high})
        probes[each.name] = points + [(left + right) / 2 for left, right in itertools.pairwise(points)]
    if math.prod(map(len, probes.values())) <= GAP_PROBES:
        columns = dict(zip(probes, map(list, zip(*itertools.product(*probes.values()), strict=True)), strict=True))
    else:
        generator = random.Random(0)
        columns = {name: generator.choices(points, k=GAP_PROBES) for name, points in probes.items()}
    marked = replace(system, output=replace(system.output, default=math.nan, clamp=False), defuzzifier="centroid")
    marked = replace(marked, centroid="exact" if is_of_first_format(marked) else "midpoints", samples=GAP_SAMPLES)
    return any(map(math.isnan, RuleBase([marked]).evaluate(columns)[system.name].output))
