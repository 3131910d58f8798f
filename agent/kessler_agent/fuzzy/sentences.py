"""Rules as sentences: IF a IS low AND (b IS high OR c IS NOT near) THEN out IS big WITH 0.5.

NOT binds tightest, then AND, then OR. Keywords and names may be in any letter case. A name that holds a space, a
bracket or a quote, or that is a keyword, is written in double quotes. Hedges stand before a term: a IS NOT VERY low.
They are no keywords, so a term may still be called "very".
"""

import json
import re
from collections.abc import Iterable, Mapping

from kessler_agent.errors import InputError, resolve_name
from kessler_agent.fuzzy.model import And, Antecedent, Hedge, Hedged, Is, Not, Or, Rule, hedged, unhedged
from kessler_agent.fuzzy.operators import HEDGES

MAX_NESTING = 32
MAX_POWER = 100
MAX_WORDS = 2_000
KEYWORDS = frozenset({"IF", "THEN", "IS", "AND", "OR", "NOT", "WITH"})
BARE_NAME = r'[^\s()"]+'
NUMERAL = re.compile(r"(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
WORD = re.compile(rf'"(?:[^"\\\x00-\x1f]|\\["\\])*"|{BARE_NAME}|\S')


def parse_rule(sentence: str, inputs: Mapping[str, Iterable[str]], output: str, consequents: Iterable[str]) -> Rule:
    """Read a sentence. `inputs` gives the names of each input's terms."""
    words = Words(sentence)
    words.expect("IF")
    antecedent = read_or(words, inputs, 0)
    words.expect("THEN")
    brackets = words.accept("(")
    resolve_name(words.name(), [output], "output")
    words.expect("IS")
    hedges = read_hedges(words)
    consequent = resolve_name(words.name(), consequents, "term", output)
    if brackets:
        words.expect(")")
    weight = read_weight(words) if words.accept("WITH") else 1.0
    if words.rest:
        found = words.rest[-1]
        raise InputError(f'Expected the end of the rule, but found "{found}". Write a weight as WITH 0.5.')
    return Rule(antecedent, consequent, weight, hedges)


def format_rule(rule: Rule, output: str) -> str:
    sentence = f"IF {format_antecedent(rule.antecedent)} THEN {format_statement(output, rule.hedges, rule.consequent)}"
    return sentence if rule.weight == 1.0 else f"{sentence} WITH {rule.weight!r}"


def format_antecedent(antecedent: Antecedent) -> str:
    if not isinstance(antecedent, And | Or):
        hedges, core = unhedged(antecedent)
        if isinstance(core, Is) and hedges[:2] != ("not", "not"):
            return format_statement(core.variable, hedges, core.term)
        assert not isinstance(antecedent, Is | Hedged)
        return f"NOT ({format_antecedent(antecedent.part)})"
    return (" AND " if isinstance(antecedent, And) else " OR ").join(
        f"({format_antecedent(part)})" if isinstance(part, And | Or) else format_antecedent(part)
        for part in antecedent.parts
    )


def format_statement(variable: str, hedges: Iterable[Hedge], term: str) -> str:
    words = [hedge.upper() if isinstance(hedge, str) else f"POWER {hedge!r}".removesuffix(".0") for hedge in hedges]
    return " ".join([spell(variable), "IS", *words, spell(term)])


def spell(name: str) -> str:
    bare = re.fullmatch(BARE_NAME, name) and name.upper() not in KEYWORDS
    return name if bare else json.dumps(name, ensure_ascii=False)


class Words:
    """The words of a sentence that are still to be read, last first."""

    def __init__(self, sentence: str) -> None:
        self.rest: list[str] = WORD.findall(sentence)[::-1]
        if len(self.rest) > MAX_WORDS:
            raise InputError(f"The rule has more than {MAX_WORDS:,} words. Split it.")

    def accept(self, keyword: str) -> bool:
        found = bool(self.rest) and self.rest[-1].upper() == keyword
        if found:
            self.rest.pop()
        return found

    def expect(self, keyword: str) -> None:
        if not self.accept(keyword):
            raise self.unexpected(keyword)

    def at_name(self, ahead: int = 0) -> bool:
        return len(self.rest) > ahead and self.rest[-1 - ahead].upper() not in {*KEYWORDS, "(", ")", '"'}

    def name(self) -> str:
        if not self.at_name():
            raise self.unexpected("a name")
        word = self.rest.pop()
        return str(json.loads(word)) if word.startswith('"') else word

    def unexpected(self, wanted: str) -> InputError:
        found = f'found "{self.rest[-1]}"' if self.rest else "the rule ends there"
        return InputError(f"Expected {wanted}, but {found}. Write: IF input IS term AND ... THEN output IS term")


def read_or(words: Words, inputs: Mapping[str, Iterable[str]], depth: int) -> Antecedent:
    parts = [read_and(words, inputs, depth)]
    while words.accept("OR"):
        parts.append(read_and(words, inputs, depth))
    return parts[0] if len(parts) == 1 else Or(tuple(parts))


def read_and(words: Words, inputs: Mapping[str, Iterable[str]], depth: int) -> Antecedent:
    parts = [read_condition(words, inputs, depth)]
    while words.accept("AND"):
        parts.append(read_condition(words, inputs, depth))
    return parts[0] if len(parts) == 1 else And(tuple(parts))


def read_condition(words: Words, inputs: Mapping[str, Iterable[str]], depth: int) -> Antecedent:
    if depth > MAX_NESTING:
        raise InputError(f"Brackets and NOTs nest more than {MAX_NESTING} deep. Simplify the rule.")
    if words.accept("NOT"):
        return Not(read_condition(words, inputs, depth + 1))
    if words.accept("("):
        inner = read_or(words, inputs, depth + 1)
        words.expect(")")
        return inner
    variable = resolve_name(words.name(), inputs, "input")
    words.expect("IS")
    hedges = read_hedges(words)
    return hedged(hedges, Is(variable, resolve_name(words.name(), inputs[variable], "term", variable)))


def read_hedges(words: Words) -> tuple[Hedge, ...]:
    """The words between IS and a term. A hedge's word is the term itself if no name follows it."""
    hedges: list[Hedge] = []
    while len(words.rest) > 1 and (words.at_name(1) or words.rest[-2].upper() == "NOT"):
        if words.accept("POWER"):
            power = words.name()
            if not NUMERAL.fullmatch(power) or not 0.0 < float(power) <= MAX_POWER:
                raise InputError(f'The power "{power}" is not a number above 0 and up to {MAX_POWER}, such as 3.')
            hedges.append(float(power))
        elif words.rest[-1].lower() in HEDGES:
            hedges.append(words.rest.pop().lower())
        else:
            break
        if len(hedges) > MAX_NESTING:
            raise InputError(f"A term has more than {MAX_NESTING} hedges. Simplify the rule.")
    return tuple(hedges)


def read_weight(words: Words) -> float:
    word = words.name()
    if not NUMERAL.fullmatch(word) or float(word) > 1.0:
        raise InputError(f'The weight "{word}" is not a number from 0 to 1, such as 0.5.')
    return float(word)
