"""Reads the .fis files of MATLAB, Octave and fuzzylite."""

import itertools
import math
import re

from kessler_agent.errors import InputError, located
from kessler_agent.fuzzy.definition import MAX_RULES
from kessler_agent.fuzzy.model import And, Hedge, Is, Or, Rule, hedged
from kessler_tuner.exchange.reading import Parts, Variable, choose_operator, first_with_each_value
from kessler_tuner.exchange.term_reading import as_range, read_numbers, read_one_number
from kessler_tuner.exchange.vocabulary import (
    ALWAYS,
    FIS_SAMPLES,
    FIS_SHAPES,
    FIS_WORDS,
    FUZZYLITE,
    FUZZYLITE_FIS_SHAPES,
    FUZZYLITE_HEDGES,
    MATLAB,
    MATLAB_NORMS,
    OCTAVE,
    POWERS,
    TOOLS,
    choose,
    signed_tool,
    unsupported,
)

NORMS = {"conjunction": "AndMethod", "disjunction": "OrMethod", "implication": "ImpMethod", "aggregation": "AggMethod"}
ONLY_VALUES = {"Enabled": "1", "LockPrevious": "0"}  # Of keys that fuzzylite adds to a variable.
TERM = re.compile(r"'(.{0,500}?)'\s*:\s*'(\w+)'?\s*,\s*\[(.*)\]")
RULE = re.compile(r"([^()]*)\(([^()]*)\)\s*:\s*(\S+)")
ANY = 99  # The hundredths with which fuzzylite writes "any".

Lines = list[tuple[int, str]]


def read(text: str, tool: str) -> Parts:
    sections = split_sections(text)
    rules = sections.pop("rules", [])
    with located("[System]"):
        header = keys_of(sections.pop("system", []))
        parts = Parts(tool or tool_of(text, header, rules), header.get("name", ""))
        kind = choose(needed(header, "Type"), {"mamdani": "mamdani", "sugeno": "tsk", "hybrid": "hybrid"}, "type")
        defuzzifier = choose_operator(needed(header, "DefuzzMethod"), FIS_WORDS, "defuzzifier", "DefuzzMethod")
        norms = {}
        for key, label in NORMS.items():
            unused = kind == "tsk" and key in ("implication", "aggregation")
            word = header.get(label.lower(), "") if unused else needed(header, label)
            if word:  # fuzzylite may leave it empty.
                norms[key] = choose_operator(word, FIS_WORDS, key, label)
        counts = {part: needed(header, f"Num{part}s") for part in ("Input", "Output", "Rule")}
    for part in ("Input", "Output"):
        for number in itertools.count(1):
            if (lines := sections.pop(f"{part.lower()}{number}", None)) is None:
                break
            with located(f"[{part}{number}]"):
                read_variable(keys_of(lines), parts, output=part == "Output", by_name=tool == FUZZYLITE)
    for part, found in zip(counts, (parts.inputs, parts.outputs, rules), strict=True):
        check_count(f"Num{part}s", counts[part], len(found), parts)
    if sections:
        raise unsupported(f"The section [{next(iter(sections))[:60]}]", "Remove it")
    if parts.tool == OCTAVE and any(norm.startswith("drastic") for norm in norms.values()):
        parts.notice("drastic", "The drastic norms are fuzzylite's. Octave's differ for over two degrees.")
    for output in parts.outputs.values():
        output.settings.update(norms)
        set_method(output, own_defuzzifier(output, defuzzifier, parts) if kind == "hybrid" else defuzzifier, parts)
    for number, line in rules:
        with located(place := f"line {number}"):
            parts.add_rule(place, read_rule(line, parts), {})
    for output in parts.outputs.values():
        if output.settings["inference"] == "tsk" and parts.tool != OCTAVE:
            add_sugeno_rules(output, parts)
    return parts


def tool_of(text: str, header: dict[str, str], rules: Lines) -> str:
    """A file is MATLAB's unless it has something that MATLAB does not write."""
    if signed := signed_tool(text, TOOLS["fis"]):
        return signed
    if re.match(r"[4-9]\.", header.get("version", "")) or any(f"'{word}'" in text for word in FUZZYLITE_FIS_SHAPES):
        return FUZZYLITE
    norms = {header.get(label.lower(), "").lower() for label in NORMS.values()} - {"", *MATLAB_NORMS}
    hedges = any(re.search(r"\.0*[1-9]", line.partition("(")[0]) for _, line in rules)
    return OCTAVE if norms or hedges or "fuzzy-logic-toolkit" in text else MATLAB


