"""What the writers of .fll, .fis and .fcl files share: safe names, plain rules, and terms that a tool can take."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from kessler_agent.errors import located
from kessler_agent.fuzzy.definition import plain_number
from kessler_agent.fuzzy.model import (
    And,
    Antecedent,
    Consequent,
    Curve,
    Hedge,
    Input,
    Is,
    Linear,
    Not,
    Or,
    Output,
    Rule,
    System,
    hedged,
    trapezoid,
    unhedged,
)
from kessler_agent.fuzzy.sentences import WORD, format_rule
from kessler_agent.fuzzy.terms import SHAPES
from kessler_agent.fuzzy.universe import as_drawn, is_sampled
from kessler_tuner.exchange.straightening import STRAIGHT_WITHIN, is_straight, straightened
from kessler_tuner.exchange.vocabulary import (
    CAPITALS,
    DUALS,
    FUZZYLITE,
    FUZZYLITE_THRESHOLD,
    JFUZZYLOGIC,
    JFUZZYLOGIC_SHAPES,
    JFUZZYLOGIC_WORDS,
    ShapeWord,
    inexpressible,
)

# fuzzylite reads a rule as a formula, so its functions cannot be names. FCL's own words cannot be either.
FUNCTIONS = "abs acos acosh asin asinh atan atan2 atanh ceil cos cosh eq exp fabs floor fmod ge gt le log log10 log1p"
FUNCTIONS += " lt max min neq pow round sin sinh sqrt tan tanh"
FCL_WORDS = "accu act default defuzzify fuzzify method range real rule ruleblock term var_input var_output"
RESERVED = {*map(str.lower, CAPITALS), *FUNCTIONS.split(), *FCL_WORDS.split(), "any", "nan", "inf"}
RESERVED_IN_FCL = {*map(str.lower, JFUZZYLOGIC_WORDS), *JFUZZYLOGIC_SHAPES, "cogf", "function", "ln", "nc", "nsum"}
RESERVED_IN_FCL |= {"function_block", "singletons", "var"}
TILT = 1e-9  # The share of a range by which an upright side leans outwards, for tools that take none.


@dataclass
class Draft:
    """A system on its way into one tool's file."""

    name: str
    system: System
    tool: str
    named: bool  # Whether the user named the tool. If not, the file suits as many others as it can.
    notices: list[str] = field(default_factory=list)

    def notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)

    @property
    def merges(self) -> bool:
        """Whether it is TSK, and does something other than add the rules of a consequent."""
        return self.system.inference == "tsk" and self.system.aggregation != "sum" and shares_consequents(self.system)

    def word(self, key: str, words: Mapping[str, str]) -> str:
        meaning = getattr(self.system, key)
        if (self.system.inference, meaning) == ("tsk", "centroid"):
            meaning = "weighted_average"
        if meaning not in words.values():
            raise inexpressible(f'For {self.tool}, {key} = "{meaning}"', "Give --tool fuzzylite")
        return next(word for word in words if words[word] == meaning)

    def points(self, name: str, curve: Curve, variable: Input | Output) -> list[float]:
        """A term as x1, y1, x2, y2, ..., with no two points at one x."""
        if not is_straight(curve):
            self.notice(f'"{name}" is written as points, within {STRAIGHT_WITHIN:g} of its curve over the range.')
        numbers = straightened(curve, variable.low, variable.high)
        xs, ys = list(numbers[::2]) or [variable.low], numbers[1::2] or (0.0,)
        tilt = TILT * (variable.high - variable.low)
        if self.tool == FUZZYLITE:
            tilt = max(tilt, 2.0 * FUZZYLITE_THRESHOLD)
        for i in range(1, len(xs)):
            if numbers[2 * i - 2] == numbers[2 * i]:
                xs[i - 1 if ys[i - 1] < ys[i] else i] += -tilt if ys[i - 1] < ys[i] else tilt
        return [number for point in sorted(zip(xs, ys, strict=True)) for number in point]

    def check_plain_output(self) -> None:
        """For a format that has no clamp and no threshold."""
        output = self.system.output
        values = [output.default, *output.terms.values()]
        outside = [x for x in values if isinstance(x, float) and (x < output.low or x > output.high)]
        unbounded = self.system.defuzzifier == "weighted_sum" or any(isinstance(x, Linear) for x in values)
        if output.clamp and (outside or unbounded):
            raise inexpressible("A clamped output", "Use fll, or remove clamp from the output")
        if self.system.threshold > FUZZYLITE_THRESHOLD:
            raise inexpressible("A threshold", "Use fll")
        if self.merges and self.tool != FUZZYLITE and len(set(map(repr, values[1:]))) < len(output.terms):
            raise inexpressible(f"For {self.tool}, which merges equal consequents, a pair of them", "Make them one")


