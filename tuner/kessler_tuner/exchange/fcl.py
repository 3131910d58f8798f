"""Reads the Fuzzy Control Language of IEC 61131-7, with what fuzzylite and jFuzzyLogic add to it."""

import math
import re
from collections.abc import Iterator

from kessler_agent.errors import InputError, located, resolve_name
from kessler_agent.fuzzy.definition import Table
from kessler_agent.fuzzy.sentences import Words
from kessler_tuner.exchange.reading import Parts, Variable, choose_operator, first_with_each_value
from kessler_tuner.exchange.term_reading import as_range, read_numbers, read_one_number
from kessler_tuner.exchange.vocabulary import (
    DUALS,
    FCL_WORDS,
    FLL_SHAPES,
    FUZZYLITE,
    JFUZZYLOGIC,
    JFUZZYLOGIC_PAIRS,
    JFUZZYLOGIC_SHAPES,
    JFUZZYLOGIC_WORDS,
    TOOLS,
    adds_tsk_rules,
    choose,
    signed_tool,
    unsupported,
)

NORMS = {"AND": "conjunction", "OR": "disjunction", "ACT": "implication", "ACCU": "aggregation"}
DECLARATIONS = ("VAR_INPUT", "VAR_OUTPUT", "VAR")
BLOCKS = {
    "FUZZIFY": ("TERM", "RANGE"),
    "DEFUZZIFY": ("TERM", "RANGE", "METHOD", "ACCU", "DEFAULT"),
    "RULEBLOCK": ("RULE", *NORMS),
}
COMMENTS = re.compile(r"(?://|#)[^\n]*|/\*.*?(?:\*/|\Z)|\(\*.*?(?:\*\)|\Z)", re.DOTALL)
# Where a statement starts even with no semicolon before it: fuzzylite writes none after a rule.
STARTS = re.compile(
    r"(?<![\w.])(?=RULE\s+\w+\s*:|(?:END_)?(?:FUNCTION_BLOCK|FUZZIFY|DEFUZZIFY|RULEBLOCK)\b|END_VAR\b|VAR_(?:IN|OUT)PUT\b"
    r"|VAR\s+(?!IS\b)\w+\s*[:,]|VAR\s+END_VAR)|;",
    re.IGNORECASE,
)
NAME = r"(?:[ \t]*[^\s:]+(?![^\s:]|\s*:))"
HEADER = re.compile(  # fuzzylite lets a block's name have several words.
    rf"(?:FUNCTION_|RULE)BLOCK\b{NAME}*|(?:DE)?FUZZIFY\b{NAME}?|VAR_(?:IN|OUT)PUT|VAR(?=\s+[^\s:,])", re.IGNORECASE
)

Statements = list[tuple[int, str]]


def statements(text: str) -> Iterator[tuple[int, str]]:
    """Each header and statement, with its line."""
    line = 1
    for piece in STARTS.split(COMMENTS.sub(lambda comment: " " + "\n" * comment[0].count("\n"), text)):
        header = HEADER.match(piece)
        for part in (piece[: header.end()], piece[header.end() :]) if header else (piece,):
            if part.strip():
                yield line + part[: len(part) - len(part.lstrip())].count("\n"), " ".join(part.split())
            line += part.count("\n")


def tool_of(text: str, found: Statements) -> str:
    """The tool that the file names, or else the only one whose own words it uses."""
    if signed := signed_tool(text, TOOLS["fcl"]):
        return signed
    words = {first[1] for _, each in found if (first := re.match(r"[^:]*:=? ?([A-Za-z]\w*)", each))}
    ours = {*FLL_SHAPES, *FCL_WORDS} - {*JFUZZYLOGIC_WORDS}
    theirs = {word.upper() for word in (*JFUZZYLOGIC_SHAPES, *JFUZZYLOGIC_WORDS)} - {*FCL_WORDS}
    of_jfuzzylogic = theirs & {word.upper() for word in words - ours} or JFUZZYLOGIC.lower() in text.lower()
    return "" if bool(words & ours) == bool(of_jfuzzylogic) else JFUZZYLOGIC if of_jfuzzylogic else FUZZYLITE