def own_defuzzifier(output: Variable, defuzzifier: str, parts: Parts) -> str:
    """A hybrid file names only its first output's defuzzifier."""
    if output.has_shapes != defuzzifier.startswith("weighted"):
        return defuzzifier
    usual = "centroid" if output.has_shapes else "weighted_average"
    name = usual.replace("_", " ")
    parts.notice(
        f"hybrid {output.name}", f'The file\'s DefuzzMethod does not suit "{output.name}", which takes the {name}.'
    )
    return usual


def set_method(output: Variable, defuzzifier: str, parts: Parts) -> None:
    parts.set_defuzzifier(output, defuzzifier)
    if parts.tool == FUZZYLITE:
        output.keys.setdefault("default", math.nan)
    elif output.settings["inference"] == "mamdani":
        by_trapezoids = parts.tool == OCTAVE and defuzzifier == "centroid"
        output.settings.update(centroid="trapezoids" if by_trapezoids else "points", samples=FIS_SAMPLES)
        if parts.tool == OCTAVE and defuzzifier == "bisector":
            parts.notice("bisector", "The bisector is MATLAB's. Octave's may be one sample away from it.")
        extreme = defuzzifier in ("smallest_of_maximum", "largest_of_maximum")
        if parts.tool == MATLAB and extreme and min(output.keys["range"], default=0.0) < 0.0:
            parts.notice("extreme", "som and lom go by value, as in Octave. MATLAB may go by absolute value.")


def add_sugeno_rules(output: Variable, parts: Parts) -> None:
    """MATLAB and fuzzylite add a Sugeno system's rules, whatever the file says."""
    rules = [each.rule for each in parts.statements[output.name]]
    shared = len(set(first_with_each_value(output, rules).values())) < len(rules)
    if output.settings.pop("aggregation", "sum") != "sum" and shared and parts.tool == MATLAB:
        added = f'Rules that give "{output.name}" the same value are added, as in MATLAB'
        parts.notice("merging", f"{added}. Octave would merge them by AggMethod.")


def split_sections(text: str) -> dict[str, Lines]:
    sections: dict[str, Lines] = {}
    lines = None
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("[") and line.endswith("]") and (name := line[1:-1].strip().lower()) not in sections:
            lines = sections[name] = []
        elif line and line[0] not in "%#":
            if lines is None:
                raise InputError(f'"{line[:60]}" comes before [System]. Start a comment with %.', f"line {number}")
            lines.append((number, line))
    return sections


def keys_of(lines: Lines) -> dict[str, str]:
    keys: dict[str, str] = {}
    for number, line in lines:
        key, equals, value = (piece.strip() for piece in line.partition("="))
        if not equals or key.lower() in keys:
            raise InputError(f'"{line[:60]}" should be Key=value, with a key of its own.', f"line {number}")
        keys[key.lower()] = value if TERM.fullmatch(value) else value.removeprefix("'").removesuffix("'").strip()
    return keys


def needed(keys: dict[str, str], key: str) -> str:
    if key.lower() not in keys:
        raise InputError(f"{key} is missing. Add it.")
    return keys.pop(key.lower())


def check_count(key: str, stated: str, found: int, parts: Parts) -> None:
    if not read_one_number(stated) <= found:
        raise InputError(f"{key} is {stated}, but the file has {found}. Check that it is complete.")
    if read_one_number(stated) < found:
        parts.notice(key, f"{key} is {stated}, but the file has {found}. All are read, as in fuzzylite.")


def read_list(text: str) -> list[float]:
    """Numbers with spaces or commas between them. Both at once are a sign of decimal commas."""
    if re.search(r"\d,\d", text) and re.search(r"\d\s+[-+.\d]", text):
        raise InputError(f"[{text[:60]}] seems to have decimal commas. Write decimals with a point.")
    return read_numbers(text.replace(",", " "))


