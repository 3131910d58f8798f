"""The .fis files of MATLAB and Octave."""

import itertools
import logging
import math
import random
import re
from dataclasses import replace

from kessler_agent.errors import InputError, located
from kessler_agent.fuzzy.definition import MAX_RULES, Table
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import And, Consequent, Input, Is, Linear, Not, Or, Output, Rule, System
from kessler_agent.fuzzy.sentences import spell
from kessler_tuner.exchange.reading import (
    Conclusion,
    Parts,
    add_term,
    choose,
    read_numbers,
    read_one_number,
    unsupported,
)
from kessler_tuner.exchange.writing import (
    check_unclamped_output,
    inexpressible,
    shares_consequents,
    slopes_and_constant,
    spelt,
    unclamped,
    with_shoulders,
    word_for,
)

COMMENT = "%"
SAMPLES = 101  # MATLAB's centroid.
GAP_PROBES = 2_000
T_NORMS = {"min": "min", "prod": "product", "algebraic_product": "product"}
OPERATORS = {
    "conjunction": ("AndMethod", T_NORMS),
    "disjunction": ("OrMethod", {"max": "max", "probor": "probor", "algebraic_sum": "probor"}),
    "implication": ("ImpMethod", T_NORMS),
    "aggregation": ("AggMethod", {"max": "max", "sum": "sum"}),
}
SHAPES = {"trimf": "Triangle", "trapmf": "Trapezoid", "constant": "Constant", "linear": "Linear"}
SHAPES |= {"linsmf": "Ramp", "linzmf": "Ramp", "rampmf": "Ramp", "rectmf": "Rectangle", "discretemf": "Discrete"}
ONLY_VALUES = {"Enabled": "1", "LockPrevious": "0"}  # Of keys that fuzzylite adds to a variable.
TERM = re.compile(r"'(.*)'\s*:\s*'(\w+)'\s*,\s*\[(.*)\]")
RULE = re.compile(r"([^()]*)\(([^()]*)\)\s*:\s*(\S+)")

log = logging.getLogger(__name__)

Lines = list[tuple[int, str]]


def read(text: str) -> Parts:
    sections = split_sections(text)
    with located("[System]"):
        header = keys_of(sections.pop("system", []))
        inference = choose(needed(header, "Type"), {"mamdani": "mamdani", "sugeno": "tsk"}, "type")
        choose(needed(header, "DefuzzMethod"), {"wtaver" if inference == "tsk" else "centroid": ""}, "DefuzzMethod")
        # MATLAB adds a Sugeno system's rules, whatever the file says of implication and aggregation.
        settings: Table = {"inference": inference}
        for key, (name, words) in list(OPERATORS.items())[: 2 if inference == "tsk" else 4]:
            if word := needed(header, name):  # fuzzylite leaves an unused operator empty.
                settings[key] = choose(word, words, name)
        if inference == "mamdani":
            settings.update(centroid="points", samples=SAMPLES)
        counts = {kind: needed(header, f"Num{kind}s") for kind in ("Input", "Output", "Rule")}
    parts = Parts(header.get("name", ""))
    rules = sections.pop("rules", [])
    for kind in ("Input", "Output"):
        for number in itertools.count(1):
            if f"{kind.lower()}{number}" not in sections:
                break
            with located(f"[{kind}{number}]"):
                keys = keys_of(sections.pop(f"{kind.lower()}{number}"))
                name = needed(keys, "Name")
                parts.add_variable(name, read_variable(keys, parts, kind), settings if kind == "Output" else None)
    for kind, found in zip(counts, (parts.inputs, parts.outputs, rules), strict=True):
        check_count(f"Num{kind}s", counts[kind], len(found))
    if len(rules) > MAX_RULES * len(parts.outputs):
        raise InputError(f"There are {len(rules):,} rules, and the limit is {MAX_RULES:,} for each output.")
    if sections:
        raise unsupported(f"The section [{next(iter(sections))}]", "Remove it")
    for number, line in rules:
        with located(place := f"line {number}"):
            parts.conclusions += read_rule(place, line, parts)
    return parts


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


def check_count(key: str, stated: str, found: int) -> None:
    if read_one_number(stated) != found:
        raise InputError(f"{key} is {stated}, but the file has {found}. Check that it is complete.")


