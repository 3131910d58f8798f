"""The FuzzyLite Language."""

import logging
import math

from kessler_agent.errors import InputError, located
from kessler_agent.fuzzy.definition import Table
from kessler_agent.fuzzy.model import Consequent, Input, Linear, Output, System, trapezoid
from kessler_tuner.exchange.reading import Parts, add_term, choose, read_numbers, read_one_number, unsupported
from kessler_tuner.exchange.writing import (
    inexpressible,
    sentences,
    slopes_and_constant,
    spelt,
    warn_of_merging,
    word_for,
)

COMMENT = "#"
USUAL_SAMPLES = 1000  # pyfuzzylite 8 leaves this number out. fuzzylite 6 always writes its own.
SAMPLES_FOR_EXACT = 1000
T_NORMS = {"Minimum": "min", "AlgebraicProduct": "product"}
OPERATORS = {
    "conjunction": T_NORMS,
    "disjunction": {"Maximum": "max", "AlgebraicSum": "probor"},
    "implication": T_NORMS,
    "aggregation": {"Maximum": "max", "UnboundedSum": "sum"},
}
ONLY_VALUES = {"enabled": "true", "lock-previous": "false", "activation": "General"}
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

log = logging.getLogger(__name__)


def read(text: str) -> Parts:
    parts = Parts()
    block, variable, settings = "", Table(), Table()
    for number, line in enumerate(text.split("\n"), 1):
        key, colon, value = (piece.strip() for piece in line.partition(COMMENT)[0].partition(":"))
        if not key and not colon:
            continue
        with located(place := f"line {number}"):
            if key.lower() in KEYS and colon:
                block, variable, settings = key.lower(), {"clamp": False, "terms": {}}, {}
                if block == "engine":
                    parts.name = value
                elif block == "outputvariable":
                    variable["default"] = math.nan
                    parts.add_variable(value, variable, settings)
                elif block == "inputvariable":
                    parts.add_variable(value, variable)
            elif (key := present_key(key.lower(), value)) not in KEYS.get(block, ()):
                keys = ", ".join(KEYS.get(block, ("Engine", "InputVariable", "OutputVariable", "RuleBlock")))
                raise InputError(f'"{line.strip()[:60]}" is not FLL. Write "key: value", with one of: {keys}.')
            elif key == "rule":
                parts.add_rule(place, value, settings)
            elif key == "description":
                parts.description = f"{parts.description}\n{value}".strip()
            else:
                read_setting(key, value, parts, variable, settings)
    for name, settings in parts.settings.items():
        if "inference" not in settings:
            raise InputError(f'"{name}" has no defuzzifier. Add one, such as "defuzzifier: Centroid 100".')
    return parts


def present_key(key: str, value: str) -> str:
    """Before fuzzylite 6, the implication was called the activation."""
    if key == "activation" and value.lower() in map(str.lower, T_NORMS):
        return "implication"
    return OLD_KEYS.get(key, key)


def read_setting(key: str, value: str, parts: Parts, variable: Table, settings: Table) -> None:
    first, second, rest = [*value.split(maxsplit=2), "", "", ""][:3]
    if key in ONLY_VALUES:
        if value.lower() != ONLY_VALUES[key].lower() and (key != "activation" or value.lower() not in ("", "none")):
            raise unsupported(f'"{key}: {value}"', f'Use "{key}: {ONLY_VALUES[key]}"')
    elif key in OPERATORS:
        if value.lower() not in ("", "none"):
            settings[key] = choose(value, OPERATORS[key], key)
    elif key == "range":
        variable["range"] = read_numbers(value)
    elif key == "lock-range":
        variable["clamp"] = choose(value, {"true": True, "false": False}, "lock-range")
    elif key == "default":
        variable["default"] = read_one_number(value)
    elif key == "term":
        with located(f'term "{first}"'):
            if second.lower() == "function":
                raise unsupported('The shape "Function"', "Use Constant or Linear")
            add_term(variable, first, parts.term(second, read_numbers(rest)))
    elif choose(first, {"Centroid": True, "WeightedAverage": False}, "defuzzifier"):
        if not second:
            log.info("The centroid takes %d samples, as in pyfuzzylite 8. fuzzylite 6 would take 100.", USUAL_SAMPLES)
        samples = read_one_number(second) if second else USUAL_SAMPLES
        settings.update(inference="mamdani", centroid="midpoints", samples=samples)
    else:
        choose(second or "Automatic", {"Automatic": "", "TakagiSugeno": ""}, "weighted average")
        settings["inference"] = "tsk"


def write(name: str, system: System) -> list[str]:
    output, tsk = system.output, system.inference == "tsk"
    warn_of_merging(system)
    lines = [f"Engine: {name}"]
    for variable in system.inputs:
        lines += [f"InputVariable: {variable.name}", *variable_lines(variable, system, 0.0)]
    # fuzzylite samples the middle of each step. Those are our points if the range is half a step wider at each end.
    margin = (output.high - output.low) / (system.samples - 1) / 2 if system.centroid == "points" and not tsk else 0.0
    if margin and output.clamp and (output.default < output.low or output.default > output.high):
        raise inexpressible("A clamped default with a centroid of points", "Put the default inside the range")
    samples = SAMPLES_FOR_EXACT if system.centroid == "exact" else system.samples
    operators = {key: word_for(getattr(system, key), words) for key, words in OPERATORS.items()}
    return [
        *lines,
        f"OutputVariable: {system.name}",
        *variable_lines(output, system, margin),
        f"  aggregation: {'none' if tsk and system.aggregation == 'sum' else operators['aggregation']}",
        f"  defuzzifier: {'WeightedAverage TakagiSugeno' if tsk else f'Centroid {samples}'}",
        f"  default: {spelt(output.default)}",
        "  lock-previous: false",
        "RuleBlock: rules",
        "  enabled: true",
        *(f"  {key}: {operators[key]}" for key in ("conjunction", "disjunction", "implication")),
        "  activation: General",
        *(f"  rule: {sentence}" for sentence in sentences(system)),
    ]


def variable_lines(variable: Input | Output, system: System, margin: float) -> list[str]:
    return [
        "  enabled: true",
        f"  range: {spelt(variable.low - margin, variable.high + margin)}",
        f"  lock-range: {str(variable.clamp).lower()}",
        *(f"  term: {name} {shape(term, system)}" for name, term in variable.terms.items()),
    ]


def shape(term: Consequent, system: System) -> str:
    if isinstance(term, Linear):
        return f"Linear {spelt(*slopes_and_constant(term, system))}"
    if not isinstance(term, tuple):
        return f"Constant {spelt(term)}"
    a, b, c, d = trapezoid(term)
    if a == -math.inf and c < d < math.inf:
        return f"Ramp {spelt(d, c)}"
    if d == math.inf and -math.inf < a < b:
        return f"Ramp {spelt(a, b)}"
    return f"{'Triangle' if len(term) == 3 else 'Trapezoid'} {spelt(*term)}"