def read_variable(keys: dict[str, str], parts: Parts, output: bool, by_name: bool) -> None:
    """Rules go by number, so terms may share a name. Only fuzzylite turns the numbers into names."""
    variable = parts.add_variable(needed(keys, "Name"), output)
    variable.keys["range"] = as_range(read_list(needed(keys, "Range").strip("[]")))
    variable.keys["clamp"] = choose(keys.pop("lockrange", "0"), {"0": False, "1": True}, "LockRange")
    for name, usual in ONLY_VALUES.items():
        if (value := keys.pop(name.lower(), usual)) != usual:
            raise unsupported(f"{name}={value[:60]}", f"Use {name}={usual}")
    if output and "default" in keys:
        variable.keys["default"] = read_one_number(keys.pop("default"))
    if "mf1u" in keys:
        raise InputError("Type-2 sets are not supported. In MATLAB, convertToType1 makes a system that is.")
    stated, taken = needed(keys, "NumMFs"), {""}
    while (key := f"mf{len(variable.terms) + 1}") in keys:
        with located(key.upper()):
            if not (term := TERM.fullmatch(keys.pop(key))):
                raise InputError("Write a term as 'name':'trimf',[0 1 2].")
            word = choose(term[2], FIS_SHAPES[parts.tool] | FUZZYLITE_FIS_SHAPES, "shape")
            numbers, name = read_list(term[3]), term[1].strip()
            count = max(word.order) + 1 if word.order else len(parts.inputs) + 1
            if word.shape != "points" and not any(numbers[count:]):
                del numbers[count:]  # MATLAB pads them with zeros.
            elif word.order and numbers[count:] != [1.0] and word.shape != "constant" and parts.tool != FUZZYLITE:
                raise InputError(f"A {term[2]} needs {count} numbers, but has {len(numbers)}.")
            if name.casefold() in taken and not (by_name and name in variable.terms):
                name = f"{name or 'mf'}_{len(variable.terms) + 1}"
                numbered = f'Terms that share a name, or have none, are numbered, as "{name}" is'
                parts.notice("names", f"{numbered}. Rules go by number, but fuzzylite would take the first of a name.")
            taken.add(name.casefold())
            parts.add_term(variable, name, word, numbers)
    check_count("NumMFs", stated, len(variable.terms), parts)
    if keys:
        raise unsupported(f'The key "{next(iter(keys))[:60]}"', "Remove it")


def read_rule(line: str, parts: Parts) -> list[tuple[str, Rule]]:
    variables = [*parts.inputs.values(), *parts.outputs.values()]
    rule = RULE.fullmatch(line)
    if not rule or len(indexes := read_numbers(rule[1].replace(",", " "))) != len(variables):
        raise InputError(
            "Write a rule as a term's number for each input and output, a weight and 1 or 2: 1 2, 3 (1) : 1"
        )
    weight = read_one_number(rule[2])
    if not 0.0 <= weight <= 1.0:
        raise InputError(f'The weight "{weight:g}" is not a number from 0 to 1, such as 0.5.')
    clauses = {
        each.name: read_clause(each, index, parts) for each, index in zip(variables, indexes, strict=True) if index
    }
    joined = tuple(hedged(clauses[name][0], Is(name, clauses[name][1])) for name in parts.inputs if name in clauses)
    if not joined:
        fix = "Give it one. If it had a condition on an output, which .fis cannot hold, import the .fll file"
        raise unsupported("A rule with no condition", fix)
    every = choose(f"{read_one_number(rule[3]):g}", {"1": True, "2": False}, "connective")
    antecedent = joined[0] if len(joined) == 1 else And(joined) if every else Or(joined)
    outputs = [(name, *clauses[name]) for name in parts.outputs if name in clauses]
    return [(name, Rule(antecedent, term, weight, hedges)) for name, hedges, term in outputs]


def read_clause(variable: Variable, index: float, parts: Parts) -> tuple[tuple[Hedge, ...], str]:
    """The hedges and the term that a number in a rule stands for."""
    number, hundredths = divmod(round(100.0 * abs(index)), 100) if abs(index) <= MAX_RULES + 1 else (0, 0)
    negation = ("not",) if index < 0.0 else ()
    if (number, hundredths) == (0, ANY) and variable.name in parts.inputs:
        variable.terms.setdefault("any", ALWAYS)
        return negation, "any"
    if not 0 < number <= len(variable.terms):
        raise InputError(f'"{variable.name}" has no term {index:g}. Its last is {len(variable.terms)}.')
    term = next(itertools.islice(variable.terms, number - 1, None))
    term = variable.duplicate_names.get(term, term)
    if parts.tool == FUZZYLITE or not hundredths:
        if hundredths not in FUZZYLITE_HEDGES:
            raise unsupported(f'The hedge {index:g} on "{variable.name}"', "Use .01, .05, .2, .3 or .4")
        return negation + FUZZYLITE_HEDGES[hundredths], term
    if hundredths == 30 or variable.name in parts.outputs:
        parts.notice("hedges", "Hedges are read as Octave's powers. fuzzylite reads .3, and a conclusion's, otherwise.")
    power = 10.0 / hundredths if variable.settings.get("inference") == "tsk" else hundredths / 10.0
    return (*negation, next((word for word in POWERS if POWERS[word] == power), power)), term