def read(text: str, tool: str) -> Parts:
    found = list(statements(text))
    parts = Parts(tool or tool_of(text, found))
    parts.adds_tsk_rules = parts.tool == FUZZYLITE and adds_tsk_rules(text)
    declared: dict[str, Table] = {}  # With the RANGE that jFuzzyLogic allows after a declaration.
    values: dict[str, str] = {}  # Of the local variables that have one. A term or a weight may name them.
    names: list[str] = []
    block, variable, started = "", Variable(""), False
    rules = []
    for number, statement in found:
        word, rest = (piece.strip() for piece in re.split(r"(?=[\s:]|$)", statement, maxsplit=1))
        with located(place := f"line {number}"):
            if (word := word.upper()) == "FUNCTION_BLOCK":
                if started:
                    raise unsupported("A second FUNCTION_BLOCK", "Save each in a file of its own")
                parts.name, started = rest, True
            elif word in BLOCKS or (word in DECLARATIONS and not rest):
                block, variable = word, Variable("")
                if word.endswith("FUZZIFY"):
                    name = resolve_name(rest, declared, "declared variable")
                    variable = parts.add_variable(name, word == "DEFUZZIFY")
                    variable.keys.update(declared[name])
            elif word.startswith("END_") and not rest:
                block = word if word == "END_FUNCTION_BLOCK" else ""
            elif block in DECLARATIONS and word == "RANGE" and rest.startswith(":="):
                declared.update({name: {"range": read_range(rest[2:])} for name in names})
                names = []
            elif block in DECLARATIONS:
                names = [name.strip() for name in statement.partition(":")[0].split(",")]
                declared.update({name: {} for name in names})
                if block == "VAR" and ":=" in statement:
                    values.update(dict.fromkeys(names, repr(read_one_number(statement.partition(":=")[2]))))
            elif word not in BLOCKS.get(block, ()):
                keys = ", ".join(BLOCKS.get(block, ("FUNCTION_BLOCK", *DECLARATIONS, *BLOCKS)))
                raise unsupported(f'"{statement[:60]}"', f"A statement here starts with one of: {keys}")
            elif word == "RULE":
                rules.append((place, rest.partition(":")[2], variable.settings))
            else:
                read_setting(word, rest, parts, variable, values)
    if block != "END_FUNCTION_BLOCK":
        raise InputError("The file does not end with END_FUNCTION_BLOCK. Check that it is complete.")
    for source in parts.inputs.values():
        source.widen_singletons()
    for place, rule, operators in rules:
        with located(place):
            sentence = re.sub(r"(?i)(?<=\bWITH )\w+", lambda name: values.get(name[0], name[0]), rule)
            parts.add_sentence(place, grouped(sentence, parts, place), paired(operators, parts))
    for output in parts.outputs.values():
        fill_in_defaults(output, parts)
    return parts


def read_range(text: str) -> list[float]:
    return as_range(read_numbers(text.strip("() ").replace("..", " ")))


def read_setting(word: str, rest: str, parts: Parts, variable: Variable, values: dict[str, str]) -> None:
    name, value = (piece.strip() for piece in [*re.split(":=?", rest, maxsplit=1), ""][:2])
    words = FCL_WORDS | JFUZZYLOGIC_WORDS
    if word in NORMS:
        # In the standard, NSUM divides the whole sum by its peak. That moves no centroid, bisector or maximum.
        words["NSUM"] = "bounded_sum" if parts.tool or word != "ACCU" else "sum"
        if value.upper() == "NSUM" and not parts.tool:
            parts.notice("NSUM", "NSUM is the standard's normalised sum. jFuzzyLogic and fuzzylite cut it off at 1.")
        variable.settings.pop(NORMS[word], None)  # The last to be given comes last.
        variable.settings[NORMS[word]] = choose_operator(value, words, NORMS[word], f"{word} method")
    elif word == "METHOD":
        variable.settings["defuzzifier"] = choose_operator(value, words, "defuzzifier", "METHOD")
    elif word == "RANGE":
        variable.keys["range"] = read_range(value)
    elif word == "DEFAULT":
        if value.upper().endswith("NC"):
            raise unsupported("DEFAULT := NC, which keeps the last output,", "Give a number")
        variable.keys["default"] = read_one_number(value)
    else:
        with located(f'term "{name}"'):
            read_term(name, re.sub(r"(?<![\w.])\w+", lambda name: values.get(name[0], name[0]), value), parts, variable)