def safe_names(names: Iterable[str], reserved: set[str]) -> dict[str, str]:
    """For each name, a distinct ASCII identifier that every tool accepts."""
    names = list(dict.fromkeys(names))
    taken = {name.lower() for name in names} | reserved
    safe = {}
    for name in names:
        letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        word = stem = re.sub(r"^(?=[\d_]|$|(?i:end_))", "name_", "_".join(re.findall(r"[A-Za-z0-9_]+", letters)))
        count = 1
        while word.lower() in (reserved if word == name else taken):
            count += 1
            word = f"{stem}_{count}"
        safe[name] = word
        taken.add(word.lower())
    return safe


def new_name(stem: str, taken: Collection[str]) -> str:
    names = {name.lower() for name in taken}
    return next(name for count in range(len(names) + 1) if (name := stem + "_x" * count).lower() not in names)


def names_in(system: System) -> list[str]:
    terms = [term for variable in system.inputs for term in variable.terms]
    return [system.name, *(variable.name for variable in system.inputs), *terms, *system.output.terms]


def with_conditions(antecedent: Antecedent, change: Callable[[tuple[Hedge, ...], Is], Antecedent]) -> Antecedent:
    """The antecedent with each condition, and its hedges, changed."""
    hedges, core = unhedged(antecedent)
    if isinstance(core, Is):
        return change(hedges, core)
    return hedged(hedges, type(core)(tuple(with_conditions(part, change) for part in core.parts)))


def renamed(system: System, rename: Callable[[str], str]) -> System:
    def condition(hedges: tuple[Hedge, ...], old: Is) -> Antecedent:
        return hedged(hedges, Is(rename(old.variable), rename(old.term)))

    inputs = tuple(
        replace(each, name=rename(each.name), terms={rename(name): term for name, term in each.terms.items()})
        for each in system.inputs
    )
    terms = {
        rename(name): replace(term, slopes={rename(key): slope for key, slope in term.slopes.items()})
        if isinstance(term, Linear)
        else term
        for name, term in system.output.terms.items()
    }
    rules = tuple(
        replace(rule, antecedent=with_conditions(rule.antecedent, condition), consequent=rename(rule.consequent))
        for rule in system.rules
    )
    output = replace(system.output, terms=terms)
    return replace(system, name=rename(system.name), inputs=inputs, output=output, rules=rules)


def without_universes(system: System) -> System:
    """scikit-fuzzy aggregates the rules of each term, but always takes the maximum of the terms."""
    if is_sampled(system) and system.aggregation != "max" and shares_consequents(system):
        raise inexpressible(f"scikit-fuzzy's accumulation by {system.aggregation}", 'Use aggregation = "max"')
    return as_drawn(replace(system, aggregation="max", centroid="exact") if is_sampled(system) else system)


def without_baseline(system: System) -> System:
    """Other tools have no baseline, so it becomes a rule that always holds. Nor have they inputs of words."""
    inputs, output = [replace(each, words=False) for each in system.inputs], system.output
    if output.baseline is None:
        return replace(system, inputs=tuple(inputs))
    first = inputs[0] if inputs else Input(new_name("unused", [system.name]), 0.0, 1.0, {})
    anything, baseline = new_name("anything", first.terms), new_name("baseline", output.terms)
    inputs[:1] = [replace(first, terms={**first.terms, anything: (-math.inf, first.low, first.high, math.inf)})]
    output = replace(output, terms={baseline: output.baseline, **output.terms}, baseline=None)
    rules = (Rule(Is(first.name, anything), baseline), *system.rules)
    return replace(system, inputs=tuple(inputs), output=output, rules=rules)


def shares_consequents(system: System) -> bool:
    return len({rule.consequent for rule in system.rules}) < len(system.rules)


def connectives_in(system: System) -> set[str]:
    """Which of AND and OR its rules use. Its names must be safe."""
    return {word for rule in system.rules for word in format_rule(rule, system.name).split()} & {"AND", "OR"}


def plain_rules(system: System) -> System:
    """The same system, with NOT only on single conditions and no needless brackets."""

    def plain(antecedent: Antecedent, negated: bool) -> Antecedent:
        if isinstance(antecedent, Not):
            return plain(antecedent.part, not negated)
        if not isinstance(antecedent, And | Or):
            return Not(antecedent) if negated else antecedent
        if negated and DUALS[system.conjunction] != system.disjunction:  # De Morgan's laws fail.
            raise inexpressible("NOT before a bracket", "Write it as IS NOT on each condition")
        kind = And if isinstance(antecedent, And) != negated else Or
        parts = [plain(part, negated) for part in antecedent.parts]
        return kind(tuple(leaf for part in parts for leaf in (part.parts if isinstance(part, kind) else [part])))

    rules = []
    for number, rule in enumerate(system.rules, 1):
        with located(f"rule {number}"):
            rules.append(replace(rule, antecedent=plain(rule.antecedent, False)))
    return replace(system, rules=tuple(rules))