def read_list(text: str) -> list[float]:
    """Numbers with spaces or commas between them. Both at once are a sign of decimal commas."""
    if re.search(r"\d,\d", text) and re.search(r"\d\s+[-+.\d]", text):
        raise InputError(f"[{text[:60]}] seems to have decimal commas. Write decimals with a point.")
    return read_numbers(text.replace(",", " "))


def read_variable(keys: dict[str, str], parts: Parts, kind: str) -> Table:
    ends = read_list(needed(keys, "Range").strip("[]"))
    clamp = choose(keys.pop("lockrange", "0"), {"0": False, "1": True}, "LockRange")
    variable: Table = {"range": ends, "clamp": clamp, "terms": {}}
    for name, usual in ONLY_VALUES.items():
        if (value := keys.pop(name.lower(), usual)) != usual:
            raise unsupported(f"{name}={value}", f"Use {name}={usual}")
    if kind == "Output" and "default" in keys:
        variable["default"] = read_one_number(keys.pop("default"))
    stated = needed(keys, "NumMFs")
    while (key := f"mf{len(variable['terms']) + 1}") in keys:
        with located(key.upper()):
            if not (term := TERM.fullmatch(keys.pop(key))):
                raise InputError("Write a term as 'name':'trimf',[0 1 2].")
            shape = choose(term[2], SHAPES, "shape")
            numbers = read_list(term[3])[:: -1 if term[2].lower() == "linzmf" else 1]
            add_term(variable, distinct(term[1].strip(), variable["terms"]), parts.term(shape, numbers))
    check_count("NumMFs", stated, len(variable["terms"]))
    if keys:
        raise unsupported(f'The key "{next(iter(keys))}"', "Remove it")
    return variable


def distinct(name: str, terms: Table) -> str:
    """Rules go by number here, so MATLAB lets terms share a name or have none. Ours go by name."""
    if len(terms) >= MAX_RULES:
        raise InputError(f"There are more than {MAX_RULES:,} terms, which is the limit.")
    if name and name.casefold() not in map(str.casefold, terms):
        return name
    numbered = f"{name or 'mf'}_{len(terms) + 1}"
    log.info('A term named "%s" is now "%s", as each needs a name of its own.', name, numbered)
    return numbered


def read_rule(place: str, line: str, parts: Parts) -> list[Conclusion]:
    variables = [*parts.inputs.items(), *parts.outputs.items()]
    rule = RULE.fullmatch(line)
    if not rule or len(indexes := read_numbers(rule[1].replace(",", " "))) != len(variables):
        raise InputError(
            "Write a rule as a term's number for each input and output, a weight and 1 or 2: 1 2, 3 (1) : 1"
        )
    clauses = {}
    for (name, variable), index in zip(variables, indexes, strict=True):
        if not abs(index) <= len(variable["terms"]):
            raise InputError(f'"{name}" has no term {index:g}. Its last is {len(variable["terms"])}.')
        if not index.is_integer() or (index < 0 and name in parts.outputs):
            raise unsupported(f'The {"NOT" if index.is_integer() else "hedge"} on "{name}"', "Define a term for it")
        if index:
            term = list(variable["terms"])[abs(int(index)) - 1]
            clauses[name] = f"{spell(name)} IS {'NOT ' * (index < 0)}{spell(term)}"
    connective = choose(spelt(read_one_number(rule[3])), {"1": " AND ", "2": " OR "}, "connective")
    antecedent = connective.join(clauses[name] for name in parts.inputs if name in clauses)
    if not antecedent:
        raise unsupported("A rule with no condition", "Give it one")
    sentences = {
        name: f"IF {antecedent} THEN {clauses[name]} WITH {rule[2]}" for name in parts.outputs if name in clauses
    }
    return [Conclusion(place, name, sentence, {}) for name, sentence in sentences.items()]


