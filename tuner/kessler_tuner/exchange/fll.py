"""The FuzzyLite Language."""

import math

from kessler_agent.errors import InputError, located
from kessler_agent.fuzzy.definition import Table
from kessler_agent.fuzzy.model import Consequent, Curve, Input, Linear, Output, trapezoid
from kessler_agent.fuzzy.operators import T_NORMS
from kessler_agent.fuzzy.terms import as_curve
from kessler_tuner.exchange.reading import Parts, Variable, choose_operator
from kessler_tuner.exchange.term_reading import as_range, read_numbers, read_one_number
from kessler_tuner.exchange.vocabulary import (
    FLL_SHAPES,
    FLL_WORDS,
    FUZZYLITE,
    FUZZYLITE_SAMPLES,
    FUZZYLITE_THRESHOLD,
    adds_tsk_rules,
    choose,
    inexpressible,
    unsupported,
)
from kessler_tuner.exchange.writing import Draft, number_text, sentences, shape_word, slopes_and_constant

COMMENT = "#"
NORMS = ("conjunction", "disjunction", "implication", "aggregation")
ONLY_VALUES = {"enabled": "true", "lock-previous": "false"}
OLD_KEYS = {"accumulation": "aggregation", "lock-valid": "lock-previous"}  # Of fuzzylite 4 and 5.
KEYS = {
    "engine": ("description",),
    "inputvariable": ("description", "enabled", "range", "lock-range", "term"),
    "outputvariable": (
        *("description", "enabled", "range", "lock-range", "term"),
        *("aggregation", "defuzzifier", "default", "lock-previous"),
    ),
    "ruleblock": ("description", "enabled", "conjunction", "disjunction", "implication", "activation", "rule"),
}


def read(text: str, tool: str) -> Parts:
    parts = Parts(FUZZYLITE, adds_tsk_rules=adds_tsk_rules(text))
    block, variable, descriptions, rules = "", Variable(""), [], []
    for number, line in enumerate(text.split("\n"), 1):
        key, colon, value = (piece.strip() for piece in line.partition(COMMENT)[0].partition(":"))
        if not key and not colon:
            continue
        with located(place := f"line {number}"):
            if key.lower() in KEYS and colon:
                block, variable = key.lower(), Variable("")
                if block == "engine":
                    parts.name = value
                elif block != "ruleblock":
                    variable = parts.add_variable(value, block == "outputvariable")
            elif (key := present_key(key.lower(), value)) not in KEYS.get(block, ()):
                keys = ", ".join(KEYS.get(block, ("Engine", "InputVariable", "OutputVariable", "RuleBlock")))
                raise InputError(f'"{line.strip()[:60]}" is not FLL. Write "key: value", with one of: {keys}.')
            elif key == "rule":
                rules.append((place, value, variable.settings))
            elif key == "description":
                descriptions.append(value)
            else:
                read_setting(key, value, parts, variable)
    parts.description = "\n".join(filter(None, descriptions))
    for name, output in parts.outputs.items():
        output.keys.setdefault("default", math.nan)
        if "inference" not in output.settings:
            raise InputError(f'"{name}" has no defuzzifier. Add one, such as "defuzzifier: Centroid 100".')
    for place, sentence, operators in rules:
        with located(place):
            parts.add_sentence(place, sentence, operators)
    return parts


def present_key(key: str, value: str) -> str:
    """Before fuzzylite 6, the implication was called the activation."""
    if key == "activation" and any(word.lower() == value.lower() and FLL_WORDS[word] in T_NORMS for word in FLL_WORDS):
        return "implication"
    return OLD_KEYS.get(key, key)


