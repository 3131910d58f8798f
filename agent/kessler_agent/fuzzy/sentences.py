"""Rules as sentences: IF a IS low AND (b IS high OR c IS NOT near) THEN out IS big WITH 0.5.

NOT binds tightest, then AND, then OR. Keywords and names may be in any letter case. A name that holds a space, a
bracket or a quote, or that is a keyword, is written in double quotes.
"""

import json
import re
from collections.abc import Iterable, Mapping

from kessler_agent.errors import InputError, resolve_name
from kessler_agent.fuzzy.model import And, Antecedent, Is, Not, Or, Rule

MAX_NESTING = 32
MAX_WORDS = 2_000
KEYWORDS = frozenset({"IF", "THEN", "IS", "AND", "OR", "NOT", "WITH"})
BARE_NAME = r'[^\s()"]+'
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
    consequent = resolve_name(words.name(), consequents, "term", output)
    if brackets:
        words.expect(")")
    weight = read_weight(words) if words.accept("WITH") else 1.0
    if words.rest:
        raise words.unexpected("the end of the rule")
    return Rule(antecedent, consequent, weight)


def format_rule(rule: Rule, output: str) -> str:
    sentence = f"IF {format_antecedent(rule.antecedent)} THEN {spell(output)} IS {spell(rule.consequent)}"
    return sentence if rule.weight == 1.0 else f"{sentence} WITH {rule.weight!r}"


def format_antecedent(antecedent: Antecedent) -> str:
    if isinstance(antecedent, Is):
        return f"{spell(antecedent.variable)} IS {spell(antecedent.term)}"
    if isinstance(antecedent, Not):
        if isinstance(antecedent.part, Is):
            return f"{spell(antecedent.part.variable)} IS NOT {spell(antecedent.part.term)}"
        return f"NOT ({format_antecedent(antecedent.part)})"
    return (" AND " if isinstance(antecedent, And) else " OR ").join(
        f"({format_antecedent(part)})" if isinstance(part, And | Or) else format_antecedent(part)
        for part in antecedent.parts
    )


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

    def name(self) -> str:
        if not self.rest or self.rest[-1].upper() in KEYWORDS or self.rest[-1] in ("(", ")", '"'):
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
    negated = words.accept("NOT")
    condition = Is(variable, resolve_name(words.name(), inputs[variable], "term", variable))
    return Not(condition) if negated else condition


def read_weight(words: Words) -> float:
    word = words.name()
    if not re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", word) or float(word) > 1.0:
        raise InputError(f'The weight "{word}" is not a number from 0 to 1, such as 0.5.')
    return float(word)