def write(name: str, system: System) -> list[str]:
    output, tsk = system.output, system.inference == "tsk"
    check_unclamped_output(system)
    if tsk and system.aggregation == "max" and shares_consequents(system):
        raise inexpressible('TSK with aggregation = "max"', "Use fll or fcl")
    if not tsk and system.centroid != "exact" and (system.centroid, system.samples) != ("points", SAMPLES):
        log.info("A .fis file cannot ask for %d centroid samples. MATLAB takes %d.", system.samples, SAMPLES)
    operators = replace(system, implication="product", aggregation="sum") if tsk else system
    lines = ["[System]", f"Name='{name}'", f"Type='{'sugeno' if tsk else 'mamdani'}'", "Version=2.0"]
    lines += [f"NumInputs={len(system.inputs)}", "NumOutputs=1", f"NumRules={len(system.rules)}"]
    lines += [f"{label}='{word_for(getattr(operators, key), words)}'" for key, (label, words) in OPERATORS.items()]
    lines += [f"DefuzzMethod='{'wtaver' if tsk else 'centroid'}'"]
    for number, variable in enumerate(system.inputs, 1):
        lines += ["", f"[Input{number}]", f"Name='{variable.name}'"]
        lines += variable_lines(replace(variable, terms=unclamped(variable)), system)
    terms = {
        term: with_shoulders(value, output.low, output.high) if isinstance(value, tuple) else value
        for term, value in output.terms.items()
    }
    lines += ["", "[Output1]", f"Name='{system.name}'", *variable_lines(replace(output, terms=terms), system)]
    if has_gaps(system):
        lines.append(f"Default={spelt(output.default)}")
        log.info("At some inputs no rule fires, so the file has fuzzylite's Default line. MATLAB and Octave lack it.")
    lines += ["", "[Rules]"]
    for number, rule in enumerate(system.rules, 1):
        with located(f"rule {number}"):
            lines.append(rule_line(rule, system))
    return lines


def variable_lines(variable: Input | Output, system: System) -> list[str]:
    terms = [f"'{name}':{shape(term, variable, system)}" for name, term in variable.terms.items()]
    header = [f"Range=[{spelt(variable.low, variable.high)}]", f"NumMFs={len(terms)}"]
    return header + [f"MF{number}={term}" for number, term in enumerate(terms, 1)]


def shape(term: Consequent, variable: Input | Output, system: System) -> str:
    if isinstance(term, Linear):
        return f"'linear',[{spelt(*slopes_and_constant(term, system))}]"
    if not isinstance(term, tuple):
        return f"'constant',[{spelt(term)}]"
    a, b, c, d = term
    span = variable.high - variable.low
    if a == -math.inf:  # Octave accepts neither an infinite corner nor an upright side.
        a, b = min(b, variable.low) - 2 * span, min(b, variable.low) - span
    if d == math.inf:
        c, d = max(c, variable.high) + span, max(c, variable.high) + 2 * span
    return f"'trimf',[{spelt(a, b, d)}]" if b == c else f"'trapmf',[{spelt(a, b, c, d)}]"


def rule_line(rule: Rule, system: System) -> str:
    terms = {variable.name: list(variable.terms) for variable in system.inputs}
    indexes = dict.fromkeys(terms, 0)
    for part in rule.antecedent.parts if isinstance(rule.antecedent, And | Or) else [rule.antecedent]:
        condition = part.part if isinstance(part, Not) else part
        if not isinstance(condition, Is) or indexes[condition.variable]:
            raise inexpressible("A rule that mixes AND with OR, or names an input twice,", "Split it, or use fll")
        indexes[condition.variable] = (terms[condition.variable].index(condition.term) + 1) * (
            -1 if isinstance(part, Not) else 1
        )
    consequent = list(system.output.terms).index(rule.consequent) + 1
    connective = 2 if isinstance(rule.antecedent, Or) else 1
    return f"{spelt(*indexes.values())}, {consequent} ({spelt(rule.weight)}) : {connective}"


def has_gaps(system: System) -> bool:
    """Whether no rule fires somewhere in the ranges. A rule can stop firing only at a corner of a term."""
    probes = {}
    for each in system.inputs:
        corners = {x for term in each.terms.values() for x in term if each.low < x < each.high}
        points = sorted({each.low, *corners, each.high})
        probes[each.name] = points + [(left + right) / 2 for left, right in itertools.pairwise(points)]
    if math.prod(map(len, probes.values())) <= GAP_PROBES:
        columns = dict(zip(probes, map(list, zip(*itertools.product(*probes.values()), strict=True)), strict=True))
    else:
        chance = random.Random(0)
        columns = {name: chance.choices(points, k=GAP_PROBES) for name, points in probes.items()}
    marked = replace(system, output=replace(system.output, default=math.nan, clamp=False), centroid="exact")
    return any(map(math.isnan, RuleBase([marked]).evaluate(columns)[system.name].output))