def read_term(name: str, value: str, parts: Parts, variable: Variable) -> None:
    shape, numbers = re.split(r"(?=[ (]|$)", value, maxsplit=1)
    if not shape:
        if not re.fullmatch(r"(?:\( ?[^ (),]+(?: ?, ?| )[^ (),]+ ?\)[ ,]*)*", value):
            raise InputError("Give points as pairs of a value and a degree, such as (0, 1) (2.5, 0).")
        shape, numbers = "Discrete", re.sub("[(),]", " ", value)
    elif not numbers:
        shape, numbers = "Constant", value
    # Both tools have a cosine, with other numbers.
    shapes = JFUZZYLOGIC_SHAPES | FLL_SHAPES if parts.tool == JFUZZYLOGIC else FLL_SHAPES | JFUZZYLOGIC_SHAPES
    parts.add_term(variable, name, choose(shape, shapes, "shape"), read_numbers(numbers))


def grouped(sentence: str, parts: Parts, place: str) -> str:
    """jFuzzyLogic reads AND and OR from left to right. In the standard and in fuzzylite, AND binds tighter."""
    given = Words(sentence).rest[::-1]
    end = next((index for index, word in enumerate(given) if word.upper() == "THEN"), 0)
    words, starts, after_or = given[:1], [1], [False]  # The last two have an entry for each open bracket.
    for word in given[1:end]:
        if word == "(":
            starts, after_or = [*starts, len(words) + 1], [*after_or, False]
        elif word == ")" and len(starts) > 1:
            starts, after_or = starts[:-1], after_or[:-1]
        elif word.upper() in ("AND", "OR"):
            if word.upper() == "AND" and after_or[-1]:
                words[starts[-1] :] = ["(", *words[starts[-1] :], ")"]
            after_or[-1] = word.upper() == "OR"
        words.append(word)
    if len(words) > end > 0 and not parts.tool:
        parts.notice("mixed", f"{place}: AND binds tighter than OR, as in fuzzylite. jFuzzyLogic reads left to right.")
    return " ".join([*words, *given[end:]]) if len(words) > end > 0 and parts.tool == JFUZZYLOGIC else sentence


def paired(operators: Table, parts: Parts) -> Table:
    """The standard has AND and OR come in De Morgan pairs, so a file need give only one. In jFuzzyLogic, the last
    that it gives sets both."""
    given = [key for key in operators if key in ("conjunction", "disjunction")]
    if not given:
        return operators
    other = "disjunction" if given[-1] == "conjunction" else "conjunction"
    partner = (JFUZZYLOGIC_PAIRS if parts.tool == JFUZZYLOGIC else DUALS)[operators[given[-1]]]
    if operators.get(other, partner) != partner and parts.tool != FUZZYLITE:
        reading = (
            "so the last of them sets both, as in jFuzzyLogic" if parts.tool else "and jFuzzyLogic would make them one"
        )
        parts.notice("pair", f"The methods of AND and OR are not a pair, {reading}.")
    return {**operators, other: partner} if parts.tool == JFUZZYLOGIC else {other: partner, **operators}


def fill_in_defaults(output: Variable, parts: Parts) -> None:
    output.keys.setdefault("default", math.nan)
    method = output.settings.get("defuzzifier", "centroid")
    if method.endswith("maximum") and parts.tool != FUZZYLITE:
        output.widen_singletons()
    elif method == "centroid" and not output.has_shapes:
        method = "weighted_average"
    parts.set_defuzzifier(output, method)
    mamdani, statements = output.settings["inference"] == "mamdani", parts.statements[output.name]
    if mamdani and not parts.tool:
        exactly = f'"{output.name}" is defuzzified exactly'
        parts.notice("centroid", f"{exactly}. jFuzzyLogic would take 1,000 samples, and fuzzylite 6 would take 100.")
    if not any("aggregation" in each for each in [output.settings, *(each.operators for each in statements)]):
        output.settings["aggregation"] = "max" if mamdani and parts.tool == FUZZYLITE else "sum"
        values = set(first_with_each_value(output, [each.rule for each in statements]).values())
        if parts.tool != JFUZZYLOGIC and (mamdani or (not parts.tool and len(values) < len(statements))):
            how = "take their maximum" if parts.tool else "are summed, as in jFuzzyLogic. Other tools take the maximum"
            parts.notice("ACCU", f'There is no ACCU for "{output.name}", so its rules {how}.')