def replace_unsupported_hedges(draft: Draft, supports: Callable[[tuple[Hedge, ...], str], bool]) -> None:
    """Give each hedged term that the tool cannot express, or would read otherwise, a term of its own."""
    system = draft.system
    inputs = {each.name: replace(each, terms=dict(each.terms)) for each in system.inputs}
    output = replace(system.output, terms=dict(system.output.terms))
    made: dict[tuple[int, tuple[Hedge, ...], str], str] = {}

    def hedged_term(variable: Input | Output, hedges: tuple[Hedge, ...], name: str) -> str:
        term, key = variable.terms[name], (id(variable), hedges, name)
        assert isinstance(term, tuple | Curve)
        if key not in made:
            made[key] = new_name(re.sub(r"\W", "_", "_".join([*map(hedge_word, hedges), name])), variable.terms)
            variable.terms[made[key]] = Curve("points", straightened(term, variable.low, variable.high, hedges))
            draft.notice(f"Hedges that {draft.tool} lacks became terms, within {STRAIGHT_WITHIN:g} over the range.")
        return made[key]

    def condition(hedges: tuple[Hedge, ...], old: Is) -> Antecedent:
        if supports(hedges, draft.tool):
            return hedged(hedges, old)
        return Is(old.variable, hedged_term(inputs[old.variable], hedges, old.term))

    on_term = system.inference == "mamdani" and system.hedging == "term"
    rules = []
    for number, rule in enumerate(system.rules, 1):
        changed = replace(rule, antecedent=with_conditions(rule.antecedent, condition))
        # A Mamdani conclusion's hedges act on the rule's strength in fuzzylite, and on its term in MATLAB and Octave.
        same = draft.tool != JFUZZYLOGIC and (system.inference == "tsk" or on_term != (draft.tool == FUZZYLITE))
        if rule.hedges and not (same and supports(rule.hedges, draft.tool)):
            if not on_term:
                with located(f"rule {number}"):
                    raise inexpressible(f"For {draft.tool}, this hedge on a rule's strength", "Remove it, or use fll")
            changed = replace(changed, consequent=hedged_term(output, rule.hedges, rule.consequent), hedges=())
        rules.append(changed)
    draft.system = replace(system, inputs=tuple(inputs.values()), output=output, rules=tuple(rules))


def hedge_word(hedge: Hedge) -> str:
    return hedge if isinstance(hedge, str) else f"power_{hedge:g}"


def supports_hedge_words(hedges: tuple[Hedge, ...], tool: str) -> bool:
    return all(isinstance(hedge, str) for hedge in hedges) if tool == FUZZYLITE else hedges in ((), ("not",))


def sentences(system: System) -> list[str]:
    """Plain rules with safe names, in the lower case that fuzzylite needs."""
    rules = [format_rule(rule, system.name) for rule in system.rules]
    return [WORD.sub(lambda word: word[0].lower() if word[0] in CAPITALS else word[0], rule) for rule in rules]


def unclamped(variable: Input | Output) -> dict[str, Consequent]:
    """The same terms within the range, but with corners level beyond an end where they are at their top."""
    low, high = (
        (variable.low, variable.high) if variable.clamp or isinstance(variable, Output) else (-math.inf, math.inf)
    )

    def with_shoulders(term: Consequent) -> Consequent:
        if isinstance(term, Curve) and term.shape == "corners":
            return replace(term, numbers=shoulders(*trapezoid(term.numbers)))
        return shoulders(*trapezoid(term)) if isinstance(term, tuple) else term

    def shoulders(a: float, b: float, c: float, d: float) -> tuple[float, ...]:
        return (-math.inf if b <= low <= c else a), b, c, (math.inf if b <= high <= c else d)

    return {name: with_shoulders(term) for name, term in variable.terms.items()}


def shape_word(curve: Curve, words: Mapping[str, ShapeWord]) -> tuple[str, list[float]] | None:
    """A tool's word for a term, and its numbers in that tool's order. A width's sign means nothing."""
    names = SHAPES[curve.shape].parameters
    numbers = [abs(x) if name == "width" else x for x, name in zip_longest(curve.numbers, names)]
    for word, (shape, order) in words.items():
        if shape == curve.shape and order and sorted(order) == list(range(len(numbers))):
            return word, [numbers[order.index(place)] for place in range(len(order))]
    return None


def slopes_and_constant(term: Linear, system: System) -> list[float]:
    return [*(term.slopes.get(variable.name, 0.0) for variable in system.inputs), term.constant]


def number_text(*numbers: float) -> str:
    """Numbers with every digit that they need."""
    return " ".join(repr(plain_number(number)) for number in numbers)