def read_setting(key: str, value: str, parts: Parts, variable: Variable) -> None:
    first, second, rest = [*value.split(maxsplit=2), "", "", ""][:3]
    if key in ONLY_VALUES:
        if value.lower() != ONLY_VALUES[key]:
            raise unsupported(f'"{key}: {value[:60]}"', f'Use "{key}: {ONLY_VALUES[key]}"')
    elif key == "activation":
        variable.settings.update(read_activation(value))
    elif key in NORMS:
        if value.lower() not in ("", "none"):
            variable.settings[key] = choose_operator(value, FLL_WORDS, key, key)
    elif key == "range":
        variable.keys["range"] = as_range(read_numbers(value))
    elif key == "lock-range":
        variable.keys["clamp"] = choose(value, {"true": True, "false": False}, "lock-range")
    elif key == "default":
        variable.keys["default"] = read_one_number(value)
    elif key == "term":
        with located(f'term "{first}"'):
            parts.add_term(variable, first, choose(second, FLL_SHAPES, "shape"), read_numbers(rest))
    elif (defuzzifier := choose_operator(first, FLL_WORDS, key, key)).startswith("weighted"):
        choose(second or "Automatic", {"Automatic": "", "TakagiSugeno": ""}, "kind of inference")
        parts.set_defuzzifier(variable, defuzzifier)
    else:
        parts.set_defuzzifier(variable, defuzzifier, read_one_number(second) if second else None)


def read_activation(value: str) -> Table:
    words = value.lower().split()
    if words[:2] == ["threshold", ">="] and len(words) == 3:
        return {"threshold": read_one_number(words[2])}
    if words not in ([], ["none"], ["general"]):
        raise unsupported(f'"activation: {value[:60]}"', 'Use "activation: General", or "Threshold >=" and a number')
    return {}


def write(draft: Draft) -> list[str]:
    system = draft.system
    output, tsk = system.output, system.inference == "tsk"
    lines = [f"Engine: {draft.name}"]
    for variable in system.inputs:
        lines += [f"InputVariable: {variable.name}", *variable_lines(variable, draft, 0.0)]
    # fuzzylite samples the middle of each step. Those are our points if the range is half a step wider at each end.
    margin = (output.high - output.low) / (system.samples - 1) / 2 if system.centroid == "points" and not tsk else 0.0
    if margin and output.clamp and (output.default < output.low or output.default > output.high):
        raise inexpressible("A clamped default with a centroid of points", "Put the default inside the range")
    samples = system.samples if system.centroid in ("points", "midpoints") else FUZZYLITE_SAMPLES
    words = {key: draft.word(key, FLL_WORDS) for key in (*NORMS, "defuzzifier")}
    threshold = f"Threshold >= {number_text(system.threshold)}" if system.threshold > FUZZYLITE_THRESHOLD else ""
    return [
        *lines,
        f"OutputVariable: {system.name}",
        *variable_lines(output, draft, margin),
        f"  aggregation: {'none' if tsk and system.aggregation == 'sum' else words['aggregation']}",
        f"  defuzzifier: {words['defuzzifier']} {'TakagiSugeno' if tsk else samples}",
        f"  default: {number_text(output.default)}",
        "  lock-previous: false",
        "RuleBlock: rules",
        "  enabled: true",
        *(f"  {key}: {words[key]}" for key in NORMS[:3]),
        f"  activation: {threshold or 'General'}",
        *(f"  rule: {sentence}" for sentence in sentences(system)),
    ]


def variable_lines(variable: Input | Output, draft: Draft, margin: float) -> list[str]:
    return [
        "  enabled: true",
        f"  range: {number_text(variable.low - margin, variable.high + margin)}",
        f"  lock-range: {str(variable.clamp).lower()}",
        *(f"  term: {name} {shape(name, term, variable, draft)}" for name, term in variable.terms.items()),
    ]


def shape(name: str, term: Consequent, variable: Input | Output, draft: Draft) -> str:
    if isinstance(term, Linear):
        return f"Linear {number_text(*slopes_and_constant(term, draft.system))}"
    if not isinstance(term, tuple | Curve):
        return f"Constant {number_text(term)}"
    curve = as_curve(term)
    height = [] if curve.height == 1.0 else [curve.height]
    if curve.shape == "corners":
        a, b, c, d = trapezoid(curve.numbers)
        if a == -math.inf and c < d < math.inf:
            return f"Ramp {number_text(d, c, *height)}"
        if d == math.inf and -math.inf < a < b:
            return f"Ramp {number_text(a, b, *height)}"
    if found := shape_word(curve, FLL_SHAPES):
        return f"{found[0]} {number_text(*found[1], *height)}"
    return f"Discrete {number_text(*draft.points(name, curve, variable))}"
