"""What the writers of .fll, .fis and .fcl files share: safe names, plain rules, and terms that need no clamping."""

import logging
import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import replace

from kessler_agent.errors import InputError, located
from kessler_agent.fuzzy.definition import plain_number
from kessler_agent.fuzzy.model import And, Antecedent, Corners, Input, Is, Linear, Not, Or, System, trapezoid
from kessler_agent.fuzzy.sentences import KEYWORDS
from kessler_tuner.exchange.reading import HEDGES

# fuzzylite reads a rule as a formula, so its functions cannot be names. FCL's own words cannot be either.
FUNCTIONS = "abs acos acosh asin asinh atan atan2 atanh ceil cos cosh eq exp fabs floor fmod ge gt le log log10 log1p"
FUNCTIONS += " lt max min neq pow round sin sinh sqrt tan tanh"
FCL_WORDS = "accu act default defuzzify fuzzify method range real rule ruleblock term var_input var_output"
RESERVED = {*map(str.lower, KEYWORDS), *HEDGES, *FUNCTIONS.split(), *FCL_WORDS.split(), "nan", "inf"}

log = logging.getLogger(__name__)


def safe_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, a distinct ASCII identifier that every tool accepts."""
    names = list(dict.fromkeys(names))
    taken = {name.lower() for name in names} | RESERVED
    safe = {}
    for name in names:
        letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        word = stem = re.sub(r"^(?=\d|$|(?i:end_))", "name_", "_".join(re.findall(r"[A-Za-z0-9_]+", letters)))
        count = 1
        while word.lower() in (RESERVED if word == name else taken):
            count += 1
            word = f"{stem}_{count}"
        safe[name] = word
        taken.add(word.lower())
    return safe


def names_in(system: System) -> list[str]:
    terms = [term for variable in system.inputs for term in variable.terms]
    return [system.name, *(variable.name for variable in system.inputs), *terms, *system.output.terms]


def renamed(system: System, rename: Callable[[str], str]) -> System:
    def antecedent(old: Antecedent) -> Antecedent:
        if isinstance(old, Is):
            return Is(rename(old.variable), rename(old.term))
        return Not(antecedent(old.part)) if isinstance(old, Not) else type(old)(tuple(map(antecedent, old.parts)))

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
        replace(rule, antecedent=antecedent(rule.antecedent), consequent=rename(rule.consequent))
        for rule in system.rules
    )
    output = replace(system.output, terms=terms)
    return replace(system, name=rename(system.name), inputs=inputs, output=output, rules=rules)


def plain_rules(system: System) -> System:
    """The same system, with NOT only on single conditions and no needless brackets."""

    def plain(antecedent: Antecedent, negated: bool) -> Antecedent:
        if isinstance(antecedent, Is):
            return Not(antecedent) if negated else antecedent
        if isinstance(antecedent, Not):
            return plain(antecedent.part, not negated)
        if negated and (system.conjunction == "min") != (system.disjunction == "max"):  # De Morgan's laws fail.
            raise inexpressible("NOT before a bracket", "Write it as IS NOT on each condition")
        kind = And if isinstance(antecedent, And) != negated else Or
        parts = [plain(part, negated) for part in antecedent.parts]
        return kind(tuple(leaf for part in parts for leaf in (part.parts if isinstance(part, kind) else [part])))

    rules = []
    for number, rule in enumerate(system.rules, 1):
        with located(f"rule {number}"):
            rules.append(replace(rule, antecedent=plain(rule.antecedent, False)))
    return replace(system, rules=tuple(rules))


def sentences(system: System) -> list[str]:
    """Plain rules with safe names, in the lower case that fuzzylite needs."""

    def words(antecedent: Antecedent) -> str:
        if isinstance(antecedent, Is):
            return f"{antecedent.variable} is {antecedent.term}"
        if isinstance(antecedent, Not):
            return words(antecedent.part).replace(" is ", " is not ")
        parts = [f"({words(part)})" if isinstance(part, And | Or) else words(part) for part in antecedent.parts]
        return (" and " if isinstance(antecedent, And) else " or ").join(parts)

    return [
        f"if {words(rule.antecedent)} then {system.name} is {rule.consequent}"
        + (f" with {rule.weight!r}" if rule.weight != 1.0 else "")
        for rule in system.rules
    ]


def with_shoulders(corners: Corners, low: float, high: float) -> Corners:
    """The same term within the range, but level beyond an end where it is at its top."""
    a, b, c, d = trapezoid(corners)
    open_left, open_right = a == -math.inf or b <= low <= c, d == math.inf or b <= high <= c
    return (-math.inf if open_left else a), b, c, (math.inf if open_right else d)


def unclamped(variable: Input) -> dict[str, Corners]:
    """An input's terms for a format that cannot clamp."""
    ends = (variable.low, variable.high) if variable.clamp else (-math.inf, math.inf)
    return {name: with_shoulders(corners, *ends) for name, corners in variable.terms.items()}


def shares_consequents(system: System) -> bool:
    return len({rule.consequent for rule in system.rules}) < len(system.rules)


def warn_of_merging(system: System) -> None:
    if system.inference == "tsk" and system.aggregation == "max" and shares_consequents(system):
        log.info("Only the strongest rule of each consequent should count, but fuzzylite 6 adds them all.")


def check_unclamped_output(system: System) -> None:
    output = system.output
    values = [output.default, *output.terms.values()]
    outside = [x for x in values if isinstance(x, float) and (x < output.low or x > output.high)]
    if output.clamp and (outside or any(isinstance(x, Linear) for x in values)):
        raise inexpressible("A clamped output", "Use fll, or remove clamp from the output")


def slopes_and_constant(term: Linear, system: System) -> list[float]:
    return [*(term.slopes.get(variable.name, 0.0) for variable in system.inputs), term.constant]


def spelt(*numbers: float) -> str:
    """Numbers with every digit that they need."""
    return " ".join(repr(plain_number(number)) for number in numbers)


def word_for(meaning: str, meanings: dict[str, str]) -> str:
    return next(word for word in meanings if meanings[word] == meaning)


def inexpressible(what: str, fix: str) -> InputError:
    return InputError(f"{what} cannot be written in this format. {fix}.")
